//! Many pairs, shared among the threads.
//!
//! Both sides are sorted by length, so that the series in a block are alike. A task is a tile: a
//! few blocks of one side against a run of the other.

use std::ops::Range;

use warpmatch_runtime::{Job, VectorLevel, vector_level};

use crate::batch::{Batch, Block, is_better_apart};
use crate::collection::Collection;
use crate::error::Result;
use crate::kernel::{Real, lane_count};
use crate::measure::Measure;
use crate::pair::{self, Share};
use crate::single::{Mender, Original};

/// The effort in a tile: long enough to repay packing its blocks, short enough to share evenly.
const TILE_EFFORT: u64 = 1 << 23;
const TILES_PER_THREAD: u64 = 32;

/// Receives the distances from one series to several others, all named by index.
pub(crate) type Store<'a> = &'a (dyn Fn(usize, &[usize], &[f64]) -> Result<()> + Sync);

/// A collection and, if it was narrowed to single precision, what it came from.
pub(crate) type Operand<'a, T> = (&'a Collection<T>, Option<&'a Original<'a>>);

/// Some series of a collection, longest first.
struct Side<'a, T> {
    series: &'a Collection<T>,
    original: Option<&'a Original<'a>>,
    order: Vec<usize>,
    mean_length: usize,
}

impl<'a, T> Side<'a, T> {
    fn new(((series, original), members): (Operand<'a, T>, Range<usize>)) -> Result<Self> {
        let order = series.longest_first(members)?;
        let mean_length =
            order.iter().map(|&index| series.get(index).len).sum::<usize>() / order.len().max(1);
        Ok(Self { series, original, order, mean_length })
    }
}

pub(crate) struct Tiles<'a, T> {
    measure: &'a Measure,
    job: &'a Job<'a>,
    level: VectorLevel,
    /// The side that every lane sees.
    xs: Side<'a, T>,
    /// The side that is packed into blocks.
    ys: Side<'a, T>,
}

impl<'a, T: Real> Tiles<'a, T> {
    pub fn new(
        measure: &'a Measure,
        job: &'a Job<'a>,
        xs: (Operand<'a, T>, Range<usize>),
        ys: (Operand<'a, T>, Range<usize>),
    ) -> Result<Self> {
        Ok(Self { measure, job, level: vector_level(), xs: Side::new(xs)?, ys: Side::new(ys)? })
    }

    /// Swaps the sides, if the measure allows it and that leaves fewer lanes idle.
    pub fn run_either_way(self, store: Store<'_>, store_swapped: Store<'_>) -> Result<()> {
        let (lanes, rows, columns) =
            (lane_count::<T>(self.level), self.xs.order.len(), self.ys.order.len());
        if self.measure.symmetric
            && columns * rows.div_ceil(lanes) * 9 < rows * columns.div_ceil(lanes) * 8
        {
            return Self { xs: self.ys, ys: self.xs, ..self }.run(None, store_swapped);
        }
        self.run(None, store)
    }

    /// With `triangle`, the sides are the same, and a series meets only those at least that many
    /// places before it.
    pub fn run(&self, triangle: Option<usize>, store: Store<'_>) -> Result<()> {
        let Self { measure, job, level, xs, ys } = self;
        let (rows, columns, lanes) = (xs.order.len(), ys.order.len(), lane_count::<T>(*level));
        let pairs =
            triangle.map_or(rows * columns, |gap| (rows + 1 - gap) * rows.saturating_sub(gap) / 2);
        if pairs == 0 {
            return Ok(());
        }
        let pair_effort = measure.effort(xs.mean_length, ys.mean_length, xs.series.channels());
        let effort = pair_effort.saturating_mul(pairs as u64);
        let threads = job.threads_for(effort);
        let tile_effort = TILE_EFFORT.min(effort / (threads as u64 * TILES_PER_THREAD));
        let calls = (tile_effort / pair_effort.saturating_mul(lanes as u64)).max(1) as usize;
        // Packing a block costs about as much as a few rows of a table.
        let calls = if threads == 1 { calls.max(64) } else { calls };
        let height = calls.min(rows);
        let width = (calls / height).max(1) * lanes;
        let (down, across) = (rows.div_ceil(height), columns.div_ceil(width));
        // With too few tiles to go round, the threads share each pair instead.
        let crowded =
            down * across < 2 * threads && pair_effort > TILE_EFFORT && measure.pattern.is_none();
        let share = if crowded { Share::Threads } else { Share::OneThread };

        let scratch = || {
            let mender = xs.original.zip(ys.original).map(|both| Mender::new(both, *level, job));
            Ok((Batch::new(measure, *level, job.pulse()), Block::default(), mender))
        };
        let effort = if crowded { 0 } else { effort };
        job.for_each(down * across, effort, scratch, |(batch, block, mender), tile| {
            let (top, left) = (tile % down * height, tile / down * width);
            let mut done = 0;
            let mut store = |i: usize, js: &[usize], distances: &[f64]| {
                done += js.len() as u64;
                store(i, js, distances)?;
                mender.as_mut().map_or(Ok(()), |mender| mender.mend(i, js, distances, store))
            };
            for start in (left..columns.min(left + width)).step_by(lanes) {
                let members = &ys.order[start..columns.min(start + lanes)];
                let mut packed = false;
                let first = top.max(triangle.map_or(0, |gap| start + gap));
                for row in first..rows.min(top + height) {
                    let reach = triangle.map_or(lanes, |gap| row + 1 - gap - start);
                    let wanted = &members[..reach.min(members.len())];
                    let (i, x) = (xs.order[row], xs.series.get(xs.order[row]));
                    if crowded || is_better_apart(measure, x.len, ys.series, wanted, lanes) {
                        for &j in wanted {
                            let pair = pair::between(measure, *level, x, ys.series.get(j));
                            let distance = pair::distance(&pair, job, share, measure.max_distance)?;
                            store(i, &[j], &[distance])?;
                        }
                        continue;
                    }
                    if !std::mem::replace(&mut packed, true) {
                        block.pack(lanes, members.len(), |lane| ys.series.get(members[lane]))?;
                    }
                    store(i, wanted, batch.distances(x, block, measure.max_distance)?)?;
                }
            }
            job.advance(done);
            Ok(())
        })
    }
}
