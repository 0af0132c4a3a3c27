//! The local costs. To add one, add it to [`Cost`] and to [`local`].

use super::lanes::Lanes;
use crate::measure::Cost;

/// The costs of `R` vectors of cells. `differences(channel)` gives their `±(x - y)`.
#[inline(always)]
pub(super) fn local<V: Lanes, const R: usize>(
    cost: Cost,
    channels: usize,
    differences: impl Fn(usize) -> [V; R],
) -> [V; R] {
    match cost {
        Cost::SquaredEuclidean => sum::<V, R, true>(channels, differences),
        Cost::Euclidean if channels > 1 => {
            let mut costs = sum::<V, R, true>(channels, differences);
            for cost in &mut costs {
                *cost = cost.sqrt();
            }
            costs
        }
        Cost::Euclidean | Cost::Manhattan => sum::<V, R, false>(channels, differences),
    }
}

#[inline(always)]
fn sum<V: Lanes, const R: usize, const SQUARED: bool>(
    channels: usize,
    differences: impl Fn(usize) -> [V; R],
) -> [V; R] {
    let mut sums = differences(0);
    for first in &mut sums {
        *first = size::<V, SQUARED>(*first);
    }
    for channel in 1..channels {
        let differences = differences(channel);
        for k in 0..R {
            sums[k] = sums[k] + size::<V, SQUARED>(differences[k]);
        }
    }
    sums
}

#[inline(always)]
fn size<V: Lanes, const SQUARED: bool>(difference: V) -> V {
    if SQUARED { difference * difference } else { difference.abs() }
}
