"""Distance matrices. Each peer gets its own fastest call, and its own layout ready made."""

import math
import subprocess

import numpy as np
import tsdistances
from aeon.distances import dtw_pairwise_distance
from dtaidistance import dtw as dtai
from dtaidistance import dtw_ndim
from tslearn.metrics import cdist_dtw
from tslearn.utils import to_time_series_dataset

import warpmatch as wm
from benches.data import ragged, walks
from benches.harness import ROOT, InWildboar, Row


def peers(X, threads, radius=None, parallelogram=False):
    """The peers that can compute this very matrix."""
    mixed = isinstance(X, list)
    many_channels, n = X[0].ndim == 2, len(X[0])
    channels_first = [x[None] for x in X] if mixed else X.swapaxes(1, -1).copy()
    padded = to_time_series_dataset(X)
    # Half a sample more keeps a peer's rounding down from losing one.
    share = None if radius is None else (radius + 0.5) / n
    aeon_window = {"itakura_max_slope": 2 / n + 1e-9} if parallelogram else {"window": share}
    tslearn_window = {"itakura_max_slope": 2} if parallelogram else {"sakoe_chiba_radius": radius}

    def wildboar():
        from wildboar.distance import pairwise_distance

        r = 1.0 if radius is None else (radius + 1.5) / n
        return pairwise_distance(X, metric="dtw", metric_params={"r": r}, n_jobs=threads)

    found = {
        "aeon": lambda: np.sqrt(
            dtw_pairwise_distance(channels_first, n_jobs=threads, **aeon_window)
        ),
        "tslearn": lambda: cdist_dtw(padded, n_jobs=threads, **tslearn_window),
    }
    if parallelogram:
        return found
    found["dtaidistance"] = lambda: (dtw_ndim if many_channels else dtai).distance_matrix(
        X, window=None if radius is None else radius + 1, use_c=True, parallel=threads > 1
    )
    if not (many_channels or mixed):
        band = 1.0 if radius is None else (radius - 0.5) / n
        found["tsdistances"] = lambda: np.sqrt(
            tsdistances.dtw_distance(X, band=band, par=threads > 1)
        )
        found["wildboar"] = InWildboar(wildboar)
    return found


class BareLoop:
    """The inner loop alone, in Rust, as if it did this many pairs."""

    def __init__(self, pairs):
        self.pairs = pairs

    def measure(self):
        command = "cargo run --quiet --release --package warpmatch-dtw --example bare_loop"
        total, seconds = map(float, subprocess.check_output(command.split(), cwd=ROOT).split())
        return total, seconds * self.pairs


def rows(threads):
    def row(name, X, target, window=None, **peer_window):
        return Row(
            name, lambda: wm.pairwise(X, window=window), peers(X, threads, **peer_window), target
        )

    for count, n in [(300, 100), (200, 144), (200, 500), (200, 2000)]:
        X, size, radius = walks(count, n), f"{count} x {n:,}", math.ceil(n / 10)
        yield row(f"{size}, no window", X, 15)
        yield row(f"{size}, 10% band", X, 15, radius, radius=radius)
        yield row(f"{size}, parallelogram", X, 15, wm.Parallelogram(), parallelogram=True)
    yield row("1,000 x 24", walks(1000, 24), 10)
    yield row("200 of lengths 50 to 300", ragged(200, 50, 300), 10)
    yield row("200 x 100, 3 channels", walks(200, 100, 3), 8)
    yield row("200 x 100, 12 channels", walks(200, 100, 12), 8)

    X = walks(600, 144)
    double = {"double precision": lambda: wm.pairwise(X)}
    yield Row(
        "600 x 144, single precision",
        lambda: wm.pairwise(X, precision="single"),
        double,
        1.7,
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=1e-5),
    )
    yield Row(
        "600 x 144, all threads",
        lambda: wm.pairwise(X),
        {"one thread": lambda: wm.pairwise(X, n_jobs=1)},
        0.9 * threads,
    )
    yield Row(
        "600 x 144, parallelogram (62% less time is 2.63x)",
        lambda: wm.pairwise(X, window=wm.Parallelogram()),
        {"no window": lambda: wm.pairwise(X)},
        2.63,
        lambda ours, theirs: np.testing.assert_array_less(theirs, ours + 1e-12),
    )
    xs, ys = (
        np.tile(np.arange(144.0) * step % period, (200, 1)) for step, period in [(7, 13), (5, 11)]
    )
    yield Row(
        "200 against 200 x 144, one thread, beside the bare inner loop",
        lambda: wm.pairwise(xs, ys, root=False, n_jobs=1)[0, 0],
        {"bare loop": BareLoop(200 * 200)},
        0.85,
    )
