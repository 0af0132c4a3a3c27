"""`precision="single"` keeps its digits in every entry, however small beside the others."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cases
import warpmatch as wm

pytestmark = pytest.mark.usefixtures("vector_level")
OPTIONS = [
    {},
    {"window": 2},
    {"cost": "manhattan"},
    {"cost": "cosine"},
    {"step": "symmetric2", "normalize": "length"},
    {"phase_weight": 5},
    {"normalize": "path"},
    {"open_end": True},
    {"max_distance": 8},
    {"soft": 0.5},
]


def check(*collections, **options):
    double = wm.pairwise(*collections, time_axis=0, **options)
    single = wm.pairwise(*collections, time_axis=0, precision="single", **options)
    np.testing.assert_allclose(single, double, rtol=1e-4)


@settings(max_examples=50)
@given(
    cases.collections(st.sampled_from([2, 15, 17]), shortest=3),
    st.sampled_from([(1, 0), (1, 1e9), (1e30, 0), (1e-30, 0)]),
    st.sampled_from(OPTIONS[:-2]),
)
def test_any_scale_or_offset(X, scaling, options):
    check([x * scaling[0] + scaling[1] for x in X], **options)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("trouble", ["levels", "outlier", "sentinel", "twins", "tiny"])
def test_small_differences_beside_large_values(trouble, options):
    X = cases.walks((21, 40, 2))
    if trouble == "levels":
        X += 10.0 ** (np.arange(21) % 4 * 3)[:, None, None]
    elif trouble == "outlier":
        X[3, 7] = 1e37
    elif trouble == "sentinel":
        X[:, 7] = 1e9
    elif trouble == "twins":
        X[10:] = X[0] + X[10:] * 1e-7
    else:
        X[:12] *= 1e-40
    check(X, **options)
    check(X, X[:3] * (1 + 1e-9), **options)


def test_a_long_sum_of_equal_costs():
    check([np.zeros(300_000), np.full(300_000, 0.3)], window=1)


def test_ordinary_series_are_really_computed_in_float32():
    sums = wm.pairwise(cases.walks((20, 40)), root=False, precision="single")
    assert np.array_equal(sums, sums.astype(np.float32))
