"""AGNES beside SciPy. Run as a module, it shows the time and memory of one large fit instead:

python -m benches.bench_agnes [SERIES]
"""

import sys
import time
from functools import cache

import numpy as np
import tsdistances
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

import warpmatch as wm
from benches.data import walks
from benches.harness import Row, assert_close, peak_memory


def ours(X, count, **parameters):
    model = wm.AGNES(count, **parameters).fit(X)
    medoid_of_each = model.medoid_indices_[model.labels_]
    return model.linkage_matrix_, medoid_of_each, model.agglomerative_coefficient_


def with_scipy(condensed, count, square=None):
    """All that `fit` gives: the tree, its cut, the medoids and the coefficient."""
    tree = linkage(condensed, "average")
    labels = fcluster(tree, count, "maxclust")
    square = squareform(condensed) if square is None else square
    medoid_of_each = np.empty(len(labels), np.intp)
    for label in range(1, count + 1):
        members = np.flatnonzero(labels == label)
        medoid_of_each[members] = members[square[np.ix_(members, members)].sum(axis=1).argmin()]
    firsts = tree[np.nonzero(tree[:, :2] < len(labels))[0], 2]
    return tree, medoid_of_each, 1 - firsts.mean() / tree[-1, 2]


def assert_all_close(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert_close(one, other)


def rows(threads):
    matrix = cache(lambda n: pdist(walks(n, 12)))
    yield Row(
        "AGNES, precomputed, 10,000 series, against SciPy's tree alone",
        lambda: ours(matrix(10_000), 8, metric="precomputed")[0],
        {"SciPy": lambda: linkage(matrix(10_000), "average")},
        target=2,
    )
    for n in (10_000, 3000, 1000, 21):
        yield Row(
            f"AGNES, precomputed, {n:,} series",
            lambda n=n: ours(matrix(n), 8, metric="precomputed"),
            {"SciPy": lambda n=n: with_scipy(matrix(n), 8)},
            target=2,
            check=assert_all_close,
        )
    for X in (walks(21, 144), walks(500, 144)):

        def peer(X=X):
            square = tsdistances.dtw_distance(X, par=threads > 1) ** 0.5
            return with_scipy(squareform(square, checks=False), 4, square)

        yield Row(
            f"AGNES, {len(X)} series of 144",
            lambda X=X: ours(X, 4),
            {"tsdistances and SciPy": peer},
            target=2,
            check=assert_all_close,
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
