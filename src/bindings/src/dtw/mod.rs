//! The DTW functions.

mod collection;
mod matrix;
mod measure;
mod neighbours;
mod pair;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warpmatch_dtw::Error;

use crate::door::Raise;

impl Raise for Error {
    fn raise(self) -> PyErr {
        match self {
            Error::Stop(stop) => stop.raise(),
            _ => PyValueError::new_err(self.to_string()),
        }
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<measure::Measure>()?;
    module.add_class::<collection::Collection>()?;
    module.add_function(wrap_pyfunction!(collection::from_plain_list, module)?)?;
    module.add_function(wrap_pyfunction!(pair::window_rows, module)?)?;
    module.add_function(wrap_pyfunction!(collection::pair_effort, module)?)?;
    module.add_function(wrap_pyfunction!(neighbours::nearest, module)?)?;
    module.add_function(wrap_pyfunction!(neighbours::search, module)?)?;
    module.add_function(wrap_pyfunction!(neighbours::improve_centre, module)?)?;
    module.add_function(wrap_pyfunction!(collection::are_plain, module)?)?;
    module.add_function(wrap_pyfunction!(pair::distance, module)?)?;
    module.add_function(wrap_pyfunction!(pair::align, module)?)?;
    module.add_function(wrap_pyfunction!(pair::fill_table, module)?)?;
    module.add_function(wrap_pyfunction!(matrix::fill_matrix, module)?)
}
