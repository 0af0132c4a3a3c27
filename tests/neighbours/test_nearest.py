import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV

import cases
import public_data
import warpmatch as wm
from estimator_checks import assert_passes_checks


def brute_force(queries, X, k, **options):
    matrix = wm.pairwise(queries, X, **options)
    order = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(matrix, order, axis=1)
    return distances, np.where(np.isinf(distances), -1, order)


ANY_OPTIONS = st.one_of(
    cases.options(),
    cases.options(variants=False),
    cases.options(steps=cases.PATTERNS),
    st.fixed_dictionaries({"soft": st.just(1.0)}, optional={"max_distance": st.just(-1.0)}),
)


@pytest.mark.usefixtures("vector_level")
@settings(max_examples=150)
@given(
    cases.collections(st.sampled_from([4, 12, 70]), shortest=3),
    st.sampled_from([1, 2, 11]),
    ANY_OPTIONS,
    st.booleans(),
    st.booleans(),
)
def test_equals_brute_force(X, k, options, alike, z_normalize):
    queries, X = X[:3], [x.cumsum(axis=0) for x in X if not alike or len(x) == len(X[1])]
    options = {**options, "time_axis": 0, "z_normalize": z_normalize}
    try:
        expected = brute_force(queries + X[:2], X, k := min(k, len(X)), **options)
    except ValueError as error:
        assume("no warping path" not in str(error))
        raise
    assert all(map(np.array_equal, wm.nearest(queries + X[:2], X, k, **options), expected))


@settings(max_examples=200)
@given(cases.pairs(lengths=st.integers(30, 70)), cases.options(variants=False))
def test_no_bound_exceeds_the_distance(pair, options):
    """With the distance itself as the limit, a bound that is too high loses the series."""
    x, y = pair[0], pair[1] + 5
    try:
        options = {**options, "max_distance": wm.dtw(x, y, **options)}
    except ValueError as error:
        assume("no warping path" not in str(error))
        raise
    assert wm.nearest([x], [y] * 24, 24, **options)[1].tolist() == [list(range(24))]


@pytest.mark.parametrize(("queries", "k"), [(1, 1), (1, 700), (40, 3)])
@pytest.mark.parametrize("window", [None, 0.2])
def test_many_slices_on_many_threads_with_ties(queries, k, window):
    X = np.tile(cases.walks((1500, 60)), (3, 1))
    asked = cases.walks((queries, 60), seed=1)
    expected = brute_force(asked, X, k, window=window)
    assert all(map(np.array_equal, wm.nearest(asked, X, k, window=window), expected))


@pytest.mark.parametrize(
    ("k", "message"), [(3, "only 2 series"), (0, "at least 1"), (1.5, "integer")]
)
def test_a_bad_k(k, message):
    with pytest.raises((TypeError, ValueError), match=message):
        wm.nearest([[1]], [[1], [2]], k)


@pytest.mark.parametrize("options", [{}, {"n_neighbors": 3, "window": "auto"}])
def test_scikit_learns_checks(options):
    assert_passes_checks(wm.KNeighborsClassifier(**options))


def test_votes_and_rejection():
    X, y = [[0], [1], [2], [10]], [5, 5, 7, 7]
    model = wm.KNeighborsClassifier(3, reject_above=3, unknown_label="?").fit(X, y)
    assert model.predict_proba([[2], [9]]).tolist() == [[2 / 3, 1 / 3], [1 / 3, 2 / 3]]
    assert model.predict([[2], [13], [13.1]]).tolist() == [5, 7, "?"]
    assert pickle.loads(pickle.dumps(model)).predict([[2, 2], [99]]).tolist() == [5, "?"]
    with pytest.raises(ValueError, match="needs an unknown_label"):
        wm.KNeighborsClassifier(reject_above=3).fit(X, y)


def test_the_training_set_is_the_models_own():
    X = np.array([[0.0, 0], [5, 5]])
    model = wm.KNeighborsClassifier().fit(X, ["low", "high"])
    X[:] = X[::-1].copy()
    assert model.predict([[0]]) == pickle.loads(pickle.dumps(model)).predict([[0]]) == "low"


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_the_learned_window_is_the_narrowest_of_fewest_errors(k, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, 30)
    X = rng.normal(size=(30, 40)) * 0.3 + (
        np.abs(np.arange(40) - rng.integers(5, 35, (30, 1))) < 2 + y[:, None]
    )

    def errors(window):
        matrix = wm.pairwise(X, window=window) + np.diag([np.inf] * 30)
        voters = y[np.argsort(matrix, axis=1, kind="stable")[:, :k]]
        return np.count_nonzero((voters.mean(axis=1) > 0.5) != y)

    model = wm.KNeighborsClassifier(k, window="auto").fit(X, y)
    assert model.window_ == min([percent / 100 for percent in range(100)], key=errors)


def test_grid_search_on_unequal_lengths():
    X = [walk[: 10 + k] + 50 * (k % 2) for k, walk in enumerate(cases.walks((12, 30)))]
    search = GridSearchCV(wm.KNeighborsClassifier(), {"window": [0, 3]}, cv=2).fit(X, [0, 1] * 6)
    assert search.best_score_ == 1


@pytest.fixture(scope="module")
def published(data):
    """For each UCR set, the error with the learned window, that window, and the error with none."""
    table = pd.read_csv(data / "ucr/DataSummary.csv", index_col="Name")
    learned = (
        table.filter(like="learned").iloc[:, 0].str.extract(r"([\d.]+) *\((\d+)\)").astype(float)
    )
    return pd.concat([learned[0], learned[1] / 100, table.filter(like="w=100")], axis=1)


@pytest.mark.parametrize(
    "name",
    [
        "CBF",
        "Coffee",
        "ECG200",
        "GunPoint",
        "ItalyPowerDemand",
        "Lightning7",
        "SyntheticControl",
        "Trace",
    ],
)
def test_the_published_ucr_errors(data, published, name):
    X, y, X_test, y_test = public_data.ucr(data, name)
    windowed, share, unwindowed = published.loc[name]
    for window, error in [(share, windowed), (None, unwindowed)]:
        score = wm.KNeighborsClassifier(window=window).fit(X, y).score(X_test, y_test)
        assert 1 - score == pytest.approx(error, abs=5e-5)


@pytest.mark.parametrize(
    ("read", "name", "options", "least"),
    [
        (public_data.ucr, "PickupGestureWiimoteZ", {"missing": "drop"}, 0.66),
        (public_data.ucr, "DodgerLoopWeekend", {"missing": "interpolate"}, 0.94),
        (public_data.uea, "BasicMotions", {}, 0.975),
        (public_data.uea, "JapaneseVowels", {}, 0.94),
    ],
)
def test_gappy_and_multichannel_sets(data, read, name, options, least):
    X, y, X_test, y_test = read(data, name)
    model = wm.KNeighborsClassifier(dtw_options=options).fit(X, y)
    assert model.score(X_test, y_test) >= least
    assert np.array_equal(model.kneighbors(X_test)[1], brute_force(X_test, X, 1, **options)[1])
