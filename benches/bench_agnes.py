"""AGNES beside SciPy. Run as a module, it shows the time and memory of one large fit instead:

python -m benches.bench_agnes [SERIES]
"""

import sys
import time
from functools import cache

import tsdistances
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import warpmatch as wm
from benches.data import walks
from benches.harness import Row, peak_memory


def rows(threads):
    # Ours also checks the matrix, cuts the tree and finds the medoids.
    for n in (10_000, 1000, 21):
        distances = cache(lambda n=n: pdist(walks(n, 12)))
        yield Row(
            f"AGNES, precomputed, {n:,} series",
            lambda matrix=distances: (
                wm.AGNES(8, metric="precomputed").fit(matrix()).linkage_matrix_
            ),
            {"SciPy": lambda matrix=distances: linkage(matrix(), "average")},
            target=2,
        )
    for X in (walks(21, 144), walks(500, 144)):

        def peer(X=X):
            square = tsdistances.dtw_distance(X, par=threads > 1) ** 0.5
            return linkage(squareform(square, checks=False), "average")

        yield Row(
            f"AGNES, {len(X)} series of 144",
            lambda X=X: wm.AGNES(4).fit(X).linkage_matrix_,
            {"tsdistances and SciPy": peer},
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
