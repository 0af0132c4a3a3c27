//! Sparse coding. `warpmatch._sparse` checks the arguments and shapes the results.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use warpmatch_sparse::{Classes, Dictionary, Error, GramPolicy, Settings, Solver};

use crate::door::{LONG, Raise, Run, enter};

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Counts<'py> = Bound<'py, PyArray1<isize>>;
/// Coefficients, their atoms, and each code's size, residual norm, iterations and stop reason.
type Codes<'py> = (Floats<'py>, Counts<'py>, Counts<'py>, Floats<'py>, Counts<'py>, Counts<'py>);
/// Each iteration's support size, sparsity and residual norm.
type Trace<'py> = (Counts<'py>, Counts<'py>, Floats<'py>);

impl Raise for Error {
    fn raise(self) -> PyErr {
        match self {
            Error::Stop(stop) => stop.raise(),
            Error::OutOfRange(_) => PyOverflowError::new_err(self.to_string()),
            Error::NotFinite { .. } | Error::Shape(_) => PyValueError::new_err(self.to_string()),
        }
    }
}

/// Reads a `warpmatch._sparse_settings.Settings`.
fn read_settings(settings: &Bound<'_, PyAny>) -> PyResult<Settings> {
    let options = settings.getattr("options")?;
    let count = |name| options.get_item(name)?.extract::<usize>();
    let number = |name| options.get_item(name)?.extract::<f64>();
    let solver = match settings.getattr("solver")?.extract::<String>()?.as_str() {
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
    Ok(Settings {
        solver,
        n_nonzero: settings.getattr("n_nonzero")?.extract()?,
        rtol: settings.getattr("rtol")?.extract()?,
        max_iter: settings.getattr("max_iter")?.extract()?,
        trace: settings.getattr("trace")?.extract()?,
    })
}

fn rows<'a>(array: &'a PyReadonlyArray2<'_, f64>) -> PyResult<&'a [f64]> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be in C order"));
    }
    Ok(array.as_slice()?)
}

fn counts(py: Python<'_>, values: impl IntoIterator<Item = usize>) -> Counts<'_> {
    values.into_iter().map(usize::cast_signed).collect::<Vec<_>>().into_pyarray(py)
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
        let (features, atoms) = (atoms.shape()[1], rows(&atoms)?);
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

    fn encode<'py>(
        &self,
        py: Python<'py>,
        signals: PyReadonlyArray2<'_, f64>,
        #[pyo3(from_py_with = read_settings)] settings: Settings,
        run: Run,
    ) -> PyResult<(Codes<'py>, Trace<'py>)> {
        let signals = rows(&signals)?;
        let codes = enter(py, Some(run), LONG, |job| self.0.encode(signals, &settings, job))?;
        let trace = (
            counts(py, codes.trace.iter().map(|step| step.support_size)),
            counts(py, codes.trace.iter().map(|step| step.sparsity)),
            PyArray1::from_iter(py, codes.trace.iter().map(|step| step.residual_norm)),
        );
        let codes = (
            codes.coefficients.into_pyarray(py),
            counts(py, codes.atoms),
            counts(py, codes.sizes),
            codes.residual_norms.into_pyarray(py),
            counts(py, codes.iterations),
            counts(py, codes.reasons.into_iter().map(|reason| reason as usize)),
        );
        Ok((codes, trace))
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
    ) -> PyResult<(Floats<'py>, Floats<'py>)> {
        let signals = rows(&signals)?;
        let classes = Classes { of_atom: labels.as_slice()?, count: n_classes };
        let evidence = enter(py, Some(run), LONG, |job| {
            self.0.weigh_classes(signals, &classes, &settings, job)
        })?;
        Ok((evidence.residuals.into_pyarray(py), evidence.concentrations.into_pyarray(py)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<SparseDictionary>()
}
