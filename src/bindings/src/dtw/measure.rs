//! The options, which `warpmatch._options` has already checked.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warpmatch_dtw::{
    self as dtw, BandShape, Cost, Missing, Move, Normalize, Pattern, Preparation, Radius, Region,
    Window,
};
use warpmatch_runtime::collected;

use crate::door::Raise;

type Steps = Vec<(usize, usize, f64)>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings<'py> {
    cost: String,
    function: Option<Py<PyAny>>,
    root: bool,
    normalize: Option<String>,
    window: Option<WindowSpec<'py>>,
    moves: Option<Vec<Steps>>,
    length_shares: Option<(usize, usize)>,
    penalty: f64,
    open_begin: bool,
    open_end: bool,
    derivative: bool,
    phase_weight: Option<f64>,
    soft: Option<f64>,
    independent: bool,
    z_normalize: bool,
    missing: String,
    max_distance: f64,
    symmetric: bool,
    signed: bool,
}

#[derive(FromPyObject)]
enum WindowSpec<'py> {
    Samples { radius: usize, shape: String },
    Share { radius: f64, shape: String },
    Parallelogram { slope: f64 },
    Region { lo: PyReadonlyArray1<'py, i64>, hi: PyReadonlyArray1<'py, i64> },
}

fn named<T: Copy>(name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0 == name);
    found
        .map(|choice| choice.1)
        .ok_or_else(|| PyValueError::new_err(format!("unknown setting {name:?}")))
}

impl WindowSpec<'_> {
    fn build(self) -> PyResult<Window> {
        let shapes = [
            ("widened", BandShape::Widened),
            ("strict", BandShape::Strict),
            ("slanted", BandShape::Slanted),
        ];
        Ok(match self {
            Self::Samples { radius, shape } => {
                Window::Band(Radius::Samples(radius), named(&shape, &shapes)?)
            }
            Self::Share { radius, shape } => {
                Window::Band(Radius::Share(radius), named(&shape, &shapes)?)
            }
            Self::Parallelogram { slope } => Window::Parallelogram { slope },
            Self::Region { lo, hi } => {
                let rows = lo.as_slice()?.iter().zip(hi.as_slice()?);
                let rows = collected(rows.map(|(&lo, &hi)| (lo as usize, hi as usize)));
                Window::Region(Region::new(rows.map_err(Raise::raise)?))
            }
        })
    }
}

#[pyclass(frozen, module = "warpmatch._core")]
pub struct Measure {
    pub inner: dtw::Measure,
    /// The caller's own local cost.
    pub function: Option<Py<PyAny>>,
}

#[pymethods]
impl Measure {
    #[new]
    fn new(settings: Settings<'_>) -> PyResult<Self> {
        // The cosine cost is half the squared distance between unit vectors.
        let costs = [
            ("sqeuclidean", Cost::SquaredEuclidean),
            ("cosine", Cost::SquaredEuclidean),
            ("euclidean", Cost::Euclidean),
            ("manhattan", Cost::Manhattan),
        ];
        let cosine = settings.cost == "cosine";
        let missing = [
            ("raise", Missing::Raise),
            ("drop", Missing::Drop),
            ("interpolate", Missing::Interpolate),
        ];
        let normalize = [
            ("path", Normalize::Path),
            ("length", Normalize::Length),
            ("path_after_root", Normalize::PathAfterRoot),
        ];
        let pattern = |moves: Vec<Steps>| Pattern {
            moves: moves.iter().map(|steps| Move::new(steps)).collect(),
            normalization: settings.length_shares,
        };
        let inner = dtw::Measure {
            preparation: Preparation {
                missing: named(&settings.missing, &missing)?,
                z_normalize: settings.z_normalize,
                derivative: settings.derivative,
                unit_vectors: cosine,
            },
            cost: named(&settings.cost, &costs)?,
            unit: if cosine { 0.5 } else { 1.0 },
            root: settings.root,
            normalize: settings
                .normalize
                .map_or(Ok(Normalize::None), |name| named(&name, &normalize))?,
            window: settings.window.map_or(Ok(Window::Full), WindowSpec::build)?,
            pattern: settings.moves.map(pattern),
            penalty: settings.penalty,
            open_begin: settings.open_begin,
            open_end: settings.open_end,
            phase_weight: settings.phase_weight,
            soft: settings.soft,
            independent: settings.independent,
            max_distance: settings.max_distance,
            symmetric: settings.symmetric,
            signed: settings.signed,
            tracks_starts: false,
        };
        Ok(Self { inner, function: settings.function })
    }
}
