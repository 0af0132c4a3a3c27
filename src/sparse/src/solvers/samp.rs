//! Sparsity adaptive matching pursuit: subspace pursuit at a size that grows whenever it stalls.

use super::sp;
use crate::pursuit::{Outcome, Pursuit, Reason};

pub fn solve(pursuit: &mut Pursuit<'_>, cap: usize, step: usize) -> Outcome {
    pursuit.correlate()?;
    sp::in_stages(pursuit, step.min(cap), |size| enlarge(size, step, cap))
}

pub fn enlarge(size: usize, step: usize, cap: usize) -> Result<usize, Reason> {
    if size < cap { Ok(size.saturating_add(step).min(cap)) } else { Err(Reason::Sparsity) }
}
