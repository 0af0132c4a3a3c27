//! Any step pattern, on one table or on one in each lane.
//!
//! ```text
//! D[i][j] = min over the moves of: D[the move's origin] + the weighted costs of its cells
//! ```
//!
//! A move from an earlier row is applied to a whole row at once, in vectors, whether their lanes
//! are columns or tables. Only moves along the row have to go one column at a time.

mod fill;

use std::ops::Range;

use warpmatch_runtime::{Aligned, Pulse, VectorLevel};

use self::fill::Fill;
use super::lanes::{Real, dispatch};
use crate::collection::Series;
use crate::error::Result;
use crate::grid::Grid;
use crate::measure::Measure;
use crate::pattern::Pattern;
use crate::window::Span;

/// Writes the costs of row `i`, from column `j` on: `(i, j, out)`.
pub type RowCosts<'a, T = f64> = &'a (dyn Fn(usize, usize, &mut [T]) -> Result<()> + Sync);

#[derive(Clone, Copy)]
pub(crate) enum Costs<'a, T> {
    Between(Series<'a, T>, Series<'a, T>),
    /// Every cost, row by row.
    Matrix(&'a [T]),
    Function(RowCosts<'a, T>),
}

/// One row of the table. Its planes cover `stored`, which is wider than the window because a move
/// may pass through cells outside it.
#[derive(Default)]
pub(crate) struct Line<T> {
    window: Range<usize>,
    stored: Range<usize>,
    lanes: usize,
    pub costs: Aligned<T>,
    sums: Aligned<T>,
    steps: Aligned<T>,
    moves: Aligned<T>,
    /// The row's final sums, worked out ahead of its moves.
    ahead: Aligned<T>,
}

impl<T: Real> Line<T> {
    #[inline(always)]
    fn at(&self, column: usize) -> usize {
        (column - self.stored.start) * self.lanes
    }

    /// The sum and the count of steps in a column of the window.
    pub fn cell(&self, column: usize, lane: usize) -> (f64, f64) {
        let at = self.at(column) + lane;
        (self.sums[at].to_f64(), self.steps.get(at).map_or(0.0, |steps| steps.to_f64()))
    }

    /// The best move into each column of the window.
    pub fn best_moves(&self) -> &[T] {
        &self.moves[self.at(self.window.start)..self.at(self.window.end)]
    }
}

/// The rows that moves can still reach, latest first.
#[derive(Default)]
pub(crate) struct Lines<T>(Vec<Line<T>>);

impl<T: Real> Lines<T> {
    pub fn try_clone(&self) -> Result<Self> {
        let copy = |line: &Line<T>| {
            Ok(Line {
                window: line.window.clone(),
                stored: line.stored.clone(),
                lanes: line.lanes,
                costs: line.costs.try_clone()?,
                sums: line.sums.try_clone()?,
                steps: line.steps.try_clone()?,
                ..Line::default()
            })
        };
        self.0.iter().map(copy).collect::<Result<_>>().map(Self)
    }

    pub fn last(&self) -> &Line<T> {
        &self.0[0]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Interpreter<'a, T> {
    pub measure: &'a Measure,
    pub pattern: &'a Pattern,
    pub grid: &'a Grid<T>,
    pub costs: Costs<'a, T>,
    pub level: VectorLevel,
    /// The tables side by side: 1, or the level's lanes.
    pub lanes: usize,
    pub m: usize,
    /// Whether to note the best move into each cell.
    pub records: bool,
}

impl<T: Real> Interpreter<'_, T> {
    /// Readies `lines` for the first row.
    pub fn start(&self, lines: &mut Lines<T>) -> Result<()> {
        lines.0.resize_with(self.pattern.height() + 1, Line::default);
        lines.0.iter_mut().for_each(|line| line.window = 0..0);
        if self.measure.open_begin {
            // Paths start anywhere in a free row above the table.
            let line = &mut lines.0[0];
            (line.window, line.stored, line.lanes) = (0..self.m, 0..self.m, self.lanes);
            for plane in [&mut line.costs, &mut line.sums, &mut line.steps] {
                plane.reset(T::ZERO, self.m * self.lanes)?;
            }
        }
        Ok(())
    }

    /// Adds row `i`, as far as column `end`.
    pub fn add_row(
        &self,
        lines: &mut Lines<T>,
        i: usize,
        end: usize,
        pulse: &mut Pulse<'_>,
    ) -> Result<()> {
        lines.0.rotate_right(1);
        let (line, above) = lines.0.split_first_mut().expect("start made the lines");
        let ((rows, columns), spans) = (self.pattern.reach(), &self.grid.spans);
        let used = spans[i..spans.len().min(i + rows + 1)]
            .iter()
            .fold(spans[i], |all, &span| all.hull(span));
        line.stored = Span::new(used.lo().saturating_sub(columns), used.hi()).before(end).columns();
        (line.window, line.lanes) = (spans[i].before(end).columns(), self.lanes);
        let len = line.stored.len() * self.lanes;
        line.costs.set_len(T::ZERO, len)?;
        line.sums.set_len(T::ZERO, len)?;
        if self.measure.counts_steps() {
            line.steps.set_len(T::ZERO, len)?;
        }
        if self.records {
            line.moves.set_len(T::ZERO, len)?;
            line.ahead.set_len(T::ZERO, len)?;
        }
        match self.costs {
            Costs::Between(..) => (),
            Costs::Matrix(all) => {
                line.costs.copy_from_slice(&all[i * self.m..][line.stored.clone()])
            }
            Costs::Function(row_costs) => row_costs(i, line.stored.start, &mut line.costs)?,
        }
        dispatch(self.level, Fill { table: self, i, line, above, pulse: &mut *pulse })?;
        let channels = if let Costs::Between(x, _) = self.costs { x.channels } else { 1 };
        Ok(pulse.beat(((len + 64) * channels + 256 * self.pattern.moves.len()) as u64)?)
    }
}
