//! One pair, and its distance.

use warpmatch_runtime::{Job, VectorLevel, vector_level};

use crate::batch::{Batch, MOST_LANES};
use crate::collection::Series;
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::Real;
use crate::kernel::interpreter::{Costs, Interpreter, Line, Lines};
use crate::kernel::wavefront::{Pass, Row, Wavefront};
use crate::measure::{End, Measure};
use crate::window::Window;

pub use crate::kernel::interpreter::RowCosts;

/// How much of the job one pair may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Share {
    /// All its threads and its progress count.
    Whole,
    Threads,
    OneThread,
}

impl Share {
    /// The share of a pair within one of this many tasks.
    pub fn among(tasks: usize) -> Self {
        if tasks == 1 { Self::Threads } else { Self::OneThread }
    }
}

/// Two series, or the caller's own costs for an `n` by `m` table.
#[derive(Clone, Copy)]
pub struct Pair<'a, T = f64> {
    pub(crate) measure: &'a Measure,
    pub(crate) costs: Costs<'a, T>,
    pub(crate) n: usize,
    pub(crate) m: usize,
    pub(crate) level: VectorLevel,
}

impl<'a> Pair<'a> {
    pub fn of_series(measure: &'a Measure, x: Series<'a>, y: Series<'a>) -> Self {
        between(measure, vector_level(), x, y)
    }

    pub fn of_matrix(measure: &'a Measure, n: usize, m: usize, costs: &'a [f64]) -> Self {
        assert!(measure.signed, "given costs may be negative");
        Self { measure, costs: Costs::Matrix(costs), n, m, level: vector_level() }
    }

    pub fn of_function(measure: &'a Measure, n: usize, m: usize, costs: RowCosts<'a>) -> Self {
        Self { measure, costs: Costs::Function(costs), n, m, level: vector_level() }
    }

    pub fn distance(&self, job: &Job<'_>) -> Result<f64> {
        distance(self, job, Share::Whole, self.measure.max_distance)
    }
}

impl<'a, T: Copy> Pair<'a, T> {
    pub(crate) fn interpreter(&self, grid: &'a Grid<T>) -> Interpreter<'a, T> {
        let Self { measure, costs, m, level, .. } = *self;
        Interpreter {
            measure,
            pattern: measure.steps(),
            grid,
            costs,
            level,
            lanes: 1,
            m,
            records: false,
        }
    }
}

pub(crate) fn between<'a, T>(
    measure: &'a Measure,
    level: VectorLevel,
    x: Series<'a, T>,
    y: Series<'a, T>,
) -> Pair<'a, T> {
    Pair { measure, n: x.len, m: y.len, costs: Costs::Between(x, y), level }
}

pub(crate) fn grid<T: Real>(pair: &Pair<'_, T>) -> Result<Grid<T>> {
    let mut grid = Grid::default();
    grid.fit(pair.measure, pair.n, &[pair.m])?;
    Ok(grid)
}

/// The distance, or infinity if it is above `limit`.
pub(crate) fn distance<T: Real>(
    pair: &Pair<'_, T>,
    job: &Job<'_>,
    share: Share,
    limit: f64,
) -> Result<f64> {
    let Pair { measure, n, m, level, .. } = *pair;
    let Costs::Between(x, y) = pair.costs else {
        let end = interpret(pair, &grid(pair)?, job, share, |_, _| ())?;
        return measure.distance(end, n, m, limit);
    };
    // The wavefront prefers a few long rows to many short ones.
    if n > 2 * m
        && measure.symmetric
        && measure.is_prunable()
        && matches!(measure.window, Window::Full)
    {
        return distance(&between(measure, level, y, x), job, share, limit);
    }
    if share == Share::Whole {
        job.expect((n * x.parts(measure.independent).count()) as u64);
    }
    // The wavefront spends most of a small table or a thin window on entering and leaving it.
    if measure.is_prunable() && n.min(measure.window.typical_width(n, m)) * x.channels <= 8
        || n * m <= 400
    {
        let mut lengths = [0; MOST_LANES];
        lengths[0] = m;
        return Ok(Batch::new(measure, VectorLevel::SCALAR, job.pulse())
            .score(x, y, &lengths, 1, limit)?[0]);
    }
    let grid = grid(pair)?;
    let mut total = End::default();
    for (x, y) in x.parts(measure.independent).zip(y.parts(measure.independent)) {
        let end = if measure.pattern.is_some() {
            interpret(&between(measure, level, x, y), &grid, job, share, |_, _| ())?
        } else {
            let pass = Pass {
                job,
                above: &Row::above(measure, grid.spans[0])?,
                rows: 0..n,
                end: m,
                cutoff: measure.cutoff(n, m, limit),
                threaded: share != Share::OneThread,
                reports_rows: share == Share::Whole,
            };
            let Some(last) = Wavefront::new(measure, level, &grid, x, y)?.advance(&pass)? else {
                return Ok(f64::INFINITY);
            };
            measure.end(n, m, grid.spans[n - 1], |column| last.cell(column))
        };
        total = End { sum: total.sum + end.sum, ..end };
    }
    measure.distance(total, n, m, limit)
}

/// Runs the interpreter over the whole table, and shows each row to `visit`.
pub(crate) fn interpret<T: Real>(
    pair: &Pair<'_, T>,
    grid: &Grid<T>,
    job: &Job<'_>,
    share: Share,
    mut visit: impl FnMut(&Line<T>, usize),
) -> Result<End> {
    let (Pair { measure, n, m, .. }, table) = (*pair, pair.interpreter(grid));
    if share == Share::Whole && job.total() == 0 {
        job.expect(n as u64);
    }
    let (mut lines, mut pulse) = (Lines::default(), job.pulse());
    table.start(&mut lines)?;
    for i in 0..n {
        table.add_row(&mut lines, i, m, &mut pulse)?;
        visit(lines.last(), i);
        if share == Share::Whole {
            job.advance(1);
        }
    }
    Ok(measure.end(n, m, grid.spans[n - 1], |column| lines.last().cell(column, 0)))
}
