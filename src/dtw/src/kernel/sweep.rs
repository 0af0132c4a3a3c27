//! Many tables at once: `x` against a different `y` in each lane.
//!
//! The plain version keeps one row and overwrites it:
//!
//! ```text
//! for i in 0..n:
//!     for j in window(i):
//!         (diagonal, row[j]) = (row[j], cost(i, j) + min(diagonal, row[j], row[j - 1]))
//! ```
//!
//! Each cell waits for the one to its left, which leaves the processor mostly idle. So [`STRIP`]
//! rows are swept together, and only the last of them is written to memory. The rows join the
//! sweep and leave it one by one, at their own edges, so no cell outside the window is computed.

use std::ops::Range;

use warpmatch_runtime::{Aligned, Pulse, VectorLevel};

use super::cost::local;
use super::lanes::{Lanes, Real};
use super::rule::{Cell, Rule, Schedule, specialise};
use crate::collection::Series;
use crate::error::Result;
use crate::grid::Grid;
use crate::measure::{Cost, Measure};

const STRIP: usize = 4;
/// Strips between looks at the cutoff and at the job.
const STRIPS_UNCHECKED: usize = 4;

/// One row of each lane's table. Slot `j + 1` holds column `j`, after a slot for the margin.
#[derive(Default)]
pub(crate) struct Row<T> {
    sums: Aligned<T>,
    tags: Aligned<T>,
    points: Aligned<T>,
    lanes: usize,
}

impl<T: Real> Row<T> {
    /// The sum and the tag at `(column, lane)`.
    #[inline]
    pub fn cells(&self) -> impl Fn(usize, usize) -> (f64, f64) {
        let (sums, tags, lanes) = (&*self.sums, &*self.tags, self.lanes);
        move |column, lane| {
            let at = (column + 1) * lanes + lane;
            (sums[at].to_f64(), tags.get(at).map_or(0.0, |tag| tag.to_f64()))
        }
    }
}

pub(crate) struct Sweep<'a, 'job, T> {
    pub measure: &'a Measure,
    pub x: Series<'a, T>,
    pub y: Series<'a, T>,
    pub grid: &'a Grid<T>,
    /// The sweep gives up once every lane is sure to end above this.
    pub cutoff: T,
    pub row: &'a mut Row<T>,
    pub pulse: &'a mut Pulse<'job>,
}

impl<T: Real> Sweep<'_, '_, T> {
    /// Leaves the last row in `row`, or gives up and returns false.
    #[inline]
    pub fn fill(self, level: VectorLevel) -> Result<bool> {
        specialise(level, self.measure, self.x.channels == 1 && self.grid.bounds.is_empty(), self)
    }
}

impl<T: Real> Schedule<T> for Sweep<'_, '_, T> {
    type Output = Result<bool>;

    #[inline(always)]
    fn run<V: Lanes<Real = T>, U: Rule, const BARE: bool>(
        self,
        token: V::Token,
        rule: U,
    ) -> Result<bool> {
        let Self { measure, x, y, grid, cutoff, row, pulse } = self;
        row.lanes = V::LEN;
        row.sums.set_len(T::ZERO, (y.len + 1) * V::LEN)?;
        if U::TAGGED {
            row.tags.reset(T::ZERO, row.sums.len())?;
        }
        row.points.set_len(T::ZERO, (x.channels - 1) * STRIP * V::LEN)?;
        let mut table = Table::<V, U, BARE> {
            token,
            rule,
            cost: measure.cost,
            x,
            y: V::vectors(token, y.values),
            y_pitch: y.pitch / V::LEN,
            points: V::vectors_mut(token, &mut row.points).as_chunks_mut().0,
            bounds: V::vectors(token, &grid.bounds),
            weights: V::vectors(token, &grid.weights),
            sums: V::vectors_mut(token, &mut row.sums),
            tags: V::vectors_mut(token, &mut row.tags),
        };
        // Paths start from a row above the table: at its margin, or wherever the first row allows.
        let starts = if measure.open_begin { grid.spans[0].columns() } else { 0..1 };
        table.sums.fill(V::splat(token, T::INFINITY));
        table.sums[starts].fill(V::splat(token, T::ZERO));

        for (index, spans) in grid.spans.chunks(STRIP).enumerate() {
            let top = index * STRIP;
            match *spans {
                [a, b, c, d] if d.lo() <= a.hi() => {
                    let mut front = table.front::<STRIP>(top, a.lo());
                    table.sweep::<STRIP, 0, 1>(&mut front, a.lo()..b.lo());
                    table.sweep::<STRIP, 0, 2>(&mut front, b.lo()..c.lo());
                    table.sweep::<STRIP, 0, 3>(&mut front, c.lo()..d.lo());
                    table.sweep::<STRIP, 0, 4>(&mut front, d.lo()..a.hi());
                    table.sweep::<STRIP, 1, 4>(&mut front, a.hi()..b.hi());
                    table.sweep::<STRIP, 2, 4>(&mut front, b.hi()..c.hi());
                    table.sweep::<STRIP, 3, 4>(&mut front, c.hi()..d.hi());
                }
                _ => {
                    for (k, span) in spans.iter().enumerate() {
                        let mut front = table.front::<1>(top + k, span.lo());
                        table.sweep::<1, 0, 1>(&mut front, span.columns());
                    }
                }
            }
            if index % STRIPS_UNCHECKED == STRIPS_UNCHECKED - 1 {
                let columns = spans[spans.len() - 1].columns();
                pulse.beat(
                    (STRIPS_UNCHECKED * STRIP * columns.len() * x.channels * V::LEN) as u64,
                )?;
                if cutoff < T::INFINITY && !table.any_within(columns, cutoff) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// `R` rows in mid-sweep.
struct Front<V, const R: usize> {
    top: usize,
    /// Their points of x, in its first channel.
    x: [V; R],
    /// Their cells in the last column, and the cell above those.
    edge: [Cell<V>; R],
    corner: Cell<V>,
}

struct Table<'a, V: Lanes, U, const BARE: bool> {
    token: V::Token,
    rule: U,
    cost: Cost,
    x: Series<'a, V::Real>,
    y: &'a [V],
    y_pitch: usize,
    /// The front's points of x in the further channels, for which there are no registers.
    points: &'a mut [[V; STRIP]],
    bounds: &'a [V],
    weights: &'a [V],
    sums: &'a mut [V],
    tags: &'a mut [V],
}

impl<V: Lanes, U: Rule, const BARE: bool> Table<'_, V, U, BARE> {
    #[inline(always)]
    fn get(&self, slot: usize) -> Cell<V> {
        let sum = self.sums[slot];
        Cell { sum, tag: if U::TAGGED { self.tags[slot] } else { sum } }
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, cell: Cell<V>) {
        self.sums[slot] = cell.sum;
        if U::TAGGED {
            self.tags[slot] = cell.tag;
        }
    }

    #[inline(always)]
    fn front<const R: usize>(&mut self, top: usize, first_column: usize) -> Front<V, R> {
        for channel in 1..if BARE { 1 } else { self.x.channels } {
            let rows = self.x_rows::<R>(channel, top);
            self.points[channel - 1][..R].copy_from_slice(&rows);
        }
        let edge = [Cell::unreachable(self.token); R];
        Front { top, x: self.x_rows(0, top), edge, corner: self.get(first_column) }
    }

    /// Moves the rows `FROM..TO` of a front over some columns. Its other rows are outside the window.
    #[inline(always)]
    fn sweep<const R: usize, const FROM: usize, const TO: usize>(
        &mut self,
        front: &mut Front<V, R>,
        columns: Range<usize>,
    ) {
        let nowhere = Cell::unreachable(self.token);
        if FROM > 0 {
            front.corner = front.edge[FROM - 1];
        } else if TO == R {
            self.set(columns.start, nowhere);
        }
        // One check here spares the loop its own.
        assert!(columns.end < self.sums.len() && columns.end <= self.y.len());
        for j in columns {
            let costs = self.costs(&front.x, front.top, j);
            let mut up = if FROM == 0 { self.get(j + 1) } else { nowhere };
            let mut diagonal = std::mem::replace(&mut front.corner, up);
            for (&cost, left) in costs[FROM..TO].iter().zip(&mut front.edge[FROM..TO]) {
                up = self.rule.update(cost, diagonal, up, *left);
                diagonal = std::mem::replace(left, up);
            }
            if TO == R {
                self.set(j + 1, up);
            }
        }
    }

    #[inline(always)]
    fn x_rows<const R: usize>(&self, channel: usize, top: usize) -> [V; R] {
        let values = &self.x.values[channel * self.x.pitch + top..][..R];
        let mut rows = [V::splat(self.token, values[0]); R];
        for k in 1..R {
            rows[k] = V::splat(self.token, values[k]);
        }
        rows
    }

    #[inline(always)]
    fn costs<const R: usize>(&self, first_channel: &[V; R], top: usize, j: usize) -> [V; R] {
        let (cost, channels) =
            if BARE { (Cost::SquaredEuclidean, 1) } else { (self.cost, self.points.len() + 1) };
        let mut costs = local(
            cost,
            channels,
            #[inline(always)]
            |channel| {
                let y = self.y[channel * self.y_pitch + j];
                let mut rows = *first_channel;
                for (k, x) in rows.iter_mut().enumerate() {
                    *x = y - if channel == 0 { *x } else { self.points[channel - 1][k] };
                }
                rows
            },
        );
        if !BARE && !self.weights.is_empty() {
            for (k, cost) in costs.iter_mut().enumerate() {
                *cost = *cost * self.weights[j.abs_diff(top + k)];
            }
        }
        if !BARE && !self.bounds.is_empty() {
            let (column, outside) =
                (V::splat(self.token, V::Real::count(j)), V::splat(self.token, V::Real::INFINITY));
            for (cost, &[lo, hi]) in costs.iter_mut().zip(&self.bounds.as_chunks().0[top..top + R])
            {
                *cost = V::select(lo.at_most(column) & column.below(hi), *cost, outside);
            }
        }
        costs
    }

    #[inline(always)]
    fn any_within(&self, columns: Range<usize>, cutoff: V::Real) -> bool {
        let cutoff = V::splat(self.token, cutoff);
        for sum in &self.sums[1..][columns] {
            if V::bits(sum.at_most(cutoff)) != 0 {
                return true;
            }
        }
        false
    }
}
