//! The cell update of the default pattern, `cost + min(diagonal, up, left)`, and its variations.

use warpmatch_runtime::VectorLevel;

use super::lanes::{Kernel, Lanes, Real, dispatch};
use super::soft::soft_minimum;
use crate::measure::{Cost, Measure};

/// A path's cost, and a number that travels with it if the rule is tagged.
#[derive(Clone, Copy)]
pub(super) struct Cell<V> {
    pub sum: V,
    pub tag: V,
}

impl<V: Lanes> Cell<V> {
    #[inline(always)]
    pub fn unreachable(token: V::Token) -> Self {
        Self { sum: V::splat(token, V::Real::INFINITY), tag: V::splat(token, V::Real::ZERO) }
    }

    /// Whether this has the lesser sum or, in a tie, the lesser tag.
    #[inline(always)]
    pub fn beats(self, other: Self) -> V::Mask {
        self.sum.below(other.sum) | (self.sum.equals(other.sum) & self.tag.below(other.tag))
    }

    #[inline(always)]
    fn better(self, other: Self) -> Self {
        Self {
            sum: self.sum.lesser(other.sum),
            tag: V::select(other.beats(self), other.tag, self.tag),
        }
    }
}

pub(super) trait Rule: Copy {
    const TAGGED: bool = false;

    /// The charge for leaving the diagonal.
    fn penalty(self) -> Option<f64>;

    /// Chooses among the predecessors. The two off the diagonal play the same part, so each
    /// schedule passes the one that it has to wait for as `late`.
    #[inline(always)]
    fn choose<V: Lanes>(self, diagonal: Cell<V>, early: Cell<V>, late: Cell<V>) -> Cell<V> {
        Cell { sum: diagonal.sum.lesser(early.sum).lesser_magnitude(late.sum), tag: diagonal.tag }
    }

    #[inline(always)]
    fn charge<V: Lanes>(self, cell: Cell<V>) -> Cell<V> {
        match self.penalty() {
            Some(penalty) => {
                Cell { sum: cell.sum + V::constant(cell.sum.token(), penalty), ..cell }
            }
            None => cell,
        }
    }

    #[inline(always)]
    fn update<V: Lanes>(
        self,
        cost: V,
        diagonal: Cell<V>,
        early: Cell<V>,
        late: Cell<V>,
    ) -> Cell<V> {
        let best = self.choose(diagonal, self.charge(early), self.charge(late));
        // An unused tag is a constant, so that it takes no register.
        let tag = if Self::TAGGED { best.tag } else { V::splat(cost.token(), V::Real::ZERO) };
        Cell { sum: cost + best.sum, tag }
    }
}

#[derive(Clone, Copy)]
struct Plain;

impl Rule for Plain {
    #[inline(always)]
    fn penalty(self) -> Option<f64> {
        None
    }
}

#[derive(Clone, Copy)]
struct Penalised(f64);

impl Rule for Penalised {
    #[inline(always)]
    fn penalty(self) -> Option<f64> {
        Some(self.0)
    }
}

/// Carries the least tag among the best paths, and adds `per_cell` to it in each cell. With 1 the
/// tag is the path's length; with 0 it is whatever the path started with.
#[derive(Clone, Copy)]
struct Tagged {
    penalty: f64,
    per_cell: f64,
}

impl Rule for Tagged {
    const TAGGED: bool = true;

    #[inline(always)]
    fn penalty(self) -> Option<f64> {
        Some(self.penalty)
    }

    #[inline(always)]
    fn choose<V: Lanes>(self, diagonal: Cell<V>, early: Cell<V>, late: Cell<V>) -> Cell<V> {
        let best = diagonal.better(early).better(late);
        Cell { tag: best.tag + V::constant(best.tag.token(), self.per_cell), ..best }
    }
}

#[derive(Clone, Copy)]
struct Soft {
    penalty: f64,
    gamma: f64,
}

impl Rule for Soft {
    #[inline(always)]
    fn penalty(self) -> Option<f64> {
        Some(self.penalty)
    }

    #[inline(always)]
    fn choose<V: Lanes>(self, diagonal: Cell<V>, early: Cell<V>, late: Cell<V>) -> Cell<V> {
        Cell { sum: soft_minimum(self.gamma, diagonal.sum, early.sum, late.sum), tag: diagonal.tag }
    }
}

/// An order in which to visit the cells.
pub(super) trait Schedule<T> {
    type Output;

    /// `BARE` promises one channel, the squared cost, and no weights or bounds by lane.
    fn run<V: Lanes<Real = T>, U: Rule, const BARE: bool>(
        self,
        token: V::Token,
        rule: U,
    ) -> Self::Output;
}

struct Specialised<S, U, const BARE: bool>(S, U);

impl<T, S: Schedule<T>, U: Rule, const BARE: bool> Kernel<T> for Specialised<S, U, BARE> {
    type Output = S::Output;

    #[inline(always)]
    fn run<V: Lanes<Real = T>>(self, token: V::Token) -> S::Output {
        self.0.run::<V, U, BARE>(token, self.1)
    }
}

/// Runs the copy of a schedule that was compiled for this measure and this processor. `simple`
/// says that there is one channel and no bounds by lane.
#[inline]
pub(super) fn specialise<T: Real, S: Schedule<T>>(
    level: VectorLevel,
    measure: &Measure,
    simple: bool,
    schedule: S,
) -> S::Output {
    let penalty = || measure.penalty / measure.unit;
    let bare = simple && measure.cost == Cost::SquaredEuclidean && measure.phase_weight.is_none();
    if let Some(gamma) = measure.soft {
        let gamma = (gamma / measure.unit).max(4.0 / T::LARGEST);
        dispatch(level, Specialised::<_, _, false>(schedule, Soft { penalty: penalty(), gamma }))
    } else if measure.is_tagged() {
        let per_cell = f64::from(measure.counts_steps());
        dispatch(
            level,
            Specialised::<_, _, false>(schedule, Tagged { penalty: penalty(), per_cell }),
        )
    } else if measure.penalty > 0.0 {
        dispatch(level, Specialised::<_, _, false>(schedule, Penalised(penalty())))
    } else if bare {
        dispatch(level, Specialised::<_, _, true>(schedule, Plain))
    } else {
        dispatch(level, Specialised::<_, _, false>(schedule, Plain))
    }
}
