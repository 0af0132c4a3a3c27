//! Regularised OMP: of the best atoms, add the strongest group with comparable correlations.

use std::ops::Range;

use crate::pursuit::{Outcome, Pursuit};

pub fn solve(pursuit: &mut Pursuit<'_>, sparsity: usize) -> Outcome {
    let cap = (2 * sparsity).min(pursuit.fit.dictionary.rank_bound());
    let select = |pursuit: &mut Pursuit<'_>| {
        pursuit.correlate()?;
        let Pursuit { ranking, fit, .. } = pursuit;
        ranking.rank(sparsity);
        let sizes: Vec<_> = ranking.order.iter().map(|&atom| ranking.scores[atom].abs()).collect();
        let mut added = 0;
        for &atom in &ranking.order[strongest_window(&sizes)] {
            added += usize::from(fit.add(atom)?);
        }
        Ok(added)
    };
    pursuit.grow(sparsity, |pursuit| pursuit.support_size() >= cap, select)
}

/// The run of most energy in falling `sizes` whose first is at most twice its last.
fn strongest_window(sizes: &[f64]) -> Range<usize> {
    let (mut best, mut most) = (0..0, 0.0);
    let (mut end, mut energy) = (0, 0.0);
    for (start, first) in sizes.iter().enumerate() {
        while end < sizes.len() && *first <= 2.0 * sizes[end] {
            energy += sizes[end].powi(2);
            end += 1;
        }
        if energy > most {
            (best, most) = (start..end, energy);
        }
        energy -= first.powi(2);
    }
    best
}
