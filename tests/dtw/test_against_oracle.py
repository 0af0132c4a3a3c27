"""Every entry point gives the textbook loop's bits, at every vector width and thread count."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cases
import oracle
import warpmatch as wm

pytestmark = pytest.mark.usefixtures("vector_level")
SHORT = st.integers(3, 9) | st.sampled_from([17, 21])


def check_pair(x, y, options):
    ours = {"time_axis": 0, **options}
    try:
        distance, path = oracle.align(x, y, **options)
    except oracle.NoPathError:
        entries = [wm.dtw, lambda x, y, **rest: wm.pairwise([x], [y], **rest)]
        for entry in entries + [wm.align] * ("channels" not in options):
            with pytest.raises(ValueError, match="no warping path"):
                entry(x, y, **ours)
        return
    assert wm.dtw(x, y, **ours) == distance
    assert (wm.pairwise([x] * 2, [y] * 9, **ours) == distance).all()
    if "channels" not in options:
        alignment = wm.align(x, y, **ours)
        assert alignment.distance == distance
        assert alignment.path.tolist() == path


@given(cases.pairs(), cases.options(variants=False))
def test_one_pair(pair, options):
    check_pair(*pair, options)


@given(cases.pairs(shortest=3), cases.options())
def test_variants(pair, options):
    check_pair(*pair, options)


@given(cases.pairs(shortest=3), cases.options(steps=cases.PATTERNS))
def test_step_patterns(pair, options):
    check_pair(*pair, options)


@settings(max_examples=60)
@given(st.data(), cases.pairs(), st.sampled_from(["symmetric1", "asymmetric", "typeIIc"]))
def test_regions(data, pair, step):
    window = data.draw(cases.regions(*map(len, pair)))
    ends = {name: data.draw(st.booleans()) for name in ("open_begin", "open_end")}
    check_pair(*pair, {"window": window, "step": step, **ends})


@settings(max_examples=150)
@given(st.data(), cases.pairs(), cases.options() | cases.options(steps=cases.PATTERNS))
def test_given_costs_of_either_sign(data, pair, options):
    x, y = (series.reshape(len(series), -1)[:, 0] for series in pair)
    costs = np.subtract.outer(x, y)
    kept = ("step", "window", "penalty", "phase_weight", "open_begin", "open_end", "max_distance")
    options = {name: options[name] for name in kept if name in options}
    options["normalize"] = data.draw(st.sampled_from([None, "path"]))
    if "window" in options and data.draw(st.booleans()):
        options["window"] = data.draw(cases.regions(*costs.shape))
    try:
        expected = oracle.align(x, y, cost=lambda a, b: a[0] - b[0], **options)
    except oracle.NoPathError:
        with pytest.raises(ValueError, match="no warping path"):
            wm.align_costs(costs, **options)
        return
    alignment = wm.align_costs(costs, **options)
    assert (alignment.distance, alignment.path.tolist()) == expected


@settings(max_examples=50)
@given(
    cases.collections(st.sampled_from([1, 2, 3, 7, 8, 9, 17]), SHORT),
    cases.options() | cases.options(steps=cases.PATTERNS),
)
def test_matrices_of_mixed_lengths(X, options):
    ours = {"time_axis": 0, **options}
    try:
        expected = oracle.matrix(X[:3], X, **options)
    except oracle.NoPathError:
        with pytest.raises(ValueError, match="no warping path"):
            wm.pairwise(X, **ours)
        return
    square = wm.pairwise(X, **ours)
    assert np.array_equal(square[:3], expected)
    assert square.tolist() == [[wm.dtw(x, y, **ours) for y in X] for x in X]
    assert np.array_equal(wm.pairwise(X[:3], X, **ours), expected)
    assert np.array_equal(wm.pairwise(X, X[:1], **ours), square[:, :1])
    if "step" not in options and not (options.get("open_begin") or options.get("open_end")):
        assert np.array_equal(
            wm.pairwise(X, condensed=True, **ours), square[np.triu_indices(len(X), 1)]
        )


@settings(max_examples=40)
@given(cases.pairs(), cases.COSTS, st.sampled_from([None, 2]), st.sampled_from([1e-3, 0.1, 1, 30]))
def test_soft(pair, cost, window, gamma):
    options = {"cost": cost, "window": window, "soft": gamma}
    expected = pytest.approx(oracle.dtw(*pair, **options), rel=1e-12, abs=1e-12)
    assert wm.dtw(*pair, time_axis=0, **options) == expected
    square = wm.pairwise(pair * 5, time_axis=0, **options)
    assert square[0, 1] == expected
    assert square[0, 0] == pytest.approx(oracle.dtw(pair[0], pair[0], **options), abs=1e-11)


@settings(max_examples=40)
@given(
    cases.pairs(), cases.COSTS, cases.RADII, st.sampled_from([0, 0.5]), st.sampled_from([None, 0.1])
)
def test_tables(pair, cost, window, penalty, phase_weight):
    options = {"cost": cost, "window": window, "penalty": penalty, "phase_weight": phase_weight}
    x, y = map(oracle.points, pair)
    alignment = wm.align(*pair, time_axis=0, **options)
    assert np.array_equal(alignment.accumulated_costs(), oracle.solve(x, y, **options)[2])
    if phase_weight is None:
        costs = [[oracle.local_cost(cost, a, b) for b in y] for a in x]
        assert alignment.local_costs().tolist() == costs


@settings(max_examples=40)
@given(cases.pairs(), cases.options(variants=False))
def test_z_normalize(pair, options):
    options = {
        **options,
        "cost": "sqeuclidean",
        "normalize": None,
        "window": 3,
        "z_normalize": True,
    }
    expected = oracle.dtw(*pair, **options)
    assert wm.dtw(*pair, time_axis=0, **options) == pytest.approx(expected, abs=1e-12)


@pytest.fixture(scope="module", params=[None, 5, 800])
def long_pair(request):
    x, y, radius = cases.walks(2100).round(), cases.walks(1900, seed=1).round(), request.param
    inside = None if radius is None else lambda i, j: (-radius - 200 <= j - i) & (j - i <= radius)
    return x, y, radius, *oracle.long_dtw(x, y, inside)


@pytest.mark.parametrize("n_jobs", [1, 2, -1])
def test_a_pair_long_enough_for_threads(long_pair, n_jobs):
    x, y, window, total, path = long_pair
    options = {"window": window, "root": False, "n_jobs": n_jobs}
    assert wm.dtw(x, y, **options) == total
    assert wm.dtw(x, y, max_distance=total, **options) == total
    assert wm.dtw(x, y, max_distance=total / 4, **options) == np.inf
    assert wm.pairwise([x, y, x], condensed=True, **options).tolist() == [total, 0, total]
    assert np.array_equal(wm.align(x, y, **options).path, path)
    assert np.array_equal(wm.align_costs(np.subtract.outer(x, y) ** 2, **options).path, path)


@pytest.mark.parametrize("window", [None, 0.1, wm.Parallelogram(4)])
def test_a_matrix_large_enough_for_threads(window):
    X = [walk[: 30 + k % 31] for k, walk in enumerate(cases.walks((203, 60)))]
    alone = wm.pairwise(X, window=window, n_jobs=1)
    assert np.array_equal(alone[::50, ::29], oracle.matrix(X[::50], X[::29], window=window))
    assert np.array_equal(wm.pairwise(X, window=window), alone)
    assert np.array_equal(wm.pairwise(X[:77], X, window=window, n_jobs=2), alone[:77])
    assert np.array_equal(
        wm.pairwise(X, window=window, condensed=True), alone[np.triu_indices(203, 1)]
    )
