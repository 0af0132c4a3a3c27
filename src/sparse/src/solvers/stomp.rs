//! Stagewise OMP: add every atom whose correlation stands out from those of noise.

use crate::pursuit::{Outcome, Pursuit};

pub fn solve(pursuit: &mut Pursuit<'_>, cap: usize, threshold: f64) -> Outcome {
    let root = (pursuit.fit.dictionary.features() as f64).sqrt();
    let select = |pursuit: &mut Pursuit<'_>| {
        pursuit.correlate()?;
        let bar = threshold * pursuit.code.residual_norm / root;
        if pursuit.iterations == 0 && pursuit.ranking.peak <= bar {
            return pursuit.add_top(1);
        }
        pursuit.add_above(bar.next_up(), cap)
    };
    pursuit.grow(cap, |pursuit| pursuit.support_size() >= cap, select)
}
