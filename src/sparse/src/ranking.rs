//! The largest of many scores, found without sorting them all.

use std::cmp::Reverse;

use warpmatch_runtime::{Aligned, Stop};

use crate::fit::zeros;
use crate::kernels::{Kernels, padded};

/// Sorts the larger size first.
pub fn by_size(value: f64) -> Reverse<u64> {
    Reverse(value.abs().to_bits())
}

pub struct Ranking {
    kernels: Kernels,
    /// One for each atom; usually its correlation with the residual.
    pub scores: Aligned<f64>,
    /// The largest size among the scores.
    pub peak: f64,
    /// Smaller scores are never ranked. It is positive, which keeps out zero atoms and padding.
    pub least: f64,
    /// What `rank` found: the largest in size first, and ties to the lowest index.
    pub order: Vec<usize>,
    buckets: Vec<f64>,
}

impl Ranking {
    pub fn new(kernels: Kernels, width: usize) -> Result<Self, Stop> {
        let (order, buckets) = Default::default();
        Ok(Self { kernels, scores: zeros(width)?, peak: 0.0, least: 1.0, order, buckets })
    }

    /// Finds the first `count` atoms, or as many as there are.
    pub fn rank(&mut self, count: usize) {
        let least = self.bound(count).max(self.least);
        self.order.clear();
        self.kernels.find(&self.scores, least, &mut self.order);
        if count == 1 {
            // All that were found tie at the peak.
            return self.order.truncate(1);
        }
        let scores = &*self.scores;
        self.order.sort_unstable_by_key(|&atom| (by_size(scores[atom]), atom));
        self.order.truncate(count);
    }

    /// A size that `count` scores reach, and few more: that of the `count`th best of some buckets.
    fn bound(&mut self, count: usize) -> f64 {
        if count <= 1 {
            return self.peak;
        }
        if count > self.scores.len() / 2 {
            return 0.0;
        }
        self.buckets.clear();
        self.buckets.resize(padded(2 * count), 0.0);
        self.kernels.bucket_peaks(&self.scores, &mut self.buckets);
        *self.buckets.select_nth_unstable_by_key(count - 1, |&peak| by_size(peak)).1
    }
}
