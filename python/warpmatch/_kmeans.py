"""k-means under DTW."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from warpmatch import _checks, _core
from warpmatch._barycenter import average, check_for_averages, laid_out_like
from warpmatch._estimator import DTWEstimator
from warpmatch._input import Collection, CollectionLike, Floats, as_collection, prepare, time_first
from warpmatch._nearest import Neighbours, nearest_prepared
from warpmatch._options import Parsed, parse
from warpmatch._run import Progress, Run, allocate
from warpmatch._windows import Window


class KMeans(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, DTWEstimator):
    """k-means with DTW distances, and DTW averages as centres.

    Each iteration gives every series to its nearest centre, and then improves each centre by some
    rounds of `barycenter`. No cluster is left empty: an idle centre moves to the series that is
    furthest from its own.

    Parameters
    ----------
    n_clusters
        At most the number of series.
    window, dtw_options
        The window, and a dict of the other options that `barycenter` takes.
    n_init
        Starts to try. The one of least inertia is kept.
    max_iter, tol
        A start ends after `max_iter` iterations, or once the labels are unchanged and the inertia
        falls by less than the share `tol`.
    init
        `"k-means++"`, or `n_clusters` series to start from.
    averaging_rounds
        The most rounds of averaging in one iteration.
    random_state
        Seeds k-means++.

    Attributes
    ----------
    labels_
        `(n,)`.
    cluster_centers_
        `(n_clusters, time)` or `(n_clusters, time, channels)`; a list if their lengths differ.
    inertia_
        The sum of the squared distances from the series to their centres.
    n_iter_
        The iterations of the start that was kept.

    Examples
    --------
    >>> import warpmatch as wm
    >>> X = [[0, 5, 0, 0], [0, 0, 5, 0], [9, 9, 8], [9, 8, 8, 8]]
    >>> model = wm.KMeans(2, random_state=0)
    >>> labels = model.fit_predict(X)
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    >>> list(model.set_output(transform="pandas").transform(X).columns)
    ['kmeans0', 'kmeans1']
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        window: Window = None,
        dtw_options: Mapping[str, Any] | None = None,
        n_init: int = 1,
        max_iter: int = 50,
        tol: float = 1e-4,
        init: str | CollectionLike = "k-means++",
        averaging_rounds: int = 3,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.window = window
        self.dtw_options = dtw_options
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.averaging_rounds = averaging_rounds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.timeout = timeout

    def fit(self, X: CollectionLike, y: object = None) -> Self:
        """Cluster X: `(n, time)`, `(n, time, channels)`, or a list of series."""
        options = self._options()
        parsed, given = parse(options), self._read(X)
        check_for_averages(parsed, "KMeans")
        for name in ("n_clusters", "n_init", "max_iter", "averaging_rounds"):
            _checks.integer(name, getattr(self, name), at_least=1)
        _checks.number("tol", self.tol, at_least=0)
        if self.n_clusters > len(given):
            raise ValueError(f"n_clusters={self.n_clusters} is above n_samples={len(given)}")
        random = check_random_state(self.random_state)
        with self._run() as run:
            (series,) = prepare(parsed, run, X=given)
            space, outcomes = _Space(parsed, series, run.step()), []
            starts = self.n_init if isinstance(self.init, str) else 1
            run.advance(0, starts * self.max_iter)
            for start in range(starts):
                centres = self._first_centres(space, given, random)
                outcomes.append(self._iterate(space, centres, run, start, starts))
            run.advance(starts * self.max_iter, starts * self.max_iter)
        inertia, n_iter, labels, centres = min(outcomes, key=lambda outcome: outcome[0])

        self.inertia_, self.n_iter_, self.labels_ = inertia, n_iter, labels
        centres = [laid_out_like(given[0], centre, parsed) for centre in centres]
        alike = len({centre.shape for centre in centres}) == 1
        self.cluster_centers_: Collection = np.stack(centres) if alike else centres
        self._fitted_options, self._n_features_out = options, len(centres)
        self._note_columns(X)
        return self

    def predict(self, X: CollectionLike) -> NDArray[np.intp]:
        """`(n,)`: each series' nearest centre."""
        return self._nearest_centres(X)[1][:, 0]

    def transform(self, X: CollectionLike) -> Floats:
        """`(n, n_clusters)`: each series' distance to each centre."""
        with self._run() as run:
            space, centres = self._beside_centres(X, run)
            return space.distances(centres)

    def score(self, X: CollectionLike, y: object = None) -> float:
        """Minus the sum of the squared distances to the nearest centres."""
        return -float(np.square(self._nearest_centres(X)[0]).sum())

    def _nearest_centres(self, X: CollectionLike) -> Neighbours:
        with self._run() as run:
            space, centres = self._beside_centres(X, run)
            return space.nearest(centres)

    def _beside_centres(self, X: CollectionLike, run: Run) -> tuple["_Space", _core.Collection]:
        check_is_fitted(self, "cluster_centers_")
        given, parsed = self._read(X), parse(self._fitted_options)
        self._check_columns(X)
        # The centres come first, so that X is blamed for other channels.
        centres, series = prepare(parsed, run, cluster_centers_=self.cluster_centers_, X=given)
        return _Space(parsed, series, run), centres

    def _first_centres(
        self, space: "_Space", given: Collection, random: np.random.RandomState
    ) -> list[Floats]:
        if isinstance(self.init, str):
            _checks.choice("init", self.init, ("k-means++",))
            return space.spread_centres(self.n_clusters, random)
        centres = time_first([as_collection(self.init, "init"), given], space.parsed.time_axis)[0]
        if len(centres) != self.n_clusters:
            raise ValueError(f"init has {len(centres)} series, but n_clusters is {self.n_clusters}")
        return list(centres)

    def _iterate(
        self, space: "_Space", centres: list[Floats], run: Run, start: int, starts: int
    ) -> tuple[float, int, NDArray[np.intp], list[Floats]]:
        labels, inertia = space.assign(centres)
        for iteration in range(self.max_iter):
            run.advance(start * self.max_iter + iteration, starts * self.max_iter)
            centres = [
                space.average(np.flatnonzero(labels == k), centre, self.averaging_rounds, self.tol)
                for k, centre in enumerate(centres)
            ]
            last_labels, last_inertia = labels, inertia
            labels, inertia = space.assign(centres)
            if np.array_equal(labels, last_labels) and last_inertia - inertia <= self.tol * inertia:
                break
        return inertia, iteration + 1, labels, centres


@dataclass
class _Space:
    """The prepared series, and what k-means does with them. Centres are `(time, channels)`."""

    parsed: Parsed
    series: _core.Collection
    run: Run

    def _prepared(self, centres: list[Floats]) -> _core.Collection:
        return _core.Collection(self.parsed.core, centres, "init[{}]", self.series.channels, None)

    def distances(self, centres: _core.Collection) -> Floats:
        shape = len(self.series), len(centres)
        out = allocate(shape, np.float64, "pass fewer series at a time")
        _core.fill_matrix(self.parsed.core, self.series, centres, None, False, out, self.run)
        return out

    def nearest(self, centres: _core.Collection) -> Neighbours:
        return nearest_prepared(self.parsed, self.series, centres, 1, self.run)

    def _squared_distances(self, members: NDArray[np.intp]) -> Floats:
        centres = self._prepared([self.series.series(member) for member in members])
        return np.square(self.distances(centres).T)

    def spread_centres(self, count: int, random: np.random.RandomState) -> list[Floats]:
        """Greedy k-means++: each centre is the best of a few, drawn by their squared distance."""
        n, tries = len(self.series), 2 + int(math.log(count))
        chosen = [random.randint(n)]
        gaps = self._squared_distances(np.array(chosen))[0]
        while len(chosen) < count:
            drawn = random.choice(n, tries, p=gaps / gaps.sum() if gaps.any() else None)
            narrowed = np.minimum(gaps, self._squared_distances(drawn))
            best = narrowed.sum(axis=1).argmin()
            chosen.append(drawn[best])
            gaps = narrowed[best]
        return [self.series.series(member) for member in chosen]

    def assign(self, centres: list[Floats]) -> tuple[NDArray[np.intp], float]:
        """The labels and the inertia. Centres that no series chose are replaced in `centres`."""
        for _ in range(len(centres) + 1):
            found = self.nearest(self._prepared(centres))
            distances, labels = found[0][:, 0], found[1][:, 0]
            sizes = np.bincount(labels, minlength=len(centres))
            moved = 0.0
            for idle in np.flatnonzero(sizes == 0):
                furthest = int(np.where(sizes[labels] > 1, distances, -1).argmax())
                sizes[labels[furthest]] -= 1
                moved += distances[furthest]
                centres[idle] = self.series.series(furthest)
                labels[furthest], distances[furthest] = idle, 0
            # A centre that really moved may be the nearest for other series too.
            if moved == 0:
                break
        return labels, float(np.square(distances).sum())

    def average(self, members: NDArray[np.intp], centre: Floats, rounds: int, tol: float) -> Floats:
        return average(self.parsed, self.series, members, centre, rounds, tol, self.run)
