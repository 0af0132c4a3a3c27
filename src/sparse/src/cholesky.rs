//! Fast least squares from the atoms' products alone.
//!
//! For a support with Gram matrix `G = L L'`, this keeps `T`, the inverse of `L`. Solving with `G`
//! is then two products, with none of the waiting of a triangular solve.

use warpmatch_runtime::{Aligned, Stop};

use crate::kernels::{Kernels, LANE, padded};

/// Rounding errors grow by about the squared norm of `T`'s largest row. Past this, too few digits
/// are left for refinement to win the others back.
const MOST_GROWTH: f64 = 1e9;

pub struct Cholesky {
    kernels: Kernels,
    /// Rows past the last are zero to the end of their band.
    triangle: Aligned<f64>,
    /// The growth of errors up to each row.
    growth: Vec<f64>,
    /// The signal's product with each atom.
    targets: Vec<f64>,
    solution: Aligned<f64>,
    explained: f64,
    input: Aligned<f64>,
    output: Aligned<f64>,
}

/// Where a row starts in the triangle.
fn offset(row: usize) -> usize {
    let band = row / LANE;
    LANE * (band + 1) * (LANE * band / 2 + row % LANE)
}

fn extend(buffer: &mut Aligned<f64>, len: usize) -> Result<(), Stop> {
    let mut longer = Aligned::default();
    longer.reset(0.0, len)?;
    longer[..buffer.len()].copy_from_slice(buffer);
    *buffer = longer;
    Ok(())
}

impl Cholesky {
    pub fn new(kernels: Kernels) -> Self {
        let [triangle, solution, input, output] = Default::default();
        let (growth, targets) = Default::default();
        Self { kernels, triangle, growth, targets, solution, explained: 0.0, input, output }
    }

    fn len(&self) -> usize {
        self.targets.len()
    }

    pub fn solution(&self) -> &[f64] {
        &self.solution[..self.len()]
    }

    /// The squared norm of the signal's projection on the support.
    pub fn explained(&self) -> f64 {
        self.explained
    }

    pub fn growth(&self) -> f64 {
        self.growth.last().copied().unwrap_or(1.0)
    }

    /// Solves `G x = b`, given `b` entry by entry, and returns `b . x`. `solved` then gives `x`.
    pub fn solve(&mut self, b: impl Iterator<Item = f64>) -> f64 {
        let len = padded(self.len());
        if let Some(last) = self.input[..len].last_chunk_mut() {
            *last = [0.0; LANE];
        }
        self.input.iter_mut().zip(b).for_each(|(slot, value)| *slot = value);
        self.kernels.project(&self.triangle, &self.input[..len], &mut self.output)
    }

    pub fn solved(&self) -> &[f64] {
        &self.output[..self.len()]
    }

    /// Takes in an atom, given its products with the support and with the signal. If it is too
    /// near their span, returns false, and `solved` gives its nearest combination of them.
    pub fn append(
        &mut self,
        products: impl Iterator<Item = f64>,
        target: f64,
        near: f64,
    ) -> Result<bool, Stop> {
        let (row, len) = (self.len(), padded(self.len()));
        if row == self.input.len() {
            self.make_room(2 * row.max(2 * LANE))?;
        }
        let pivot = 1.0 - self.solve(products);
        let size = 1.0 + self.kernels.dot(&self.output[..len], &self.output);
        if size > MOST_GROWTH * pivot || pivot <= near * near * size {
            return Ok(false);
        }
        if row == len {
            self.triangle[offset(row)..offset(row + LANE)].fill(0.0);
            self.solution[row..row + LANE].fill(0.0);
        }
        let correlation = target - self.kernels.dot(&self.input[..len], &self.solution);
        let (weight, inverse) = (correlation / pivot, pivot.sqrt().recip());
        let new_row = &mut self.triangle[offset(row)..offset(row + 1)];
        self.kernels.spread(&self.output[..len], -inverse, new_row, -weight, &mut self.solution);
        (new_row[row], self.solution[row]) = (inverse, weight);
        self.explained += weight * correlation;
        self.growth.push(self.growth().max(size / pivot));
        self.targets.push(target);
        Ok(true)
    }

    #[cold]
    fn make_room(&mut self, rows: usize) -> Result<(), Stop> {
        extend(&mut self.triangle, offset(rows))?;
        [&mut self.solution, &mut self.output, &mut self.input]
            .into_iter()
            .try_for_each(|vector| extend(vector, rows))
    }

    /// Keeps the first `len` atoms.
    pub fn truncate(&mut self, len: usize) {
        self.targets.truncate(len);
        self.growth.truncate(len);
        self.triangle[offset(len)..offset(padded(len))].fill(0.0);
        self.input[..len].copy_from_slice(&self.targets);
        self.input[len..padded(len)].fill(0.0);
        let input = &self.input[..padded(len)];
        self.explained = self.kernels.project(&self.triangle, input, &mut self.solution);
    }

    /// Takes out one atom. Rotations sweep its column into a single row, which is thrown away.
    pub fn remove(&mut self, position: usize) {
        let (len, growth) = (self.len(), self.growth());
        let swept = &mut self.output[..padded(len)];
        swept.fill(0.0);
        let first = &self.triangle[offset(position)..offset(position + 1)];
        swept[..first.len()].copy_from_slice(first);
        for row in position + 1..len {
            let (above, below) =
                self.triangle[offset(row - 1)..offset(row + 1)].split_at_mut(padded(row));
            let radius = (swept[position].powi(2) + below[position].powi(2)).sqrt();
            let (cos, sin) = (swept[position] / radius, below[position] / radius);
            self.kernels.rotate(below, swept, cos, sin);
            above[..position].copy_from_slice(&below[..position]);
            above[position..row].copy_from_slice(&below[position + 1..=row]);
        }
        self.targets.remove(position);
        self.growth[position..].fill(growth);
        self.truncate(len - 1);
    }

    /// Adds what `solved` gives to the solution.
    pub fn correct(&mut self) {
        let len = self.len();
        self.solution[..len].iter_mut().zip(&*self.output).for_each(|(x, change)| *x += change);
    }
}
