//! Sparse coding. `warpmatch._sparse` checks the arguments and shapes the results.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use warpmatch_runtime::reserve;
use warpmatch_sparse::{Classes, Codes, Dictionary, Error, GramPolicy, Settings, Solver};

use crate::door::{LONG, Raise, Run, enter};

type Array<'py> = Bound<'py, PyAny>;
type Triple<'py> = (Array<'py>, Array<'py>, Array<'py>);
/// The fields of a `warpmatch._sparse_settings.Settings`.
type Fields<'py> =
    (String, Option<usize>, Option<f64>, Option<usize>, Bound<'py, PyAny>, bool, f64);

impl Raise for Error {
    fn raise(self) -> PyErr {
        match self {
            Error::Stop(stop) => stop.raise(),
            Error::OutOfRange(_) => PyOverflowError::new_err(self.to_string()),
            Error::NotFinite { .. } | Error::Shape(_) => PyValueError::new_err(self.to_string()),
        }
    }
}

fn read_settings(settings: &Bound<'_, PyAny>) -> PyResult<Settings> {
    let (solver, n_nonzero, rtol, max_iter, options, trace, dependent): Fields<'_> =
        settings.extract()?;
    let count = |name| options.get_item(name)?.extract::<usize>();
    let number = |name| options.get_item(name)?.extract::<f64>();
    let solver = match solver.as_str() {
        "omp" => Solver::Omp,
        "gomp" => Solver::Gomp { per_step: count("per_step")? },
        "romp" => Solver::Romp,
        "swomp" => Solver::Swomp { alpha: number("alpha")? },
        "stomp" => Solver::Stomp { threshold: number("threshold")? },
        "sp" => Solver::Sp,
        "cosamp" => Solver::Cosamp,
        "samp" => Solver::Samp { step: count("step")? },
        "maomp" => Solver::Maomp { delta: number("delta")?, beta: number("beta")? },
        "l1" => Solver::L1,
        name => return Err(PyValueError::new_err(format!("unknown solver {name:?}"))),
    };
    Ok(Settings { solver, n_nonzero, rtol, max_iter, trace, dependent })
}

fn rows<'a>(array: &'a PyReadonlyArray2<'_, f64>, features: usize) -> PyResult<&'a [f64]> {
    if !array.is_c_contiguous() || array.shape()[1] != features {
        return Err(PyValueError::new_err(format!(
            "expected rows of {features} values, in C order"
        )));
    }
    Ok(array.as_slice()?)
}

/// One array of `value(item)` for the items of every block.
fn column<'a, 'py, B, I: 'a, T: Element>(
    py: Python<'py>,
    blocks: &'a [B],
    items: impl Fn(&'a B) -> &'a Vec<I>,
    value: impl Fn(&I) -> T,
) -> PyResult<Array<'py>> {
    let mut values = Vec::new();
    reserve(&mut values, blocks.iter().map(|block| items(block).len()).sum())
        .map_err(Raise::raise)?;
    blocks.iter().for_each(|block| values.extend(items(block).iter().map(&value)));
    Ok(values.into_pyarray(py).into_any())
}

/// The `data`, `indices` and `indptr` of a CSR array.
fn compressed_rows<'py, T: Element>(
    py: Python<'py>,
    blocks: &[Codes],
    index: impl Fn(usize) -> T,
) -> PyResult<Triple<'py>> {
    let ends = blocks.iter().flat_map(|block| &block.summaries).scan(0, |end, code| {
        *end += code.terms;
        Some(*end)
    });
    Ok((
        column(py, blocks, |block| &block.terms, |&(_, coefficient)| coefficient)?,
        column(py, blocks, |block| &block.terms, |&(atom, _)| index(atom))?,
        [0].into_iter().chain(ends).map(&index).collect::<Vec<_>>().into_pyarray(py).into_any(),
    ))
}

#[pyclass(frozen, module = "warpmatch._core")]
struct SparseDictionary(Dictionary);

#[pymethods]
impl SparseDictionary {
    #[new]
    fn new(
        py: Python<'_>,
        atoms: PyReadonlyArray2<'_, f64>,
        occlusion: bool,
        gram: Option<bool>,
        reused: bool,
        run: Run,
    ) -> PyResult<Self> {
        let policy = match gram {
            Some(true) => GramPolicy::Always,
            Some(false) => GramPolicy::Never,
            None if reused => GramPolicy::Prepared,
            None => GramPolicy::WhenItPays,
        };
        let features = atoms.shape()[1];
        let atoms = rows(&atoms, features)?;
        enter(py, Some(run), LONG, |job| Dictionary::new(atoms, features, occlusion, policy, job))
            .map(Self)
    }

    #[getter]
    fn n_atoms(&self) -> usize {
        self.0.atoms()
    }

    #[getter]
    fn has_gram(&self) -> bool {
        self.0.has_gram()
    }

    /// The coefficients; each signal's residual norm, iterations and stop reason; and each traced
    /// iteration's support size, sparsity and residual norm.
    fn encode<'py>(
        &self,
        py: Python<'py>,
        signals: PyReadonlyArray2<'_, f64>,
        #[pyo3(from_py_with = read_settings)] settings: Settings,
        run: Option<Run>,
    ) -> PyResult<(Triple<'py>, Triple<'py>, Option<Triple<'py>>)> {
        let signals = rows(&signals, self.0.features())?;
        let blocks = enter(py, run, LONG, |job| self.0.encode(signals, &settings, job))?;
        // Much of scikit-learn takes only 32-bit indices.
        let terms: usize = blocks.iter().map(|block| block.terms.len()).sum();
        let coefficients = match i32::try_from(terms.max(self.0.atoms())) {
            Ok(_) => compressed_rows(py, &blocks, |index| index as i32)?,
            Err(_) => compressed_rows(py, &blocks, |index| index as i64)?,
        };
        let summaries = (
            column(py, &blocks, |block| &block.summaries, |code| code.residual_norm)?,
            column(py, &blocks, |block| &block.summaries, |code| code.iterations as isize)?,
            column(py, &blocks, |block| &block.summaries, |code| code.reason as isize)?,
        );
        if !settings.trace {
            return Ok((coefficients, summaries, None));
        }
        let trace = (
            column(py, &blocks, |block| &block.trace, |step| step.support_size as isize)?,
            column(py, &blocks, |block| &block.trace, |step| step.sparsity as isize)?,
            column(py, &blocks, |block| &block.trace, |step| step.residual_norm)?,
        );
        Ok((coefficients, summaries, Some(trace)))
    }

    /// The residual of each signal under each class, flat, and each signal's concentration index.
    fn weigh_classes<'py>(
        &self,
        py: Python<'py>,
        signals: PyReadonlyArray2<'_, f64>,
        labels: PyReadonlyArray1<'_, usize>,
        n_classes: usize,
        #[pyo3(from_py_with = read_settings)] settings: Settings,
        run: Run,
    ) -> PyResult<(Array<'py>, Array<'py>)> {
        let signals = rows(&signals, self.0.features())?;
        let classes = Classes { of_atom: labels.as_slice()?, count: n_classes };
        let evidence = enter(py, Some(run), LONG, |job| {
            self.0.weigh_classes(signals, &classes, &settings, job)
        })?;
        Ok((
            column(py, &evidence, |block| &block.residuals, f64::clone)?,
            column(py, &evidence, |block| &block.concentrations, f64::clone)?,
        ))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<SparseDictionary>()
}
