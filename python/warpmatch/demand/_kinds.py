"""The kinds of days of one group. It needs NumPy and the estimators, and no extra."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import warpmatch as wm
from warpmatch._run import Run
from warpmatch.demand._days import Days, Floats
from warpmatch.demand._options import HOUR, MINUTE

FEWEST_DAYS = 3
_NEIGHBOURS = 5
_TIMINGS = 3  # of a job of milliseconds, which warming up would otherwise swamp


class Method(NamedTuple):
    name: str
    labels: NDArray[np.intp]
    seconds: float
    agreement: float


@dataclass(frozen=True, eq=False)
class Kinds:
    """One group's days, clustered: an entry of `Result.groups`.

    Attributes
    ----------
    days : Days
    model : AGNES
        Fitted on the distances between days; `warpmatch.plot` can draw it.
    series : ndarray of shape (days, slots)
        What was clustered: the values, or with `shape` each day's over their mean.
    scores : ndarray of shape (days,)
        The mean distance to the five nearest days, on the raw values.
    unusual : ndarray of shape (days,), of bool
    nearest_usual : ndarray of shape (days,)
        The index of the nearest other day that is not unusual.

    Examples
    --------
    >>> from warpmatch import datasets, demand
    >>> made = datasets.make_demand(random_state=0)
    >>> (kinds,) = demand.cluster(demand.Days(made.dates, made.counts)).groups
    >>> print(kinds.days.dates[kinds.unusual])
    ['2024-01-17']
    """

    days: Days
    window: Any
    shape: bool
    model: "wm.AGNES"
    series: Floats
    scores: Floats
    fence: float
    nearest_usual: NDArray[np.intp]
    methods: tuple[Method, ...]

    @property
    def unusual(self) -> NDArray[np.bool_]:
        """`(n_days,)`: whether each score is above the fence."""
        return self.scores > self.fence

    @cached_property
    def means(self) -> Floats:
        """`(clusters, slots)`: each cluster's mean day, in raw values."""
        labels = self.model.labels_
        return np.array([self.days.values[labels == k].mean(axis=0) for k in np.unique(labels)])

    def peaks(self) -> list[list[int]]:
        """The slots of up to three clear peaks in each cluster's mean day, in order of time."""
        from scipy.ndimage import gaussian_filter1d
        from scipy.signal import find_peaks

        slots, slot, peaks = self.means.shape[1], self.days.slot, []
        smooth = gaussian_filter1d(self.means, 15 * MINUTE / slot, mode="wrap")
        # Three days in a row, because a peak may lie across midnight.
        for days, size in zip(np.tile(smooth, 3), np.ptp(smooth, axis=1), strict=True):
            found = find_peaks(days, prominence=0.15 * size, distance=max(1, 2 * HOUR // slot))[0]
            found = found[found // slots == 1]
            peaks.append(sorted((found[np.argsort(-days[found])[:3]] - slots).tolist()))
        return peaks

    def leads(self, values: Floats, labels: NDArray[np.intp]) -> Floats:
        """By how many minutes each day runs ahead of its cluster's mean day.

        This is the mean shift along the warping path, weighted by the demand: in a quiet night
        the path wanders freely. Both days are scaled first, or more orders would pass for earlier.
        """
        days, means = _shares(values), _shares(self.means)[labels]
        paths = [wm.align(x, y, window=self.window).path for x, y in zip(days, means, strict=True)]
        day = np.repeat(np.arange(len(paths)), list(map(len, paths)))
        own, usual = np.concatenate(paths).T
        days, means = (part - part.min(axis=1, keepdims=True) for part in (days, means))
        weights = np.minimum(days[day, own], means[day, usual])
        totals = np.bincount(day, weights)
        leads: Floats = np.bincount(day, weights * (usual - own)) / np.where(totals, totals, 1)
        return leads * self.days.slot / MINUTE

    def sees_only_part(self, new: Days) -> bool:
        """A table of one day has no others to show what it lacks, but the known days can."""
        active = np.flatnonzero(new.values.any(axis=0))
        if not len(active) or new.slot != self.days.slot:
            return False
        sizes = np.abs(self.days.values)
        if new.closed is not None and np.median(sizes[:, new.closed], axis=0).any():
            return True
        inside = sizes[:, active[0] : active[-1] + 1].sum(axis=1)
        return bool((inside < 0.9 * sizes.sum(axis=1)).mean() > 0.9)

    def place(self, new: Days, run: Run) -> tuple[NDArray[np.intp], Floats]:
        """The clusters and outlier scores of new days."""
        if (new.slot, new.start) != (self.days.slot, self.days.start):
            raise ValueError(
                f"the new days have {len(new.times)} slots from {new.times[0]}, but the known ones "
                f"have {len(self.days.times)} from {self.days.times[0]}"
            )
        raw = wm.pairwise(new.values, self.days.values, window=self.window, **run.controls())
        distances = raw
        if self.shape:
            distances = wm.pairwise(
                _shares(new.values), self.series, window=self.window, **run.controls()
            )
        return self.model.predict(distances), _scores(raw)


def fit(
    days: Days, n_clusters: int | None, window: Any, shape: bool, compare: bool, run: Run
) -> Kinds:
    series = _shares(days.values) if shape else days.values
    distances = wm.pairwise(series, window=window, **run.controls())
    controls = run.controls(progress=False)
    model = wm.AGNES(n_clusters, metric="precomputed", **controls).fit(distances)
    model.timeout = None  # The deadline is this call's, not a later `predict`'s.
    if shape:
        wm.pairwise(days.values, window=window, out=distances, **run.controls())
    np.fill_diagonal(distances, np.inf)
    scores = _scores(distances)
    # Tukey's fence, and at least half as far again as the median day, so even data has no outlier.
    low, median, high = np.quantile(scores, [0.25, 0.5, 0.75])
    fence = float(max(high + 1.5 * (high - low), 1.5 * median))
    distances[:, scores > fence] = np.inf
    methods = _compare(series, model, run) if compare else ()
    return Kinds(
        days, window, shape, model, series, scores, fence, distances.argmin(axis=1), methods
    )


def _shares(values: Floats) -> Floats:
    sizes = np.abs(values).mean(axis=1, keepdims=True)
    shares: Floats = values / np.where(sizes > 0, sizes, 1.0)
    return shares


def _scores(distances: Floats) -> Floats:
    # In under three weeks a weekend day has fewer than five of its kind, and is not odd for that.
    count = min(_NEIGHBOURS, max(1, distances.shape[1] // 7 * 2 - 1))
    blocks = (distances[start : start + 256] for start in range(0, len(distances), 256))
    nearest = [np.sort(np.partition(block, count - 1)[:, :count]).mean(axis=1) for block in blocks]
    return np.concatenate(nearest)


def _compare(series: Floats, model: "wm.AGNES", run: Run) -> tuple[Method, ...]:
    """The three methods of Li, Li and Li, each cut into as many clusters as `model`."""
    from sklearn.metrics import adjusted_rand_score

    methods = []
    for name, window in (
        ("Euclidean", 0),
        ("DTW", None),
        ("parallelogram DTW", wm.Parallelogram()),
    ):
        seconds = []
        for _ in range(_TIMINGS if len(series) < 100 else 1):
            other = wm.AGNES(model.n_clusters_, window=window, **run.controls())
            start = time.perf_counter()
            labels = other.fit(series).labels_
            seconds.append(time.perf_counter() - start)
        agreement = adjusted_rand_score(model.labels_, labels)
        methods.append(Method(name, labels, min(seconds), agreement))
    return tuple(methods)
