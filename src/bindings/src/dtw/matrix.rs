//! Distance matrices, written straight into the caller's array.

use std::sync::atomic::{AtomicU32, AtomicU64};

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warpmatch_dtw::{Layout, Matrix, Precision, Slot};

use super::collection::Collection;
use super::measure::Measure;
use crate::door::{Run, enter};

/// Fills `out` with `series` against `others`; or with some `rows` of their condensed matrix; or,
/// given neither, with their square matrix.
#[pyfunction]
pub fn fill_matrix(
    measure: &Measure,
    series: &Collection,
    others: Option<&Collection>,
    rows: Option<(usize, usize)>,
    single: bool,
    out: &Bound<'_, PyAny>,
    run: Option<Run>,
) -> PyResult<()> {
    let layout = match (others, rows) {
        (Some(others), _) => Layout::Against(&others.0),
        (None, Some((start, stop))) => Layout::Condensed(start..stop),
        (None, None) => Layout::Square,
    };
    let precision = if single { Precision::Single } else { Precision::Double };
    let matrix = Matrix { measure: &measure.inner, series: &series.0, layout, precision };
    match out.cast::<PyArrayDyn<f32>>() {
        Ok(out) => fill::<_, AtomicU32>(&matrix, out, run),
        Err(_) => fill::<_, AtomicU64>(&matrix, out.cast::<PyArrayDyn<f64>>()?, run),
    }
}

fn fill<T: Element, S: Slot>(
    matrix: &Matrix<'_>,
    out: &Bound<'_, PyArrayDyn<T>>,
    run: Option<Run>,
) -> PyResult<()> {
    const { assert!(size_of::<T>() == size_of::<S>()) };
    let start = out.data().cast::<S>();
    if out.len() != matrix.entries() || !out.is_c_contiguous() || !start.is_aligned() {
        return Err(PyValueError::new_err(
            "out must be an aligned, contiguous array of the matrix's size",
        ));
    }
    // SAFETY: the array is alive, contiguous and aligned, and each element has the size of an
    // atomic integer, for which any bits are valid. Atomics allow other threads' access too.
    let slots = unsafe { std::slice::from_raw_parts(start, out.len()) };
    enter(out.py(), run, matrix.effort(), |job| matrix.fill(job, slots))
}
