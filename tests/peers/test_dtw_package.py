"""Against the `dtw` package, which has dtw-python's import name and so lives in its own folder."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import warpmatch as wm


@pytest.fixture(scope="module")
def their_dtw():
    folder = Path(sys.prefix, "dtw-1.4")
    if not folder.is_dir():
        pytest.skip(f"needs: pip install --no-deps --target {folder} dtw==1.4.0")
    return runpy.run_path(folder / "dtw/dtw.py")["dtw"]


@pytest.mark.parametrize("w", [np.inf, 3])
@pytest.mark.parametrize("seed", range(5))
def test_distance_table_and_path(their_dtw, w, seed):
    def dist(a, b):
        return abs(a - b) ** 1.5

    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 3, 20), rng.integers(0, 3, 18)  # with many ties
    distance, _, accumulated, path = their_dtw(x, y, dist, w=w)
    ours = wm.align(x, y, cost=dist, window=None if w == np.inf else wm.Band(w, shape="strict"))
    assert ours.distance == distance
    np.testing.assert_array_equal(ours.accumulated_costs(), accumulated)
    np.testing.assert_array_equal(ours.path.T, path)
