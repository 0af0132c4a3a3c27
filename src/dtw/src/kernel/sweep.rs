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
//! Each cell waits for the one to its left, which leaves the processor mostly idle. So the columns
//! that [`STRIP`] rows have in common are swept together, with the cells between those rows kept
//! in registers. The ragged ends of the rows are swept one row at a time, so no cell outside the
//! window is ever computed.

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
    lanes: usize,
}

impl<T: Real> Row<T> {
    #[inline]
    pub fn cell(&self, column: usize, lane: usize) -> (f64, f64) {
        let at = (column + 1) * self.lanes + lane;
        (self.sums[at].to_f64(), self.tags.get(at).map_or(0.0, |tag| tag.to_f64()))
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
        let slots = (y.len + 1) * V::LEN;
        row.lanes = V::LEN;
        row.sums.reset(T::INFINITY, slots)?;
        if U::TAGGED {
            row.tags.reset(T::ZERO, slots)?;
        }
        // Paths start from a row above the table: at its margin, or wherever the first row allows.
        let starts = if measure.open_begin { grid.spans[0].columns() } else { 0..1 };
        row.sums[starts.start * V::LEN..starts.end * V::LEN].fill(T::ZERO);
        let (sums, tags) = (&mut *row.sums, &mut *row.tags);
        let (bounds, weights) = (&*grid.bounds, &*grid.weights);
        let mut table = Table::<V, U, BARE> {
            token,
            rule,
            cost: measure.cost,
            x,
            y,
            bounds,
            weights,
            sums,
            tags,
        };

        let (strips, rest) = grid.spans.as_chunks::<STRIP>();
        for (index, spans) in strips.iter().enumerate() {
            let top = index * STRIP;
            let shared = spans[STRIP - 1].lo()..spans[0].hi();
            if shared.is_empty() {
                for (k, span) in spans.iter().enumerate() {
                    table.begin_row(top + k, span.columns());
                }
            } else {
                let mut corner = table.get(shared.start);
                let mut edge = [corner; STRIP];
                for k in 0..STRIP {
                    edge[k] = table.begin_row(top + k, spans[k].lo()..shared.start);
                }
                table.sweep(top, shared.clone(), &mut corner, &mut edge);
                for k in 1..STRIP {
                    let (mut diagonal, mut left) = (edge[k - 1], [edge[k]]);
                    table.sweep(top + k, shared.end..spans[k].hi(), &mut diagonal, &mut left);
                }
            }
            if index % STRIPS_UNCHECKED == STRIPS_UNCHECKED - 1 {
                let columns = spans[STRIP - 1].columns();
                pulse.beat(
                    (STRIPS_UNCHECKED * STRIP * columns.len() * x.channels * V::LEN) as u64,
                )?;
                if cutoff < T::INFINITY && !table.any_within(columns, cutoff) {
                    return Ok(false);
                }
            }
        }
        for (k, span) in rest.iter().enumerate() {
            table.begin_row(strips.len() * STRIP + k, span.columns());
        }
        Ok(true)
    }
}

struct Table<'a, V: Lanes, U, const BARE: bool> {
    token: V::Token,
    rule: U,
    cost: Cost,
    x: Series<'a, V::Real>,
    y: Series<'a, V::Real>,
    bounds: &'a [V::Real],
    weights: &'a [V::Real],
    sums: &'a mut [V::Real],
    tags: &'a mut [V::Real],
}

impl<V: Lanes, U: Rule, const BARE: bool> Table<'_, V, U, BARE> {
    #[inline(always)]
    fn get(&self, slot: usize) -> Cell<V> {
        let sum = V::load(self.token, self.sums, slot * V::LEN);
        Cell {
            sum,
            tag: if U::TAGGED { V::load(self.token, self.tags, slot * V::LEN) } else { sum },
        }
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, cell: Cell<V>) {
        cell.sum.store(self.sums, slot * V::LEN);
        if U::TAGGED {
            cell.tag.store(self.tags, slot * V::LEN);
        }
    }

    /// Sweeps the first `columns` of a row, and returns the last cell.
    #[inline(always)]
    fn begin_row(&mut self, i: usize, columns: Range<usize>) -> Cell<V> {
        let (mut diagonal, mut left) = (self.get(columns.start), [Cell::unreachable(self.token)]);
        self.set(columns.start, left[0]);
        self.sweep(i, columns, &mut diagonal, &mut left);
        left[0]
    }

    /// Sweeps `R` rows from `top`. `edge` is their column just left of the sweep, and `corner`
    /// the cell above that column; both move right with it.
    #[inline(always)]
    fn sweep<const R: usize>(
        &mut self,
        top: usize,
        columns: Range<usize>,
        corner: &mut Cell<V>,
        edge: &mut [Cell<V>; R],
    ) {
        let first_channel = self.x_rows::<R>(0, top);
        for j in columns {
            let costs = self.costs(&first_channel, top, j);
            let mut up = self.get(j + 1);
            let mut diagonal = std::mem::replace(corner, up);
            for k in 0..R {
                up = self.rule.update(costs[k], diagonal, up, edge[k]);
                diagonal = std::mem::replace(&mut edge[k], up);
            }
            self.set(j + 1, up);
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
        let token = self.token;
        let (cost, channels) =
            if BARE { (Cost::SquaredEuclidean, 1) } else { (self.cost, self.x.channels) };
        let mut costs = local(
            cost,
            channels,
            #[inline(always)]
            |channel| {
                let y = V::load(token, self.y.values, channel * self.y.pitch + j * V::LEN);
                let mut rows =
                    if channel == 0 { *first_channel } else { self.x_rows(channel, top) };
                for x in &mut rows {
                    *x = *x - y;
                }
                rows
            },
        );
        if !BARE && !self.weights.is_empty() {
            for (k, cost) in costs.iter_mut().enumerate() {
                *cost = *cost * V::load(token, self.weights, j.abs_diff(top + k) * V::LEN);
            }
        }
        if !BARE && !self.bounds.is_empty() {
            let bounds = &self.bounds[top * 2 * V::LEN..][..R * 2 * V::LEN];
            let column = V::splat(token, V::Real::count(j));
            for (k, cost) in costs.iter_mut().enumerate() {
                let (lo, hi) = (
                    V::load(token, bounds, 2 * k * V::LEN),
                    V::load(token, bounds, (2 * k + 1) * V::LEN),
                );
                *cost = V::select(
                    lo.at_most(column) & column.below(hi),
                    *cost,
                    V::splat(token, V::Real::INFINITY),
                );
            }
        }
        costs
    }

    #[inline(always)]
    fn any_within(&self, columns: Range<usize>, cutoff: V::Real) -> bool {
        let cutoff = V::splat(self.token, cutoff);
        for j in columns {
            if V::bits(self.get(j + 1).sum.at_most(cutoff)) != 0 {
                return true;
            }
        }
        false
    }
}
