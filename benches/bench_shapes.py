"""Awkward shapes and kinds of input, and growth with size."""

import io
import os
import subprocess
import sys
import tempfile

import numpy as np
import tsdistances
from aeon import distances as aeon
from dtaidistance import dtw as dtai
from dtaidistance import dtw_ndim
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

import warpmatch as wm
from benches.bench_matrices import peers as square_peers
from benches.bench_pairs import distance_peers, path_peers
from benches.data import ragged, walks
from benches.harness import Row


def against_peers(X, Y, threads):
    return {
        "aeon": lambda: np.sqrt(aeon.dtw_pairwise_distance(X[:, None], Y[:, None], n_jobs=threads)),
        "tsdistances": lambda: np.sqrt(tsdistances.dtw_distance(X, Y, par=threads > 1)),
    }


def converted_peers(X, threads):
    """The peers that are fastest on float64 arrays, with the conversion that they need."""
    return {
        "aeon": lambda: np.sqrt(aeon.dtw_pairwise_distance(np.array(X, float), n_jobs=threads)),
        "dtaidistance": lambda: dtai.distance_matrix(
            np.array(X, float), use_c=True, parallel=threads > 1
        ),
        "tsdistances": lambda: np.sqrt(
            tsdistances.dtw_distance(np.array(X, float), par=threads > 1)
        ),
    }


def matrix_rows(threads):
    def square(name, X, radius=None):
        peers = square_peers(X, threads, radius)
        del peers["tslearn"]  # It takes minutes on these, and is never near the fastest.
        return Row(name, lambda: wm.pairwise(X, window=radius), peers, 2)

    yield square("3 series of 7", walks(3, 7))
    yield square("3 series of 1,013", walks(3, 1013))
    yield square("37 series of 331", walks(37, 331))
    yield square("4,001 series of 5", walks(4001, 5))
    yield square("301 series of 257, radius 1", walks(301, 257), 1)
    yield square("41 series of 67, 40 channels", walks(41, 67, 40))
    yield square(
        "61 series of 3 to 1,500",
        [walk[: 3 + k**4 // 8657] for k, walk in enumerate(walks(61, 1500))],
    )
    mixed = ragged(150, 40, 200)
    band = {
        "dtaidistance": lambda: dtai.distance_matrix(
            mixed, window=6, use_c=True, parallel=threads > 1
        )
    }
    yield Row("150 series of 40 to 200, radius 5", lambda: wm.pairwise(mixed, window=5), band, 2)
    many = walks(20_000, 9)
    triangle = {
        "dtaidistance": lambda: dtai.distance_matrix(
            many, use_c=True, parallel=threads > 1, compact=True
        )
    }
    yield Row(
        "20,000 series of 9, condensed",
        lambda: wm.pairwise(many, condensed=True),
        triangle,
        2,
        lambda ours, theirs: np.testing.assert_allclose(ours[::997], np.asarray(theirs)[::997]),
    )
    one, crowd = walks(1, 31, seed=1), walks(100_000, 31)
    for name, X, Y in [("1 against 100,000", one, crowd), ("100,000 against 1", crowd, one)]:
        yield Row(
            f"{name}, length 31",
            lambda X=X, Y=Y: wm.pairwise(X, Y),
            against_peers(X, Y, threads),
            2,
        )
    X = walks(101, 106)
    for name, given in [
        ("lists of lists", X[:, :53].tolist()),
        ("int32", X[:, :53].astype(np.int32)),
        ("strided", X[::-1, ::2]),
    ]:
        yield Row(
            f"101 series of 53, {name}",
            lambda given=given: wm.pairwise(given),
            converted_peers(given, threads),
            2,
        )


def pair_rows(threads):
    for n, m in [(3, 3), (10, 5000), (5000, 10), (23, 29), (331, 257)]:
        x, y = walks(n), walks(m, seed=1)
        yield Row(
            f"distance, {n:,} against {m:,}",
            lambda x=x, y=y: wm.dtw(x, y),
            distance_peers(x, y, threads),
            2,
        )
        yield Row(
            f"path, {n:,} against {m:,}", lambda x=x, y=y: wm.align(x, y).path, path_peers(x, y), 2
        )
    x, y = walks(2, 5003)
    thin = {"dtaidistance": lambda: dtai.distance_fast(x, y, window=2, use_pruning=False)}
    yield Row("distance, 5,003, radius 1", lambda: wm.dtw(x, y, window=1), thin, 2)
    a, b = walks(2, 211, 40)
    wide = {
        "aeon": lambda a=a.T.copy(), b=b.T.copy(): aeon.dtw_distance(a, b) ** 0.5,  # noqa: B008
        "dtaidistance": lambda: dtw_ndim.distance_fast(a, b, use_pruning=False),
    }
    yield Row("distance, 211, 40 channels", lambda: wm.dtw(a, b), wide, 2)
    p, q = walks(2, 53).tolist()
    listed = {"aeon": lambda: aeon.dtw_distance(np.array(p), np.array(q)) ** 0.5}
    yield Row("distance, 53, lists", lambda: wm.dtw(p, q), listed, 2)


def growth_rows():
    """Ten times the size: a hundred times the time for tables, and ten for a band or a search."""
    for scale in (1, 10):
        X, (x, y), series = (
            walks(300 * scale, 100),
            walks(2, 3000 * scale),
            walks(1_000_000 * scale),
        )
        yield Row(f"growth: matrix of {len(X):,} x 100", lambda X=X: wm.pairwise(X, condensed=True))
        yield Row(f"growth: path of {len(x):,}", lambda x=x, y=y: wm.align(x, y))
        yield Row(
            f"growth: radius 50 on {len(series):,}", lambda s=series: wm.dtw(s, s[::-1], window=50)
        )
        yield Row(
            f"growth: search in {len(series):,}",
            lambda s=series: wm.search(walks(128, seed=1), s, window=0.1),
        )


def output_rows(threads):
    X = walks(701, 53)

    def to_file(write):
        with tempfile.TemporaryDirectory() as folder:
            write(f"{folder}/matrix.npy")
            return np.load(f"{folder}/matrix.npy")

    def save(path):
        np.save(path, squareform(tsdistances.dtw_distance(X, par=threads > 1) ** 0.5, checks=False))

    peer = {"tsdistances and NumPy": lambda: to_file(save)}
    yield Row(
        "file of 701 series of 53",
        lambda: to_file(lambda path: wm.pairwise_to_file(X, path)),
        peer,
        2,
    )

    def drawn(draw, *subject):
        figure = Figure()
        draw(*subject, ax=figure.subplots())
        figure.savefig(io.BytesIO())

    alignment, model = wm.align(*walks(2, 100_000), window=100), wm.AGNES(5).fit(X)
    for draw in (wm.plot.costs, wm.plot.matches, wm.plot.warped, wm.plot.lag):
        yield Row(
            f"plot: {draw.__name__}, 100,000 points", lambda draw=draw: drawn(draw, alignment)
        )
    yield Row("plot: dendrogram, 701 series", lambda: drawn(wm.plot.dendrogram, model))
    yield Row("plot: clusters, 701 series", lambda: drawn(wm.plot.clusters, model, X))


def start_rows():
    # An installed package has its bytecode cached.
    caching = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}

    def command(*arguments):
        return lambda: subprocess.check_output([sys.executable, *arguments], env=caching)

    yield Row("start: import numpy", command("-c", "import numpy"))
    yield Row("start: import warpmatch", command("-c", "import warpmatch"))
    yield Row("start: warpmatch --help", command("-m", "warpmatch", "--help"))


def rows(threads):
    yield from matrix_rows(threads)
    yield from pair_rows(threads)
    yield from output_rows(threads)
    yield from growth_rows()
    yield from start_rows()
