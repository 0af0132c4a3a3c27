//! Nearest neighbours, subsequence search and averages.

use num_traits::AsPrimitive;
use numpy::ndarray::{ArrayView2, ArrayViewMut2, s};
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use warpmatch_dtw::{self as dtw, Match, Search, Series};
use warpmatch_runtime::collected;

use super::collection::{Collection, pair_effort, to_array, view};
use super::measure::Measure;
use crate::door::{LONG, Raise, Run, enter};

type Column<'py, T> = Bound<'py, PyArray1<T>>;

/// The distances and the indices, one query after another. A missing neighbour is -1.
#[pyfunction]
pub fn nearest<'py>(
    py: Python<'py>,
    measure: &Measure,
    queries: &Collection,
    series: &Collection,
    k: usize,
    run: Option<Run>,
) -> PyResult<(Column<'py, f64>, Column<'py, isize>)> {
    let effort = pair_effort(measure, queries, series);
    let (measure, queries, series) = (&measure.inner, &queries.0, &series.0);
    let effort = effort.saturating_mul((queries.len() * series.len()) as u64);
    let found = enter(py, run, effort, |job| dtw::nearest(measure, queries, series, k, job))?;
    Ok((column(py, &found, |found| found.0)?, column(py, &found, |found| found.1.cast_signed())?))
}

/// The starts, the stops and the distances of the matches.
#[pyfunction]
pub fn search<'py>(
    measure: &Measure,
    query: &Collection,
    series: &Bound<'py, PyAny>,
    k: usize,
    run: Option<Run>,
) -> PyResult<(Column<'py, isize>, Column<'py, isize>, Column<'py, f64>)> {
    let (py, query) = (series.py(), query.0.get(0));
    // A long recording is read in its own type, since a float64 copy could be eight times its size.
    let (len, read) = reader::<f64>(series)
        .or_else(|_| reader::<f32>(series))
        .or_else(|_| reader::<i64>(series))
        .or_else(|_| reader::<i32>(series))
        .or_else(|_| reader::<i16>(series))
        .or_else(|_| reader::<i8>(series))
        .or_else(|_| reader::<u16>(series))
        .or_else(|_| reader::<u8>(series))?;
    let search = Search { measure: &measure.inner, query, read: &*read, len, k };
    let matches: Vec<Match> = enter(py, run, LONG, |job| search.run(job))?;
    let (starts, stops) = (
        column(py, &matches, |found| found.start.cast_signed())?,
        column(py, &matches, |found| found.stop.cast_signed())?,
    );
    Ok((starts, stops, column(py, &matches, |found| found.distance)?))
}

type Reader<'a> = Box<dyn Fn(usize, ArrayViewMut2<'_, f64>) + Sync + 'a>;

fn reader<'a, T: Element + AsPrimitive<f64>>(
    series: &'a Bound<'_, PyAny>,
) -> PyResult<(usize, Reader<'a>)> {
    let series: ArrayView2<'a, T> = view(series)?;
    let read = move |start: usize, mut out: ArrayViewMut2<'_, f64>| {
        let points = series.slice(s![start..start + out.nrows(), ..]);
        for (mut out, channel) in out.columns_mut().into_iter().zip(points.columns()) {
            out.zip_mut_with(&channel, |out, value| *out = value.as_());
        }
    };
    Ok((series.nrows(), Box::new(read)))
}

/// The centre after one round of averaging over some `members`, and its total cost before.
#[pyfunction]
pub fn improve_centre<'py>(
    measure: &Measure,
    centre: &Collection,
    series: &Collection,
    members: PyReadonlyArray1<'py, isize>,
    run: Option<Run>,
) -> PyResult<(Bound<'py, PyArray2<f64>>, f64)> {
    let (py, centre) = (members.py(), centre.0.get(0));
    let members = collected(members.as_array().iter().map(|member| member.cast_unsigned()))
        .map_err(Raise::raise)?;
    let measure = dtw::Measure { root: false, ..measure.inner.clone() };
    let (values, cost) = enter(py, run, LONG, |job| {
        dtw::improve_centre(&measure, centre, &series.0, &members, job)
    })?;
    Ok((to_array(py, Series::new(&values, centre.channels))?, cost))
}

fn column<'py, R, T: Element>(
    py: Python<'py>,
    rows: &[R],
    field: impl Fn(&R) -> T,
) -> PyResult<Column<'py, T>> {
    Ok(PyArray1::from_vec(py, collected(rows.iter().map(field)).map_err(Raise::raise)?))
}
