//! Generalised OMP: add several atoms at a time, for as many iterations as the sparsity.

use crate::pursuit::{Outcome, Pursuit};

pub fn solve(pursuit: &mut Pursuit<'_>, sparsity: usize, per_step: usize) -> Outcome {
    let dictionary = pursuit.fit.dictionary;
    let cap = (dictionary.features() / 2).clamp(sparsity, dictionary.rank_bound());
    pursuit.grow(
        sparsity,
        |pursuit| pursuit.iterations >= sparsity || pursuit.support_size() >= cap,
        |pursuit| {
            pursuit.correlate()?;
            pursuit.add_top(per_step.min(cap - pursuit.support_size()))
        },
    )
}
