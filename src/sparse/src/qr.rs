//! Stable least squares, by ndarray-linalg's online QR.
//!
//! This uses its Gram-Schmidt form: the Householder one divides by a vector's leading entry, and
//! so gives NaN for an atom that starts with zero.

use ndarray::{Array1, ArrayView1, s};
use ndarray_linalg::Norm;
use ndarray_linalg::krylov::{MGS, Orthogonalizer};

/// The pivot test. `remainder` is what is left of an atom less its `shares` of the others. Weighing
/// it against them bounds the support's condition number by about `1 / near`, as pivots alone do not.
pub fn depends(remainder: f64, shares: &[f64], near: f64) -> bool {
    remainder <= near * ArrayView1::from(shares).norm_l2().hypot(1.0)
}

pub struct Qr {
    basis: MGS<f64>,
    /// The columns of `R`, down to the diagonal.
    columns: Vec<Array1<f64>>,
    /// `Q' y`.
    projections: Vec<f64>,
    residual: Array1<f64>,
    solution: Vec<f64>,
}

impl Qr {
    pub fn new(signal: &[f64]) -> Self {
        let (columns, projections, solution) = Default::default();
        let basis = MGS::new(signal.len(), f64::MIN_POSITIVE);
        Self { basis, columns, projections, residual: signal.to_vec().into(), solution }
    }

    pub fn solution(&self) -> &[f64] {
        &self.solution
    }

    /// Takes in an atom, unless it depends on the others to within `near`.
    pub fn append(&mut self, atom: &[f64], near: f64) -> bool {
        // One sweep leaves `Q` orthogonal only to within the condition number. A second mends it.
        let mut direction = ArrayView1::from(atom).to_owned();
        let first_sweep = self.basis.decompose(&mut direction);
        let shares = self.back_substitute(first_sweep.slice(s![..-1]).to_vec());
        if depends(first_sweep[shares.len()], &shares, near) {
            return false;
        }
        let mut column = self.basis.div_append(&mut direction).into_coeff();
        column.slice_mut(s![..-1]).scaled_add(1.0, &first_sweep.slice(s![..-1]));
        self.columns.push(column);
        let projection = direction.dot(&self.residual);
        self.residual.scaled_add(-projection, &direction);
        self.projections.push(projection);
        self.solution = self.back_substitute(self.projections.clone());
        true
    }

    /// Writes the residual, orthogonal to the support however small it is, and returns its norm.
    pub fn residual(&mut self, out: &mut [f64]) -> f64 {
        self.basis.decompose(&mut self.residual);
        out.iter_mut().zip(&self.residual).for_each(|(slot, &value)| *slot = value);
        self.residual.norm_l2()
    }

    /// Solves `A' A x = b` for the support `A`, and returns `x` and `A x`.
    pub fn solve(&self, b: &[f64]) -> (Vec<f64>, Array1<f64>) {
        let mut half: Vec<f64> = Vec::with_capacity(b.len());
        for (row, (column, b)) in self.columns.iter().zip(b).enumerate() {
            half.push((b - column.slice(s![..row]).dot(&ArrayView1::from(&half))) / column[row]);
        }
        let image = self.basis.get_q().dot(&ArrayView1::from(&half));
        (self.back_substitute(half), image)
    }

    fn back_substitute(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (row, column) in self.columns.iter().enumerate().rev() {
            let value = values[row] / column[row];
            values[row] = value;
            values[..row].iter_mut().zip(column).for_each(|(above, entry)| *above -= value * entry);
        }
        values
    }
}
