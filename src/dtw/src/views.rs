//! A pair's table laid open: its costs and its window.

use warpmatch_runtime::{Job, collected};

use crate::error::Result;
use crate::grid::Grid;
use crate::measure::Measure;
use crate::pair::{Pair, Share, grid, interpret};
use crate::pattern::Pattern;
use crate::table::Table;
use crate::window::Window;

/// The wavefront computes this many rows as fast as one.
const STRIP: usize = 16;

impl Pair<'_> {
    /// Fills `out`, row by row, with the accumulated costs where some rows cross some columns. The
    /// rows must rise. Unreachable cells are infinite.
    pub fn accumulated_costs(
        &self,
        rows: &[usize],
        columns: &[usize],
        job: &Job<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        if self.measure.pattern.is_none() && matches!(self.measure.window, Window::Region(_)) {
            // The default pattern's kernels skip a region's dead ends.
            let measure = &Measure { pattern: Some(Pattern::symmetric1()), ..self.measure.clone() };
            return Pair { measure, ..*self }.accumulated_costs(rows, columns, job, out);
        }
        let grid = &grid(self)?;
        job.expect(rows.len() as u64);
        match self.classic(grid, job, Share::Threads)?.filter(|_| rows.len() * STRIP <= self.n) {
            Some(table) => self.sample(&table, grid, (rows, columns), job, out),
            None => self.sample(&self.interpreted(grid, job), grid, (rows, columns), job, out),
        }
    }

    fn sample<T: Table>(
        &self,
        table: &T,
        grid: &Grid<f64>,
        (rows, columns): (&[usize], &[usize]),
        job: &Job<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        let (mut state, mut next) = (table.start()?, 0);
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len())) {
            (state, next) = (table.advance(&state, next..i + 1, self.m)?, i + 1);
            for (cell, j) in out.iter_mut().zip(columns) {
                let inside = grid.spans[i].columns().contains(j);
                *cell =
                    if inside { T::cell(&state, *j).0 * self.measure.unit } else { f64::INFINITY };
            }
            job.advance(1);
            job.check()?;
        }
        Ok(())
    }

    /// Fills `out`, row by row, with the weighted local costs, outside the window too.
    pub fn local_costs(&self, job: &Job<'_>, out: &mut [f64]) -> Result<()> {
        let no_moves = Pattern { moves: Vec::new(), normalization: None };
        let measure =
            &Measure { window: Window::Full, pattern: Some(no_moves), ..self.measure.clone() };
        let pair = Pair { measure, ..*self };
        interpret(&pair, &grid(&pair)?, job, Share::Whole, |line, i| {
            let row = out[i * self.m..].iter_mut().zip(line.costs.iter());
            row.for_each(|(out, cost)| *out = cost * measure.unit);
        })
        .map(drop)
    }
}

impl Window {
    /// The first column, and one past the last, in each row of an `n` by `m` table.
    pub fn rows(&self, n: usize, m: usize) -> Result<Vec<[usize; 2]>> {
        let mut spans = Vec::new();
        self.fill(n, m, &mut spans)?;
        Ok(collected(spans.iter().map(|span| [span.lo(), span.hi()]))?)
    }
}
