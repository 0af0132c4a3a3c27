//! `warpmatch._core`: conversion, the GIL, signals and errors. The numerics are elsewhere.

mod door;
mod dtw;
mod machine;
mod sparse;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    machine::register(module)?;
    dtw::register(module)?;
    sparse::register(module)
}
