//! Matches of any length.
//!
//! The last row of an open-ended table has the best match that ends in each column, and the tags
//! give its start. Best paths never cross, so starts only move right. Hence a table that begins at
//! or before the start of one column's match is exact for all later columns, and the recording can
//! be done in chunks.
//!
//! Only the best match of each short piece is kept. Taking a match can only worsen the others, so
//! a piece is computed again only when its match is next in line but overlaps one already taken.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::OnceLock;

use warpmatch_runtime::{Job, VectorLevel, reserve};

use super::{Match, Search, Taken};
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
}

/// The pieces of some columns, and where the match of the last column starts.
type Scanned = (Vec<Piece>, usize);

struct Scanner<'a> {
    search: &'a Search<'a>,
    measure: Measure,
    query: Series<'a>,
    level: VectorLevel,
    job: &'a Job<'a>,
    /// The points that the derivative leaves out at each end.
    trim: usize,
}

pub(super) fn search(search: &Search<'_>, level: VectorLevel, job: &Job<'_>) -> Result<Vec<Match>> {
    let query = search.query;
    let measure = Measure { tracks_starts: true, ..search.measure.clone() };
    let scanner =
        Scanner { search, trim: measure.preparation.derivative.into(), measure, query, level, job };
    let mut pieces: BinaryHeap<_> = scanner.scan_all()?.into_iter().map(Reverse).collect();
    let (mut taken, mut matches, mut pulse) = (Taken::default(), Vec::new(), job.pulse());
    while matches.len() < search.k {
        let Some(Reverse(piece)) = pieces.pop() else { break };
        pulse.beat((query.len * (piece.end - piece.origin)) as u64)?;
        let Match { distance, start, stop } = piece.best;
        if taken.take(start..stop) {
            reserve(&mut matches, 1)?;
            matches.push(Match {
                distance,
                start: start + scanner.trim,
                stop: stop + scanner.trim,
            });
            pieces.push(Reverse(piece));
            continue;
        }
        // Walk back over the gaps between the matches that touch this piece.
        let mut end = piece.end;
        for (&start, &stop) in taken.0.range(..piece.end).rev().chain([(&0, &0)]) {
            if stop.max(piece.first) < end {
                pieces.extend(
                    scanner
                        .scan(stop.max(piece.origin), stop.max(piece.first)..end)?
                        .0
                        .into_iter()
                        .map(Reverse),
                );
            }
            end = start;
            if end <= piece.first {
                break;
            }
        }
    }
    Ok(matches)
}

impl Scanner<'_> {
    /// Scans the chunks in parallel, each from a guess at its origin, and then in order again
    /// wherever the chunk before shows that the guess was too late.
    fn scan_all(&self) -> Result<Vec<Piece>> {
        let (n, columns) = (self.query.len, self.search.len - 2 * self.trim);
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
                let scanned = self.scan(guess(ends.start), ends.clone())?;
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
                if late { self.scan(origin, first..done)? } else { scanned };
            reserve(&mut pieces, found.len())?;
            pieces.extend(found);
            origin = last_start;
        }
        Ok(pieces)
    }

    /// The matches that start at `origin` or later, and end in `ends`.
    fn scan(&self, origin: usize, ends: Range<usize>) -> Result<Scanned> {
        let Self { search, ref measure, query, level, job, trim } = *self;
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

        let (mut pieces, size) = (Vec::new(), SHORTEST_PIECE.max(2 * n));
        for first in ends.clone().step_by(size) {
            let end = ends.end.min(first + size);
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
                pieces.push(Piece { best, first, end, origin: start(first) });
            }
        }
        Ok((pieces, start(ends.end - 1)))
    }
}
