//! Distance matrices.
//!
//! Both sides are sorted by length, so that the series in a block are alike. A task is a tile: a
//! few blocks of one side against a run of the other.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use warpmatch_runtime::{Job, VectorLevel, vector_level};

use crate::batch::{Batch, Block, is_better_apart};
use crate::collection::Collection;
use crate::error::Result;
use crate::kernel::{Real, lane_count};
use crate::measure::Measure;
use crate::pair::{self, Share};
use crate::single::Narrowing;

/// The effort in a tile: long enough to repay packing its blocks, short enough to share evenly.
const TILE_EFFORT: u64 = 1 << 23;
const TILES_PER_THREAD: u64 = 32;

/// A place for one distance, which any thread may fill.
pub trait Slot: Sync {
    fn put(&self, distance: f64) -> Result<()>;
}

impl Slot for AtomicU64 {
    #[inline]
    fn put(&self, distance: f64) -> Result<()> {
        self.store(distance.to_bits(), Relaxed);
        Ok(())
    }
}

impl Slot for AtomicU32 {
    #[inline]
    fn put(&self, distance: f64) -> Result<()> {
        if distance.is_finite() && (distance as f32).is_infinite() {
            return Err(crate::Error::Invalid(format!(
                "a distance of {distance:e} overflows float32; store it as float64"
            )));
        }
        self.store((distance as f32).to_bits(), Relaxed);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Double,
    Single,
}

#[derive(Clone)]
pub enum Layout<'a> {
    /// A row for each series, and a column for each of these.
    Against(&'a Collection),
    Square,
    /// These rows of the upper triangle, one after another, as SciPy stores them.
    Condensed(Range<usize>),
}

pub struct Matrix<'a> {
    pub measure: &'a Measure,
    pub series: &'a Collection,
    pub layout: Layout<'a>,
    pub precision: Precision,
}

/// The entries of a condensed matrix of `count` series that come before `row`.
fn condensed_start(count: usize, row: usize) -> usize {
    row * (2 * count - row).saturating_sub(1) / 2
}

impl Matrix<'_> {
    fn others(&self) -> &Collection {
        if let Layout::Against(others) = self.layout { others } else { self.series }
    }

    pub fn entries(&self) -> usize {
        let count = self.series.len();
        match &self.layout {
            Layout::Condensed(rows) => {
                condensed_start(count, rows.end) - condensed_start(count, rows.start)
            }
            _ => count * self.others().len(),
        }
    }

    pub fn effort(&self) -> u64 {
        let (n, m) = (self.series.length_range().1, self.others().length_range().1);
        self.measure.effort(n, m, self.series.channels()).saturating_mul(self.entries() as u64)
    }

    pub fn fill<S: Slot>(&self, job: &Job<'_>, out: &[S]) -> Result<()> {
        if self.entries() == 0 {
            return Ok(());
        }
        self.measure.refuse_extreme_lengths(self.series, self.others())?;
        if self.precision == Precision::Double {
            return self.fill_from(self.measure, self.series, self.others(), job, out);
        }
        let narrowing = Narrowing::new(
            self.measure,
            &[self.series, self.others()]
                [..1 + usize::from(matches!(self.layout, Layout::Against(_)))],
        )?;
        let series = narrowing.apply(self.series)?;
        match self.layout {
            Layout::Against(others) => {
                self.fill_from(&narrowing.measure, &series, &narrowing.apply(others)?, job, out)
            }
            _ => self.fill_from(&narrowing.measure, &series, &series, job, out),
        }
    }

    fn fill_from<T: Real, S: Slot>(
        &self,
        measure: &Measure,
        xs: &Collection<T>,
        ys: &Collection<T>,
        job: &Job<'_>,
        out: &[S],
    ) -> Result<()> {
        let tiles = |rows, columns| Tiles::new(measure, job, (xs, rows), (ys, columns));
        let (count, width) = (xs.len(), ys.len());
        match self.layout.clone() {
            Layout::Square if measure.symmetric => {
                let zero_diagonal = measure.is_prunable();
                job.expect(
                    (condensed_start(count, count) + if zero_diagonal { 0 } else { count }) as u64,
                );
                if zero_diagonal {
                    out.iter().step_by(count + 1).try_for_each(|slot| slot.put(0.0))?;
                }
                tiles(0..count, 0..count)?.run(
                    Some(usize::from(zero_diagonal)),
                    &|i, js, distances| {
                        js.iter().zip(distances).try_for_each(|(&j, &d)| {
                            out[i * count + j].put(d).and_then(|()| out[j * count + i].put(d))
                        })
                    },
                )
            }
            Layout::Condensed(rows) => {
                job.expect(self.entries() as u64);
                let first = condensed_start(count, rows.start);
                let store = |i: usize, js: &[usize], distances: &[f64]| {
                    js.iter().zip(distances).try_for_each(|(&j, &distance)| {
                        let (low, high) = (i.min(j), i.max(j));
                        out[condensed_start(count, low) - first + high - low - 1].put(distance)
                    })
                };
                tiles(rows.clone(), rows.clone())?.run(Some(1), &store)?;
                tiles(rows.clone(), rows.end..count)?.run(None, &store)
            }
            _ => {
                job.expect(self.entries() as u64);
                tiles(0..count, 0..width)?.run_either_way(
                    &|i, js, distances| {
                        js.iter().zip(distances).try_for_each(|(&j, &d)| out[i * width + j].put(d))
                    },
                    &|j, is, distances| {
                        is.iter().zip(distances).try_for_each(|(&i, &d)| out[i * width + j].put(d))
                    },
                )
            }
        }
    }
}

/// Receives the distances from one series to several others, all named by index.
type Store<'a> = &'a (dyn Fn(usize, &[usize], &[f64]) -> Result<()> + Sync);

/// Some series of a collection, longest first.
struct Side<'a, T> {
    series: &'a Collection<T>,
    order: Vec<usize>,
    mean_length: usize,
}

impl<'a, T> Side<'a, T> {
    fn new((series, members): (&'a Collection<T>, Range<usize>)) -> Result<Self> {
        let order = series.longest_first(members)?;
        let mean_length =
            order.iter().map(|&index| series.get(index).len).sum::<usize>() / order.len().max(1);
        Ok(Self { series, order, mean_length })
    }
}

struct Tiles<'a, T> {
    measure: &'a Measure,
    job: &'a Job<'a>,
    level: VectorLevel,
    /// The side that every lane sees.
    xs: Side<'a, T>,
    /// The side that is packed into blocks.
    ys: Side<'a, T>,
}

impl<'a, T: Real> Tiles<'a, T> {
    fn new(
        measure: &'a Measure,
        job: &'a Job<'a>,
        xs: (&'a Collection<T>, Range<usize>),
        ys: (&'a Collection<T>, Range<usize>),
    ) -> Result<Self> {
        Ok(Self { measure, job, level: vector_level(), xs: Side::new(xs)?, ys: Side::new(ys)? })
    }

    /// Swaps the sides, if the measure allows it and that leaves fewer lanes idle.
    fn run_either_way(self, store: Store<'_>, store_swapped: Store<'_>) -> Result<()> {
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
    fn run(&self, triangle: Option<usize>, store: Store<'_>) -> Result<()> {
        let Self { measure, job, level, xs, ys } = self;
        let (rows, columns, lanes) = (xs.order.len(), ys.order.len(), lane_count::<T>(*level));
        let pairs =
            triangle.map_or(rows * columns, |gap| condensed_start(rows + 1 - gap, rows + 1 - gap));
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

        let scratch = || Ok((Batch::new(measure, *level, job.pulse()), Block::default()));
        job.for_each(
            down * across,
            if crowded { 0 } else { effort },
            scratch,
            |(batch, block), tile| {
                let (top, left) = (tile % down * height, tile / down * width);
                let mut done = 0;
                for start in (left..columns.min(left + width)).step_by(lanes) {
                    let members = &ys.order[start..columns.min(start + lanes)];
                    let mut packed = false;
                    for row in
                        top.max(triangle.map_or(0, |gap| start + gap))..rows.min(top + height)
                    {
                        let wanted = &members[..triangle
                            .map_or(lanes, |gap| row + 1 - gap - start)
                            .min(members.len())];
                        let (i, x) = (xs.order[row], xs.series.get(xs.order[row]));
                        if crowded || is_better_apart(measure, x.len, ys.series, wanted, lanes) {
                            for &j in wanted {
                                let pair = pair::between(measure, *level, x, ys.series.get(j));
                                store(
                                    i,
                                    &[j],
                                    &[pair::distance(&pair, job, share, measure.max_distance)?],
                                )?;
                            }
                        } else {
                            if !std::mem::replace(&mut packed, true) {
                                block.pack(lanes, members.len(), |lane| {
                                    ys.series.get(members[lane])
                                })?;
                            }
                            store(i, wanted, batch.distances(x, block, measure.max_distance)?)?;
                        }
                        done += wanted.len() as u64;
                    }
                }
                job.advance(done);
                Ok(())
            },
        )
    }
}
