"""Published values, and inputs on which other libraries have gone wrong."""

import math

import numpy as np
import pandas as pd
import pytest

import warpmatch as wm

X8, Y10 = [8, 9, 1, 9, 6, 1, 3, 5], [2, 5, 4, 6, 7, 8, 3, 7, 7, 2]
PEAK = [1, 5, 8, 10, 56, 21, 32, 8]
ABSOLUTE = {"cost": "euclidean"}


@pytest.mark.parametrize(
    ("x", "y", "options", "expected"),
    [
        ([8, 9, 1], [2, 5, 4, 6], ABSOLUTE, 18),
        (X8, Y10, ABSOLUTE, 27),
        (PEAK, [1, 3, 6, 9, 16, 29, 31, 32, 33], ABSOLUTE, 71),
        (
            PEAK,
            [1, 5, 8, 10, 23, 56, 21, 32, 8],
            {**ABSOLUTE, "root": True, "normalize": "path_after_root"},
            math.sqrt(13) / 9,
        ),
        ([0, 1, 3, 4, 2, 0, 1, 0], [1, 0, 0, 0, 2, 5, 3, 2], {}, math.sqrt(14)),
        ([0, 1, 3, 4, 2, 0, 1, 0], [1, 0, 0, 0, 2, 5, 3, 2], {"window": 1}, math.sqrt(38)),
        (np.zeros(3), np.ones(3), {}, math.sqrt(3)),
        (np.zeros(3), np.ones(3), {"max_distance": math.sqrt(3)}, math.sqrt(3)),
        (np.zeros(3), np.ones(3), {"max_distance": math.nextafter(math.sqrt(3), 0)}, math.inf),
        (np.uint8([0, 100, 200, 100]), np.uint8([0, 200, 200, 0]), {}, math.sqrt(20_000)),
        (np.array([0, 0, 0]), np.array([5, 5, 5]), {}, math.sqrt(75)),
        (range(6), range(5, -1, -1), {"window": 0}, math.sqrt(70)),
        ([0, 1, 0, 0], [0, 0, 1, 0], {"window": 1}, 0),
        ([0, 1, 1], [0, 0, 1], {"penalty": 0.25, "root": False}, 0.5),
        ([[0, 0], [3, 4]], [[1, 0], [6, 8]], {"cost": "cosine"}, 0.5),
        ([7, 7, 7], [0.1, 0.1, 0.1], {"z_normalize": True}, 0),
        ([0, 1e-200], [0, 1e100], {"z_normalize": True}, 0),
    ],
)
def test_values_in_both_orders_and_at_every_entry_point(x, y, options, expected):
    assert wm.dtw(x, y, **options) == wm.dtw(y, x, **options) == expected
    assert wm.align(x, y, **options).distance == expected
    assert wm.pairwise([x, y], **options).tolist() == [[0, expected], [expected, 0]]


def test_the_tutorials_paths():
    assert len(wm.align(X8, Y10, **ABSOLUTE).path) == 12
    alignment = wm.align(X8, Y10, step=wm.StepPattern([(1, 0), (0, 1), (1, 1)]), **ABSOLUTE)
    rest = [[2, 6], [3, 7], [4, 8], [5, 9], [6, 10], [7, 10], [8, 10]]
    assert (alignment.path + 1).tolist() == [[1, j] for j in range(1, 7)] + rest
    assert alignment.distance == 27


def test_a_tie_goes_to_the_diagonal():
    assert wm.align([0, 0, 1], [0, 0, 1]).path.tolist() == [[0, 0], [1, 1], [2, 2]]


@pytest.mark.parametrize("share", [0.07, np.float32(0.07)])
def test_a_share_is_safe_from_rounding(share):
    x, y = np.eye(100)[[20, 28]]
    assert wm.dtw(x, y, window=share) == wm.dtw(x, y, window=7) > wm.dtw(x, y, window=8)


def test_two_days_of_real_demand(data):
    table = pd.read_csv(data / "didi2016/demand.csv")
    days = table[table.district == 8].demand.to_numpy().reshape(21, 144)
    assert wm.dtw(days[3], days[4], window=wm.Parallelogram()) == pytest.approx(395.5768, abs=5e-5)
    assert wm.dtw(days[3], days[4]) == pytest.approx(395.2961, abs=5e-5)
