//! Modified adaptive OMP: SAMP that starts from an estimate of the sparsity, and whose step shrinks.

use super::{samp, sp};
use crate::pursuit::{Outcome, Pursuit};
use crate::ranking::Ranking;

pub fn solve(pursuit: &mut Pursuit<'_>, cap: usize, delta: f64, beta: f64) -> Outcome {
    let dictionary = pursuit.fit.dictionary;
    let mut step =
        (dictionary.features() as f64 / (dictionary.atoms().max(2) as f64).log2()).ceil();
    pursuit.correlate()?;
    let size = estimate_sparsity(&mut pursuit.ranking, delta).min(cap);
    sp::in_stages(pursuit, size, |size| {
        step = (beta * step).ceil();
        samp::enlarge(size, step as usize, cap)
    })
}

/// The fewest correlations whose norm reaches `(1 - delta) / sqrt(1 + delta)`, or 1 if none do.
/// Under the restricted isometry property with constant `delta`, fewer cannot be the sparsity.
fn estimate_sparsity(ranking: &mut Ranking, delta: f64) -> usize {
    let needed = (1.0 - delta).powi(2) / (1.0 + delta);
    let mut count = 8;
    loop {
        ranking.rank(count);
        let mut energy = 0.0;
        let enough = ranking.order.iter().position(|&atom| {
            energy += ranking.scores[atom].powi(2);
            energy >= needed
        });
        if enough.is_some() || ranking.order.len() < count {
            return enough.map_or(1, |at| at + 1);
        }
        count *= 4;
    }
}
