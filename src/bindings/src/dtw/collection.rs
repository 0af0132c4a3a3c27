//! NumPy arrays on their way into the core.

use numpy::ndarray::{ArrayView2, ArrayView3, Axis};
use numpy::{
    Element, PyArray1, PyArray2, PyArray3, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList};
use warpmatch_dtw::{self as dtw, Series};
use warpmatch_runtime::{collected, filled, reserve};

use super::measure::Measure;
use crate::door::{Raise, Run, enter};

/// An aligned `(time,)` or `(time, channels)` array, as `(time, channels)`.
pub fn view<'a, T: Element>(series: &'a Bound<'_, PyAny>) -> PyResult<ArrayView2<'a, T>> {
    // SAFETY: the reference keeps the array alive. Another thread may write to it, which NumPy
    // allows and rust-numpy's borrow flags would not prevent; so the values are only ever copied,
    // and it is the copy that is checked and used.
    unsafe {
        Ok(match series.cast::<PyUntypedArray>()?.ndim() {
            1 => series.cast::<PyArray1<T>>()?.as_array().insert_axis(Axis(1)),
            _ => series.cast::<PyArray2<T>>()?.as_array(),
        })
    }
}

/// Whether both are one-dimensional arrays that `view` takes as they are. Asking that in Python
/// takes longer than a short distance does.
#[pyfunction]
pub fn are_plain(x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> bool {
    [x, y]
        .iter()
        .all(|series| series.cast_exact::<PyArray1<f64>>().is_ok_and(|array| array.is_aligned()))
}

/// A list of plain floats and ints as an array, several times faster than NumPy makes one.
#[pyfunction]
pub fn from_plain_list<'py>(
    list: &Bound<'py, PyList>,
) -> PyResult<Option<Bound<'py, PyArray1<f64>>>> {
    let mut values = Vec::new();
    reserve(&mut values, list.len()).map_err(Raise::raise)?;
    for item in list {
        let plain = item.is_exact_instance_of::<PyFloat>() || item.is_exact_instance_of::<PyInt>();
        let Some(value) = plain.then(|| item.extract().ok()).flatten() else { return Ok(None) };
        values.push(value);
    }
    Ok(Some(PyArray1::from_vec(list.py(), values)))
}

fn stack<'a>(series: &'a Bound<'_, PyAny>) -> PyResult<ArrayView3<'a, f64>> {
    match series.cast::<PyArray3<f64>>() {
        // SAFETY: as in `view`.
        Ok(array) => Ok(unsafe { array.as_array() }),
        Err(_) => Ok(view(series)?.insert_axis(Axis(2))),
    }
}

/// A new `(time, channels)` array.
pub fn to_array<'py>(py: Python<'py>, series: Series<'_>) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let mut values = filled(0.0, series.len * series.channels).map_err(Raise::raise)?;
    for channel in 0..series.channels {
        let slots = values[channel..].iter_mut().step_by(series.channels);
        slots.zip(series.channel(channel)).for_each(|(slot, &value)| *slot = value);
    }
    PyArray1::from_vec(py, values).reshape([series.len, series.channels])
}

/// Series that were copied, checked and prepared for one measure.
#[pyclass(frozen, module = "warpmatch._core")]
pub struct Collection(pub dtw::Collection);

#[pymethods]
impl Collection {
    /// `series` is an array of two or three dimensions, or a list of arrays. `channels` is the
    /// count that they must have, or 0. `name` is what errors call them; `{}` in it is the index.
    #[new]
    fn new(
        measure: &Measure,
        series: &Bound<'_, PyAny>,
        name: &str,
        channels: usize,
        run: Option<Run>,
    ) -> PyResult<Self> {
        let items = series
            .cast::<PyList>()
            .map_or(Ok(Vec::new()), |list| collected(list.iter()))
            .map_err(Raise::raise)?;
        let mut listed = Vec::new();
        reserve(&mut listed, items.len()).map_err(Raise::raise)?;
        for item in &items {
            listed.push(view(item)?);
        }
        let stacked = if series.is_instance_of::<PyList>() { None } else { Some(stack(series)?) };
        let count = stacked.map_or(listed.len(), |stacked| stacked.dim().0);
        let values = stacked
            .map_or_else(|| listed.iter().map(ArrayView2::len).sum(), |stacked| stacked.len());
        enter(series.py(), run, values as u64, |job| {
            let one = |index| {
                stacked.map_or_else(
                    || listed[index],
                    |stacked| stacked.index_axis_move(Axis(0), index),
                )
            };
            let name = |index: usize| name.replace("{}", &index.to_string());
            dtw::Collection::new(count, one, &measure.inner.preparation, channels, name, job)
                .map(Self)
        })
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn channels(&self) -> usize {
        self.0.channels()
    }

    fn lengths<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let lengths = collected(self.0.iter().map(|series| series.len.cast_signed()));
        Ok(PyArray1::from_vec(py, lengths.map_err(Raise::raise)?))
    }

    /// One prepared series, as `(time, channels)`.
    fn series<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyArray2<f64>>> {
        to_array(py, self.0.get(index))
    }
}

/// Roughly the cells in the table of a typical pair.
#[pyfunction]
pub fn pair_effort(measure: &Measure, xs: &Collection, ys: &Collection) -> u64 {
    measure.inner.effort(xs.0.mean_length(), ys.0.mean_length(), xs.0.channels())
}
