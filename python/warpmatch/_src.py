"""Sparse representation classification."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from warpmatch import _checks
from warpmatch._input import as_floats
from warpmatch._labels import RejectingClassifier, check_unknown_label, read_labels, with_unknown
from warpmatch._run import Progress, Run
from warpmatch._sparse import Dictionary
from warpmatch._sparse_codes import SparseCodes, encode
from warpmatch._sparse_settings import Settings, Solver, check_settings

# docs/solvers.md has the measurements behind this.
_RTOL = 0.3


class SRC(RejectingClassifier, BaseEstimator):
    """Classify a sample by the class whose training samples best rebuild it.

    Each sample is coded over the training samples, all at unit norm. The class whose own
    coefficients leave the least residual wins. Only a sample's direction counts, so SRC suits
    tens of features or more.

    Parameters
    ----------
    solver, n_nonzero, solver_options
        As in `sparse_encode`; `solver_options` is a dict, such as `{"beta": 0.5}`.
    rtol
        The share of a sample that its code may leave unexplained. The default is 0.3, with or
        without `n_nonzero`.
    occlusion
        Let single features join the code, and leave their part out of the comparison. This
        resists corrupted pixels; it does not suit features after PCA.
    reject_below
        Predict `unknown_label` for a sample whose `confidence` is below this.
    unknown_label
        The label of rejected samples. It must differ from every class.
    n_jobs, progress, timeout
        The threads, progress and seconds allowed for each call, as in `sparse_encode`.

    Attributes
    ----------
    classes_
        Shape `(n_classes,)`: the labels, sorted.
    dictionary_
        The training samples as a `Dictionary`.
    atom_classes_
        Shape `(n_atoms,)`: each training sample's index in `classes_`.

    Examples
    --------
    >>> import warpmatch as wm
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = wm.SRC().fit(X[10:], y[10:])
    >>> model.predict(X[:5])
    array([0, 1, 2, 3, 4])
    >>> model.residuals(X[:5]).shape, model.encode(X[:5]).coef.shape
    ((5, 10), (5, 1787))
    >>> model.concentration(X[:1]), model.confidence(X[:1]).round(1)
    (array([1.]), array([0.8]))
    """

    def __init__(
        self,
        solver: Solver = "maomp",
        *,
        n_nonzero: int | None = None,
        rtol: float | None = None,
        solver_options: Mapping[str, Any] | None = None,
        occlusion: bool = False,
        reject_below: float | None = None,
        unknown_label: Any = None,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> None:
        self.solver = solver
        self.n_nonzero = n_nonzero
        self.rtol = rtol
        self.solver_options = solver_options
        self.occlusion = occlusion
        self.reject_below = reject_below
        self.unknown_label = unknown_label
        self.n_jobs = n_jobs
        self.progress = progress
        self.timeout = timeout

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the samples `X`, of shape `(n_samples, n_features)`, and their labels `y`."""
        self._settings()
        run = self._run()
        _refuse_masked(X)
        atoms = as_floats(check_array(X, estimator=self, input_name="X"), "X")
        classes, atom_classes = np.unique(read_labels(y, len(atoms)), return_inverse=True)
        self._rejection(classes)
        dictionary = Dictionary(
            atoms, occlusion=self.occlusion, n_jobs=run.n_jobs, timeout=run.seconds_left
        )
        # Nothing is stored before this, so a fit that fails leaves the last one whole.
        validate_data(self, X, skip_check_array=True)
        self.dictionary_, self.classes_, self.atom_classes_ = dictionary, classes, atom_classes
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of each sample, or `unknown_label`; shape `(n_samples,)`."""
        residuals, concentration = self._weigh(X)
        labels: NDArray[Any] = self.classes_[residuals.argmin(axis=1)]
        bar = self._rejection(self.classes_)
        if bar is None:
            return labels
        return with_unknown(labels, _confidence(residuals, concentration) < bar, self.unknown_label)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The negated `residuals`, of shape `(n_samples, n_classes)`.

        With two classes it has shape `(n_samples,)`, and is positive for `classes_[1]`.
        """
        residuals = self.residuals(X)
        return residuals[:, 0] - residuals[:, 1] if len(self.classes_) == 2 else -residuals

    def residuals(self, X: ArrayLike) -> NDArray[np.float64]:
        """What each class leaves of each sample at unit norm; shape `(n_samples, n_classes)`."""
        return self._weigh(X)[0]

    def concentration(self, X: ArrayLike) -> NDArray[np.float64]:
        """The sparsity concentration index of each sample's code; shape `(n_samples,)`.

        It is `(C * share - 1) / (C - 1)` for `C` classes, where `share` is the largest part of the
        code's l1 norm that one class holds: 1 for a code within one class, 0 for an even spread.
        """
        return self._weigh(X)[1]

    def confidence(self, X: ArrayLike) -> NDArray[np.float64]:
        """`concentration * (1 - least residual)`, from 0 to 1; shape `(n_samples,)`.

        The index alone would give full marks to any code of one atom, however poor its fit.
        """
        return _confidence(*self._weigh(X))

    def encode(self, X: ArrayLike, *, trace: bool = False) -> SparseCodes:
        """The codes behind the predictions, in the scale of `X` and of the training samples.

        `coef` has a column for each training sample, then with `occlusion` one for each feature.
        """
        samples = self._samples(X)
        with self._run() as run:
            return encode(self.dictionary_._prepared, samples, self._settings(trace), run)

    def _weigh(self, X: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        samples = self._samples(X)
        labels = self.atom_classes_.astype(np.uintp)
        with self._run() as run:
            residuals, concentration = self.dictionary_._prepared.weigh_classes(
                samples, labels, len(self.classes_), self._settings(), run
            )
        return residuals.reshape(len(samples), -1), concentration

    def _samples(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self, "dictionary_")
        _refuse_masked(X)
        samples = as_floats(validate_data(self, X, reset=False), "X")
        return np.asarray(samples, order="C")

    def _run(self) -> Run:
        return Run(self.n_jobs, self.progress, self.timeout)

    def _settings(self, trace: bool = False) -> Settings:
        options = {} if self.solver_options is None else self.solver_options
        if not isinstance(options, Mapping):
            raise TypeError(f"solver_options must be a dict or None, not {options!r}")
        rtol = _RTOL if self.rtol is None else self.rtol
        settings = check_settings(self.solver, self.n_nonzero, rtol, options, trace)
        if settings.rtol == 1:
            raise ValueError("rtol must be below 1 in SRC: at 1 every code is empty")
        # Centred samples sum to their rounding error. A fit along that gives every class huge
        # coefficients that cancel, and so a meaningless residual.
        return settings._replace(dependent=max(settings.dependent, float(rtol) / 10))

    def _rejection(self, classes: NDArray[Any]) -> float | None:
        if self.reject_below is None:
            return None
        check_unknown_label(self.unknown_label, classes, "reject_below")
        return _checks.number("reject_below", self.reject_below, at_least=0, at_most=1)


def _confidence(
    residuals: NDArray[np.float64], concentration: NDArray[np.float64]
) -> NDArray[np.float64]:
    confidence: NDArray[np.float64] = concentration * np.maximum(1 - residuals.min(axis=1), 0)
    return confidence


def _refuse_masked(X: ArrayLike) -> None:
    """scikit-learn's checks would read the values under the mask."""
    if any(map(np.ma.is_masked, X if isinstance(X, list | tuple) else [X])):
        raise ValueError("X holds masked entries")
