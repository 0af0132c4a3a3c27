//! The codes of a batch, in the caller's scale.

use warpmatch_runtime::{Job, reserve};

use crate::batch::{Batch, Solved};
use crate::scale::Scale;
use crate::{Dictionary, Error, Iteration, Reason, Settings};

#[derive(Default)]
pub struct Codes {
    /// The atoms and coefficients of every code, one code after another.
    pub terms: Vec<(usize, f64)>,
    /// One for each signal.
    pub summaries: Vec<Summary>,
    /// The iterations of every signal, one signal after another, if they were asked for.
    pub trace: Vec<Iteration>,
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub terms: usize,
    pub residual_norm: f64,
    pub iterations: usize,
    pub reason: Reason,
}

impl Dictionary {
    /// Codes each row of `signals`. The codes come in order, a block of signals at a time.
    pub fn encode(
        &self,
        signals: &[f64],
        settings: &Settings,
        job: &Job<'_>,
    ) -> Result<Vec<Codes>, Error> {
        Batch::new(self, signals, settings, job)?.solve(Codes::push)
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
        reserve(&mut self.terms, code.atoms.len())?;
        reserve(&mut self.trace, pursuit.trace.len())?;
        for (&atom, &weight) in code.atoms.iter().zip(&code.weights) {
            match restore(weight, pursuit.fit.dictionary.scale(atom))? {
                0.0 => return Err(Error::OutOfRange(index)),
                coefficient => self.terms.push((atom, coefficient)),
            }
        }
        for step in &pursuit.trace {
            let residual_norm = restore(step.residual_norm, Scale::ONE)?;
            self.trace.push(Iteration { residual_norm, ..*step });
        }
        self.summaries.push(Summary {
            terms: code.atoms.len(),
            residual_norm: restore(code.residual_norm, Scale::ONE)?,
            iterations: pursuit.iterations,
            reason,
        });
        Ok(())
    }
}
