//! One pair's table as a run of rows that can be resumed and walked back, on either engine.

use std::ops::Range;

use warpmatch_runtime::{Job, reserve};

use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::interpreter::{Costs, Interpreter, Lines};
use crate::kernel::wavefront::{Directions, Pass, Row, Wavefront};
use crate::pair::{Pair, Share};

/// A recurrence that can resume from any row. Columns from `end` on are never needed.
pub(crate) trait Table {
    /// All that the next row depends on.
    type State;
    type Record;

    /// The state above the first row.
    fn start(&self) -> Result<Self::State>;
    fn recorded_bytes(&self, rows: Range<usize>, end: usize) -> usize;
    fn advance(&self, above: &Self::State, rows: Range<usize>, end: usize) -> Result<Self::State>;
    fn record(
        &self,
        above: &Self::State,
        rows: Range<usize>,
        end: usize,
    ) -> Result<(Self::State, Self::Record)>;
    fn cell(state: &Self::State, column: usize) -> (f64, f64);
    /// Shows `visit` how far back each earlier cell of the best move into `(i, j)` is, nearest first.
    fn step_back(&self, record: &Self::Record, i: usize, j: usize, visit: impl FnMut(usize, usize));
}

impl<'a> Pair<'a> {
    /// The table on the wavefront, if that can run it.
    pub(crate) fn classic(
        &self,
        grid: &'a Grid<f64>,
        job: &'a Job<'a>,
        share: Share,
    ) -> Result<Option<Classic<'a>>> {
        let Self { measure, level, m, .. } = *self;
        let wavefront = match (self.costs, &measure.pattern) {
            (Costs::Between(x, y), None) => Wavefront::new(measure, level, grid, x, y)?,
            (Costs::Matrix(costs), None) => Wavefront::of_matrix(measure, level, grid, costs, m)?,
            _ => return Ok(None),
        };
        Ok(Some(Classic { wavefront, job, threaded: share != Share::OneThread }))
    }

    pub(crate) fn interpreted(&self, grid: &'a Grid<f64>, job: &'a Job<'a>) -> Interpreted<'a> {
        Interpreted { table: Interpreter { records: true, ..self.interpreter(grid) }, job }
    }
}

/// The default pattern, on the wavefront.
pub(crate) struct Classic<'a> {
    wavefront: Wavefront<'a, f64>,
    job: &'a Job<'a>,
    threaded: bool,
}

impl<'a> Classic<'a> {
    fn pass(&self, above: &'a Row, rows: Range<usize>, end: usize) -> Pass<'a> {
        Pass {
            job: self.job,
            above,
            rows,
            end,
            cutoff: f64::INFINITY,
            threaded: self.threaded,
            reports_rows: false,
        }
    }
}

impl Table for Classic<'_> {
    type State = Row;
    type Record = Directions;

    fn start(&self) -> Result<Row> {
        Row::above(self.wavefront.measure, self.wavefront.spans[0])
    }

    fn recorded_bytes(&self, rows: Range<usize>, end: usize) -> usize {
        self.wavefront.recorded_bytes(rows, end)
    }

    fn advance(&self, above: &Row, rows: Range<usize>, end: usize) -> Result<Row> {
        Ok(self.wavefront.advance(&self.pass(above, rows, end))?.expect("there is no cutoff"))
    }

    fn record(&self, above: &Row, rows: Range<usize>, end: usize) -> Result<(Row, Directions)> {
        Ok(self.wavefront.record(&self.pass(above, rows, end))?.expect("there is no cutoff"))
    }

    fn cell(row: &Row, column: usize) -> (f64, f64) {
        row.cell(column)
    }

    fn step_back(
        &self,
        directions: &Directions,
        i: usize,
        j: usize,
        mut visit: impl FnMut(usize, usize),
    ) {
        let (rows, columns) = directions.step(i, j);
        visit(rows, columns);
    }
}

pub(crate) struct Interpreted<'a> {
    table: Interpreter<'a, f64>,
    job: &'a Job<'a>,
}

/// The index of the best move into each cell of some rows.
pub(crate) struct Moves {
    top: usize,
    /// Where each row starts in `moves`.
    starts: Vec<usize>,
    moves: Vec<u8>,
}

impl Table for Interpreted<'_> {
    type State = Lines<f64>;
    type Record = Moves;

    fn start(&self) -> Result<Lines<f64>> {
        let mut lines = Lines::default();
        self.table.start(&mut lines)?;
        Ok(lines)
    }

    fn recorded_bytes(&self, rows: Range<usize>, end: usize) -> usize {
        self.table.grid.spans[rows].iter().map(|span| span.before(end).columns().len()).sum()
    }

    fn advance(
        &self,
        above: &Lines<f64>,
        mut rows: Range<usize>,
        end: usize,
    ) -> Result<Lines<f64>> {
        let table = Interpreter { records: false, ..self.table };
        let (mut lines, mut pulse) = (above.try_clone()?, self.job.pulse());
        rows.try_for_each(|i| table.add_row(&mut lines, i, end, &mut pulse))?;
        Ok(lines)
    }

    fn record(
        &self,
        above: &Lines<f64>,
        rows: Range<usize>,
        end: usize,
    ) -> Result<(Lines<f64>, Moves)> {
        let (mut lines, mut pulse) = (above.try_clone()?, self.job.pulse());
        let mut record = Moves { top: rows.start, starts: Vec::new(), moves: Vec::new() };
        reserve(&mut record.starts, rows.len())?;
        reserve(&mut record.moves, self.recorded_bytes(rows.clone(), end))?;
        for i in rows {
            self.table.add_row(&mut lines, i, end, &mut pulse)?;
            record.starts.push(record.moves.len());
            record
                .moves
                .extend(lines.last().best_moves().iter().map(|&index| small_integer(index)));
        }
        Ok((lines, record))
    }

    fn cell(lines: &Lines<f64>, column: usize) -> (f64, f64) {
        lines.last().cell(column, 0)
    }

    fn step_back(&self, record: &Moves, i: usize, j: usize, mut visit: impl FnMut(usize, usize)) {
        let at = record.starts[i - record.top] + j - self.table.grid.spans[i].lo();
        let step = &self.table.pattern.moves[usize::from(record.moves[at])];
        step.cells.iter().rev().skip(1).for_each(|cell| visit(cell.0, cell.1));
        visit(step.origin.0, step.origin.1);
    }
}

/// `value as u8` for a whole number below 256, in a form that vectorises.
fn small_integer(value: f64) -> u8 {
    (value + (1u64 << 52) as f64).to_bits() as u8
}
