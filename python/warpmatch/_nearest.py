"""Exact nearest neighbours."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from warpmatch import _checks, _core
from warpmatch._input import CollectionLike, Floats, as_collection, prepare, time_first
from warpmatch._options import Options, Parsed, parse
from warpmatch._run import Progress, Run

Neighbours = tuple[Floats, NDArray[np.intp]]


def nearest(
    queries: CollectionLike,
    X: CollectionLike,
    k: int = 1,
    *,
    client: Any = None,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> Neighbours:
    """The k series of X that are nearest to each query, with no full matrix.

    It takes the options of `dtw`. The result is exactly that of sorting each row of
    `pairwise(queries, X)`, with ties to the lowest index.

    Parameters
    ----------
    queries, X
        `(n, time)`, `(n, time, channels)`, or a list of series. For one query, pass `[query]`.
    client
        A `dask.distributed.Client` whose workers do the work. `n_jobs` is then the threads for
        each of their tasks, 1 by default.

    Returns
    -------
    distances, indices
        Both `(len(queries), k)`, nearest first. Where fewer than k series are within
        `max_distance`, the rest have the distance `inf` and the index -1.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.nearest([[0, 1, 1, 4]], [[5, 5], [0, 1, 4], [0, 2, 4]], k=2, cost="euclidean")
    (array([[0., 2.]]), array([[1, 2]]))
    """
    parsed = parse(options)
    parsed.refuse("in nearest; it is for one pair, in dtw or align", "function")
    k = _checks.integer("k", k, at_least=1)
    given = as_collection(X, "X"), as_collection(queries, "queries")
    if k > len(given[0]):
        raise ValueError(f"k is {k}, but X holds only {len(given[0])} series")
    with Run(n_jobs, progress, timeout) as run:
        series, asked = prepare(parsed, run, X=given[0], queries=given[1])
        if client is None:
            return nearest_prepared(parsed, asked, series, k, run)
        from warpmatch._scale import neighbours, remote

        remote.check_client(client)
        X, queries = time_first(given, parsed.time_axis)
        job = neighbours.Job(queries, X, k, {**options, "time_axis": 0}, n_jobs or 1)
        return job.run_on(client, _core.pair_effort(parsed.core, asked, series), run)


def nearest_prepared(
    parsed: Parsed, queries: _core.Collection, series: _core.Collection, k: int, run: Run
) -> Neighbours:
    distances, indices = _core.nearest(parsed.core, queries, series, k, run)
    return distances.reshape(-1, k), indices.reshape(-1, k)
