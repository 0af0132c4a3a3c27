//! One series against a vector's worth of others.

use warpmatch_runtime::{Aligned, Pulse, VectorLevel};

use crate::collection::{Collection, Series};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::interpreter::{Costs, Interpreter, Lines};
use crate::kernel::sweep::{Row, Sweep};
use crate::kernel::{Real, lane_count};
use crate::measure::Measure;
use crate::window::Span;

pub(crate) const MOST_LANES: usize = 16;

/// Above this many values in a series, a block of them would fall out of the cache.
const LONGEST_IN_LANES: usize = 1 << 15;

/// Whether some series, longest first, meet one of length `n` faster one by one than as a block,
/// which works for all its lanes as far as its longest series.
#[inline]
pub(crate) fn is_better_apart<T>(
    measure: &Measure,
    n: usize,
    series: &Collection<T>,
    members: &[usize],
    lanes: usize,
) -> bool {
    let (first, last) = (series.get(members[0]), series.get(members[members.len() - 1]));
    let width = |m| measure.window.typical_width(n, m);
    if first.len * first.channels > LONGEST_IN_LANES && n >= 32 && width(first.len) > 256 {
        return true;
    }
    if members.len() == lanes && 2 * last.len >= first.len {
        return false;
    }
    // Measured, in cells of a block: the wavefront's lower rate, its ramps, and its setting up.
    let apart = |&member: &usize| 2 * (n + 16) * (width(series.get(member).len) + 64) + 12_000;
    members.iter().map(apart).sum::<usize>() < n * width(first.len) * lanes
}

/// Several series interleaved, one to a lane. Spare lanes repeat the last series.
#[derive(Default)]
pub(crate) struct Block<T> {
    values: Aligned<T>,
    lengths: [usize; MOST_LANES],
    longest: usize,
    channels: usize,
    pitch: usize,
    pub count: usize,
}

impl<T: Real> Block<T> {
    /// Takes in `count` series, which is at most `lanes`.
    pub fn pack<'a>(
        &mut self,
        lanes: usize,
        count: usize,
        series: impl Fn(usize) -> Series<'a, T>,
    ) -> Result<()> {
        let member = |lane: usize| series(lane.min(count - 1));
        (0..lanes).for_each(|lane| self.lengths[lane] = member(lane).len);
        self.longest = self.lengths[..lanes].iter().copied().max().unwrap_or(0);
        // An odd pitch keeps the channels from competing for one set of the cache.
        (self.count, self.channels, self.pitch) =
            (count, series(0).channels, (self.longest | 1) * lanes);
        self.values.reset(T::ZERO, self.pitch * self.channels)?;
        for (channel, plane) in self.values.chunks_exact_mut(self.pitch).enumerate() {
            for lane in 0..lanes {
                for (slot, &value) in
                    plane.chunks_exact_mut(lanes).zip(member(lane).channel(channel))
                {
                    slot[lane] = value;
                }
            }
        }
        Ok(())
    }

    fn series(&self) -> Series<'_, T> {
        Series {
            values: &self.values,
            len: self.longest,
            channels: self.channels,
            pitch: self.pitch,
        }
    }
}

/// One thread's scratch space for scoring blocks.
pub(crate) struct Batch<'a, T> {
    measure: &'a Measure,
    level: VectorLevel,
    pub lanes: usize,
    pulse: Pulse<'a>,
    grid: Grid<T>,
    /// The lengths that `grid` was last fitted to.
    fitted: (usize, [usize; MOST_LANES]),
    row: Row<T>,
    lines: Lines<T>,
    distances: [f64; MOST_LANES],
}

impl<'a, T: Real> Batch<'a, T> {
    pub fn new(measure: &'a Measure, level: VectorLevel, pulse: Pulse<'a>) -> Self {
        let (grid, fitted, row, lines, distances) = Default::default();
        Self {
            measure,
            level,
            lanes: lane_count::<T>(level),
            pulse,
            grid,
            fitted,
            row,
            lines,
            distances,
        }
    }

    /// The distance from `x` to each series in the block, or infinity where it is above `limit`.
    pub fn distances(&mut self, x: Series<'_, T>, block: &Block<T>, limit: f64) -> Result<&[f64]> {
        self.score(x, block.series(), &block.lengths, block.count, limit)
    }

    /// As `distances`, for `count` series that are already interleaved in `y`.
    pub fn score(
        &mut self,
        x: Series<'_, T>,
        y: Series<'_, T>,
        lengths: &[usize; MOST_LANES],
        count: usize,
        limit: f64,
    ) -> Result<&[f64]> {
        let Self { measure, level, lanes, .. } = *self;
        let n = x.len;
        if self.fitted.0 != n || self.fitted.1 != *lengths {
            self.fitted.0 = 0;
            self.grid.fit(measure, n, &lengths[..lanes])?;
            self.fitted = (n, *lengths);
        }
        let cutoff = T::from_f64(measure.cutoff(n, y.len, limit));
        let (grid, pulse, last) = (&self.grid, &mut self.pulse, self.grid.spans[n - 1]);
        // The sweep's own beats miss tables of a few rows.
        pulse.beat((y.len * x.channels * lanes * 16) as u64)?;
        // Until the last part is in, `distances` holds the sums so far.
        let distances = &mut self.distances[..count];
        let parts = x.parts(measure.independent).zip(y.parts(measure.independent));
        for (part, (x_part, y)) in parts.enumerate() {
            let tally = Tally {
                measure,
                n,
                lengths,
                last,
                limit,
                first: part == 0,
                done: part + x_part.channels == x.channels,
            };
            if let Some(pattern) = &measure.pattern {
                let costs = Costs::Between(x_part, y);
                let table = Interpreter {
                    measure,
                    pattern,
                    grid,
                    costs,
                    level,
                    lanes,
                    m: y.len,
                    records: false,
                };
                table.start(&mut self.lines)?;
                (0..n).try_for_each(|i| table.add_row(&mut self.lines, i, y.len, pulse))?;
                tally.add(distances, |column, lane| self.lines.last().cell(column, lane))?;
            } else if (Sweep { measure, x: x_part, y, grid, cutoff, row: &mut self.row, pulse })
                .fill(level)?
            {
                tally.add(distances, self.row.cells())?;
            } else {
                distances.fill(f64::INFINITY);
                break;
            }
        }
        Ok(distances)
    }
}

/// How to count the last rows of one part's tables.
struct Tally<'a> {
    measure: &'a Measure,
    n: usize,
    lengths: &'a [usize],
    last: Span,
    limit: f64,
    first: bool,
    done: bool,
}

impl Tally<'_> {
    #[inline(always)]
    fn add(self, totals: &mut [f64], cell: impl Fn(usize, usize) -> (f64, f64)) -> Result<()> {
        let Self { measure, n, lengths, last, limit, first, done } = self;
        for (lane, (total, &m)) in totals.iter_mut().zip(lengths).enumerate() {
            let mut end = measure.end(n, m, last, |column| cell(column, lane));
            end.sum += if first { 0.0 } else { *total };
            *total = if done { measure.distance(end, n, m, limit)? } else { end.sum };
        }
        Ok(())
    }
}
