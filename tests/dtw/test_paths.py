"""What every path must satisfy, whatever the series and the options."""

import weakref

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import cases
import oracle
import warpmatch as wm


def aligned(x, y, **options):
    try:
        return wm.align(x, y, time_axis=0, **options)
    except ValueError as error:
        assume("no warping path" not in str(error))
        raise


@settings(max_examples=300)
@given(cases.pairs(), cases.WINDOWS, cases.COSTS, st.sampled_from([0, 0.5]))
def test_a_default_path(pair, window, cost, penalty):
    alignment = aligned(*pair, window=window, cost=cost, penalty=penalty, root=False)
    (n, m), path = map(len, pair), alignment.path
    steps = np.diff(path, axis=0)
    assert path[[0, -1]].tolist() == [[0, 0], [n - 1, m - 1]], "boundary"
    assert (steps >= 0).all(), "monotonicity"
    assert (steps.max(axis=1, initial=0) == 1).all(), "continuity"
    assert max(n, m) <= len(path) <= n + m - 1
    assert all(oracle.in_window(window, i, j, n, m) for i, j in path)
    x, y = oracle.points(alignment.x_warped), oracle.points(alignment.y_warped)
    paid = sum(oracle.local_cost(cost, a, b) for a, b in zip(x, y, strict=True))
    bends = np.count_nonzero(steps[:, 0] != steps[:, 1])
    assert alignment.distance == pytest.approx(paid + penalty * bends, rel=1e-12)


def cheapest_reading(pattern, path, costs):
    """The least cost of reading a path as a chain of the pattern's moves; inf if it is none."""
    steps = [tuple(step) for step in np.diff(path, axis=0).tolist()]
    best = [costs[0]] + [np.inf] * len(steps)
    for start in range(len(steps)):
        for move in pattern.moves:
            stop = start + len(move)
            if steps[start:stop] == [step[:2] for step in move]:
                paid = sum(step[2] * costs[start + 1 + k] for k, step in enumerate(move))
                best[stop] = min(best[stop], best[start] + paid)
    return best[-1]


@pytest.mark.parametrize(
    "pattern",
    [
        *map(wm.StepPattern.named, wm.StepPattern.names()),
        *(wm.StepPattern.rabiner_juang(kind, "c", smoothed=True) for kind in range(1, 8)),
        wm.StepPattern.off_diagonal(1.5),
        wm.StepPattern.warp(3),
    ],
)
@settings(max_examples=15)
@given(cases.pairs(lengths=st.integers(12, 18)), st.sampled_from([None, 4]))
def test_a_path_of_any_pattern(pattern, pair, window):
    alignment = aligned(*pair, step=pattern, window=window, root=False)
    (n, m), path = map(len, pair), alignment.path
    assert path[[0, -1]].tolist() == [[0, 0], [n - 1, m - 1]], "boundary"
    assert (np.diff(path, axis=0) >= 0).all(), "monotonicity"
    costs = ((alignment.x_warped - alignment.y_warped) ** 2).reshape(len(path), -1).sum(axis=1)
    assert cheapest_reading(pattern, path, costs) == pytest.approx(alignment.distance, rel=1e-12)


@settings(max_examples=200)
@given(
    cases.pairs(shortest=3),
    cases.options(one_path=True)
    | cases.options(steps=st.sampled_from(["symmetric2", "symmetricP1"]), one_path=True),
)
def test_symmetry(pair, options):
    assume(not options.get("open_begin") and not options.get("open_end"))
    assert aligned(*pair, **options).distance == aligned(*pair[::-1], **options).distance


@given(
    cases.pairs(),
    st.integers(0, 10),
    st.integers(1, 10),
    st.sampled_from(["widened", "strict", "slanted"]),
)
def test_a_wider_window_is_never_further(pair, radius, more, shape):
    windows = [wm.Band(radius, shape), wm.Band(radius + more, shape), None]
    narrow, wide, full = (aligned(*pair, window=window).distance for window in windows)
    assert narrow >= wide >= full


def test_a_path_too_long_for_one_table_is_optimal():
    x, y = cases.walks((2, 14_000)).round()
    alignment = wm.align(x, y, root=False)
    assert alignment.distance == wm.dtw(x, y, root=False)
    assert np.square(alignment.x_warped - alignment.y_warped).sum() == alignment.distance
    assert (np.diff(alignment.path, axis=0).max(axis=1) == 1).all()
    assert alignment.path[[0, -1]].tolist() == [[0, 0], [13_999, 13_999]]


def test_paths_and_tables_index_the_callers_own_points():
    x, y = [0, 1, np.nan, 3, 6, 10], [0, 1, 3, 6, 10, np.nan]
    alignment = wm.align(x, y, missing="drop", derivative=True)
    assert alignment.path.tolist() == [[1, 1], [3, 2], [4, 3]]
    assert alignment.x_warped.tolist() == alignment.y_warped.tolist() == [1, 3, 6]
    table = alignment.accumulated_costs()
    assert table.shape == (6, 6)
    assert table[tuple(alignment.path.T)].tolist() == [0, 0, 0]
    assert wm.align(x, y, missing="interpolate").x.tolist() == [0, 1, 2, 3, 6, 10]


@given(cases.pairs(shortest=3), cases.options(steps=cases.PATTERNS, variants=False))
def test_given_costs_and_a_callable_cost_agree_with_the_named_one(pair, options):
    options = {**options, "root": True}
    options.pop("cost", None)
    named = aligned(*pair, cost="manhattan", **options)
    matrix = wm.align_costs(named.local_costs(), **options)
    function = aligned(*pair, cost=lambda a, b: oracle.total(np.abs(a - b).ravel()), **options)
    for other in (matrix, function):
        assert other.distance == named.distance
        assert np.array_equal(other.accumulated_costs(), named.accumulated_costs())
    assert np.array_equal(matrix.path, named.path)
    if options["step"] != "symmetric1":  # Elsewhere it breaks ties before adding the cost.
        assert np.array_equal(function.path, named.path)


def test_given_costs_may_be_negative():
    alignment = wm.align_costs([[-1, -2], [-3, 4]])
    assert (alignment.distance, alignment.path.tolist()) == (0, [[0, 0], [1, 0], [1, 1]])
    with pytest.raises(ValueError, match="negative"):
        wm.align_costs([[-1]], root=True)


def test_a_callable_cost_sees_only_the_window():
    seen = set()
    wm.align(range(30), range(30), window=2, cost=lambda i, j: seen.add((i, j)) or 1)
    assert seen == {(i, j) for i in range(30) for j in range(30) if abs(i - j) <= 2}


def test_a_dead_end_of_a_region_has_its_accumulated_cost():
    alignment = wm.align([0, 0, 0], [1, 1, 1], window=wm.Region([0, 0, 1], [3, 1, 3]))
    assert alignment.accumulated_costs()[0].tolist() == [1, 2, 3]


def test_negative_costs_take_a_negative_maximum():
    costs = [[-1, 0], [0, -1]]
    assert wm.align_costs(costs, max_distance=-2).accumulated_costs()[1, 1] == -2
    assert wm.align_costs(costs, max_distance=-3).distance == np.inf
    assert wm.dtw([1], [1], cost=lambda *_: -1, max_distance=-1) == -1


def test_a_region_is_not_kept_alive():
    region = wm.Region([0, 0], [2, 2])
    wm.dtw([0, 1], [0, 1], window=region)
    alive = weakref.ref(region)
    del region
    assert alive() is None
