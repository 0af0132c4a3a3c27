"""Classification by the nearest known examples."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from warpmatch import _checks, _core
from warpmatch._estimator import DTWEstimator
from warpmatch._input import CollectionLike, Floats, prepare, private_copy, time_first
from warpmatch._labels import RejectingClassifier, check_unknown_label, read_labels, with_unknown
from warpmatch._nearest import Neighbours, nearest_prepared
from warpmatch._options import parse
from warpmatch._run import Progress, Run
from warpmatch._windows import Window


class KNeighborsClassifier(RejectingClassifier, DTWEstimator):
    """Gives a series the commonest label among its nearest training series under DTW.

    X is `(n, time)`, `(n, time, channels)`, or a list of series of any lengths.

    Parameters
    ----------
    n_neighbors
        How many vote. A tied vote goes to the first of the tied classes in `classes_`.
    window
        As in `dtw`, or `"auto"`: the narrowest band, in steps of 1% of the length, that makes the
        fewest errors when each training series is left out in turn.
    dtw_options
        A dict of the other options of `dtw`.
    reject_above, unknown_label
        `predict` answers `unknown_label` where the nearest training series is further than this.

    Attributes
    ----------
    classes_
        `(n_classes,)`: the labels, sorted.
    window_
        The window in use.

    Examples
    --------
    >>> import warpmatch as wm
    >>> model = wm.KNeighborsClassifier(reject_above=2, unknown_label="?")
    >>> model = model.fit([[0, 1, 2], [2, 1, 0]], ["up", "down"])
    >>> model.predict([[0, 0, 1, 1, 2], [7, 7]]).tolist()
    ['up', '?']
    """

    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        window: Window | Literal["auto"] = None,
        dtw_options: Mapping[str, Any] | None = None,
        reject_above: float | None = None,
        unknown_label: Any = None,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.window = window  # type: ignore[assignment]
        self.dtw_options = dtw_options
        self.reject_above = reject_above
        self.unknown_label = unknown_label
        self.n_jobs = n_jobs
        self.progress = progress
        self.timeout = timeout

    def fit(self, X: CollectionLike, y: ArrayLike) -> Self:
        """Keep X, of `(n, time)`, `(n, time, channels)` or a list of series, and its labels y."""
        learns_window = isinstance(self.window, str) and self.window == "auto"
        options = self._options(refuse=("max_distance",), stand_in=0 if learns_window else None)
        given = self._read(X)
        classes, codes = np.unique(read_labels(y, len(given)), return_inverse=True)
        k = _checks.integer("n_neighbors", self.n_neighbors, at_least=1)
        if k + learns_window > len(given):
            leaves = ', and window="auto" leaves one out' if learns_window else ""
            raise ValueError(f"n_neighbors={k} is too many for n_samples={len(given)}{leaves}")
        self._check_rejection(classes)
        given = private_copy(given)
        with self._run() as run:
            (series,) = prepare(parse(options), run, X=given)
            if learns_window:
                options["window"] = _learn_window(options, series, codes, k, run)

        self.classes_, self.window_ = classes, options.get("window")
        self._codes, self._given, self._fitted_options = codes, given, options
        self._series: _core.Collection | None = series
        self._note_columns(X)
        return self

    def kneighbors(self, X: CollectionLike, n_neighbors: int | None = None) -> Neighbours:
        """The distances and the indices of the nearest training series, both `(n, n_neighbors)`."""
        check_is_fitted(self, "classes_")
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if _checks.integer("n_neighbors", k, at_least=1) > len(self._given):
            raise ValueError(f"n_neighbors={k} is above the {len(self._given)} training series")
        given, parsed = self._read(X), parse(self._fitted_options)
        self._check_columns(X)
        with self._run() as run:
            if self._series is None:
                (self._series,) = prepare(parsed, run, X=self._given)
            given = time_first([given, self._given], parsed.time_axis)[0]
            queries = _core.Collection(parsed.core, given, "X[{}]", self._series.channels, run)
            return nearest_prepared(parsed, queries, self._series, k, run)

    def predict_proba(self, X: CollectionLike) -> Floats:
        """`(n, classes)`: each class's share of the votes. It takes no notice of rejection."""
        indices = self.kneighbors(X)[1]
        votes = _votes(self._codes[indices], len(self.classes_))
        return votes.astype(np.float64) / len(indices.T)

    def predict(self, X: CollectionLike) -> NDArray[Any]:
        """`(n,)`: the labels."""
        distances, indices = self.kneighbors(X)
        labels: NDArray[Any] = self.classes_[
            _votes(self._codes[indices], len(self.classes_)).argmax(axis=1)
        ]
        if self.reject_above is None:
            return labels
        self._check_rejection(self.classes_)
        return with_unknown(labels, distances[:, 0] > self.reject_above, self.unknown_label)

    def _check_rejection(self, classes: NDArray[Any]) -> None:
        if self.reject_above is not None:
            _checks.number("reject_above", self.reject_above, finite=False)
            check_unknown_label(self.unknown_label, classes, "reject_above")

    def __getstate__(self) -> dict[str, Any]:
        # The core's copy is made again on first use.
        state: dict[str, Any] = dict(super().__getstate__())  # type: ignore[no-untyped-call]
        return state | {"_series": None} if "_series" in state else state


def _votes(codes: NDArray[np.intp], classes: int) -> NDArray[np.intp]:
    slots = codes + classes * np.arange(len(codes))[:, None]
    return np.bincount(slots.ravel(), minlength=classes * len(codes)).reshape(-1, classes)


def _learn_window(
    options: Mapping[str, Any], series: _core.Collection, codes: NDArray[np.intp], k: int, run: Run
) -> float | None:
    step, n = run.step(), len(series)

    def left_out(window: float | None) -> tuple[int, Neighbours]:
        distances, indices = nearest_prepared(
            parse({**options, "window": window}), series, series, k + 1, step
        )
        others = indices != np.arange(n)[:, None]
        others[others.all(axis=1), -1] = False  # Equals with lower indices crowded the series out.
        indices, distances = indices[others].reshape(n, k), distances[others].reshape(n, k)
        guesses = _votes(codes[indices], codes.max() + 1).argmax(axis=1)
        return int(np.count_nonzero(guesses != codes)), (distances, indices)

    run.advance(0, 100)
    unwindowed_errors, unwindowed = left_out(None)
    lengths = np.unique(series.lengths())
    # A wider band is never further, so once the neighbours are the unwindowed ones, they stay.
    by_path = options.get("normalize") in ("path", "path_after_root")
    settles = not (by_path or options.get("soft"))
    best: float | None = None
    fewest, last_radii = math.inf, None
    for percent in range(100):
        run.advance(percent, 100)
        radii = (-(-percent * lengths // 100)).tolist()
        if radii == last_radii:
            continue
        last_radii = radii
        errors, neighbours = left_out(percent / 100)
        if errors < fewest:
            best, fewest = percent / 100, errors
        if errors == 0 or (settles and all(map(np.array_equal, neighbours, unwindowed))):
            break
    run.advance(100, 100)
    return best if fewest <= unwindowed_errors else None
