//! Stagewise weak OMP: add every atom whose correlation is at least `alpha` times the largest.

use crate::pursuit::{Outcome, Pursuit};

pub fn solve(pursuit: &mut Pursuit<'_>, cap: usize, alpha: f64) -> Outcome {
    pursuit.grow(
        cap,
        |pursuit| pursuit.support_size() >= cap,
        |pursuit| {
            pursuit.correlate()?;
            pursuit.add_above(alpha * pursuit.ranking.peak, cap)
        },
    )
}
