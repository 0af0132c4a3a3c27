"""Nearest neighbours on a Dask cluster."""

from contextlib import closing
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpmatch import _core
from warpmatch._input import Collection, Floats, prepare
from warpmatch._options import parse
from warpmatch._run import Run, allocate
from warpmatch._scale import remote

_MOST_QUERIES = 4096


@dataclass(frozen=True)
class Job:
    """All that a worker needs. A tile is some of the queries against some of the series."""

    queries: Collection
    series: Collection
    k: int
    options: dict[str, Any]
    n_jobs: int

    def __call__(self, tile: tuple[slice, slice], run: Run) -> tuple[Floats, NDArray[np.intp]]:
        parsed, (rows, columns) = parse(self.options), tile
        series, queries = prepare(parsed, run, X=self.series[columns], queries=self.queries[rows])
        k = min(self.k, len(series))
        distances, indices = _core.nearest(parsed.core, queries, series, k, run)
        indices[indices >= 0] += columns.start
        return distances.reshape(-1, k), indices.reshape(-1, k)

    def run_on(self, client: Any, pair_effort: int, run: Run) -> tuple[Floats, NDArray[np.intp]]:
        n, m = len(self.queries), len(self.series)
        pairs = max(1, min(remote.TILE_EFFORT // pair_effort, n * m // remote.thread_count(client)))
        # Long rows prune best, but a tile needs some queries to repay preparing its series.
        height = min(n, _MOST_QUERIES, max(pairs // m, min(pairs, 32)))
        width = max(1, pairs // height)
        rows = [slice(top, top + height) for top in range(0, n, height)]
        columns = [slice(left, left + width) for left in range(0, m, width)]
        distances = allocate((n, self.k), np.float64, "ask for fewer queries or a smaller k")
        indices = allocate((n, self.k), np.intp, "ask for fewer queries or a smaller k")
        distances[:], indices[:] = np.inf, -1

        done, total = 0, len(rows) * len(columns)
        run.advance(done, total)
        results = remote.in_order(client, self, product(rows, columns), self.n_jobs, run.step())
        with closing(results):
            for (part, _), found in zip(product(rows, columns), results, strict=True):
                # The tiles of a row come in order, so a stable sort keeps ties at the lowest index.
                both = np.hstack([distances[part], found[0]]), np.hstack([indices[part], found[1]])
                best = both[0].argsort(axis=1, kind="stable")[:, : self.k]
                distances[part], indices[part] = (np.take_along_axis(a, best, 1) for a in both)
                done += 1
                run.advance(done, total)
        return distances, indices
