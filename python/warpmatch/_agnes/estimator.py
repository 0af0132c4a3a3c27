"""AGNES as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from warpmatch import _checks
from warpmatch._agnes import assign, merging, tree
from warpmatch._agnes.distances import (
    Distances,
    Floats,
    Indices,
    as_matrix,
)
from warpmatch._agnes.linkages import LINKAGES
from warpmatch._estimator import DTWEstimator, select
from warpmatch._input import Collection, private_copy
from warpmatch._options import parse
from warpmatch._pairwise import pairwise
from warpmatch._run import Progress, Run, allocate
from warpmatch._windows import Window

_METRICS = ("dtw", "euclidean", "precomputed")
_ADVICE = "fit on a sample of the series and predict the rest"


class AGNES(ClusterMixin, DTWEstimator):
    """Agglomerative nesting: merge the two closest clusters until one is left, then cut the tree.

    Parameters
    ----------
    n_clusters : int, optional
        Cut into exactly this many clusters. With neither this nor `distance_threshold`, the
        silhouette chooses from 2 to 12, preferring cuts that do more than split off outliers.
    distance_threshold : float, optional
        Leave clusters apart if they are this far apart or further.
    linkage : {"average", "single", "complete", "weighted", "ward"}
        The distance between two clusters, as in SciPy. "ward" presumes Euclidean distances.
    metric : {"dtw", "euclidean", "precomputed"}
        With "precomputed", `fit` takes a square or condensed matrix, and only reads it.
    window : optional
        The warping window, as in `warpmatch.dtw`.
    dtw_options : dict, optional
        Other options of `warpmatch.dtw`. The distance must be symmetric; `soft`, `max_distance`
        and a callable `cost` are refused.
    n_jobs, progress, timeout
        As in `warpmatch.pairwise`. The timeout is for a whole `fit` or `predict`.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each series' cluster. Clusters are numbered from 0 in order of their first member.
    n_clusters_ : int
    linkage_matrix_ : ndarray of shape (n - 1, 4)
        The whole tree, for `scipy.cluster.hierarchy`.
    medoid_indices_ : ndarray of shape (n_clusters_,)
        In each cluster, the series with the least sum of distances to the others.
    medoids_ : ndarray or list
        Those series, or None with a precomputed matrix.
    agglomerative_coefficient_ : float
        The mean over series of 1 - (height of its first merge) / (height of the last merge).
        Near 1, the clusters are tight and far apart.
    silhouettes_ : dict of int to float
        The silhouette of each count that an automatic cut tried; empty with any other cut.

    Examples
    --------
    >>> import warpmatch as wm
    >>> series = [[0, 5, 0, 0], [0, 0, 0, 5, 0], [9, 9, 2], [0, 4, 0], [9, 2, 2, 2]]
    >>> model = wm.AGNES(2).fit(series)
    >>> model.labels_
    array([0, 0, 1, 0, 1])
    >>> model.predict([[8, 8, 8, 1]])
    array([1])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        distance_threshold: float | None = None,
        linkage: str = "average",
        metric: str = "dtw",
        window: Window = None,
        dtw_options: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance_threshold = distance_threshold
        self.linkage = linkage
        self.metric = metric
        self.window = window
        self.dtw_options = dtw_options
        self.n_jobs = n_jobs
        self.progress = progress
        self.timeout = timeout

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster X: (n, time), (n, time, channels), or a list of series of any lengths.

        A precomputed X is (n, n), or (n * (n - 1) / 2,) in SciPy's condensed order. `y` is unused.
        """
        self._check_cut()
        linkage = _checks.choice("linkage", self.linkage, LINKAGES)
        options = self._metric_options()
        with self._run() as run:
            if self.metric == "precomputed":
                series, distances = None, Distances.checked(as_matrix(X), run)
                self._check_count(distances.n)
                store = allocate((merging.room(distances.n),), np.float64, _ADVICE)
            else:
                series = private_copy(self._read(X))
                distances, store = self._measure(series, options, run)
            merged = merging.linkage_matrix(distances, linkage, store, run)
            count, silhouettes = self._choose_count(distances, merged, run)
            labels = tree.cut(merged, count)
            medoids = tree.medoids(distances, labels, run)
        self._note_columns(X)
        self._series, self._fitted_options, self._fitted_metric = series, options, self.metric
        self.labels_, self.n_clusters_, self.silhouettes_ = labels, count, silhouettes
        self.linkage_matrix_, self.medoid_indices_ = merged, medoids
        self.agglomerative_coefficient_ = tree.agglomerative_coefficient(merged)
        self.medoids_: Collection | None = None
        if series is not None:
            self.medoids_ = private_copy(select(series, medoids))
        return self

    def predict(self, X: Any) -> Indices:
        """For each of m new series, the cluster whose members are nearest on average: shape (m,).

        A precomputed X is (m, n): the distances from the new series to the fitted ones.
        """
        check_is_fitted(self, "labels_")
        with self._run() as run:
            if self._series is None:
                labels = assign.by_distances(as_matrix(X), self.labels_, run)
                self._check_columns(X)
                return labels
            new = self._read(X)
            self._check_columns(X)
            if self._fitted_metric == "euclidean":
                _check_one_length(new, self._series[0], self._fitted_options)
            return assign.by_series(new, self._series, self.labels_, self._fitted_options, run)

    def _check_cut(self) -> None:
        if self.n_clusters is not None and self.distance_threshold is not None:
            raise ValueError("give n_clusters or distance_threshold, not both")
        if self.n_clusters is not None:
            _checks.integer("n_clusters", self.n_clusters, at_least=1)
        if self.distance_threshold is not None:
            _checks.number("distance_threshold", self.distance_threshold, at_least=0, finite=False)

    def _check_count(self, n: int) -> None:
        if n < 2:
            raise ValueError(f"AGNES needs at least 2 series, but X has n_samples={n}")
        if self.n_clusters is not None and self.n_clusters > n:
            raise ValueError(f"n_clusters is {self.n_clusters}, but X has only {n} series")

    def _metric_options(self) -> dict[str, Any]:
        metric = _checks.choice("metric", self.metric, _METRICS)
        options = self._options(refuse=("soft", "max_distance"), symmetric=True)
        if metric == "dtw":
            return options
        allowed = {"z_normalize", "time_axis"} if metric == "euclidean" else set()
        if allowed and options.get("missing") == "interpolate":  # "drop" would change lengths
            allowed.add("missing")
        if allowed and options.get("root"):
            allowed.add("root")
        parse(options).refuse(f"with metric={metric!r}", *sorted(options.keys() - allowed))
        return {**options, "window": 0}  # no warping is the Euclidean distance

    def _measure(
        self, series: Collection, options: dict[str, Any], run: Run
    ) -> tuple[Distances, Floats]:
        """The distances, and room to merge them: taken together, to fail before the work."""
        n = len(series)
        self._check_count(n)
        if self.metric == "euclidean":
            _check_one_length(series, series[0], options)
        pairs = n * (n - 1) // 2
        memory = allocate((pairs + merging.room(n),), np.float64, _ADVICE)
        pairwise(series, condensed=True, out=memory[:pairs], **run.controls(), **options)
        return Distances.checked(memory[:pairs], run), memory[pairs:]

    def _choose_count(
        self, distances: Distances, merged: Floats, run: Run
    ) -> tuple[int, dict[int, float]]:
        if self.n_clusters is not None:
            return int(self.n_clusters), {}
        if self.distance_threshold is not None:
            return 1 + int(np.count_nonzero(merged[:, 2] >= self.distance_threshold)), {}
        return tree.automatic_count(distances, merged, run)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _check_one_length(series: Collection, model: Floats, options: dict[str, Any]) -> None:
    axis = -1 if options.get("time_axis") == 1 else 0
    for i, one in enumerate(series if isinstance(series, list) else series[:1]):
        if one.shape[axis] != model.shape[axis]:
            raise ValueError(
                f"metric='euclidean' needs series of one length, but series {i} of X has "
                f"{one.shape[axis]} points, not {model.shape[axis]}; metric='dtw' takes any lengths"
            )
