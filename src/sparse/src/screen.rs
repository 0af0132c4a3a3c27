//! A quicker way to the one atom that is most correlated with the residual.
//!
//! Correlating reads a row of the Gram matrix for each atom of the support, and waits on the cache.
//! Single-precision copies of those rows take half as long. Their rounding error is bounded, so
//! they leave a few candidates, whose exact correlations decide.

use warpmatch_runtime::{Aligned, Stop};

use crate::gram::Gram;
use crate::kernels::Kernels;
use crate::ranking::by_size;

/// Fewer rows, or fewer values in all, do not repay the copying.
const FEWEST_ROWS: usize = 8;
const FEWEST_VALUES: usize = 4096;
const MOST_CANDIDATES: usize = 16;

#[derive(Default)]
pub struct Screen {
    /// The signal's correlations, and then a row for each of the first atoms of the support.
    rows: Vec<Aligned<f32>>,
    /// How many of those are up to date.
    current: usize,
    weights: Vec<f32>,
    scores: Aligned<f32>,
    candidates: Vec<usize>,
}

/// A signal of norm one, and its fit.
pub struct Fitted<'a> {
    pub correlations: &'a [f64],
    pub support: &'a [usize],
    pub weights: &'a [f64],
    pub residual_norm: f64,
}

impl Screen {
    /// Must be called when the signal changes, or an atom leaves the support.
    pub fn forget(&mut self) {
        self.current = 0;
    }

    /// The best atom, with ties to the lowest index, unless single precision cannot find it.
    pub fn best(
        &mut self,
        kernels: Kernels,
        gram: &Gram,
        fitted: Fitted<'_>,
    ) -> Result<Option<usize>, Stop> {
        let Fitted { correlations, support, weights, residual_norm } = fitted;
        let (count, width) = (support.len(), correlations.len());
        if count < FEWEST_ROWS || count * width < FEWEST_VALUES {
            return Ok(None);
        }
        let total = 1.0 + weights.iter().map(|weight| weight.abs()).sum::<f64>();
        let error = f64::from(f32::EPSILON) * (count + 2) as f64 * total;
        if residual_norm < 256.0 * error {
            return Ok(None);
        }
        self.rows.resize_with(self.rows.len().max(count + 1), Aligned::default);
        for at in self.current..=count {
            let exact = at.checked_sub(1).map_or(correlations, |at| gram.row(support[at]));
            self.rows[at].set_len(0.0, width)?;
            kernels.narrow(exact, &mut self.rows[at]);
        }
        self.current = count + 1;
        self.weights.clear();
        self.weights.extend(weights.iter().map(|&weight| weight as f32));
        self.scores.set_len(0.0, width)?;
        let rows = &self.rows;
        let peak =
            kernels.subtract(&mut self.scores, Some(&rows[0]), &self.weights, |at| &rows[at + 1]);
        // The support's own scores are nothing but error, and must stay out.
        if f64::from(peak) < 8.0 * error {
            return Ok(None);
        }
        self.candidates.clear();
        kernels.find(&self.scores, peak - 2.0 * error as f32, &mut self.candidates);
        let exact = |atom: usize| {
            let terms = support.iter().zip(weights);
            terms.fold(correlations[atom], |sum, (&other, weight)| {
                sum - weight * gram.row(other)[atom]
            })
        };
        Ok(match *self.candidates {
            [only] => Some(only),
            ref few if few.len() <= MOST_CANDIDATES => {
                few.iter().copied().min_by_key(|&atom| by_size(exact(atom)))
            }
            _ => None,
        })
    }
}
