//! Step patterns: the moves by which a path may reach a cell.

/// One move. Offsets count back from the cell that it reaches.
#[derive(Clone, Debug)]
pub struct Move {
    pub(crate) origin: (usize, usize),
    /// The cells that it pays for, in order, with their weights. The last is `(0, 0)`.
    pub(crate) cells: Vec<(usize, usize, f64)>,
    /// Whether each of its steps leaves the diagonal.
    bends: Vec<bool>,
}

impl Move {
    pub const MOST_STEPS: usize = 8;

    /// From its steps in order: how far each advances in x and in y, and its weight.
    pub fn new(steps: &[(usize, usize, f64)]) -> Self {
        let mut origin = (0, 0);
        let mut cells = Vec::new();
        for &(rows, columns, weight) in steps.iter().rev() {
            cells.insert(0, (origin.0, origin.1, weight));
            origin = (origin.0 + rows, origin.1 + columns);
        }
        Self { origin, cells, bends: steps.iter().map(|step| step.0 != step.1).collect() }
    }

    /// How many steps leave the diagonal, from this step on.
    pub(crate) fn bends_from(&self, first: usize) -> usize {
        self.bends.iter().skip(first).filter(|&&bends| bends).count()
    }
}

#[derive(Clone, Debug)]
pub struct Pattern {
    /// A tie goes to the earliest.
    pub moves: Vec<Move>,
    /// The weights along any path add up to `a * n + b * m`, if this is `Some((a, b))`.
    pub normalization: Option<(usize, usize)>,
}

impl Pattern {
    pub(crate) fn symmetric1() -> Self {
        let moves =
            [(1, 1), (1, 0), (0, 1)].map(|(rows, columns)| Move::new(&[(rows, columns, 1.0)]));
        Self { moves: moves.into(), normalization: None }
    }

    /// The most rows that a move spans.
    pub(crate) fn height(&self) -> usize {
        self.moves.iter().map(|step| step.origin.0).fold(1, usize::max)
    }

    /// The most rows and the most columns back that a move pays for a cell.
    pub(crate) fn reach(&self) -> (usize, usize) {
        let firsts = self.moves.iter().map(|step| step.cells[0]);
        firsts.fold((0, 0), |most, cell| (most.0.max(cell.0), most.1.max(cell.1)))
    }
}
