import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import cases
import oracle
import public_data
import warpmatch as wm
from estimator_checks import assert_passes_checks


@settings(max_examples=40)
@given(
    cases.collections(st.integers(2, 12), st.integers(3, 12)),
    st.sampled_from([None, 2]),
    st.sampled_from([0, 0.5]),
)
def test_a_round_is_the_mean_of_the_matched_points(X, window, penalty):
    centre, options = X[0], {"window": window, "penalty": penalty}
    matched = [[] for _ in centre]
    for x in X:
        for i, j in oracle.align(x, centre, **options)[1]:
            matched[j].append(x[i])
    found = wm.barycenter(X, init=centre, max_iter=1, time_axis=0, **options)
    np.testing.assert_allclose(found, [np.mean(points, axis=0) for points in matched], atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [{}, {"window": 3}, {"phase_weight": 0.3}, {"channels": "independent"}, {"z_normalize": True}],
)
def test_more_rounds_leave_a_smaller_sum(options):
    X = cases.walks((30, 25, 2))
    centres = [wm.barycenter(X, max_iter=rounds, tol=0, **options) for rounds in (1, 2, 20)]
    sums = np.square(wm.pairwise(centres, X, **options)).sum(axis=1)
    assert (np.diff(sums) < 0).all()


def test_layouts_and_threads():
    X = cases.walks((300, 50, 2))
    centre = wm.barycenter(X, max_iter=3, n_jobs=1)
    assert np.array_equal(wm.barycenter(X, max_iter=3), centre)
    assert np.array_equal(wm.barycenter(X.swapaxes(1, 2), max_iter=3, time_axis=1), centre.T)
    assert wm.barycenter(X[..., 0], init=np.zeros(7)).shape == (7,)
    assert wm.barycenter([[1, np.nan, 3]], missing="drop").tolist() == [1, 3]


@pytest.mark.parametrize(
    "options",
    [{"cost": "manhattan"}, {"root": False}, {"soft": 1}, {"derivative": True}, {"open_end": True}],
)
def test_what_a_mean_does_not_minimise_is_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}=.* has no meaning"):
        wm.barycenter(np.eye(4), **options)
    with pytest.raises(ValueError, match=f"{next(iter(options))}=.* has no meaning"):
        wm.KMeans(2, dtw_options=options).fit(np.eye(4))


def test_the_root_may_be_asked_for():
    X = cases.walks((20, 12))
    assert np.array_equal(wm.barycenter(X, root=True), wm.barycenter(X))
    plain, asked = (
        wm.KMeans(2, dtw_options=o, random_state=0).fit(X) for o in ({}, {"root": True})
    )
    assert np.array_equal(asked.transform(X), plain.transform(X))


@pytest.mark.parametrize("method", ["predict", "transform", "score"])
def test_errors_blame_the_callers_series(method):
    call = getattr(wm.KMeans(2, random_state=0).fit(np.eye(4)), method)
    with pytest.raises(ValueError, match=r"^X\[0\] has 2 channels where 1 "):
        call([np.ones((4, 2))])
    with pytest.raises(ValueError, match=r"^X\[1\] has a missing"):
        call([[1], [np.nan]])


def test_scikit_learns_checks():
    assert_passes_checks(wm.KMeans(3, n_init=2))


@settings(max_examples=40)
@given(cases.collections(st.integers(5, 25), st.integers(3, 12)), st.integers(1, 5), st.booleans())
def test_no_cluster_is_empty_and_each_series_is_with_a_nearest_centre(X, k, z_normalize):
    options = {"time_axis": 0, "z_normalize": z_normalize}
    model = wm.KMeans(k, dtw_options=options, random_state=0).fit(X)
    assert set(model.labels_) == set(range(k))
    distances = model.transform(X)
    assert distances[np.arange(len(X)), model.labels_] == pytest.approx(distances.min(axis=1))
    assert model.inertia_ == pytest.approx(-model.score(X))


def test_idle_centres_and_identical_series():
    X = np.repeat([[0.0], [1], [5], [6]], 3, axis=1)
    assert len(set(wm.KMeans(3, init=[[0], [100], [200]]).fit(X).labels_)) == 3
    assert sorted(wm.KMeans(4).fit(np.ones((4, 3))).labels_) == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="n_clusters=5"):
        wm.KMeans(5).fit(X)


def test_a_seed_fixes_the_result_on_any_threads():
    X = cases.walks((200, 40))
    one, many = (wm.KMeans(4, random_state=1, max_iter=4, n_jobs=jobs).fit(X) for jobs in (1, -1))
    assert np.array_equal(one.cluster_centers_, many.cluster_centers_)
    assert wm.KMeans(4, random_state=2, max_iter=4).fit(X).inertia_ != one.inertia_


def test_real_classes_are_found(data):
    *_, X, y = public_data.ucr(data, "CBF")
    labels = wm.KMeans(3, n_init=3, random_state=0).fit_predict(X[:300])
    assert adjusted_rand_score(y[:300], labels) > 0.6
