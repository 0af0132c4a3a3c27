//! What the facade and the tests may ask about the machine.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warpmatch_runtime::{self as runtime, VectorLevel};

use crate::door::Raise;

#[pyfunction]
fn thread_count(n_jobs: isize) -> usize {
    runtime::thread_count(n_jobs)
}

#[pyfunction]
fn require_memory(size: u128) -> PyResult<()> {
    runtime::require_memory(size).map_err(Raise::raise)
}

#[pyfunction]
fn vector_levels() -> Vec<&'static str> {
    VectorLevel::available().map(|level| level.name).collect()
}

#[pyfunction]
fn set_vector_level(name: &str) -> PyResult<()> {
    let missing = || PyValueError::new_err(format!("this processor has no vector level {name:?}"));
    runtime::set_vector_level(name).then_some(()).ok_or_else(missing)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(thread_count, module)?)?;
    module.add_function(wrap_pyfunction!(require_memory, module)?)?;
    module.add_function(wrap_pyfunction!(vector_levels, module)?)?;
    module.add_function(wrap_pyfunction!(set_vector_level, module)?)
}
