//! Keogh's lower bound. A path visits every column, and in column `j` it pays at least the cost
//! from `y[j]` to the range of the points of x that the window allows there.

use std::collections::VecDeque;

use warpmatch_runtime::{VectorLevel, collected, reserve};

use super::cost::local;
use super::lanes::{Kernel, Lanes, dispatch};
use crate::collection::{Collection, Series};
use crate::error::Result;
use crate::measure::{Cost, Measure};
use crate::window::Span;

/// Columns between looks at whether a bound is already past the cutoff.
const COLUMNS_UNCHECKED: usize = 8;

/// For each channel and each column, the least and the greatest point of x that may match it.
#[derive(Default)]
pub(crate) struct Envelope {
    lower: Vec<f64>,
    upper: Vec<f64>,
    m: usize,
    cost: Cost,
    candidates: VecDeque<usize>,
}

impl Envelope {
    pub fn applies_to(measure: &Measure) -> bool {
        measure.is_prunable()
            && !measure.open_begin
            && !measure.open_end
            && measure.phase_weight.is_none()
    }

    /// Fits a table with these rows and `m` columns, leaving `slack` to spare on both sides.
    pub fn fit(
        &mut self,
        cost: Cost,
        x: Series<'_>,
        spans: &[Span],
        m: usize,
        slack: f64,
    ) -> Result<()> {
        (self.m, self.cost) = (m, cost);
        for (side, sign) in [(&mut self.lower, -1.0), (&mut self.upper, 1.0)] {
            side.clear();
            reserve(side, m * x.channels)?;
            for channel in 0..x.channels {
                let (x, start) = (x.channel(channel), side.len());
                sliding_maximum(
                    |i| sign * x[i],
                    spans,
                    m,
                    &mut self.candidates,
                    |most| side.push(sign * (most + slack)),
                );
                // The corners are on every path.
                side[start] = x[0] + sign * slack;
                side[start + m - 1] = x[x.len() - 1] + sign * slack;
            }
        }
        Ok(())
    }

    /// The columns, those first that are likely to add most for z-normalised series.
    pub fn telling_columns(&self) -> Result<Vec<usize>> {
        let gap = |j: usize| self.lower[j].max(-self.upper[j]);
        let mut columns = collected(0..self.m)?;
        columns.sort_unstable_by(|&a, &b| gap(b).total_cmp(&gap(a)));
        Ok(columns)
    }

    /// Adds `(bound, member)` to `survivors` for each member whose bound is within the cutoff.
    pub fn sift(
        &self,
        level: VectorLevel,
        series: &Collection,
        members: &[usize],
        cutoff: f64,
        survivors: &mut Vec<(f64, usize)>,
    ) {
        dispatch(level, Members { envelope: self, series, members, cutoff, survivors });
    }
}

/// Shows `emit` the greatest value among the rows that hold each column.
fn sliding_maximum(
    value: impl Fn(usize) -> f64,
    spans: &[Span],
    m: usize,
    candidates: &mut VecDeque<usize>,
    mut emit: impl FnMut(f64),
) {
    if spans[0].hi() == m && spans[spans.len() - 1].lo() == 0 {
        let most = (0..spans.len()).map(value).fold(f64::MIN, Lanes::greater);
        return (0..m).for_each(|_| emit(most));
    }
    candidates.clear();
    let mut next = 0;
    for j in 0..m {
        while spans.get(next).is_some_and(|span| span.lo() <= j) {
            while candidates.back().is_some_and(|&last| value(last) <= value(next)) {
                candidates.pop_back();
            }
            candidates.push_back(next);
            next += 1;
        }
        while spans[candidates[0]].hi() <= j {
            candidates.pop_front();
        }
        emit(value(candidates[0]));
    }
}

#[inline(always)]
fn excess<V: Lanes>(value: V, lower: V, upper: V) -> [V; 1] {
    [value - value.greater(lower).lesser(upper)]
}

/// Bounds for separate series, with the lanes along time.
struct Members<'a> {
    envelope: &'a Envelope,
    series: &'a Collection,
    members: &'a [usize],
    cutoff: f64,
    survivors: &'a mut Vec<(f64, usize)>,
}

impl Kernel<f64> for Members<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<Real = f64>>(self, token: V::Token) {
        let Envelope { m, cost, .. } = *self.envelope;
        let (lower, upper) = (&*self.envelope.lower, &*self.envelope.upper);
        #[inline(always)]
        fn columns<V: Lanes<Real = f64>>(
            token: V::Token,
            cost: Cost,
            y: Series<'_>,
            lower: &[f64],
            upper: &[f64],
            j: usize,
        ) -> V {
            local(
                cost,
                y.channels,
                #[inline(always)]
                |c| {
                    let at = c * y.len + j;
                    excess(
                        V::load(token, y.values, at),
                        V::load(token, lower, at),
                        V::load(token, upper, at),
                    )
                },
            )[0]
        }
        for &member in self.members {
            let y = self.series.get(member);
            // The last column goes first: with the first, it is the tightest.
            let mut sums = V::splat(token, 0.0);
            let (mut bound, mut j) = (0.0, m);
            while j >= V::LEN && bound <= self.cutoff {
                for _ in 0..COLUMNS_UNCHECKED.min(j / V::LEN) {
                    j -= V::LEN;
                    sums = sums + columns::<V>(token, cost, y, lower, upper, j);
                }
                bound = sums.total();
            }
            if bound <= self.cutoff {
                bound += (0..j).map(|j| columns::<f64>((), cost, y, lower, upper, j)).sum::<f64>();
            }
            if bound <= self.cutoff {
                self.survivors.push((bound, member));
            }
        }
    }
}

/// How to normalise each window of one channel: `((value - origin) - mean) * scale`.
#[derive(Default)]
pub(crate) struct Norms {
    pub origins: Vec<f64>,
    pub means: Vec<f64>,
    pub scales: Vec<f64>,
}

impl Norms {
    #[inline(always)]
    fn load<V: Lanes<Real = f64>>(&self, token: V::Token, start: usize) -> (V, V, V) {
        (
            V::load(token, &self.origins, start),
            V::load(token, &self.means, start),
            V::load(token, &self.scales, start),
        )
    }
}

/// Bounds for the windows of one long series, with the lanes on consecutive starts.
pub(crate) struct Windows<'a> {
    pub envelope: &'a Envelope,
    pub order: &'a [usize],
    pub series: Series<'a>,
    /// For each channel.
    pub norms: &'a [Norms],
    pub starts: std::ops::Range<usize>,
    pub cutoff: f64,
    pub survivors: &'a mut Vec<(f64, usize)>,
}

impl Windows<'_> {
    /// Adds `(bound, start)` to `survivors` for each window whose bound is within the cutoff. A
    /// scale of NaN says that the normalisation is unknown, and such a window always survives.
    pub fn sift(self, level: VectorLevel) {
        dispatch(level, self);
    }

    #[inline(always)]
    fn sift_at<V: Lanes<Real = f64>>(&mut self, token: V::Token, start: usize) {
        let Self { envelope, series, norms, .. } = *self;
        let (cutoff, mut sums) = (V::splat(token, self.cutoff), V::splat(token, 0.0));
        let first_channel = norms[0].load::<V>(token, start);
        for columns in self.order.chunks(COLUMNS_UNCHECKED) {
            for &j in columns {
                let [cost] = local(
                    envelope.cost,
                    series.channels,
                    #[inline(always)]
                    |c| {
                        let (origin, mean, scale) =
                            if c == 0 { first_channel } else { norms[c].load(token, start) };
                        let value = ((V::load(token, series.values, c * series.pitch + start + j)
                            - origin)
                            - mean)
                            * scale;
                        let at = c * envelope.m + j;
                        excess(
                            value,
                            V::splat(token, envelope.lower[at]),
                            V::splat(token, envelope.upper[at]),
                        )
                    },
                );
                sums = sums + cost;
            }
            if V::bits(cutoff.below(sums)).count_ones() as usize == V::LEN {
                return;
            }
        }
        let mut bounds = [0.0; 8];
        sums.store(&mut bounds, 0);
        for (lane, bound) in bounds[..V::LEN].iter().map(|bound| bound.max(0.0)).enumerate() {
            if bound <= self.cutoff {
                self.survivors.push((bound, start + lane));
            }
        }
    }
}

impl Kernel<f64> for Windows<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<Real = f64>>(mut self, token: V::Token) {
        let whole = self.starts.end - self.starts.len() % V::LEN;
        for start in (self.starts.start..whole).step_by(V::LEN) {
            self.sift_at::<V>(token, start);
        }
        for start in whole..self.starts.end {
            self.sift_at::<f64>((), start);
        }
    }
}
