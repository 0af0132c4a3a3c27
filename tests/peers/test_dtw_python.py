"""Every step pattern against dtw-python, with the windows and open ends that it accepts."""

import itertools

import numpy as np
import pytest

import dtw
import warpmatch as wm

NAMED = [name for name, value in vars(dtw).items() if isinstance(value, dtw.StepPattern)]
FAMILY = list(itertools.product(range(1, 8), "abcd", [False, True]))
LENGTHS = [(1, 1), (1, 4), (5, 1), (9, 9), (12, 17), (19, 14), (7, 22), (40, 37)]

every_pattern = pytest.mark.parametrize("pattern", NAMED + FAMILY, ids=str)


def both(pattern):
    """The pattern here and in dtw-python."""
    if isinstance(pattern, str):
        return wm.StepPattern.named(pattern), getattr(dtw, pattern)
    return wm.StepPattern.rabiner_juang(*pattern), dtw.rabinerJuangStepPattern(*pattern)


def pairs():
    rng = np.random.default_rng(0)
    return [(rng.normal(size=(n, 2)), rng.normal(size=(m, 2))) for n, m in LENGTHS]


def region(allows, n, m, **settings):
    allowed = allows(np.arange(n)[:, None], np.arange(m), n, m, **settings)
    lo = allowed.argmax(axis=1)
    return wm.Region(lo, lo + allowed.sum(axis=1))


def compare(pattern, x, y, window=None, their_window=None, **ends):
    """Whether there is a path. If so, it and its cost must be the same in both libraries."""
    step, their_step = both(pattern)
    options = {"cost": "euclidean", "step": step, "window": window, "time_axis": 0, **ends}
    try:
        theirs = dtw.dtw(x, y, step_pattern=their_step, **(their_window or {}), **ends)
    except ValueError as error:
        if "No warping path" not in str(error) and "All-NaN" not in str(error):
            raise
        with pytest.raises(ValueError, match=r"no (warping )?path"):
            wm.align(x, y, **options)
        return False
    ours = wm.align(x, y, **options)
    assert ours.distance == pytest.approx(theirs.distance, rel=1e-12)
    assert wm.dtw(x, y, **options) == ours.distance == wm.pairwise([x], [y], **options)[0, 0]
    if step.normalization:
        normalized = wm.dtw(x, y, normalize="length", **options)
        assert normalized == pytest.approx(theirs.normalizedDistance, rel=1e-12)
    their_path = np.column_stack([theirs.index1, theirs.index2])
    np.testing.assert_array_equal(ours.path, their_path)
    return True


def test_the_names_are_the_same():
    assert sorted(wm.StepPattern.names()) == sorted(NAMED)


@every_pattern
def test_the_normalization_is_the_same(pattern):
    ours, theirs = both(pattern)
    assert (ours.normalization or "na") == theirs.hint.lower()


@every_pattern
def test_with_no_window(pattern):
    assert sum(compare(pattern, x, y) for x, y in pairs()) >= 2


@every_pattern
def test_with_windows(pattern):
    found = 0
    for x, y in pairs():
        n, m, size = len(x), len(y), {"window_size": 5}
        windows = [
            (wm.Band(5, shape="strict"), "sakoechiba", size),
            (region(dtw.slantedBandWindow, n, m, **size), "slantedband", size),
            (region(dtw.itakuraWindow, n, m), "itakura", {}),
        ]
        for ours, kind, settings in windows:
            found += compare(pattern, x, y, ours, {"window_type": kind, "window_args": settings})
    assert found >= 5


@pytest.mark.parametrize("pattern", [p for p in NAMED + FAMILY if both(p)[1].hint != "NA"], ids=str)
def test_with_open_ends(pattern):
    ends = [{"open_end": True}]
    if both(pattern)[1].hint == "N":
        ends += [{"open_begin": True}, {"open_begin": True, "open_end": True}]
    found = 0
    for (x, y), end in itertools.product(pairs(), ends):
        found += compare(pattern, x, y, **end)
    assert found >= 3 * len(ends)


@pytest.mark.parametrize("pattern", [p for p in NAMED + FAMILY if p != "symmetric1"], ids=str)
def test_ties_go_the_same_way(pattern):
    rng = np.random.default_rng(1)
    assert all(compare(pattern, *rng.integers(0, 3, (2, 14)).astype(float)) for _ in range(5))
