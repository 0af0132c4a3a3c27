"""What the estimators that compare series share: their input, DTW options and run controls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from warpmatch._input import Collection, as_collection
from warpmatch._options import parse
from warpmatch._run import Progress, Run
from warpmatch._windows import Window


class DTWEstimator(BaseEstimator):
    """A base for estimators whose constructor stores the five parameters below.

    `fit` calls `_read` first and `_note_columns` last, so that a fit which fails or is interrupted
    leaves the estimator as it was. Other methods call `_read`, then `_check_columns`.
    """

    window: Window
    dtw_options: Mapping[str, Any] | None
    n_jobs: int | None
    progress: Progress
    timeout: float | None

    def _run(self) -> Run:
        return Run(self.n_jobs, self.progress, self.timeout)

    def _options(
        self, *, refuse: tuple[str, ...] = (), symmetric: bool = False, stand_in: Window = None
    ) -> dict[str, Any]:
        """`window` and `dtw_options` as checked keywords for the DTW functions.

        `refuse` names options that the estimator cannot use. `symmetric` refuses a measure that
        depends on which series comes first. `stand_in` takes the place of a window not yet learned.
        """
        if not isinstance(self.dtw_options, Mapping | None):
            raise TypeError(f"dtw_options must be a dict or None, not {self.dtw_options!r}")
        options, name = dict(self.dtw_options or {}), type(self).__name__
        if self.window is not None:
            if options.get("window") is not None:
                raise ValueError("window is given twice: by itself and in dtw_options")
            options["window"] = self.window if stand_in is None else stand_in
        parsed = parse(options)
        parsed.refuse(f"in {name}", "function", *refuse)
        if symmetric and not parsed.symmetric:
            raise ValueError(
                f"{name} needs a symmetric measure, but {parsed.asymmetries[0]} makes it asymmetric"
            )
        return options

    def _read(self, X: Any) -> Collection:
        """X as a collection of series, which may share X's memory."""
        if issparse(X):
            raise TypeError("X is a sparse matrix; pass X.toarray()")
        try:
            series = as_collection(X, "X")
            if isinstance(series, np.ndarray) and series.size == 0:
                raise ValueError("the series in X are empty")
        except (TypeError, ValueError) as ours:
            _explain_as_scikit_learn(X, ours)
            raise
        return series

    def _check_columns(self, X: Any) -> None:
        """If both X and the fitted data are tables, they must have the same columns."""
        if hasattr(self, "n_features_in_") and _is_table(X):
            validate_data(self, X, reset=False, skip_check_array=True)

    def _note_columns(self, X: Any) -> None:
        """Record the width and column names of a table. Other collections have none."""
        # scikit-learn's checks take nested lists of one width for a table too.
        nested = isinstance(X, list) and all(type(row) is list for row in X)
        if _is_table(X) or (nested and len(set(map(len, X))) == 1 and np.ndim(X[0]) == 1):
            validate_data(self, X, skip_check_array=True)
        else:
            for stale in ("n_features_in_", "feature_names_in_"):
                vars(self).pop(stale, None)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        options = self.dtw_options if isinstance(self.dtw_options, Mapping) else {}
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = options.get("missing", "raise") != "raise"
        return tags


def select(series: Collection, indices: NDArray[np.intp]) -> Collection:
    return [series[i] for i in indices] if isinstance(series, list) else series[indices]


def _is_table(X: Any) -> bool:
    """Whether X is a 2-D array or a data frame. A list of series is not, whatever their lengths."""
    if not hasattr(X, "__array__"):
        return False
    return len(X.shape if hasattr(X, "shape") else np.asarray(X).shape) == 2


def _explain_as_scikit_learn(X: Any, ours: Exception) -> None:
    """Add scikit-learn's words for a fault in an array: its users and its checks look for them."""
    nested = getattr(X, "ndim", 0) == 1 and X.dtype == object  # a list of series in all but type
    if hasattr(X, "__array__") and not nested:
        try:
            check_array(X, ensure_all_finite=False, allow_nd=True)
        except (TypeError, ValueError) as theirs:
            lines = str(theirs).strip().splitlines()
            words = lines[-1] if lines[-1].startswith("Reshape") else lines[0]
            raise type(theirs)(f"{ours}. {words}") from None
