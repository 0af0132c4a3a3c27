"""Puts new series in the cluster whose members are nearest on average."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpmatch import _core
from warpmatch._agnes.distances import Indices, largest_distance, steps
from warpmatch._estimator import select
from warpmatch._input import Collection, prepare
from warpmatch._options import parse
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
    """Works through blocks of the fitted series, in cluster order.

    Only one cluster is ever part summed, so memory stays linear.
    """
    parsed = parse({**options, "time_axis": options.get("time_axis") or 0})  # the fit settled it
    # A fitted series comes first, so that X is blamed for other channels.
    _, series = prepare(parsed, run, fitted=fitted[:1], X=new)
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    ends, width = np.cumsum(sizes), max(64, _BLOCK // len(new))
    best, least = np.zeros(len(new), np.intp), np.full(len(new), np.inf)
    sums = np.zeros(len(new))

    done, total = 0, len(new) * len(order)
    step = run.step(lambda part: (done + part, total))
    for start in range(0, len(order), width):
        block, done = order[start : start + width], start * len(new)
        (members,) = prepare(parsed, run, fitted=select(fitted, block))
        distances = np.empty((len(new), len(block)))
        _core.fill_matrix(parsed.core, series, members, None, False, distances, step)
        for label in np.unique(labels[block]):
            end = ends[label] - start
            sums += distances[:, max(0, end - sizes[label]) : end].sum(axis=1)
            if end <= len(block):
                means, sums = sums / sizes[label], np.zeros(len(new))
                best[means < least] = label
                np.minimum(least, means, out=least)
    return best
