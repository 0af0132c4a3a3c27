//! Compressive sampling matching pursuit: fit on the support and twice as many more atoms, then
//! keep the largest coefficients as they are.

use crate::pursuit::{NOISE, Outcome, Pursuit, Reason};

pub fn solve(pursuit: &mut Pursuit<'_>, sparsity: usize) -> Outcome {
    loop {
        if let Some(reason) = pursuit.finished() {
            return Ok(reason);
        }
        let Pursuit { fit, code, ranking, .. } = pursuit;
        fit.refit(&code.atoms)?;
        fit.correlate_with(&code.weights, &mut ranking.scores)?;
        (ranking.peak, ranking.least) =
            (fit.kernels.peak(&ranking.scores), NOISE * code.residual_norm);
        // With no refit, atoms of the support correlate with the residual, and can be among the best.
        let kept = fit.support().len();
        let count = (2 * sparsity).min(fit.dictionary.atoms());
        pursuit.offer_top(count, |fit, atom| {
            let full = fit.support().len() == fit.dictionary.rank_bound();
            Ok(full || fit.support()[..kept].contains(&atom) || fit.add(atom)?)
        })?;
        pursuit.try_largest(sparsity);
        pursuit.measure_trial();
        let fell = pursuit.trial_is_better();
        if fell {
            pursuit.accept_trial();
        }
        pursuit.record(pursuit.code.atoms.len(), sparsity);
        if !fell {
            return Ok(Reason::Stalled);
        }
    }
}
