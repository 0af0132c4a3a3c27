//! The solvers, and the defaults of their limits.

mod cosamp;
mod gomp;
mod l1;
mod maomp;
mod omp;
mod romp;
mod samp;
mod sp;
mod stomp;
mod swomp;

use crate::Dictionary;
use crate::pursuit::{Outcome, Pursuit};

#[derive(Clone, Copy, Debug)]
pub enum Solver {
    Omp,
    Gomp { per_step: usize },
    Romp,
    Swomp { alpha: f64 },
    Stomp { threshold: f64 },
    Sp,
    Cosamp,
    Samp { step: usize },
    Maomp { delta: f64, beta: f64 },
    L1,
}

/// What to solve with. `None` stands for the solver's default.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub solver: Solver,
    pub n_nonzero: Option<usize>,
    pub rtol: Option<f64>,
    pub max_iter: Option<usize>,
    pub trace: bool,
    /// An atom that would make the support this near singular depends on it.
    pub dependent: f64,
}

impl Settings {
    pub(crate) fn rtol(&self) -> f64 {
        self.rtol.unwrap_or(1e-10)
    }

    /// The sparsity of the solvers that are told it, and the cap of the others.
    pub(crate) fn sparsity(&self, dictionary: &Dictionary) -> usize {
        use Solver::*;
        let default = match self.solver {
            Omp | Gomp { .. } if self.rtol.is_some() => usize::MAX,
            Omp | Gomp { .. } | Romp | Sp | Cosamp => dictionary.features() / 10,
            Swomp { .. } | Stomp { .. } | Samp { .. } | Maomp { .. } => dictionary.features() / 2,
            L1 => usize::MAX,
        };
        self.n_nonzero.unwrap_or(default).clamp(1, dictionary.rank_bound())
    }

    pub(crate) fn max_iter(&self, dictionary: &Dictionary) -> usize {
        self.max_iter.unwrap_or(match self.solver {
            Solver::Swomp { .. } | Solver::Stomp { .. } => 10,
            _ => 100 + 20 * self.sparsity(dictionary),
        })
    }

    pub(crate) fn run(&self, pursuit: &mut Pursuit<'_>) -> Outcome {
        let sparsity = self.sparsity(pursuit.fit.dictionary);
        match self.solver {
            Solver::Omp => omp::solve(pursuit, sparsity),
            Solver::Gomp { per_step } => gomp::solve(pursuit, sparsity, per_step),
            Solver::Romp => romp::solve(pursuit, sparsity),
            Solver::Swomp { alpha } => swomp::solve(pursuit, sparsity, alpha),
            Solver::Stomp { threshold } => stomp::solve(pursuit, sparsity, threshold),
            Solver::Sp => sp::solve(pursuit, sparsity),
            Solver::Cosamp => cosamp::solve(pursuit, sparsity),
            Solver::Samp { step } => samp::solve(pursuit, sparsity, step),
            Solver::Maomp { delta, beta } => maomp::solve(pursuit, sparsity, delta, beta),
            Solver::L1 => l1::solve(pursuit, sparsity),
        }
    }
}
