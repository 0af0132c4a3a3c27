//! Matches of any length.
//!
//! The last row of an open-ended table has the best match that ends in each column, and the tags
//! give its start. Best paths never cross, so starts only move right. Hence a table that begins at
//! or before the start of one column's match is exact for all later columns, and the recording can
//! be done in chunks.
//!
//! Only the best match of each short piece is kept. Taking a match can only worsen the others, so
//! a piece is computed again only when its match is next in line: taken, or overlapping one that is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::OnceLock;

use warpmatch_runtime::{Job, Stop, VectorLevel, filled, reserve};

use super::taken::Taken;
use super::{Match, Search};
use crate::collection::Series;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::kernel::wavefront::{Pass, Row, Wavefront};
use crate::measure::{End, Measure};

const CHUNK: usize = 1 << 15;
const SHORTEST_PIECE: usize = 256;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    best: Match,
    /// The columns in which its matches end, and one at or before all their starts.
    first: usize,
    end: usize,
    origin: usize,
    /// The rescan that found it, or 0.
    round: usize,
}

/// The pieces of some columns, and where the match of the last column starts.
type Scanned = (Vec<Reverse<Piece>>, usize);

struct Scanner<'a> {
    search: &'a Search<'a>,
    measure: Measure,
    query: Series<'a>,
    level: VectorLevel,
    job: &'a Job<'a>,
    /// The points that the derivative leaves out at each end.
    trim: usize,
    columns: usize,
    /// No piece crosses a multiple of this.
    stride: usize,
}

pub(super) fn search(search: &Search<'_>, level: VectorLevel, job: &Job<'_>) -> Result<Vec<Match>> {
    let query = search.query;
    let measure = Measure { tracks_starts: true, ..search.measure.clone() };
    let trim = usize::from(measure.preparation.derivative);
    let (columns, stride) = (search.len - 2 * trim, SHORTEST_PIECE.max(2 * query.len));
    let scanner = Scanner { search, trim, columns, stride, measure, query, level, job };
    let mut pieces = BinaryHeap::from(scanner.scan_all()?);
    let (mut taken, mut matches, mut pulse) = (Taken::new(columns)?, Vec::new(), job.pulse());
    // For each stride, the last rescan that replaced all its pieces.
    let (mut renewed, mut round) = (filled(0, columns.div_ceil(stride))?, 0);
    while let Some(Reverse(piece)) = pieces.pop() {
        if piece.round < renewed[piece.first / stride] {
            continue;
        }
        pulse.beat((query.len * (piece.end - piece.first + SHORTEST_PIECE)) as u64)?;
        let Match { distance, start, stop } = piece.best;
        if taken.take(start..stop) {
            reserve(&mut matches, 1)?;
            matches.push(Match { distance, start: start + trim, stop: stop + trim });
            if matches.len() == search.k {
                break;
            }
        }
        round += 1;
        let barrier = taken.after_last(piece.origin..piece.first, true);
        let (origin, mut ends) = (barrier.unwrap_or(piece.origin), piece.first..piece.end);
        if barrier.is_some() && piece.first - origin > stride {
            // On a plateau, many pieces have this distant origin. One table serves them all.
            let strides =
                origin.div_ceil(stride)..(2 * piece.end - origin).min(columns).div_ceil(stride);
            ends = strides.start * stride..columns.min(strides.end * stride);
            renewed[strides].fill(round);
        }
        for gap in taken.gaps(origin..ends.end).take_while(|gap| gap.end > ends.start) {
            let found = scanner.scan(gap.start, gap.start.max(ends.start)..gap.end, round)?.0;
            let bytes = ((pieces.len() + found.len()) * size_of::<Piece>()) as u128;
            pieces.try_reserve(found.len()).map_err(|_| Stop::OutOfMemory { bytes })?;
            pieces.extend(found);
        }
    }
    Ok(matches)
}

impl Scanner<'_> {
    /// Scans the chunks in parallel, each from a guess at its origin, and then in order again
    /// wherever the chunk before shows that the guess was too late.
    fn scan_all(&self) -> Result<Vec<Reverse<Piece>>> {
        let (n, columns) = (self.query.len, self.columns);
        let chunk = CHUNK.max(32 * n);
        let guess = |first: usize| first.saturating_sub(4 * n + SHORTEST_PIECE);
        let chunks = vec![OnceLock::new(); columns.div_ceil(chunk)];
        self.job.expect(columns as u64);
        let effort = self.measure.effort(n, columns, self.query.channels);
        self.job.for_each(
            chunks.len(),
            effort,
            || Ok(()),
            |(), index| {
                let ends = index * chunk..columns.min((index + 1) * chunk);
                let scanned = self.scan(guess(ends.start), ends.clone(), 0)?;
                chunks[index].get_or_init(|| scanned);
                self.job.advance(ends.len() as u64);
                Ok::<_, Error>(())
            },
        )?;

        let (mut pieces, mut origin, mut done) = (Vec::new(), 0, 0);
        for (first, scanned) in
            (0..).step_by(chunk).zip(chunks.into_iter().filter_map(OnceLock::into_inner))
        {
            if first < done {
                continue;
            }
            // Going as far ahead as it must go back keeps a very long match from being rescanned often.
            let late = guess(first) > origin;
            done = columns
                .min(first + if late { (first - origin).next_multiple_of(chunk) } else { chunk });
            let (found, last_start): Scanned =
                if late { self.scan(origin, first..done, 0)? } else { scanned };
            reserve(&mut pieces, found.len())?;
            pieces.extend(found);
            origin = last_start;
        }
        Ok(pieces)
    }

    /// The matches that start at `origin` or later, and end in `ends`.
    fn scan(&self, origin: usize, ends: Range<usize>, round: usize) -> Result<Scanned> {
        let Self { search, ref measure, query, level, job, trim, stride, .. } = *self;
        let (mut buffer, mut grid, n) = (Vec::new(), Grid::default(), query.len);
        let series =
            search.chunk(origin..ends.end + 2 * trim, &measure.preparation, &mut buffer)?;
        grid.fit(measure, n, &[series.len])?;
        let above = &Row::above(measure, grid.spans[0])?;
        let pass = Pass {
            job,
            above,
            rows: 0..n,
            end: series.len,
            cutoff: f64::INFINITY,
            threaded: false,
            reports_rows: false,
        };
        let last = Wavefront::new(measure, level, &grid, query, series)?
            .advance(&pass)?
            .expect("there is no cutoff");
        let start = |column: usize| origin + last.start(column - origin);

        let mut pieces = Vec::new();
        for index in ends.start / stride..ends.end.div_ceil(stride) {
            let (first, end) = (ends.start.max(index * stride), ends.end.min((index + 1) * stride));
            let mut best = Match { distance: f64::INFINITY, start: 0, stop: 0 };
            let mut least = f64::INFINITY;
            for column in first..end {
                let sum = last.cell(column - origin).0;
                if sum < least {
                    least = sum;
                    let distance = measure.distance(
                        End { column, sum, steps: 1.0 },
                        n,
                        series.len,
                        measure.max_distance,
                    )?;
                    if distance < best.distance {
                        best = Match { distance, start: start(column), stop: column + 1 };
                    }
                }
            }
            if best.distance.is_finite() {
                reserve(&mut pieces, 1)?;
                pieces.push(Reverse(Piece { best, first, end, origin: start(first), round }));
            }
        }
        Ok((pieces, start(ends.end - 1)))
    }
}
