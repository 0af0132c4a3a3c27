//! Sparse solvers: nine greedy pursuits and l1 by homotopy.
//!
//! Inside, atoms and signals have unit norm, so every threshold is relative. The layers are, from
//! the top: `batch` deals signals to threads; `solvers` holds one file a solver, written in the
//! words of `pursuit`; `fit` is the least squares under them all, by `cholesky` or by `qr`.

mod batch;
mod cholesky;
mod classes;
mod codes;
mod dictionary;
mod fit;
mod gram;
mod kernels;
mod pursuit;
mod qr;
mod ranking;
mod scale;
mod screen;
mod solvers;

pub use classes::{Classes, Evidence};
pub use codes::{Codes, Summary};
pub use dictionary::Dictionary;
pub use gram::GramPolicy;
pub use pursuit::{Iteration, Reason};
pub use solvers::{Settings, Solver};
use warpmatch_runtime::Stop;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Stop(#[from] Stop),
    #[error("{what} {index} holds NaN, infinity or a missing value, at feature {feature}")]
    NotFinite { what: &'static str, index: usize, feature: usize },
    #[error("the code of signal {0} is outside the range of float64; rescale it or the atoms")]
    OutOfRange(usize),
    #[error("{0}")]
    Shape(&'static str),
}

impl Error {
    fn not_finite(what: &'static str, index: usize, values: &[f64]) -> Self {
        let feature = values.iter().position(|value| !value.is_finite()).unwrap_or(0);
        Self::NotFinite { what, index, feature }
    }
}
