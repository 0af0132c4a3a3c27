//! Optimal paths, in bounded memory.
//!
//! A table whose directions fit the budget is recorded and walked back. A larger one is cut into
//! blocks of rows: one pass keeps the row above each block, and then the blocks are solved the
//! same way from last to first. Every cell is recomputed exactly, so the path is the full table's.

use std::ops::Range;

use warpmatch_runtime::{Job, reserve};

use crate::error::Result;
use crate::measure::{End, Measure};
use crate::pair::{Pair, Share, grid};
use crate::pattern::Move;
use crate::table::Table;
use crate::window::Span;

const BUDGET: usize = 32 << 20;
const MOST_BLOCKS: usize = 32;

pub struct Alignment {
    pub distance: f64,
    /// Empty if the distance is above the measure's maximum.
    pub path: Vec<[usize; 2]>,
}

impl Pair<'_> {
    pub fn align(&self, job: &Job<'_>) -> Result<Alignment> {
        self.align_with(job, Share::Whole)
    }

    pub(crate) fn align_with(&self, job: &Job<'_>, share: Share) -> Result<Alignment> {
        self.align_within(job, share, BUDGET)
    }

    fn align_within(&self, job: &Job<'_>, share: Share, budget: usize) -> Result<Alignment> {
        let Pair { measure, n, m, .. } = *self;
        let grid = &grid(self)?;
        let mut tracer =
            Tracer { measure, job, spans: &grid.spans, m, budget, end: None, path: Vec::new() };
        reserve(&mut tracer.path, n + m.min(4 * n))?;
        let reports = share == Share::Whole;
        match self.classic(grid, job, share)? {
            Some(table) => tracer.trace(&table, table.start()?, 0..n, reports)?,
            None => {
                let table = self.interpreted(grid, job);
                tracer.trace(&table, table.start()?, 0..n, reports)?
            }
        };
        let Tracer { end, mut path, .. } = tracer;
        let distance = measure.distance(end.unwrap_or(End::NOWHERE), n, m, measure.max_distance)?;
        path.truncate(if distance.is_finite() { path.len() } else { 0 });
        path.reverse();
        Ok(Alignment { distance, path })
    }
}

struct Tracer<'a> {
    measure: &'a Measure,
    job: &'a Job<'a>,
    spans: &'a [Span],
    m: usize,
    budget: usize,
    end: Option<End>,
    /// The path so far, from its end backwards. It is whole once it reaches a start.
    path: Vec<[usize; 2]>,
}

impl Tracer<'_> {
    /// The cell to go on from, unless the path is whole or there is none.
    fn front(&self) -> Option<[usize; 2]> {
        self.path.last().copied().filter(|&cell| cell != [0, 0] || self.measure.open_begin)
    }

    /// Extends the path back through `rows`. Returns false once it is whole.
    fn trace<T: Table>(
        &mut self,
        table: &T,
        above: T::State,
        rows: Range<usize>,
        reports: bool,
    ) -> Result<bool> {
        let end = self.front().map_or(self.m, |[_, j]| j + 1);
        let rows = rows.start..self.front().map_or(rows.end, |[i, _]| rows.end.min(i + 1));
        if rows.is_empty() {
            return Ok(true);
        }
        let bytes = table.recorded_bytes(rows.clone(), end);
        let blocks =
            if bytes <= self.budget { 1 } else { (2 * bytes / self.budget).min(MOST_BLOCKS) };
        let height = rows.len().div_ceil(blocks).next_multiple_of(32);
        let block = |index: usize| {
            rows.start + index * height..rows.end.min(rows.start + (index + 1) * height)
        };
        let blocks = rows.len().div_ceil(height);
        let job = self.job;
        let count_block = || job.advance(reports.into());
        if reports {
            self.job.expect(2 * blocks as u64 - 1);
        }
        if blocks == 1 {
            return self.walk(table, &above, rows, end);
        }
        let mut checkpoints = vec![above];
        for index in 0..blocks - 1 {
            checkpoints.push(table.advance(&checkpoints[index], block(index), end)?);
            count_block();
        }
        while let Some(above) = checkpoints.pop() {
            if !self.trace(table, above, block(checkpoints.len()), false)? {
                return Ok(false);
            }
            count_block();
        }
        Ok(true)
    }

    fn walk<T: Table>(
        &mut self,
        table: &T,
        above: &T::State,
        rows: Range<usize>,
        end: usize,
    ) -> Result<bool> {
        let (last, record) = table.record(above, rows.clone(), end)?;
        if self.end.is_none() {
            let n = rows.end;
            let end = *self.end.insert(
                self.measure.end(n, self.m, self.spans[n - 1], |column| T::cell(&last, column)),
            );
            if !end.sum.is_finite() {
                return Ok(false);
            }
            self.path.push([n - 1, end.column]);
        }
        while let Some([i, j]) = self.front() {
            if i < rows.start {
                return Ok(true);
            }
            reserve(&mut self.path, Move::MOST_STEPS)?;
            let mut left_the_table = false;
            table.step_back(&record, i, j, |rows, columns| match i.checked_sub(rows) {
                Some(i) => self.path.push([i, j - columns]),
                None => left_the_table = true,
            });
            if left_the_table {
                break;
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BandShape, Normalize, Pattern, Radius, Series, Window};

    /// A walk on the integers, whose tables are full of ties.
    fn walk(len: usize, seed: u64) -> Vec<f64> {
        let step = |(bits, value): &mut (u64, f64), _| {
            *bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            *value += ((*bits >> 40) % 3) as f64 - 1.0;
            Some(*value)
        };
        (0..len).scan((seed, 0.0), step).collect()
    }

    #[test]
    fn checkpoints_and_threads_give_the_path_of_the_full_table() {
        let leaps =
            [&[(1, 1, 2.0)][..], &[(0, 1, 1.0)], &[(40, 1, 9.0)], &[(1, 1, 1.0), (1, 0, 1.0)]];
        let leaping = Pattern { moves: leaps.map(Move::new).into(), normalization: None };
        let plain = Measure::default;
        let measures = [
            plain(),
            Measure { window: Window::Band(Radius::Samples(9), BandShape::Slanted), ..plain() },
            Measure { window: Window::Parallelogram { slope: 5.0 }, penalty: 1.0, ..plain() },
            Measure { normalize: Normalize::Path, ..plain() },
            Measure { open_begin: true, open_end: true, ..plain() },
            Measure { pattern: Some(leaping.clone()), normalize: Normalize::Path, ..plain() },
            Measure { pattern: Some(leaping), open_begin: true, open_end: true, ..plain() },
        ];
        let (x, y) = (walk(2100, 1), walk(2700, 2));
        for measure in &measures {
            let pair = Pair::of_series(measure, Series::new(&x, 1), Series::new(&y, 1));
            let whole = pair.align_within(&Job::on_threads(1), Share::Whole, usize::MAX).unwrap();
            assert_eq!(whole.distance, pair.distance(&Job::on_threads(5)).unwrap());
            for (threads, budget) in [(5, usize::MAX), (1, 1), (3, 1 << 18)] {
                let cut =
                    pair.align_within(&Job::on_threads(threads), Share::Whole, budget).unwrap();
                assert_eq!((cut.distance, &cut.path), (whole.distance, &whole.path));
            }
        }
    }
}
