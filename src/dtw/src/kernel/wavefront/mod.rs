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

mod band;
mod rows;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, Release};

use warpmatch_runtime::{Job, VectorLevel, collected, filled, reserve};

use self::band::Band;
pub(crate) use self::rows::Row;
use self::rows::Shared;
use super::lanes::{Real, lane_count};
use super::rule::specialise;
use crate::collection::Series;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::measure::Measure;
use crate::window::Span;

const VECTORS: usize = 4;
/// The most rows in a strip, which is also how far a strip reads past either end of a series.
const TALLEST: usize = 16 * VECTORS;
const STRIPS: usize = 8;
const CHUNK: usize = 512;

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
    /// The caller's own costs, row by row. Either this or `values` is empty.
    matrix: &'a [T],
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
        Ok(Self { values, channels, ..Self::of_matrix(measure, level, grid, &[], m)? })
    }

    pub fn of_matrix(
        measure: &'a Measure,
        level: VectorLevel,
        grid: &'a Grid<T>,
        matrix: &'a [T],
        m: usize,
    ) -> Result<Self> {
        let (spans, n) = (&grid.spans[..], grid.spans.len());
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
        let (values, height) = (Vec::new(), VECTORS * lane_count::<T>(level));
        Ok(Self { measure, level, spans, values, matrix, weights, n, m, channels: 1, height })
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
