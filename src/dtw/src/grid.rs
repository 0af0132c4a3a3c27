//! The window and the weights of the tables in a batch, which depend on lengths alone.

use warpmatch_runtime::Aligned;

use crate::error::Result;
use crate::kernel::Real;
use crate::measure::Measure;
use crate::window::{Span, Window};

#[derive(Default)]
pub(crate) struct Grid<T> {
    /// For each row, the columns that some lane needs.
    pub spans: Vec<Span>,
    /// If the lanes' windows differ: for each row, each lane's `lo` and then each lane's `hi`.
    pub bounds: Aligned<T>,
    /// If there is a phase weight: for each distance from the diagonal, each lane's weight.
    pub weights: Aligned<T>,
}

impl<T: Real> Grid<T> {
    /// Lays out the tables of a series of length `n` against one of each of the `lengths`.
    pub fn fit(&mut self, measure: &Measure, n: usize, lengths: &[usize]) -> Result<()> {
        let lanes = lengths.len();
        let longest = lengths.iter().copied().max().unwrap_or(0);
        measure.fill_spans(n, longest, &mut self.spans)?;
        self.bounds.clear();
        if !matches!(measure.window, Window::Full) && lengths.iter().any(|&m| m != longest) {
            self.bounds.reset(T::ZERO, n * 2 * lanes)?;
            let mut own = Vec::new();
            for (lane, &m) in lengths.iter().enumerate() {
                measure.fill_spans(n, m, &mut own)?;
                let rows = self.bounds.chunks_exact_mut(2 * lanes).zip(&mut self.spans);
                for ((bounds, shared), span) in rows.zip(&own) {
                    (bounds[lane], bounds[lanes + lane]) =
                        (T::count(span.lo()), T::count(span.hi()));
                    *shared = shared.hull(*span);
                }
            }
        }
        if let Some(steepness) = measure.phase_weight {
            self.weights.reset(T::ZERO, n.max(longest) * lanes)?;
            for (offset, weights) in self.weights.chunks_exact_mut(lanes).enumerate() {
                for (lane, &m) in lengths.iter().enumerate() {
                    let repeated = lane > 0 && n.max(m) == n.max(lengths[lane - 1]);
                    weights[lane] = if repeated {
                        weights[lane - 1]
                    } else {
                        T::from_f64(Measure::weight(steepness, offset, n, m))
                    };
                }
            }
        }
        Ok(())
    }
}
