"""One distance and one path."""

import numpy as np
import tsdistances
from aeon import distances as aeon
from dtaidistance import dtw as dtai
from tslearn import metrics as tslearn

import warpmatch as wm
from benches.data import walks
from benches.harness import InWildboar, Row


def distance_peers(x, y, threads):
    def wildboar():
        from wildboar.distance.dtw import dtw_distance

        return dtw_distance(x, y)

    peers = {
        "dtaidistance": lambda: dtai.distance_fast(x, y, use_pruning=False),
        "tsdistances": lambda: tsdistances.dtw_distance(x, y, par=threads > 1) ** 0.5,
        "wildboar": InWildboar(wildboar),
    }
    if len(x) <= 10_000:  # These two fill the whole table.
        peers["aeon"] = lambda: aeon.dtw_distance(x, y) ** 0.5
        peers["tslearn"] = lambda: tslearn.dtw(x, y)
    return peers


def path_peers(x, y):
    def wildboar():
        from wildboar.distance.dtw import dtw_mapping

        return np.column_stack(dtw_mapping(x, y, return_index=True)[1])

    return {
        "aeon": lambda: aeon.dtw_alignment_path(x, y)[0],
        "dtaidistance": lambda: dtai.warping_path_fast(x, y),
        "tslearn": lambda: tslearn.dtw_path(x, y)[0],
        "wildboar": InWildboar(wildboar),
    }


def rows(threads):
    for n, target in [(16, 1), (144, 8), (4000, 8), (50_000, 15)]:
        x, y = walks(2, n)
        yield Row(
            f"distance, length {n:,}",
            lambda x=x, y=y: wm.dtw(x, y),
            distance_peers(x, y, threads),
            target,
        )
    for n in (144, 4000):
        x, y = walks(2, n)
        yield Row(f"path, length {n:,}", lambda x=x, y=y: wm.align(x, y).path, path_peers(x, y), 5)
    x, y = walks(2, 1_000_000)
    peer = {"dtaidistance": lambda: dtai.distance_fast(x, y, window=101, use_pruning=False)}
    yield Row("distance, length 1,000,000, radius 100", lambda: wm.dtw(x, y, window=100), peer)
    yield Row("path, length 1,000,000, radius 100", lambda: wm.align(x, y, window=100))
    yield Row("path, length 100,000", lambda: wm.align(x[:100_000], y[:100_000]))
