"""AGNES on series: distances, options, `predict`, and its habits as an estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from sklearn.utils.estimator_checks import check_estimator

import warpmatch as wm
from warpmatch._agnes import assign

RANDOM = np.random.default_rng(0)
WALKS = RANDOM.normal(size=(30, 20)).cumsum(axis=1)
CHANNELS = RANDOM.normal(size=(30, 20, 3)).cumsum(axis=1)
RAGGED = [walk[: 12 + i % 9] for i, walk in enumerate(WALKS)]


@pytest.mark.parametrize("X", [WALKS, CHANNELS, RAGGED], ids=["table", "channels", "ragged"])
@pytest.mark.parametrize("options", [{}, {"cost": "manhattan", "z_normalize": True}])
def test_the_tree_is_scipys_on_dtw_distances(X, options):
    model = wm.AGNES(3, window=2, dtw_options=options).fit(X)
    distances = [wm.dtw(x, y, window=2, **options) for i, x in enumerate(X) for y in X[i + 1 :]]
    np.testing.assert_allclose(model.linkage_matrix_, hierarchy.linkage(distances, "average"))
    for medoid, index in zip(model.medoids_, model.medoid_indices_, strict=True):
        np.testing.assert_array_equal(medoid, X[index])


@pytest.mark.parametrize("X", [WALKS, CHANNELS], ids=["table", "channels"])
def test_the_euclidean_metric(X):
    model = wm.AGNES(3, metric="euclidean", linkage="ward", dtw_options={"root": True}).fit(X)
    np.testing.assert_allclose(model.linkage_matrix_, hierarchy.ward(X.reshape(30, -1)))
    with pytest.raises(ValueError, match="series 1 of X has 19 points, not 20"):
        model.predict([X[0], X[1][1:]])
    with pytest.raises(ValueError, match="series 1 of X has 13 points, not 12"):
        model.fit(RAGGED)


def test_the_published_clusters_of_district_8(data):
    table = pd.read_csv(data / "didi2016/demand.csv").query("district == 8")
    days = table.sort_values("timestamp")["demand"].to_numpy().reshape(21, 144)
    labels = wm.AGNES(4, window=wm.Parallelogram()).fit_predict(days)
    found = [set(np.flatnonzero(labels == label) + 1) for label in range(4)]
    rest = {1, 2, 3, 9, 10, 17}
    assert found == [rest, set(range(1, 22)) - rest - {16, 20}, {16}, {20}]


@pytest.mark.parametrize("count", [1, 4, 150])
@pytest.mark.parametrize("block", [1, 1 << 22])
def test_predict_gives_the_cluster_of_least_mean_distance(monkeypatch, count, block):
    monkeypatch.setattr(assign, "_BLOCK", block)
    fitted = np.random.default_rng(1).normal(size=(200, 15)).cumsum(axis=1)
    model = wm.AGNES(count, window=3).fit(fitted)
    distances = wm.pairwise(RAGGED, fitted, window=3)
    means = [distances[:, model.labels_ == label].mean(axis=1) for label in range(count)]
    np.testing.assert_array_equal(model.predict(RAGGED), np.argmin(means, axis=0))


@pytest.mark.parametrize("convert", [np.asarray, list])
def test_a_fitted_model_stands_alone(convert):
    X, options = WALKS.copy(), {"z_normalize": True}
    model = wm.AGNES(4, dtw_options=options).fit(convert(X))
    expected = model.predict(WALKS)
    X[:], options["z_normalize"] = 0, False
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(WALKS), expected)


def test_predict_blames_the_callers_series():
    model = wm.AGNES(3).fit(WALKS)
    with pytest.raises(ValueError, match=r"^X\[0\] has 3 channels where 1 "):
        model.predict(CHANNELS)
    with pytest.raises(ValueError, match=r"^X\[1\] has a missing"):
        model.predict([[1], [np.nan]])


def test_predict_counts_its_progress_over_all_blocks(monkeypatch):
    monkeypatch.setattr(assign, "_BLOCK", 1)
    reports, model = [], wm.AGNES(3).fit(np.tile(WALKS, (5, 1)))
    model.set_params(progress=lambda *report: reports.append(report)).predict(WALKS[:2])
    assert reports == sorted(reports)
    assert reports[-1] == (300, 300)


def test_only_a_table_is_held_to_the_fitted_width():
    model = wm.AGNES(3).fit(WALKS)
    with pytest.raises(ValueError, match="10 features, but AGNES is expecting 20"):
        model.predict(WALKS[:, :10])
    expected = model.predict(list(WALKS[:, :10]))
    np.testing.assert_array_equal(model.predict(WALKS[:, :10, None]), expected)
    np.testing.assert_array_equal(model.fit(list(WALKS)).predict(WALKS[:, :10]), expected)


def test_missing_values_are_refused_or_handled_as_asked():
    padded = np.array([np.pad(x, (0, 20 - len(x)), constant_values=np.nan) for x in RAGGED])
    expected = wm.AGNES(3).fit(RAGGED).linkage_matrix_
    masked = np.ma.array(np.nan_to_num(padded), mask=np.isnan(padded))
    for X in (padded, masked, pd.DataFrame(padded).astype("Float64")):
        model = wm.AGNES(3, dtw_options={"missing": "drop"}).fit(X)
        np.testing.assert_array_equal(model.linkage_matrix_, expected)
        with pytest.raises(ValueError, match="NaN"):
            wm.AGNES(3).fit(X)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be at least 1"),
        ({"n_clusters": 2.5}, "n_clusters must be an integer"),
        ({"n_clusters": 31}, "only 30 series"),
        ({"n_clusters": 2, "distance_threshold": 1}, "not both"),
        ({"distance_threshold": np.nan}, "distance_threshold must be a number"),
        ({"linkage": "centroid"}, "linkage must be one of"),
        ({"metric": "cosine"}, "metric must be one of"),
        ({"dtw_options": "fast"}, "dtw_options must be a dict"),
        ({"dtw_options": {"penalt": 1}}, "'penalt'"),
        ({"dtw_options": {"n_jobs": 1}}, "'n_jobs'"),
        ({"dtw_options": {"soft": 1}}, "soft=1 has no meaning in AGNES"),
        ({"dtw_options": {"max_distance": 0}}, "max_distance=0 has no meaning in AGNES"),
        ({"dtw_options": {"cost": max}}, "a callable cost has no meaning in AGNES"),
        ({"dtw_options": {"open_end": True}}, "open_end=True makes it asymmetric"),
        ({"dtw_options": {"step": "asymmetric"}}, "step='asymmetric' makes it asymmetric"),
        ({"window": wm.Region([0] * 20, [20] * 20)}, "window makes it asymmetric"),
        ({"window": 1, "dtw_options": {"window": 2}}, "window is given twice"),
        ({"metric": "euclidean", "dtw_options": {"root": False}}, "root=False has no meaning"),
        ({"metric": "euclidean", "window": 3}, "window=3 has no meaning"),
        ({"metric": "euclidean", "dtw_options": {"missing": "drop"}}, "'drop' has no meaning"),
        ({"metric": "precomputed", "dtw_options": {"z_normalize": True}}, "z_normalize=True has"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_parameters_are_refused_by_name(parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        wm.AGNES(**parameters).fit(WALKS)


def test_a_job_too_large_fails_at_once_and_says_what_to_do():
    with pytest.raises(MemoryError, match=r"bytes.*fit on a sample"):
        wm.AGNES().fit(np.zeros((3_000_000, 1)))


def test_progress_covers_the_distances_and_the_merges():
    reports = []
    wm.AGNES(progress=lambda *report: reports.append(report)).fit(WALKS)
    merging = reports.index((0, 29))
    assert merging > 0
    assert reports[merging - 1][0] == reports[merging - 1][1]
    assert (29, 29) in reports


@pytest.mark.parametrize("parameters", [{}, {"n_clusters": 2, "metric": "euclidean"}])
def test_scikit_learns_estimator_checks(parameters):
    results = check_estimator(wm.AGNES(**parameters), on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    passed = {r["check_name"] for r in results if r["status"] == "passed"}
    assert {"check_clustering", "check_estimators_nan_inf", "check_estimators_pickle"} < passed
    assert len(passed) > 35
