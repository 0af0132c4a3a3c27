//! The codes of a batch, in the caller's scale.

use warpmatch_runtime::{Job, Stop, reserve};

use crate::batch::{Batch, Solved};
use crate::scale::Scale;
use crate::{Dictionary, Error, Iteration, Reason, Settings};

#[derive(Default)]
pub struct Codes {
    /// The atoms and coefficients of every code, one code after another.
    pub atoms: Vec<usize>,
    pub coefficients: Vec<f64>,
    /// The number of atoms in each code.
    pub sizes: Vec<usize>,
    pub residual_norms: Vec<f64>,
    pub iterations: Vec<usize>,
    pub reasons: Vec<Reason>,
    /// The iterations of every signal, one signal after another, if they were asked for.
    pub trace: Vec<Iteration>,
}

impl Dictionary {
    /// Codes each row of `signals`.
    pub fn encode(
        &self,
        signals: &[f64],
        settings: &Settings,
        job: &Job<'_>,
    ) -> Result<Codes, Error> {
        let parts = Batch::new(self, signals, settings, job)?.solve(Codes::push)?;
        Ok(Codes {
            atoms: join(&parts, |part| &part.atoms)?,
            coefficients: join(&parts, |part| &part.coefficients)?,
            sizes: join(&parts, |part| &part.sizes)?,
            residual_norms: join(&parts, |part| &part.residual_norms)?,
            iterations: join(&parts, |part| &part.iterations)?,
            reasons: join(&parts, |part| &part.reasons)?,
            trace: join(&parts, |part| &part.trace)?,
        })
    }
}

impl Codes {
    fn push(&mut self, Solved { index, scale, reason, pursuit }: Solved<'_>) -> Result<(), Error> {
        let code = &pursuit.code;
        let restore = |value: f64, unit| {
            Some(scale.restore(value, unit))
                .filter(|value| value.is_finite())
                .ok_or(Error::OutOfRange(index))
        };
        reserve(&mut self.atoms, code.atoms.len())?;
        reserve(&mut self.coefficients, code.atoms.len())?;
        reserve(&mut self.trace, pursuit.trace.len())?;
        self.atoms.extend(&code.atoms);
        for (&atom, &weight) in code.atoms.iter().zip(&code.weights) {
            match restore(weight, pursuit.fit.dictionary.scale(atom))? {
                0.0 => return Err(Error::OutOfRange(index)),
                coefficient => self.coefficients.push(coefficient),
            }
        }
        for step in &pursuit.trace {
            self.trace.push(Iteration {
                residual_norm: restore(step.residual_norm, Scale::ONE)?,
                ..*step
            });
        }
        self.sizes.push(code.atoms.len());
        self.residual_norms.push(restore(code.residual_norm, Scale::ONE)?);
        self.iterations.push(pursuit.iterations);
        self.reasons.push(reason);
        Ok(())
    }
}

/// One field of every part, end to end.
pub(crate) fn join<P, T: Copy>(parts: &[P], field: impl Fn(&P) -> &Vec<T>) -> Result<Vec<T>, Stop> {
    let mut whole = Vec::new();
    reserve(&mut whole, parts.iter().map(|part| field(part).len()).sum())?;
    parts.iter().for_each(|part| whole.extend_from_slice(field(part)));
    Ok(whole)
}
