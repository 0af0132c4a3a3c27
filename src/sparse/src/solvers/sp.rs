//! Subspace pursuit: widen the support by its own size, keep the better half, and refit.

use crate::fit::Halt;
use crate::pursuit::{Outcome, Pursuit, Reason};

pub fn solve(pursuit: &mut Pursuit<'_>, sparsity: usize) -> Outcome {
    pursuit.correlate()?;
    in_stages(pursuit, sparsity, |_| Err(Reason::Stalled))
}

/// Iterates at `size`. When the residual does not fall, `next` gives a new size or a reason to
/// stop. The atoms must already be scored.
pub fn in_stages(
    pursuit: &mut Pursuit<'_>,
    mut size: usize,
    mut next: impl FnMut(usize) -> Result<usize, Reason>,
) -> Outcome {
    let mut scored = true;
    let reason = loop {
        if let Some(reason) = pursuit.finished() {
            break reason;
        }
        if !scored {
            pursuit.correlate()?;
        }
        pursuit.fit.refit(&pursuit.code.atoms)?;
        if pursuit.add_top(size)? == 0 {
            break Reason::Stalled;
        }
        let fell = shrink_to(pursuit, size)?;
        pursuit.record(pursuit.code.atoms.len(), size);
        scored = !fell;
        if !fell {
            match next(size) {
                Ok(larger) => size = larger,
                Err(reason) => break reason,
            }
        }
    };
    pursuit.fit.restart(true);
    pursuit.fit.refit(&pursuit.code.atoms)?;
    pursuit.take_fit();
    Ok(reason)
}

/// Refits on the `size` largest coefficients, and accepts that if the residual falls.
fn shrink_to(pursuit: &mut Pursuit<'_>, size: usize) -> Result<bool, Halt> {
    pursuit.try_largest(size);
    if pursuit.trial.atoms == pursuit.code.atoms {
        return Ok(false);
    }
    pursuit.fit.refit(&pursuit.trial.atoms)?;
    pursuit.trial.residual_norm = pursuit.fit.precise_residual_norm();
    let fell = pursuit.trial_is_better();
    if fell {
        pursuit.accept_trial();
    }
    Ok(fell)
}
