"""DDTW, WDTW and ADTW against aeon, and soft-DTW against tslearn."""

import warnings

import numpy as np
import pytest
from aeon import distances as aeon

import warpmatch as wm

with warnings.catch_warnings(action="ignore"):  # It warns of its own optional dependencies.
    from tslearn import metrics as tslearn

VARIANTS = [
    ("ddtw", {}, {"derivative": True}),
    ("wdtw", {"g": 0.05}, {"phase_weight": 0.05}),
    ("wdtw", {"g": 0.7}, {"phase_weight": 0.7}),
    ("wddtw", {"g": 0.2}, {"derivative": True, "phase_weight": 0.2}),
    ("adtw", {"warp_penalty": 0.1}, {"penalty": 0.1}),
    ("adtw", {"warp_penalty": 3.0}, {"penalty": 3.0}),
]
LENGTHS = [(4, 4), (5, 30), (33, 21), (50, 50)]

every_variant = pytest.mark.parametrize(("name", "theirs", "ours"), VARIANTS, ids=str)


def walks(lengths, channels):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(n, channels)).cumsum(axis=0) for n in lengths]


def compare_with_aeon(x, y, name, theirs, ours):
    path, distance = getattr(aeon, f"{name}_alignment_path")(x.T.copy(), y.T.copy(), **theirs)
    alignment = wm.align(x, y, root=False, **ours)
    assert alignment.distance == pytest.approx(distance, rel=1e-12)
    assert wm.dtw(x, y, root=False, **ours) == alignment.distance
    if name == "adtw":  # aeon walks back without the penalty, so its own path can cost more.
        i, j = alignment.path.T
        penalties = ours["penalty"] * np.count_nonzero(np.diff(i) != np.diff(j))
        assert ((x[i] - y[j]) ** 2).sum() + penalties == pytest.approx(distance, rel=1e-12)
    else:  # aeon counts the points of a derivative from 0.
        np.testing.assert_array_equal(alignment.path - ours.get("derivative", 0), path)


@every_variant
@pytest.mark.parametrize("channels", [1, 3])
def test_aeon_on_one_pair(name, theirs, ours, channels):
    for lengths in LENGTHS:
        compare_with_aeon(*walks(lengths, channels), name, theirs, ours)


@every_variant
def test_aeon_with_a_band(name, theirs, ours):
    radius = int(0.1 * (48 if "derivative" in ours else 50))
    x, y = walks((50, 50), 2)
    compare_with_aeon(x, y, name, {**theirs, "window": 0.1}, {**ours, "window": radius})


@every_variant
def test_aeon_on_a_ragged_matrix(name, theirs, ours):
    X = walks(range(10, 43, 3), 2)
    distance = getattr(aeon, f"{name}_distance")
    wanted = [[distance(x.T.copy(), y.T.copy(), **theirs) for y in X] for x in X]
    np.testing.assert_allclose(wm.pairwise(X, root=False, **ours), wanted, rtol=1e-12)


@pytest.mark.parametrize("gamma", [0.001, 0.1, 1.0, 50.0])
@pytest.mark.parametrize("channels", [1, 3])
def test_soft_dtw(gamma, channels):
    X = walks([3, 4, 9, 20, 21, 33, 50, 50, 64], channels)
    wanted = [[tslearn.soft_dtw(x, y, gamma=gamma) for y in X] for x in X]
    for found in (wm.pairwise(X, soft=gamma), [[wm.dtw(x, y, soft=gamma) for y in X] for x in X]):
        np.testing.assert_allclose(found, wanted, rtol=1e-10, atol=1e-10)
