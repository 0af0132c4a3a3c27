//! How well the atoms of each class explain a signal: the sums behind the SRC classifier.

use warpmatch_runtime::{Job, require_memory, reserve};

use crate::batch::{Batch, Solved};

use crate::pursuit::Code;
use crate::{Dictionary, Error, Settings};

/// The class of each given atom, out of `count`. The atoms of the identity have none.
pub struct Classes<'a> {
    pub of_atom: &'a [usize],
    pub count: usize,
}

/// For signals at unit norm, less the part that the identity takes.
#[derive(Default)]
pub struct Evidence {
    /// For each signal and class, the norm of what that class's coefficients leave.
    pub residuals: Vec<f64>,
    /// For each signal, the sparsity concentration index.
    pub concentrations: Vec<f64>,
}

#[derive(Default)]
struct Part {
    evidence: Evidence,
    cleaned: Vec<f64>,
    residual: Vec<f64>,
    /// The class and position of each term of the code.
    terms: Vec<(usize, usize)>,
    weights: Vec<f64>,
}

impl Dictionary {
    /// Weighs each row of `signals`. The evidence comes in order, a block of signals at a time.
    pub fn weigh_classes(
        &self,
        signals: &[f64],
        classes: &Classes<'_>,
        settings: &Settings,
        job: &Job<'_>,
    ) -> Result<Vec<Evidence>, Error> {
        if classes.of_atom.len() != self.given_atoms() {
            return Err(Error::Shape("there must be one class for each atom"));
        }
        let batch = Batch::new(self, signals, settings, job)?;
        require_memory(16 * batch.len() as u128 * classes.count as u128)?;
        let parts = batch.solve(|part: &mut Part, solved| part.push(classes, &solved))?;
        Ok(parts.into_iter().map(|part| part.evidence).collect())
    }
}

impl Part {
    fn push(&mut self, classes: &Classes<'_>, solved: &Solved<'_>) -> Result<(), Error> {
        let (fit, Code { atoms, weights, .. }) = (&solved.pursuit.fit, &solved.pursuit.code);
        let (dictionary, kernels) = (fit.dictionary, fit.kernels);
        let given = atoms.partition_point(|&atom| atom < dictionary.given_atoms());
        self.cleaned.clear();
        self.cleaned.extend(fit.signal());
        self.residual.resize(self.cleaned.len(), 0.0);
        for (atom, weight) in atoms[given..].iter().zip(&weights[given..]) {
            self.cleaned[atom - dictionary.given_atoms()] -= weight;
        }
        let residuals = &mut self.evidence.residuals;
        let start = residuals.len();
        reserve(residuals, classes.count)?;
        residuals.resize(start + classes.count, kernels.norm(&self.cleaned));

        self.terms.clear();
        self.terms.extend((0..given).map(|at| (classes.of_atom[atoms[at]], at)));
        self.terms.sort_unstable();
        let (mut total, mut largest) = (0.0, 0.0f64);
        for terms in self.terms.chunk_by(|a, b| a.0 == b.0) {
            self.weights.clear();
            self.weights.extend(terms.iter().map(|&(_, at)| weights[at]));
            kernels.subtract(&mut self.residual, Some(&self.cleaned), &self.weights, |term| {
                dictionary.atom(atoms[terms[term].1])
            });
            let slot = residuals[start..].get_mut(terms[0].0);
            *slot.ok_or(Error::Shape("an atom's class is out of range"))? =
                kernels.norm(&self.residual);
            let mass: f64 = self.weights.iter().map(|weight| weight.abs()).sum();
            (total, largest) = (total + mass, largest.max(mass));
        }
        let count = classes.count as f64;
        self.evidence.concentrations.push(match (given, classes.count) {
            (0, _) => 0.0,
            (_, 1) => 1.0,
            _ => ((count * (largest / total) - 1.0) / (count - 1.0)).max(0.0),
        });
        Ok(())
    }
}
