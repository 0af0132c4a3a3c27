//! One pair: two series, or a matrix of local costs in place of `x` and `None` in place of `y`.

use std::sync::OnceLock;

use numpy::ndarray::{Array2, ArrayView2};
use numpy::{PyArray2, PyReadonlyArray1, PyReadwriteArray2, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use warpmatch_dtw::{Collection, Error, Pair, Result, Series};
use warpmatch_runtime::{Job, Stop, reserve};

use super::collection::{to_array, view};
use super::measure::Measure;
use crate::door::{LONG, Raise, Run, enter};

/// The calls of a cost function between looks at the job.
const CALLS: usize = 256;

type Array<'a, 'py> = &'a Bound<'py, PyAny>;

#[pyfunction]
pub fn distance(
    measure: &Measure,
    x: Array<'_, '_>,
    y: Array<'_, '_>,
    run: Option<Run>,
) -> PyResult<f64> {
    with_pair(measure, x, y, run, |pair, job| pair.distance(job))
}

#[pyfunction]
pub fn align<'py>(
    measure: &Measure,
    x: Array<'_, 'py>,
    y: Array<'_, 'py>,
    run: Option<Run>,
) -> PyResult<(f64, Bound<'py, PyArray2<isize>>)> {
    let alignment = with_pair(measure, x, y, run, |pair, job| pair.align(job))?;
    Ok((alignment.distance, index_pairs(x.py(), alignment.path)?))
}

#[pyfunction]
pub fn window_rows<'py>(
    py: Python<'py>,
    measure: &Measure,
    n: usize,
    m: usize,
) -> PyResult<Bound<'py, PyArray2<isize>>> {
    index_pairs(py, measure.inner.window.rows(n, m).map_err(Raise::raise)?)
}

fn index_pairs(py: Python<'_>, pairs: Vec<[usize; 2]>) -> PyResult<Bound<'_, PyArray2<isize>>> {
    let count = pairs.len();
    let indices = pairs.into_flattened().into_iter().map(usize::cast_signed).collect();
    Ok(PyArray2::from_owned_array(
        py,
        Array2::from_shape_vec((count, 2), indices).expect("there are two a pair"),
    ))
}

/// Fills `out` with the accumulated costs at some rows and columns or, given none, with all the
/// local costs.
#[pyfunction]
pub fn fill_table(
    measure: &Measure,
    x: Array<'_, '_>,
    y: Array<'_, '_>,
    cells: Option<(PyReadonlyArray1<'_, usize>, PyReadonlyArray1<'_, usize>)>,
    mut out: PyReadwriteArray2<'_, f64>,
    run: Option<Run>,
) -> PyResult<()> {
    let out = out.as_slice_mut()?;
    let cells = match &cells {
        Some((rows, columns)) => Some((rows.as_slice()?, columns.as_slice()?)),
        None => None,
    };
    with_pair(measure, x, y, run, |pair, job| match cells {
        Some((rows, columns)) => pair.accumulated_costs(rows, columns, job, out),
        None => pair.local_costs(job, out),
    })
}

fn with_pair<T: Send>(
    measure: &Measure,
    x: Array<'_, '_>,
    y: Array<'_, '_>,
    run: Option<Run>,
    work: impl FnOnce(&Pair<'_>, &Job<'_>) -> Result<T> + Send,
) -> PyResult<T> {
    let (py, inner, x_view) = (x.py(), &measure.inner, view(x)?);
    if y.is_none() {
        let (n, m) = x_view.dim();
        let costs = x_view
            .as_slice()
            .ok_or_else(|| PyTypeError::new_err("the costs must be C-contiguous"))?;
        return enter(py, run, inner.effort(n, m, 8), |job| {
            work(&Pair::of_matrix(inner, n, m, costs), job)
        });
    }
    let y_view = view(y)?;
    if let Some(function) = &measure.function {
        let both = prepare(measure, [x_view, y_view], &Job::new(1)).map_err(Raise::raise)?;
        let scalars =
            x.cast::<PyUntypedArray>()?.ndim() == 1 && y.cast::<PyUntypedArray>()?.ndim() == 1;
        let (xs, ys) = (points(py, both.get(0), scalars)?, points(py, both.get(1), scalars)?);
        let raised = OnceLock::new();
        let outcome = enter(py, run, LONG, |job| {
            let row_costs = |i: usize, j: usize, out: &mut [f64]| {
                (j..).step_by(CALLS).zip(out.chunks_mut(CALLS)).try_for_each(|(j, out)| {
                    job.check()?;
                    let called = Python::attach(|py| {
                        call_along_row(function.bind(py), &xs[i], &ys[j..], (i, j), out)
                    });
                    called.map_err(|error| raised.set(error)).map_err(|_| Stop::Cancelled.into())
                })
            };
            work(&Pair::of_function(inner, xs.len(), ys.len(), &row_costs), job)
        });
        return raised.into_inner().map_or(outcome, Err);
    }
    enter(py, run, inner.effort(x_view.nrows(), y_view.nrows(), x_view.ncols()), |job| {
        let both = prepare(measure, [x_view, y_view], job)?;
        work(&Pair::of_series(inner, both.get(0), both.get(1)), job)
    })
}

fn prepare(measure: &Measure, both: [ArrayView2<'_, f64>; 2], job: &Job<'_>) -> Result<Collection> {
    Collection::new(
        2,
        |index| both[index],
        &measure.inner.preparation,
        0,
        |index| ["x", "y"][index].into(),
        job,
    )
}

/// The points of a series as a cost function receives them: floats, or read-only arrays.
fn points(py: Python<'_>, series: Series<'_>, scalars: bool) -> PyResult<Vec<Py<PyAny>>> {
    let array = to_array(py, series)?.into_any();
    array.getattr("flags")?.setattr("writeable", false)?;
    let points = if scalars { array.call_method0("ravel")? } else { array };
    let mut all = Vec::new();
    reserve(&mut all, series.len).map_err(Raise::raise)?;
    for point in points.try_iter()? {
        all.push(point?.unbind());
    }
    Ok(all)
}

fn call_along_row(
    function: &Bound<'_, PyAny>,
    x: &Py<PyAny>,
    ys: &[Py<PyAny>],
    (i, first): (usize, usize),
    out: &mut [f64],
) -> PyResult<()> {
    for (j, (cost, y)) in (first..).zip(out.iter_mut().zip(ys)) {
        let returned = function.call1((x, y))?;
        let complaint = || {
            format!("cost must return a finite number, but gave {returned:?} for x[{i}] and y[{j}]")
        };
        *cost = returned.extract().map_err(|_: PyErr| PyTypeError::new_err(complaint()))?;
        if cost.is_nan() || cost.abs() > warpmatch_dtw::LARGEST_COST {
            return Err(Error::Invalid(complaint()).raise());
        }
    }
    Ok(())
}
