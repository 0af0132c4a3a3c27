"""AGNES beside SciPy. Run as a module, it shows the time and memory of one large fit instead:

python -m benches.bench_agnes [SERIES]
"""

import sys
import time
from functools import cache

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

import warpmatch as wm
from benches.harness import Row, peak_memory


def walks(n, length):
    return np.random.default_rng(0).normal(size=(n, length)).cumsum(axis=1)


def rows(threads):
    distances = cache(lambda: pdist(walks(10_000, 12)))
    # Ours also checks the matrix, cuts the tree and finds the medoids.
    yield Row(
        "AGNES, precomputed, 10,000 series",
        lambda: wm.AGNES(8, metric="precomputed").fit(distances()).linkage_matrix_,
        {"SciPy": lambda: linkage(distances(), "average")},
        target=2,
    )


def large_fit(n):
    series, reports = walks(n, 144), []
    model = wm.AGNES(
        window=wm.Parallelogram(),
        progress=lambda done, total: reports.append((done == total, time.perf_counter())),
    )
    start = time.perf_counter()
    memory = peak_memory(lambda: model.fit(series))
    seconds = time.perf_counter() - start
    rest = seconds - (next(at for finished, at in reports if finished) - start)
    print(
        f"AGNES, {n:,} series of 144, parallelogram, automatic cut: {seconds:.1f} s\n"
        f"after the distances: {rest:.2f} s, {rest / seconds:.1%} of the time (target: 15%)\n"
        f"memory: {memory / 1e6:,.0f} MB, {memory / (4 * n * (n - 1)):.2f} times the condensed "
        "matrix (target: 1.3)"
    )


if __name__ == "__main__":
    large_fit(int(sys.argv[1]) if sys.argv[1:] else 30_000)
