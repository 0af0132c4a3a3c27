//! The vector loops that fill one row.

use std::ops::Range;

use warpmatch_runtime::Pulse;

use super::{Costs, Interpreter, Line};
use crate::error::Result;
use crate::kernel::cost::local;
use crate::kernel::lanes::{Kernel, Lanes, Real};
use crate::pattern::Move;

pub(super) struct Fill<'a, 'job, T> {
    pub(super) table: &'a Interpreter<'a, T>,
    pub(super) i: usize,
    pub(super) line: &'a mut Line<T>,
    pub(super) above: &'a [Line<T>],
    pub(super) pulse: &'a mut Pulse<'job>,
}

impl<T: Real> Kernel<T> for Fill<'_, '_, T> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<V: Lanes<Real = T>>(mut self, token: V::Token) -> Result<()> {
        let table = self.table;
        let whole = self.line.costs.len() / V::LEN * V::LEN;
        self.fill_costs::<V>(token, 0..whole);
        self.fill_costs::<T>((), whole..self.line.costs.len());
        self.weigh_costs();
        self.line.sums.fill(T::INFINITY);
        if self.i == 0 && !table.measure.open_begin {
            let line = &mut *self.line;
            line.sums[..table.lanes].copy_from_slice(&line.costs[..table.lanes]);
            line.steps.iter_mut().take(table.lanes).for_each(|steps| *steps = T::count(1));
        }
        let moves = || table.pattern.moves.iter().enumerate();
        for (index, step) in moves().filter(|(_, step)| step.origin.0 > 0) {
            self.relax_at_once::<V>(token, index, self.columns(step));
            self.pulse.beat(4 * self.line.sums.len() as u64)?;
        }
        self.clear_outside_lane_windows();
        let mut along = moves().filter(|(_, step)| step.origin.0 == 0);
        match (along.next(), along.next()) {
            (None, _) => return Ok(()),
            (Some((index, step)), None) if step.origin.1 == 1 && !table.measure.counts_steps() => {
                if table.lanes == 1 {
                    self.carry::<T>((), step)
                } else {
                    self.carry::<V>(token, step)
                }
                if table.records {
                    self.relax_at_once::<V>(token, index, self.columns(step));
                }
            }
            _ => {
                for column in self.line.window.clone() {
                    self.pulse.beat(64 * table.pattern.moves.len() as u64)?;
                    for (index, step) in moves().filter(|(_, step)| step.origin.0 == 0) {
                        if self.columns(step).contains(&column) {
                            let columns = column..column + 1;
                            if table.lanes == 1 {
                                self.relax::<T>((), index, columns, false)
                            } else {
                                self.relax::<V>(token, index, columns, false)
                            }
                        }
                    }
                }
            }
        }
        self.clear_outside_lane_windows();
        Ok(())
    }
}

impl<T: Real> Fill<'_, '_, T> {
    #[inline(always)]
    fn fill_costs<V: Lanes<Real = T>>(&mut self, token: V::Token, elements: Range<usize>) {
        let Costs::Between(x, y) = self.table.costs else { return };
        let (first, i, cost) =
            (self.line.stored.start * self.table.lanes, self.i, self.table.measure.cost);
        let (first, first_channel) = (first + elements.start, V::splat(token, x.values[i]));
        for (at, out) in
            (first..).step_by(V::LEN).zip(self.line.costs[elements].chunks_exact_mut(V::LEN))
        {
            let [cost] = local(
                cost,
                x.channels,
                #[inline(always)]
                |c| {
                    let x = if c == 0 {
                        first_channel
                    } else {
                        V::splat(token, x.values[c * x.pitch + i])
                    };
                    [x - V::load(token, y.values, c * y.pitch + at)]
                },
            );
            cost.store(out, 0);
        }
    }

    #[inline(always)]
    fn weigh_costs(&mut self) {
        let (weights, lanes) = (&*self.table.grid.weights, self.table.lanes);
        if !weights.is_empty() {
            for (j, costs) in self.line.stored.clone().zip(self.line.costs.chunks_exact_mut(lanes))
            {
                let weights = &weights[j.abs_diff(self.i) * lanes..][..lanes];
                costs.iter_mut().zip(weights).for_each(|(cost, &weight)| *cost *= weight);
            }
        }
    }

    fn clear_outside_lane_windows(&mut self) {
        let (bounds, lanes, line) = (&self.table.grid.bounds, self.table.lanes, &mut *self.line);
        for lane in 0..if bounds.is_empty() { 0 } else { lanes } {
            let [lo, hi] =
                [0, lanes].map(|side| bounds[self.i * 2 * lanes + side + lane].to_f64() as usize);
            for column in (line.window.start..lo).chain(hi..line.window.end) {
                let at = line.at(column) + lane;
                line.sums[at] = T::INFINITY;
            }
        }
    }

    #[inline(always)]
    fn line_back(&self, rows: usize) -> &Line<T> {
        if rows == 0 { self.line } else { &self.above[rows - 1] }
    }

    /// The columns that a move reaches from inside the window.
    #[inline(always)]
    fn columns(&self, step: &Move) -> Range<usize> {
        let (origins, window) = (&self.line_back(step.origin.0).window, &self.line.window);
        let start = window.start.max(origins.start + step.origin.1);
        start..window.end.min(origins.end + step.origin.1).max(start)
    }

    /// The commonest move along the row, one column, with the last sum kept in a register. If moves
    /// are recorded, it only works the sums out ahead, so that recording need not wait for them.
    #[inline(always)]
    fn carry<V: Lanes<Real = T>>(&mut self, token: V::Token, step: &Move) {
        let (measure, line) = (self.table.measure, &mut *self.line);
        let elements = line.at(line.window.start)..line.at(line.window.end);
        if self.table.records {
            line.ahead.copy_from_slice(&line.sums);
        }
        let sums = if self.table.records { &mut line.ahead } else { &mut line.sums };
        let (weight, penalty) = (
            V::constant(token, step.cells[0].2),
            V::constant(token, measure.penalty / measure.unit),
        );
        let (sums, costs) = (&mut sums[elements.clone()], &line.costs[elements]);
        // Even an addition of zero would lengthen the wait from column to column.
        match measure.penalty > 0.0 {
            true => carry_along(sums, costs, weight, Some(penalty)),
            false => carry_along(sums, costs, weight, None),
        }
    }

    /// Lets a move whose origins are all known improve some columns.
    #[inline(always)]
    fn relax_at_once<V: Lanes<Real = T>>(
        &mut self,
        token: V::Token,
        index: usize,
        columns: Range<usize>,
    ) {
        let spare = if self.table.lanes == 1 { columns.len() % V::LEN } else { 0 };
        self.relax::<V>(token, index, columns.start..columns.end - spare, true);
        self.relax::<T>((), index, columns.end - spare..columns.end, true);
    }

    /// Lets one move improve some columns. `ahead` says that the row's sums were worked out ahead.
    #[inline(always)]
    fn relax<V: Lanes<Real = T>>(
        &mut self,
        token: V::Token,
        index: usize,
        columns: Range<usize>,
        ahead: bool,
    ) {
        if columns.is_empty() {
            return;
        }
        let Interpreter { measure, pattern, lanes, records, .. } = *self.table;
        let (step, counts) = (&pattern.moves[index], measure.counts_steps());
        // Steps in the free row above the table, or out of it, are not part of the path.
        let outside = step.cells.iter().take_while(|cell| cell.0 > self.i).count();
        let bends = step.bends_from(if step.origin.0 > self.i { outside + 1 } else { 0 });

        let len = columns.len() * lanes;
        let origin = self.line_back(step.origin.0).at(columns.start - step.origin.1);
        let (here, above) = (self.line.at(columns.start), self.above);
        let Line { costs, sums, steps, moves, ahead: final_sums, .. } = &mut *self.line;
        let mut paid = [(&costs[..0], T::ZERO); Move::MOST_STEPS];
        for (paid, &(rows, back, weight)) in paid.iter_mut().zip(&step.cells) {
            let costs = match rows.checked_sub(1) {
                Some(line) => &above[line].costs[above[line].at(columns.start - back)..],
                None => &costs[here - back * lanes..],
            };
            *paid = (costs, T::from_f64(weight));
        }
        let relaxation = Relaxation {
            earlier: match step.origin.0.checked_sub(1) {
                Some(line) => Some((&*above[line].sums, &*above[line].steps)),
                None => ahead.then_some((final_sums, &[])),
            },
            origin,
            here,
            len,
            penalty: V::constant(token, bends as f64 * measure.penalty / measure.unit),
            added_steps: V::splat(token, T::count(step.cells.len() - outside)),
            index: V::splat(token, T::count(index)),
        };
        // The common shapes get loops with nothing left to decide.
        match (step.cells.len(), counts, records) {
            (1, false, false) => relaxation.apply(&paid[..1], sums, None, None),
            (2, false, false) => relaxation.apply(&paid[..2], sums, None, None),
            (1, false, true) => relaxation.apply(&paid[..1], sums, None, Some(moves)),
            (cells, ..) => relaxation.apply(
                &paid[..cells],
                sums,
                counts.then_some(steps),
                records.then_some(moves),
            ),
        }
    }
}

#[inline(always)]
fn carry_along<V: Lanes>(sums: &mut [V::Real], costs: &[V::Real], weight: V, penalty: Option<V>) {
    let token = weight.token();
    let mut last = V::splat(token, V::Real::INFINITY);
    for (sum, cost) in sums.chunks_exact_mut(V::LEN).zip(costs.chunks_exact(V::LEN)) {
        if let Some(penalty) = penalty {
            last = last + penalty;
        }
        last = (last + weight * V::load(token, cost, 0)).lesser(V::load(token, sum, 0));
        last.store(sum, 0);
    }
}

/// One move over `len` values, from `origin` in an earlier line or in this one, to `here`.
struct Relaxation<'a, V: Lanes> {
    earlier: Option<Planes<'a, V::Real>>,
    origin: usize,
    here: usize,
    len: usize,
    penalty: V,
    added_steps: V,
    index: V,
}

/// A line's sums and steps.
type Planes<'a, T> = (&'a [T], &'a [T]);

impl<T: Real, V: Lanes<Real = T>> Relaxation<'_, V> {
    #[inline(always)]
    fn apply(
        &self,
        paid: &[(&[T], T)],
        sums: &mut [T],
        mut steps: Option<&mut [T]>,
        mut moves: Option<&mut [T]>,
    ) {
        let Self { earlier, origin, here, len, penalty, added_steps, index } = *self;
        let token = penalty.token();
        for vector in 0..len / V::LEN {
            let at = vector * V::LEN;
            let mut sum =
                V::load(token, earlier.map_or(&*sums, |line| line.0), origin + at) + penalty;
            for &(costs, weight) in paid {
                sum = sum + V::splat(token, weight) * V::load(token, costs, at);
            }
            let best = V::load(token, sums, here + at);
            let (mut wins, mut ties) = (sum.below(best), sum.equals(best));
            if let Some(steps) = &mut steps {
                let new = V::load(token, earlier.map_or(&**steps, |line| line.1), origin + at)
                    + added_steps;
                let old = V::load(token, steps, here + at);
                (wins, ties) = (wins | (ties & new.below(old)), ties & new.equals(old));
                V::select(wins, new, old).store(steps, here + at);
            }
            if let Some(moves) = &mut moves {
                let old = V::load(token, moves, here + at);
                V::select(wins | (ties & index.below(old)), index, old).store(moves, here + at);
            }
            sum.lesser(best).store(sums, here + at);
        }
    }
}
