"""Puts new series in the cluster whose members are nearest on average."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpmatch._agnes.distances import Indices, largest_distance, steps
from warpmatch._estimator import select
from warpmatch._input import Collection
from warpmatch._pairwise import pairwise
from warpmatch._run import Run

_BLOCK = 1 << 22  # distances held at a time


def by_distances(matrix: NDArray[Any], labels: Indices, run: Run) -> Indices:
    n, sizes = len(labels), np.bincount(labels)
    if matrix.ndim != 2 or matrix.shape[1] != n:
        raise ValueError(
            f"X must have shape (m, {n}), the distances from m new series to the {n} fitted "
            f"ones, not {matrix.shape}"
        )
    largest_distance(matrix, run)
    sums = (np.bincount(labels, matrix[i].astype(np.float64)) for i in steps(run, len(matrix)))
    return np.array([(row / sizes).argmin() for row in sums], np.intp)


def by_series(
    new: Collection, fitted: Collection, labels: Indices, options: dict[str, Any], run: Run
) -> Indices:
    """Works through blocks of the fitted series, so that errors number the new ones rightly.

    The blocks go in cluster order. Only one cluster is ever part summed, so memory stays linear.
    """
    options = {**options, "time_axis": options.get("time_axis") or 0}  # the fit settled it
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    ends, width = np.cumsum(sizes), max(64, _BLOCK // len(new))
    best, least = np.zeros(len(new), np.intp), np.full(len(new), np.inf)
    sums = np.zeros(len(new))

    def report(start: int, size: int, done: int, total: int) -> None:
        run.advance(len(new) * start + len(new) * size * done // total, len(new) * len(order))

    for start in range(0, len(order), width):
        block = order[start : start + width]
        controls = run.controls()
        controls["progress"] = partial(report, start, len(block))
        distances = pairwise(new, select(fitted, block), **controls, **options)
        for label in np.unique(labels[block]):
            end = ends[label] - start
            sums += distances[:, max(0, end - sizes[label]) : end].sum(axis=1)
            if end <= len(block):
                means, sums = sums / sizes[label], np.zeros(len(new))
                best[means < least] = label
                np.minimum(least, means, out=least)
    return best
