//! The rows that pass from one band, or one pass, to the next.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use warpmatch_runtime::{Job, collected, filled};

use super::{Pass, Wavefront};
use crate::error::Result;
use crate::kernel::Real;
use crate::measure::Measure;
use crate::window::Span;

/// Part of one row of the table.
pub(crate) struct Row {
    /// One more than the first column, so that the margin left of the table is 0.
    pub(super) first_slot: usize,
    pub(super) cells: Vec<(f64, f64)>,
}

impl Row {
    /// The row above the table, from which paths start.
    pub fn above(measure: &Measure, first: Span) -> Result<Self> {
        let slots = if measure.open_begin { first.lo()..first.hi() + 1 } else { 0..1 };
        let mut cells = filled((0.0, 0.0), slots.len())?;
        if measure.tracks_starts {
            // A start is tagged with minus its column, so that a tie goes to the latest. It is
            // therefore reached from straight above, unless a penalty makes the diagonal better.
            let own_slot = if measure.penalty > 0.0 { 0.0 } else { 1.0 };
            cells
                .iter_mut()
                .zip(slots.clone())
                .for_each(|(cell, slot)| cell.1 = own_slot - slot as f64);
        }
        Ok(Self { first_slot: slots.start, cells })
    }

    /// Where the best path to a column began, if the measure tracks starts.
    pub fn start(&self, column: usize) -> usize {
        -self.cell(column).1 as usize
    }

    /// The sum and the tag in a column.
    pub fn cell(&self, column: usize) -> (f64, f64) {
        self.cells[column + 1 - self.first_slot]
    }
}

/// What the bands of a pass share. The row is atomic only so that threads may hand it on; `reached`
/// orders the accesses, and they compile to plain moves.
pub(super) struct Shared {
    /// The bottom row so far. Slot `t + 2` holds its cell on anti-diagonal `t`.
    pub(super) sums: Vec<AtomicU64>,
    pub(super) tags: Vec<AtomicU64>,
    pub(super) first_slot: usize,
    /// For each band, the anti-diagonal that it has finished up to.
    pub(super) reached: Vec<AtomicUsize>,
    pub(super) gave_up: AtomicBool,
}

impl Shared {
    pub(super) fn new<T: Real>(
        table: &Wavefront<'_, T>,
        pass: &Pass<'_>,
        bands: usize,
    ) -> Result<Self> {
        let diagonals = table.diagonals(&pass.rows, pass.end);
        let slots = |value: f64, count: usize| {
            collected((0..count).map(|_| AtomicU64::new(value.to_bits())))
        };
        Ok(Self {
            sums: slots(f64::INFINITY, diagonals.len() + 2)?,
            tags: slots(0.0, if table.measure.is_tagged() { diagonals.len() + 2 } else { 0 })?,
            first_slot: diagonals.start,
            reached: collected((0..bands).map(|_| AtomicUsize::new(0)))?,
            gave_up: AtomicBool::new(false),
        })
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: usize) -> (f64, f64) {
        (
            read(&self.sums[slot - self.first_slot]),
            self.tags.get(slot - self.first_slot).map_or(0.0, read),
        )
    }

    /// Cells that the pass cannot reach have no slot, and are dropped.
    pub(super) fn put(&self, slot: usize, (sum, tag): (f64, f64)) {
        for (plane, value) in [(&self.sums, sum), (&self.tags, tag)] {
            plane
                .get(slot.wrapping_sub(self.first_slot))
                .inspect(|slot| slot.store(value.to_bits(), Relaxed));
        }
    }

    pub(super) fn wait(&self, job: &Job<'_>, band: usize, diagonal: usize) -> Result<()> {
        while self.reached[band].load(Acquire) < diagonal {
            job.check()?;
            std::thread::yield_now();
        }
        Ok(())
    }
}

#[inline(always)]
pub(super) fn read(slot: &AtomicU64) -> f64 {
    f64::from_bits(slot.load(Relaxed))
}
