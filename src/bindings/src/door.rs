//! The one way into a computation: it releases the GIL, listens for Ctrl-C, reports progress and
//! turns errors into exceptions.

use std::sync::OnceLock;
use std::time::Duration;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTimeoutError};
use pyo3::prelude::*;
use warpmatch_runtime::{Job, Stop};

/// Work below this effort takes microseconds, and getting the GIL back can take milliseconds.
const BRIEF: u64 = 1 << 16;
/// The effort to give for work that is never brief.
pub const LONG: u64 = u64::MAX;

/// An error of the core, as the exception that Python users expect.
pub trait Raise {
    fn raise(self) -> PyErr;
}

impl Raise for Stop {
    fn raise(self) -> PyErr {
        match self {
            Stop::Cancelled => PyRuntimeError::new_err(self.to_string()),
            Stop::TimedOut => PyTimeoutError::new_err(self.to_string()),
            Stop::OutOfMemory { .. } => PyMemoryError::new_err(self.to_string()),
        }
    }
}

/// What a `warpmatch._run.Run` holds.
#[derive(FromPyObject)]
pub struct Run {
    n_jobs: isize,
    report: Option<Py<PyAny>>,
    seconds_left: Option<f64>,
}

/// Runs `work`. `None` stands for the default `Run`, which the briefest calls need not build.
pub fn enter<T: Send, E: Raise + Send>(
    py: Python<'_>,
    run: Option<Run>,
    effort: u64,
    work: impl FnOnce(&Job<'_>) -> Result<T, E> + Send,
) -> PyResult<T> {
    if run.is_none() && effort < BRIEF {
        return work(&Job::new(1)).map_err(Raise::raise);
    }
    let run = run.unwrap_or(Run { n_jobs: -1, report: None, seconds_left: None });
    let report = |py: Python<'_>, done: u64, total: u64| match &run.report {
        Some(report) if total > 0 => report.call1(py, (done, total)).map(drop),
        _ => Ok(()),
    };
    let raised = OnceLock::new();
    let watcher = |done, total| {
        // Attaching fails while the interpreter shuts down, which is a reason to stop too.
        let heard =
            Python::try_attach(|py| py.check_signals().and_then(|()| report(py, done, total)));
        heard.is_some_and(|heard| heard.map_err(|error| raised.set(error)).is_ok())
    };
    let timeout = run.seconds_left.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let job = Job::new(run.n_jobs).with_timeout(timeout).with_watcher(&watcher);
    let outcome = if effort < BRIEF { work(&job) } else { py.detach(|| work(&job)) };
    if let Some(error) = raised.get() {
        return Err(error.clone_ref(py));
    }
    let value = outcome.map_err(Raise::raise)?;
    report(py, job.total(), job.total())?;
    Ok(value)
}
