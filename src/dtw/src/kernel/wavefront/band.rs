//! The vector loop: a band of strips, each moving along its anti-diagonals.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::rows::{Shared, read};
use super::{CHUNK, Pass, STRIPS, TALLEST, VECTORS, Wavefront};
use crate::error::Result;
use crate::kernel::cost::local;
use crate::kernel::lanes::{Lanes, Real};
use crate::kernel::rule::{Cell, Rule, Schedule};
use crate::measure::Cost;

pub(super) struct Band<'a, T, const RECORD: bool> {
    pub(super) table: &'a Wavefront<'a, T>,
    pub(super) pass: &'a Pass<'a>,
    pub(super) shared: &'a Shared,
    pub(super) index: usize,
    pub(super) rows: Range<usize>,
    pub(super) words: &'a mut [u64],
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
            diagonal[0] = shifted::<V, U>(diagonal[0], spread::<V, U>(token, sums, tags, 0));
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

        // Given costs are signed, and so tagged. Saying so keeps this branch out of other rules.
        let given = U::TAGGED && !table.matrix.is_empty();
        let first_channel = match given {
            true => [V::splat(token, T::ZERO); VECTORS],
            false => load::<V>(token, &table.values, rows.start),
        };
        let mut spilled = [[T::ZERO; TALLEST]; 2];
        let bottom = (rows.len() - 1) % TALLEST;
        for (step, t) in diagonals.enumerate() {
            let mut costs = table.costs::<V, BARE>(given, &first_channel, rows.start, t);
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
                let up = shifted::<V, U>(left[k], if k == 0 { above } else { left[k - 1] });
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
        given: bool,
        first_channel: &[V; VECTORS],
        top: usize,
        t: usize,
    ) -> [V; VECTORS] {
        let token = first_channel[0].token();
        let mut costs = match given {
            true => self.given_costs(token, top, t),
            false => self.computed_costs::<V, BARE>(first_channel, top, t),
        };
        if !BARE && !self.weights[0].is_empty() {
            let weights =
                load::<V>(token, &self.weights[t % 2], Self::zero_offset(self.m) + top - t / 2);
            for k in 0..VECTORS {
                costs[k] = costs[k] * weights[k];
            }
        }
        costs
    }

    /// Lanes outside the table get some other cell's cost, which no path uses.
    #[inline(always)]
    fn given_costs<V: Lanes<Real = T>>(
        &self,
        token: V::Token,
        top: usize,
        t: usize,
    ) -> [V; VECTORS] {
        let (mut costs, last) = ([T::ZERO; TALLEST], self.matrix.len() - 1);
        for (i, cost) in (top..).zip(&mut costs[..VECTORS * V::LEN]) {
            *cost = self.matrix[last.min(i * (self.m - 1) + t)];
        }
        load(token, &costs, 0)
    }

    #[inline(always)]
    fn computed_costs<V: Lanes<Real = T>, const BARE: bool>(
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
        local(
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
        )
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
    Cell { sum, tag: V::constant(token, if U::TAGGED { read(&tags[at]) } else { 0.0 }) }
}

#[inline(always)]
fn shifted<V: Lanes, U: Rule>(cell: Cell<V>, before: Cell<V>) -> Cell<V> {
    let tag = if U::TAGGED {
        cell.tag.shifted_after(before.tag)
    } else {
        V::splat(cell.sum.token(), V::Real::ZERO)
    };
    Cell { sum: cell.sum.shifted_after(before.sum), tag }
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
