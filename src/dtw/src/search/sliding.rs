//! Matches of the query's own length, as in the UCR suite.
//!
//! Each chunk of starts is bounded from below, and the windows that survive are prepared and
//! scored by the ordinary code, so their distances are exactly those of a single pair.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use warpmatch_runtime::{Job, VectorLevel, filled, reserve};

use super::taken::Taken;
use super::{Match, Search, norms};
use crate::batch::{Batch, Block};
use crate::collection::Series;
use crate::error::{Error, Result};
use crate::kernel::bound::{Envelope, Norms, Windows};
use crate::prepare::Preparation;

/// The starts in a task, and those that are bounded before the limit is looked up again.
const CHUNK: usize = 1 << 13;
const RUN: usize = 1 << 11;

pub(super) fn search(search: &Search<'_>, level: VectorLevel, job: &Job<'_>) -> Result<Vec<Match>> {
    let query = search.query;
    let (measure, n) = (search.measure, search.query_points());
    let (starts, preparation) = (search.len + 1 - n, &measure.preparation);
    let mut spans = Vec::new();
    measure.fill_spans(query.len, query.len, &mut spans)?;
    let bounded =
        Envelope::applies_to(measure) && !preparation.derivative && !preparation.unit_vectors;
    let (mut envelope, mut order) = (Envelope::default(), Vec::new());
    if bounded {
        envelope.fit(
            measure.cost,
            query,
            &spans,
            n,
            if preparation.z_normalize { norms::rounding_error(n) } else { 0.0 },
        )?;
        order = envelope.telling_columns()?;
    }
    let worst = Match { distance: measure.max_distance, start: 0, stop: usize::MAX };
    let taken = Taken::new(search.len + n)?;
    let found = Mutex::new(Found { matches: Vec::new(), settled: 0, worst, taken, n, k: search.k });
    let shared = Shared {
        search,
        query,
        level,
        bounds: bounded.then_some((&envelope, &order)),
        found: &found,
    };

    job.expect(starts as u64);
    let effort = measure.effort(n, n, query.channels).saturating_mul(starts as u64);
    let chunk = CHUNK.max(4 * n).min(starts.div_ceil(job.threads_for(effort)));
    let scratch = || Scanner::new(&shared, job);
    job.for_each(starts.div_ceil(chunk), effort, scratch, |scanner, index| {
        let starts = index * chunk..starts.min((index + 1) * chunk);
        scanner.scan(starts.clone())?;
        job.advance(starts.len() as u64);
        Ok::<_, Error>(())
    })?;

    let Found { mut matches, mut taken, .. } =
        found.into_inner().unwrap_or_else(PoisonError::into_inner);
    matches.sort_unstable();
    matches.retain(|found| taken.take(found.start..found.stop));
    matches.truncate(search.k);
    Ok(matches)
}

/// Every window so far that could be among the matches.
struct Found {
    matches: Vec<Match>,
    /// How many there were when `worst` was last brought up to date.
    settled: usize,
    /// The k-th match is no worse than this.
    worst: Match,
    /// Scratch space, which is left empty.
    taken: Taken,
    n: usize,
    k: usize,
}

impl Found {
    /// Returns the distance above which windows are of no interest.
    fn offer(&mut self, windows: impl Iterator<Item = Match>) -> Result<f64> {
        for window in windows.filter(|window| window.distance.is_finite() && *window <= self.worst)
        {
            reserve(&mut self.matches, 1)?;
            self.matches.push(window);
        }
        if self.matches.len() >= self.k && self.matches.len() > self.settled + self.settled / 8 {
            // One match can overlap only one of some windows that are two lengths apart, so with
            // k of those, the k-th match is no worse than the worst of them.
            self.matches.sort_unstable();
            let stretch = |found: &Match| found.start..found.stop + self.n - 1;
            let apart = self.matches.iter().filter(|found| self.taken.take(stretch(found)));
            if let Some(&worst) = { apart }.nth(self.k - 1) {
                self.worst = worst;
                self.matches.truncate(self.matches.partition_point(|found| *found <= worst));
            }
            self.matches.iter().for_each(|found| self.taken.release(stretch(found)));
            self.settled = self.matches.len();
        }
        Ok(self.worst.distance)
    }
}

struct Shared<'a> {
    search: &'a Search<'a>,
    query: Series<'a>,
    level: VectorLevel,
    /// The query's envelope, and the order in which to add up its columns.
    bounds: Option<(&'a Envelope, &'a Vec<usize>)>,
    found: &'a Mutex<Found>,
}

impl Shared<'_> {
    fn offer(&self, windows: impl Iterator<Item = Match>) -> Result<f64> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner).offer(windows)
    }
}

/// One thread's scratch space.
struct Scanner<'a> {
    shared: &'a Shared<'a>,
    job: &'a Job<'a>,
    batch: Batch<'a, f64>,
    block: Block<f64>,
    chunk: Vec<f64>,
    norms: Vec<Norms>,
    survivors: Vec<(f64, usize)>,
    /// A prepared window for each lane.
    windows: Vec<f64>,
}

impl<'a> Scanner<'a> {
    fn new(shared: &'a Shared<'a>, job: &'a Job<'a>) -> Result<Self> {
        let batch = Batch::new(shared.search.measure, shared.level, job.pulse());
        let windows =
            filled(0.0, shared.search.query_points() * shared.query.channels * batch.lanes)?;
        let norms = (0..shared.query.channels).map(|_| Norms::default()).collect();
        let (block, chunk, survivors) = Default::default();
        Ok(Self { shared, job, batch, block, chunk, norms, survivors, windows })
    }

    fn scan(&mut self, starts: Range<usize>) -> Result<()> {
        let Shared { search, query, level, bounds, .. } = *self.shared;
        let (measure, n, lanes) = (search.measure, search.query_points(), self.batch.lanes);
        let series = search.chunk(
            starts.start..starts.end + n - 1,
            &Preparation::default(),
            &mut self.chunk,
        )?;
        for (channel, norms) in self.norms.iter_mut().enumerate().filter(|_| bounds.is_some()) {
            match measure.preparation.z_normalize {
                true => norms::fit(norms, series.channel(channel), n)?,
                false => norms::fit_identity(norms, starts.len())?,
            }
        }
        let mut pulse = self.job.pulse();
        for first in (0..starts.len()).step_by(RUN) {
            let (run, mut limit) =
                (first..starts.len().min(first + RUN), self.shared.offer([].into_iter())?);
            pulse.beat((run.len() * n * query.channels) as u64)?;
            let survivors = &mut self.survivors;
            survivors.clear();
            if let Some((envelope, order)) = bounds {
                let cutoff = measure.cutoff(n, n, limit);
                Windows {
                    envelope,
                    order,
                    series,
                    norms: &self.norms,
                    starts: run,
                    cutoff,
                    survivors,
                }
                .sift(level);
                survivors.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            } else {
                survivors.extend(run.map(|start| (0.0, start)));
            }
            for block in survivors.chunks(lanes) {
                if block[0].0 > measure.cutoff(query.len, query.len, limit) {
                    break;
                }
                let size = n * series.channels;
                for (window, &(_, start)) in self.windows.chunks_exact_mut(size).zip(block) {
                    for (channel, plane) in window.chunks_exact_mut(n).enumerate() {
                        plane.copy_from_slice(&series.channel(channel)[start..start + n]);
                    }
                    measure
                        .preparation
                        .transform(window, n)
                        .expect("the query is as long, and was prepared");
                }
                let window = |lane: usize| {
                    Series::new(
                        &self.windows[lane * size..][..query.len * series.channels],
                        series.channels,
                    )
                };
                self.block.pack(lanes, block.len(), window)?;
                let distances = self.batch.distances(query, &self.block, limit)?;
                if distances.iter().any(|distance| distance.is_finite()) {
                    let starts = block.iter().map(|survivor| starts.start + survivor.1);
                    limit =
                        self.shared.offer(distances.iter().zip(starts).map(
                            |(&distance, start)| Match { distance, start, stop: start + n },
                        ))?;
                }
            }
        }
        Ok(())
    }
}
