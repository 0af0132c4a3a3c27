//! One table, spread over the lanes and over threads.
//!
//! The cells of an anti-diagonal `t = i + j` do not depend on one another:
//!
//! ```text
//! for t in 0..n + m - 1:
//!     D[t][i] = cost(i, t - i) + min(D[t - 2][i - 1], D[t - 1][i - 1], D[t - 1][i])   for all i
//! ```
//!
//! A *strip* of a few vectors of rows keeps its last two anti-diagonals in registers, and touches
//! memory only to read the row above it and write its own bottom row. That row is indexed by `t`,
//! so a strip can overwrite it in place. A *band* of strips advances a chunk of anti-diagonals at
//! a time, which keeps the chunk in cache and lets the next band follow on another thread.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use warpmatch_runtime::{Job, VectorLevel, collected, filled, reserve};

use super::cost::local;
use super::lanes::{Lanes, Real, lane_count};
use super::rule::{Cell, Rule, Schedule, specialise};
use crate::collection::Series;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::measure::{Cost, Measure};
use crate::window::Span;

const VECTORS: usize = 4;
/// The most rows in a strip, which is also how far a strip reads past either end of a series.
const TALLEST: usize = 16 * VECTORS;
const STRIPS: usize = 8;
const CHUNK: usize = 512;

/// Part of one row of the table.
pub(crate) struct Row {
    /// One more than the first column, so that the margin left of the table is 0.
    first_slot: usize,
    cells: Vec<(f64, f64)>,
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

/// For each anti-diagonal of each strip, a bit for each row whose best path came diagonally, and
/// 32 places higher one for each whose best path came from above.
pub(crate) struct Directions {
    top: usize,
    height: usize,
    bands: Vec<OnceLock<Vec<u64>>>,
    /// For each strip, its first anti-diagonal and where its words start in its band's.
    strips: Vec<(usize, usize)>,
}

impl Directions {
    /// How far back the predecessor of a cell is.
    #[inline]
    pub fn step(&self, i: usize, j: usize) -> (usize, usize) {
        let (strip, row) =
            ((i - self.top) >> self.height.trailing_zeros(), (i - self.top) & (self.height - 1));
        let (first, offset) = self.strips[strip];
        let words = self.bands[strip / STRIPS].get().expect("every band was recorded");
        let word = words[offset + i + j - first] >> row;
        let (diagonal, up) = (word & 1, (word >> 32) & 1);
        ((diagonal | up) as usize, (diagonal | (1 - up)) as usize)
    }
}

/// A pair laid out for the wavefront.
pub(crate) struct Wavefront<'a, T> {
    pub measure: &'a Measure,
    level: VectorLevel,
    pub spans: &'a [Span],
    /// Each channel of x and padding, then each channel of y reversed, between paddings.
    values: Vec<T>,
    /// The phase weights by `i - j`, which moves by two from lane to lane: so evens and odds apart.
    weights: [Vec<T>; 2],
    n: usize,
    m: usize,
    channels: usize,
    /// The rows in a strip.
    pub height: usize,
}

/// A run over some of the rows.
pub(crate) struct Pass<'a> {
    pub job: &'a Job<'a>,
    pub above: &'a Row,
    pub rows: Range<usize>,
    /// Columns from this one on are not needed.
    pub end: usize,
    /// The pass gives up once a whole row is above this.
    pub cutoff: f64,
    pub threaded: bool,
    pub reports_rows: bool,
}

impl<'a, T: Real> Wavefront<'a, T> {
    pub fn new(
        measure: &'a Measure,
        level: VectorLevel,
        grid: &'a Grid<T>,
        x: Series<'_, T>,
        y: Series<'_, T>,
    ) -> Result<Self> {
        let (n, m, channels) = (x.len, y.len, x.channels);
        let (mut values, padding) = (Vec::new(), [T::ZERO; TALLEST]);
        reserve(&mut values, (n + m + 3 * TALLEST) * channels)?;
        for channel in 0..channels {
            values.extend_from_slice(x.channel(channel));
            values.extend_from_slice(&padding);
        }
        for channel in 0..channels {
            values.extend_from_slice(&padding);
            values.extend(y.channel(channel).iter().rev());
            values.extend_from_slice(&padding);
        }
        let mut weights = [Vec::new(), Vec::new()];
        if measure.phase_weight.is_some() {
            for (parity, table) in weights.iter_mut().enumerate() {
                let offsets = (0..(n + m) / 2 + 3 * TALLEST)
                    .map(|q| (2 * q).abs_diff(2 * Self::zero_offset(m) + parity));
                *table = collected(
                    offsets.map(|offset| grid.weights.get(offset).copied().unwrap_or(T::ZERO)),
                )?;
            }
        }
        let height = VECTORS * lane_count::<T>(level);
        Ok(Self { measure, level, spans: &grid.spans, values, weights, n, m, channels, height })
    }

    /// Where the weights have the main diagonal.
    fn zero_offset(m: usize) -> usize {
        m / 2 + TALLEST
    }

    /// The anti-diagonals that some rows cross.
    fn diagonals(&self, rows: &Range<usize>, end: usize) -> Range<usize> {
        rows.start + self.spans[rows.start].lo()
            ..rows.end - 1 + self.spans[rows.end - 1].hi().min(end)
    }

    fn strips(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        rows.clone().step_by(self.height).map(move |top| top..rows.end.min(top + self.height))
    }

    /// The memory that recording a pass would take.
    pub fn recorded_bytes(&self, rows: Range<usize>, end: usize) -> usize {
        self.strips(rows).map(|strip| self.diagonals(&strip, end).len() * size_of::<u64>()).sum()
    }

    /// The last of the rows, unless the pass gave up.
    pub fn advance(&self, pass: &Pass<'_>) -> Result<Option<Row>> {
        self.run::<false>(pass, &[])
    }

    fn run<const RECORD: bool>(
        &self,
        pass: &Pass<'_>,
        recorded: &[OnceLock<Vec<u64>>],
    ) -> Result<Option<Row>> {
        let Pass { job, above, ref rows, end, .. } = *pass;
        let band_rows = STRIPS * self.height;
        let shared = Shared::new(self, pass, rows.len().div_ceil(band_rows))?;
        let first = rows.start + above.first_slot;
        for (slot, &cell) in (first..).zip(&above.cells) {
            shared.put(slot, cell);
        }
        // In a narrow window each band needs nearly all of the one above, and could only wait.
        let width = self.spans[rows.start + rows.len() / 2].before(end).columns().len();
        let effort = if pass.threaded && width >= 3 * CHUNK {
            (rows.len() * width * self.channels) as u64
        } else {
            0
        };
        let run_band = |(): &mut (), index: usize| {
            let top = rows.start + index * band_rows;
            let rows = top..rows.end.min(top + band_rows);
            let mut words = filled(
                0,
                if RECORD { self.recorded_bytes(rows.clone(), end) / size_of::<u64>() } else { 0 },
            )?;
            let band = Band::<T, RECORD> {
                table: self,
                pass,
                shared: &shared,
                index,
                rows: rows.clone(),
                words: &mut words,
            };
            specialise(self.level, self.measure, self.channels == 1, band)?;
            shared.reached[index].store(usize::MAX, Release);
            if RECORD {
                recorded[index].get_or_init(|| words);
            }
            if pass.reports_rows {
                job.advance(rows.len() as u64);
            }
            // One band of a narrow window is too little for its own pulse to notice.
            if index % 64 == 63 { Ok(job.check()?) } else { Ok::<_, Error>(()) }
        };
        job.for_each(shared.reached.len(), effort, || Ok(()), run_band)?;
        if shared.gave_up.load(Relaxed) {
            return Ok(None);
        }
        let columns = self.spans[rows.end - 1].before(end).columns();
        let cells = collected(columns.clone().map(|column| shared.get(rows.end + column + 1)))?;
        Ok(Some(Row { first_slot: columns.start + 1, cells }))
    }
}

impl Wavefront<'_, f64> {
    /// As `advance`, with the way back from every cell.
    pub fn record(&self, pass: &Pass<'_>) -> Result<Option<(Row, Directions)>> {
        let (mut strips, mut offset) = (Vec::new(), 0);
        reserve(&mut strips, pass.rows.len().div_ceil(self.height))?;
        for (index, strip) in self.strips(pass.rows.clone()).enumerate() {
            let diagonals = self.diagonals(&strip, pass.end);
            offset = if index % STRIPS == 0 { 0 } else { offset };
            strips.push((diagonals.start, offset));
            offset += diagonals.len();
        }
        let bands = vec![OnceLock::new(); strips.len().div_ceil(STRIPS)];
        let last = self.run::<true>(pass, &bands)?;
        Ok(last.map(|last| {
            (last, Directions { top: pass.rows.start, height: self.height, bands, strips })
        }))
    }
}

/// What the bands of a pass share. The row is atomic only so that threads may hand it on; `reached`
/// orders the accesses, and they compile to plain moves.
struct Shared {
    /// The bottom row so far. Slot `t + 2` holds its cell on anti-diagonal `t`.
    sums: Vec<AtomicU64>,
    tags: Vec<AtomicU64>,
    first_slot: usize,
    /// For each band, the anti-diagonal that it has finished up to.
    reached: Vec<AtomicUsize>,
    gave_up: AtomicBool,
}

impl Shared {
    fn new<T: Real>(table: &Wavefront<'_, T>, pass: &Pass<'_>, bands: usize) -> Result<Self> {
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
    fn get(&self, slot: usize) -> (f64, f64) {
        (
            read(&self.sums[slot - self.first_slot]),
            self.tags.get(slot - self.first_slot).map_or(0.0, read),
        )
    }

    /// Cells that the pass cannot reach have no slot, and are dropped.
    fn put(&self, slot: usize, (sum, tag): (f64, f64)) {
        for (plane, value) in [(&self.sums, sum), (&self.tags, tag)] {
            plane
                .get(slot.wrapping_sub(self.first_slot))
                .inspect(|slot| slot.store(value.to_bits(), Relaxed));
        }
    }

    fn wait(&self, job: &Job<'_>, band: usize, diagonal: usize) -> Result<()> {
        while self.reached[band].load(Acquire) < diagonal {
            job.check()?;
            std::thread::yield_now();
        }
        Ok(())
    }
}

#[inline(always)]
fn read(slot: &AtomicU64) -> f64 {
    f64::from_bits(slot.load(Relaxed))
}

struct Band<'a, T, const RECORD: bool> {
    table: &'a Wavefront<'a, T>,
    pass: &'a Pass<'a>,
    shared: &'a Shared,
    index: usize,
    rows: Range<usize>,
    words: &'a mut [u64],
}

/// A strip's registers between two chunks.
#[derive(Clone, Copy)]
struct Front<V> {
    /// The last anti-diagonal.
    left: [Cell<V>; VECTORS],
    /// The one before it, moved down a row.
    diagonal: [Cell<V>; VECTORS],
    /// The row above the strip on the last anti-diagonal, whose slot is overwritten by now.
    above: Cell<V>,
}

impl<T: Real, const RECORD: bool> Schedule<T> for Band<'_, T, RECORD> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<V: Lanes<Real = T>, U: Rule, const BARE: bool>(
        mut self,
        token: V::Token,
        rule: U,
    ) -> Result<()> {
        let Self { table, pass, shared, .. } = self;
        let nowhere = Cell::<V>::unreachable(token);
        let mut fronts =
            [Front { left: [nowhere; VECTORS], diagonal: [nowhere; VECTORS], above: nowhere };
                STRIPS];
        let (all, mut pulse) = (table.diagonals(&self.rows, pass.end), pass.job.pulse());
        let bottom = table.diagonals(&(self.rows.end - 1..self.rows.end), pass.end);
        let mut hopeful = pass.cutoff == f64::INFINITY;
        for start in all.clone().step_by(CHUNK) {
            let stop = all.end.min(start + CHUNK);
            if self.index > 0 {
                shared.wait(pass.job, self.index - 1, stop)?;
            }
            if shared.gave_up.load(Relaxed) {
                return Ok(());
            }
            let mut words = 0;
            for (strip, front) in table.strips(self.rows.clone()).zip(&mut fronts) {
                let own = table.diagonals(&strip, pass.end);
                let now = own.start.max(start)..own.end.min(stop);
                if !now.is_empty() {
                    let first_word = words + now.start - own.start;
                    self.advance::<V, U, BARE>(
                        rule,
                        strip,
                        now.start == own.start,
                        now,
                        front,
                        first_word,
                    );
                }
                words += own.len();
            }
            hopeful = hopeful
                || (bottom.start.max(start)..stop).any(|t| shared.get(t + 2).0 <= pass.cutoff);
            shared.reached[self.index].store(stop, Release);
            pulse.beat((self.rows.len() * CHUNK * table.channels) as u64)?;
        }
        shared.gave_up.fetch_or(!hopeful, Relaxed);
        Ok(())
    }
}

impl<T: Real, const RECORD: bool> Band<'_, T, RECORD> {
    /// Moves one strip along some anti-diagonals.
    #[inline(always)]
    fn advance<V: Lanes<Real = T>, U: Rule, const BARE: bool>(
        &mut self,
        rule: U,
        rows: Range<usize>,
        fresh: bool,
        diagonals: Range<usize>,
        front: &mut Front<V>,
        first_word: usize,
    ) {
        let Self { table, shared, .. } = *self;
        let token = front.above.sum.token();
        let slots = diagonals.start - shared.first_slot..diagonals.end + 2 - shared.first_slot;
        let (sums, tags) =
            (&shared.sums[slots.clone()], if U::TAGGED { &shared.tags[slots] } else { &[] });
        let Front { mut left, mut diagonal, mut above } = *front;
        if fresh {
            diagonal[0] = shifted(diagonal[0], spread::<V, U>(token, sums, tags, 0));
            above = spread::<V, U>(token, sums, tags, 1);
        }

        // Each row is in the window from `enters` to `leaves`, counted from the first anti-diagonal.
        let (mut enters, mut leaves) = ([T::ZERO; TALLEST], [T::ZERO; TALLEST]);
        let (first, last) =
            (table.spans[rows.start].before(self.pass.end), table.spans[rows.end - 1]);
        let all_inside = rows.end - 1 + last.lo()..rows.start + first.hi();
        if diagonals.start < all_inside.start || all_inside.end < diagonals.end {
            for (k, span) in table.spans[rows.clone()].iter().enumerate() {
                let offset = (rows.start + k) as i64 - diagonals.start as i64;
                enters[k] = T::from_f64((offset + span.lo() as i64) as f64);
                leaves[k] = T::from_f64((offset + span.hi().min(self.pass.end) as i64) as f64);
            }
        }

        let first_channel = load::<V>(token, &table.values, rows.start);
        let mut spilled = [[T::ZERO; TALLEST]; 2];
        let bottom = (rows.len() - 1) % TALLEST;
        for (step, t) in diagonals.enumerate() {
            let mut costs = table.costs::<V, BARE>(&first_channel, rows.start, t);
            if !all_inside.contains(&t) {
                let (now, enters, leaves) = (
                    V::splat(token, T::count(step)),
                    load::<V>(token, &enters, 0),
                    load::<V>(token, &leaves, 0),
                );
                for k in 0..VECTORS {
                    costs[k] = V::select(
                        enters[k].at_most(now) & now.below(leaves[k]),
                        costs[k],
                        V::splat(token, T::INFINITY),
                    );
                }
            }
            let mut word = 0;
            for k in (0..VECTORS).rev() {
                let up = shifted(left[k], if k == 0 { above } else { left[k - 1] });
                if RECORD {
                    let (from_diagonal, from_up) = directions(rule, diagonal[k], up, left[k]);
                    word |= (from_diagonal | from_up << 32) << (k * V::LEN);
                }
                left[k] = rule.update(costs[k], diagonal[k], left[k], up);
                diagonal[k] = up;
                left[k].sum.store(&mut spilled[0], k * V::LEN);
                if U::TAGGED {
                    left[k].tag.store(&mut spilled[1], k * V::LEN);
                }
            }
            above = spread::<V, U>(token, sums, tags, step + 2);
            sums[step + 2].store(spilled[0][bottom].to_f64().to_bits(), Relaxed);
            if U::TAGGED {
                tags[step + 2].store(spilled[1][bottom].to_f64().to_bits(), Relaxed);
            }
            if RECORD {
                self.words[first_word + step] = word;
            }
        }
        *front = Front { left, diagonal, above };
    }
}

impl<T: Real> Wavefront<'_, T> {
    /// The costs on anti-diagonal `t` of the strip that starts at row `top`.
    #[inline(always)]
    fn costs<V: Lanes<Real = T>, const BARE: bool>(
        &self,
        first_channel: &[V; VECTORS],
        top: usize,
        t: usize,
    ) -> [V; VECTORS] {
        let token = first_channel[0].token();
        let (cost, channels) =
            if BARE { (Cost::SquaredEuclidean, 1) } else { (self.measure.cost, self.channels) };
        let (x_pitch, y_pitch) = (self.n + TALLEST, self.m + 2 * TALLEST);
        let y_start = channels * x_pitch + TALLEST + self.m - 1 + top - t;
        let mut costs = local(
            cost,
            channels,
            #[inline(always)]
            |channel| {
                let mut x = if channel == 0 {
                    *first_channel
                } else {
                    load(token, &self.values, channel * x_pitch + top)
                };
                let y = load::<V>(token, &self.values, y_start + channel * y_pitch);
                for k in 0..VECTORS {
                    x[k] = x[k] - y[k];
                }
                x
            },
        );
        if !BARE && !self.weights[0].is_empty() {
            let weights =
                load::<V>(token, &self.weights[t % 2], Self::zero_offset(self.m) + top - t / 2);
            for k in 0..VECTORS {
                costs[k] = costs[k] * weights[k];
            }
        }
        costs
    }
}

#[inline(always)]
fn load<V: Lanes>(token: V::Token, values: &[V::Real], at: usize) -> [V; VECTORS] {
    let values = &values[at..at + VECTORS * V::LEN];
    let mut vectors = [V::load(token, values, 0); VECTORS];
    for (k, vector) in vectors.iter_mut().enumerate().skip(1) {
        *vector = V::load(token, values, k * V::LEN);
    }
    vectors
}

/// One slot of the shared row, in every lane.
#[inline(always)]
fn spread<V: Lanes, U: Rule>(
    token: V::Token,
    sums: &[AtomicU64],
    tags: &[AtomicU64],
    at: usize,
) -> Cell<V> {
    let sum = V::constant(token, read(&sums[at]));
    Cell { sum, tag: if U::TAGGED { V::constant(token, read(&tags[at])) } else { sum } }
}

#[inline(always)]
fn shifted<V: Lanes>(cell: Cell<V>, before: Cell<V>) -> Cell<V> {
    Cell { sum: cell.sum.shifted_after(before.sum), tag: cell.tag.shifted_after(before.tag) }
}

/// The lanes where the diagonal is as good as any, and those where up is as good as left.
#[inline(always)]
fn directions<V: Lanes, U: Rule>(
    rule: U,
    diagonal: Cell<V>,
    up: Cell<V>,
    left: Cell<V>,
) -> (u64, u64) {
    let (up, left, every) = (rule.charge(up), rule.charge(left), (1 << V::LEN) - 1);
    if U::TAGGED {
        (
            every ^ V::bits(up.beats(diagonal) | left.beats(diagonal)),
            every ^ V::bits(left.beats(up)),
        )
    } else {
        (V::bits(diagonal.sum.at_most(up.sum.lesser(left.sum))), V::bits(up.sum.at_most(left.sum)))
    }
}
