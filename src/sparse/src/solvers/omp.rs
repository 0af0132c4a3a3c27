//! Orthogonal matching pursuit: add the atom most correlated with the residual, and refit.

use crate::pursuit::{Outcome, Pursuit};

pub fn solve(pursuit: &mut Pursuit<'_>, sparsity: usize) -> Outcome {
    pursuit.grow(
        sparsity,
        |pursuit| pursuit.support_size() >= sparsity,
        Pursuit::add_most_correlated,
    )
}
