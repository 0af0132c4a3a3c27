//! The k nearest series, exactly.
//!
//! A task takes one slice of the collection and a group of queries. For each query it bounds the
//! slice from below, and scores the survivors in lanes, most promising first, each with the k-th
//! best distance so far as its limit. Where bounds do not apply or do not help, it scores the slice
//! as a matrix would, with that limit.

use std::ops::Range;
use std::sync::Mutex;

use warpmatch_runtime::{Job, VectorLevel, collected, filled, reserve, vector_level};

use crate::batch::{Batch, Block, is_better_apart};
use crate::best::{Best, NOBODY, Neighbour, in_order};
use crate::collection::{Collection, Series};
use crate::error::Result;
use crate::kernel::bound::Envelope;
use crate::measure::Measure;
use crate::pair::{self, Share};
use crate::window::Span;

/// The values in a slice, which should stay in the cache while the queries pass over it.
const SLICE_VALUES: usize = 1 << 16;
const SORTED_TOGETHER: usize = 1 << 14;
/// An envelope must serve this many series of one length to repay its making.
const FEWEST_BOUNDED: usize = 24;
/// The queries that go without bounds after they have failed to help.
const REST: usize = 31;

/// The `k` nearest of `series` to each query, nearest first, one query after another.
pub fn nearest(
    measure: &Measure,
    queries: &Collection,
    series: &Collection,
    k: usize,
    job: &Job<'_>,
) -> Result<Vec<Neighbour>> {
    measure.refuse_extreme_lengths(queries, series)?;
    let mut found = filled(NOBODY, queries.len().saturating_mul(k))?;
    let bests = collected(found.chunks_mut(k).map(Mutex::new))?;
    let order = series.longest_first(0..series.len())?;
    let (n, m) = (queries.mean_length(), series.mean_length());
    let pair_effort = measure.effort(n, m, series.channels());
    let effort = pair_effort.saturating_mul((queries.len() * series.len()) as u64);
    let tasks_wanted = match job.threads_for(effort) {
        1 => 1,
        threads => 16 * threads,
    };
    let cached = (SLICE_VALUES / (m * series.channels())).max(256);
    let slice =
        cached.min(series.len().div_ceil(tasks_wanted.div_ceil(queries.len()))).next_multiple_of(8);
    let slices = series.len().div_ceil(slice);
    let group = queries.len().div_ceil(tasks_wanted.div_ceil(slices)).min(256);
    let groups = queries.len().div_ceil(group);

    job.expect((queries.len() * series.len()) as u64);
    let level = vector_level();
    let scratch = || Ok(Seeker::new(measure, level, series, job, Share::among(slices * groups)));
    job.for_each(slices * groups, effort, scratch, |seeker, task| {
        let (first, start) = (task % groups * group, task / groups * slice);
        let members = &order[start..order.len().min(start + slice)];
        if std::mem::replace(&mut seeker.packed_from, start) != start {
            seeker.packed.iter_mut().for_each(|block| block.count = 0);
        }
        for (query, best) in bests.iter().enumerate().skip(first).take(group) {
            seeker.seek(queries.get(query), members, &mut Best::new(best, measure.max_distance))?;
            job.advance(members.len() as u64);
        }
        Ok::<_, crate::Error>(())
    })?;
    drop(bests);
    let effort = 64 * found.len() as u64;
    job.for_each_item(found.chunks_mut(k * SORTED_TOGETHER.div_ceil(k)), effort, |lists| {
        lists.chunks_mut(k).for_each(|list| list.sort_unstable_by(in_order))
    })?;
    Ok(found)
}

/// One thread's scratch space.
struct Seeker<'a> {
    measure: &'a Measure,
    level: VectorLevel,
    series: &'a Collection,
    job: &'a Job<'a>,
    share: Share,
    batch: Batch<'a, f64>,
    /// The slice's blocks, each packed when a query first needs it.
    packed: Vec<Block<f64>>,
    /// Where that slice starts.
    packed_from: usize,
    gathered: Block<f64>,
    envelope: Envelope,
    spans: Vec<Span>,
    survivors: Vec<(f64, usize)>,
    /// How many more queries will do without bounds, which lately ruled out too little.
    resting: usize,
}

impl<'a> Seeker<'a> {
    fn new(
        measure: &'a Measure,
        level: VectorLevel,
        series: &'a Collection,
        job: &'a Job<'a>,
        share: Share,
    ) -> Self {
        let (packed, gathered, envelope, spans, survivors) = Default::default();
        let batch = Batch::new(measure, level, job.pulse());
        Self {
            measure,
            level,
            series,
            job,
            share,
            batch,
            packed,
            gathered,
            envelope,
            spans,
            survivors,
            resting: 0,
            packed_from: 0,
        }
    }

    fn seek(
        &mut self,
        query: Series<'_>,
        members: &[usize],
        best: &mut Best<'_, '_>,
    ) -> Result<()> {
        let m = self.series.get(members[0]).len;
        let alike = m == self.series.get(members[members.len() - 1]).len;
        // A thin table takes no longer than its bound and a gather do.
        let thick = query.len * self.measure.window.typical_width(query.len, m) > 12 * m.max(24);
        let bounded =
            alike && thick && members.len() >= FEWEST_BOUNDED && Envelope::applies_to(self.measure);
        if bounded && self.resting == 0 {
            let scored = self.seek_by_bounds(query, members, best)?;
            self.resting = if 8 * scored > 7 * members.len() { REST } else { 0 };
        } else {
            self.resting = self.resting.saturating_sub(1);
            self.seek_in_order(query, members, best)?;
        }
        Ok(())
    }

    /// Returns how many series it had to score.
    fn seek_by_bounds(
        &mut self,
        query: Series<'_>,
        members: &[usize],
        best: &mut Best<'_, '_>,
    ) -> Result<usize> {
        let (measure, lanes) = (self.measure, self.batch.lanes);
        let (n, m) = (query.len, self.series.get(members[0]).len);
        measure.fill_spans(n, m, &mut self.spans)?;
        self.envelope.fit(measure.cost, query, &self.spans, m, 0.0)?;
        self.survivors.clear();
        reserve(&mut self.survivors, members.len())?;
        self.envelope.sift(
            self.level,
            self.series,
            members,
            measure.cutoff(n, m, best.limit),
            &mut self.survivors,
        );

        // The most promising few set a limit, and only those that it spares are worth sorting.
        let few = self.survivors.len().min(best.k.next_multiple_of(lanes));
        if few < self.survivors.len() {
            self.survivors.select_nth_unstable_by(few, in_order);
        }
        self.score_survivors(query, 0..few, best)?;
        let cutoff = measure.cutoff(n, m, best.limit);
        self.survivors.drain(..few);
        self.survivors.retain(|survivor| survivor.0 <= cutoff);
        self.survivors.sort_unstable_by(in_order);
        Ok(few + self.score_survivors(query, 0..self.survivors.len(), best)?)
    }

    fn score_survivors(
        &mut self,
        query: Series<'_>,
        which: Range<usize>,
        best: &mut Best<'_, '_>,
    ) -> Result<usize> {
        let mut scored = 0;
        for block in self.survivors[which].chunks(self.batch.lanes) {
            let m = self.series.get(block[0].1).len;
            if block
                .iter()
                .all(|survivor| survivor.0 > self.measure.cutoff(query.len, m, best.limit))
            {
                break;
            }
            scored += block.len();
            self.gathered
                .pack(self.batch.lanes, block.len(), |lane| self.series.get(block[lane].1))?;
            best.offer(
                self.batch.distances(query, &self.gathered, best.limit)?,
                block.iter().map(|survivor| survivor.1),
            );
        }
        Ok(scored)
    }

    fn seek_in_order(
        &mut self,
        query: Series<'_>,
        members: &[usize],
        best: &mut Best<'_, '_>,
    ) -> Result<()> {
        let Self { measure, series, job, level, .. } = *self;
        let lanes = self.batch.lanes;
        if self.packed.len() * lanes < members.len() {
            self.packed.resize_with(members.len().div_ceil(lanes), Block::default);
        }
        for (block, members) in self.packed.iter_mut().zip(members.chunks(lanes)) {
            if is_better_apart(measure, query.len, series, members, lanes) {
                for &member in members {
                    let pair = pair::between(measure, level, query, series.get(member));
                    best.offer(
                        &[pair::distance(&pair, job, self.share, best.limit)?],
                        [member].into_iter(),
                    );
                }
                continue;
            }
            if block.count == 0 {
                block.pack(lanes, members.len(), |lane| series.get(members[lane]))?;
            }
            best.offer(self.batch.distances(query, block, best.limit)?, members.iter().copied());
        }
        Ok(())
    }
}
