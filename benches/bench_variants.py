"""Step patterns, DDTW, WDTW, ADTW, soft-DTW and cost matrices, beside the peers that have each."""

import itertools

import librosa
import numpy as np
import tsdistances
from aeon import distances as aeon
from tslearn import metrics as tslearn

import dtw
import warpmatch as wm
from benches.data import walks
from benches.harness import InWildboar, Row

# librosa has the patterns whose moves are single steps.
LIBROSA = {
    name: {"step_sizes_sigma": np.array(steps), "weights_mul": np.array(weights, float)}
    for name, steps, weights in [
        ("asymmetric", [(1, 0), (1, 1), (1, 2)], [1, 1, 1]),
        ("typeIIc", [(1, 1), (1, 2), (2, 1)], [1, 1, 2]),
    ]
} | {"symmetric1": {}, "symmetric2": {"weights_mul": np.array([2.0, 1, 1])}}


def pattern_matrix(X, step, target):
    """Neither peer has a matrix function or threads, so each is called for every pair."""
    symmetric = wm.StepPattern.named(step).symmetric

    def by_pairs(distance):
        pairs = itertools.combinations(X, 2) if symmetric else itertools.product(X, X)
        return np.array([distance(x, y) for x, y in pairs])

    def by_dtw_python(x, y):
        return dtw.dtw(x, y, step_pattern=step, distance_only=True).distance

    def by_librosa(x, y):
        return librosa.sequence.dtw(x, y, backtrack=False, **LIBROSA[step])[-1, -1]

    peers = {"dtw-python": lambda: by_pairs(by_dtw_python)}
    if step in LIBROSA:
        peers["librosa"] = lambda: by_pairs(by_librosa)
    return Row(
        f"matrix, {len(X)} x {X.shape[1]}, {step}",
        lambda: wm.pairwise(X, condensed=symmetric, cost="euclidean", step=step).ravel(),
        peers,
        target,
    )


def variant_matrices(X, threads):
    def wildboar():
        from wildboar.distance import pairwise_distance

        return pairwise_distance(X, metric="ddtw", n_jobs=threads) ** 2

    def row(name, options, their_options, **more_peers):
        by_aeon = getattr(aeon, f"{name}_pairwise_distance")
        by_tsdistances = getattr(tsdistances, f"{name}_distance")
        peers = {
            "aeon": lambda: by_aeon(X, n_jobs=threads, **their_options),
            "tsdistances": lambda: by_tsdistances(X, par=threads > 1, **their_options),
            **more_peers,
        }
        title = f"matrix, {len(X)} x {X.shape[1]}, {name.upper()}"
        return Row(title, lambda: wm.pairwise(X, root=False, **options), peers, 10)

    yield row("ddtw", {"derivative": True}, {}, wildboar=InWildboar(wildboar))
    # wildboar's WDTW and ADTW give other numbers than aeon's and tsdistances'.
    yield row("wdtw", {"phase_weight": 0.05}, {"g": 0.05})
    yield row("adtw", {"penalty": 1.0}, {"warp_penalty": 1.0})


def soft_matrix(X, threads):
    def check(ours, theirs):  # aeon drops the sign, and leaves the diagonal at 0.
        above = np.triu_indices(len(X), 1)
        np.testing.assert_allclose(np.abs(ours[above]), np.abs(theirs[above]), rtol=1e-9)

    peers = {
        "aeon": lambda: aeon.soft_dtw_pairwise_distance(X, gamma=1.0, n_jobs=threads),
        "tslearn": lambda: tslearn.cdist_soft_dtw(X, gamma=1.0),
    }
    title = f"matrix, {len(X)} x {X.shape[1]}, soft-DTW"
    return Row(title, lambda: wm.pairwise(X, soft=1.0), peers, 5, check)


def path_peers(step, for_dtw_python, for_librosa):
    """The path by dtw-python and librosa, given each one's keywords for the input."""

    def by_dtw_python():
        alignment = dtw.dtw(**for_dtw_python, step_pattern=step)
        return np.column_stack([alignment.index1, alignment.index2])

    peers = {"dtw-python": by_dtw_python}
    if step in LIBROSA:
        peers["librosa"] = lambda: librosa.sequence.dtw(**for_librosa, **LIBROSA[step])[1][::-1]
    return peers


def pattern_path(n, step):
    # Two channels: sums of absolute differences in one would tie, and rounding would pick the path.
    x, y = walks(2, n, 2)
    return Row(
        f"path, length {n:,}, {step}",
        lambda: wm.align(x, y, cost="euclidean", step=step).path,
        path_peers(step, {"x": x, "y": y}, {"X": x.T, "Y": y.T}),
        3,
    )


def costs_path(n, step):
    costs = np.random.default_rng(0).random((n, n))
    peers = path_peers(step, {"x": costs}, {"C": costs})
    if step == "symmetric1":
        peers["tslearn"] = lambda: tslearn.dtw_path_from_metric(costs, metric="precomputed")[0]
    title = f"align_costs, {n:,} x {n:,}, {step}"
    return Row(title, lambda: wm.align_costs(costs, step=step).path, peers, 3)


def rows(threads):
    few = walks(48, 144)
    for step in ("symmetric2", "asymmetric"):
        yield pattern_matrix(few, step, 10)
    for step in ("symmetricP1", "typeIIc", "typeIVc"):
        yield pattern_matrix(few, step, 5)
    yield from variant_matrices(walks(120, 144), threads)
    yield soft_matrix(few, threads)
    for n in (144, 2000):
        for step in ("symmetric2", "asymmetric", "symmetricP1", "typeIVc"):
            yield pattern_path(n, step)
        for step in ("symmetric1", "symmetric2"):
            yield costs_path(n, step)
