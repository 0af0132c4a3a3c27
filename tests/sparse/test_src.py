"""The SRC classifier."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import warpmatch as wm
from estimator_checks import assert_passes_checks
from sparse_problems import SOLVERS, unit

DIGITS = load_digits(return_X_y=True)
X, NEW_X, Y, NEW_Y = train_test_split(*DIGITS, random_state=0)


@pytest.mark.parametrize("model", [wm.SRC(), wm.SRC("omp"), wm.SRC("l1")], ids=str)
def test_scikit_learns_estimator_checks(model):
    assert_passes_checks(model)


@pytest.mark.parametrize("solver", SOLVERS)
def test_accuracy_on_digits(solver):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    least = 0.97 if solver in ("maomp", "omp", "l1") else 0.85
    assert cross_val_score(wm.SRC(solver), *DIGITS, cv=folds).mean() >= least


@pytest.mark.parametrize("solver", ["maomp", "l1"])
@pytest.mark.parametrize("occlusion", [False, True])
def test_residuals_and_concentration_follow_from_the_codes(solver, occlusion):
    samples, atoms = unit(NEW_X[:60]), unit(X)
    model = wm.SRC(solver, rtol=0.1, occlusion=occlusion).fit(X, Y)
    extended = np.vstack([atoms, np.eye(64)]) if occlusion else atoms
    coef = wm.sparse_encode(samples, extended, solver, rtol=0.1).coef.toarray()
    own, cleaned = coef[:, : len(X)], samples - coef[:, len(X) :] @ extended[len(X) :]
    residuals = np.array([norm(cleaned - own * (c == Y) @ atoms, axis=1) for c in range(10)]).T
    masses = np.array([np.abs(own[:, c == Y]).sum(axis=1) for c in range(10)])
    index = (10 * masses.max(axis=0) / masses.sum(axis=0) - 1) / 9

    assert_allclose(model.residuals(NEW_X[:60]), residuals, atol=1e-9)
    assert_allclose(model.decision_function(samples), -residuals, atol=1e-9)
    assert_allclose(model.concentration(samples), index, atol=1e-9)
    assert_allclose(model.confidence(samples), index * (1 - residuals.min(axis=1)), atol=1e-9)
    assert_array_equal(model.predict(samples), residuals.argmin(axis=1))
    codes = model.encode(samples, trace=True)
    assert_allclose(codes.coef[:, : len(X)].toarray() * norm(X, axis=1), own, atol=1e-9)
    assert [len(trace.sparsity) for trace in codes.trace] == codes.n_iter.tolist()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("rounded", [np.float64, np.float32, lambda values: values.round(2)])
def test_rounding_does_not_spoil_a_few_centred_samples(solver, rounded):
    samples, labels = DIGITS[0][:420], DIGITS[1][:420]
    centred = rounded(StandardScaler().fit(samples[:20]).transform(samples))
    assert wm.SRC(solver).fit(centred[:20], labels[:20]).score(centred[20:], labels[20:]) > 0.7


def test_concentration_of_an_empty_code_and_of_one_class():
    model = wm.SRC().fit(np.eye(3)[:2], ["only", "only"])
    assert model.concentration([[0, 0, 0], [0, 0, 1], [1, 0, 0]]).tolist() == [0, 0, 1]


@pytest.mark.parametrize("solver", ["maomp", "l1"])
def test_occlusion_resists_corrupted_pixels(solver):
    rng = np.random.default_rng(0)
    corrupted = np.where(rng.random(NEW_X.shape) < 0.2, rng.uniform(0, 16, NEW_X.shape), NEW_X)
    plain, robust = (
        wm.SRC(solver, occlusion=o).fit(X, Y).score(corrupted, NEW_Y) for o in (False, True)
    )
    assert robust > max(0.9, plain + 0.05)


def test_samples_of_no_class_are_rejected():
    model = wm.SRC(reject_below=0.35, unknown_label=-1).fit(X[Y < 5], Y[Y < 5])
    rejected = model.predict(NEW_X) == -1
    assert rejected[NEW_Y >= 5].mean() > 0.9
    assert rejected[NEW_Y < 5].mean() < 0.1


def test_confidence_sees_through_a_code_of_one_atom():
    model = wm.SRC("omp", n_nonzero=1).fit(X[Y < 5], Y[Y < 5])
    assert set(model.concentration(NEW_X)) == {1}
    assert roc_auc_score(NEW_Y < 5, model.confidence(NEW_X)) > 0.95


@pytest.mark.parametrize(
    ("labels", "unknown"),
    [
        (["a", "b"], "none of these"),
        (["a", "b"], -1),
        ([3, 7], "?"),
        (np.array([3, 7], np.uint8), -1),
        (np.array([3, 2**63 + 1], np.uint64), -1),
        ([True, False], -1),
        (pd.Series(["a", "b"], dtype="category"), "?"),
    ],
)
def test_labels_of_any_type_come_back_unchanged(labels, unknown):
    model = wm.SRC(reject_below=0.5, unknown_label=unknown).fit(np.eye(3)[:2], labels)
    assert model.predict(np.eye(3)).tolist() == [*np.asarray(labels).tolist(), unknown]
    assert model.score(np.eye(3)[:2], labels) == 1
    assert model.score(np.eye(3)[[0, 2]], labels) == 0.5
    assert model.score(np.eye(3), [*np.asarray(labels).tolist(), unknown]) == 1


def test_a_search_scores_rejections_of_another_type():
    grid = {"reject_below": [1, 0.5, 0]}
    search = GridSearchCV(wm.SRC(unknown_label="?"), grid, cv=2, error_score="raise").fit(X, Y)
    assert search.cv_results_["rank_test_score"].tolist() == [3, 2, 1]


def test_a_grid_search_over_a_pipeline_pickles():
    grid = [{"src__solver": ["omp", "l1"]}, {"src__solver_options": [{"beta": 0.8}]}]
    search = GridSearchCV(make_pipeline(PCA(30), wm.SRC()), grid, cv=2, error_score="raise")
    search.fit(X, Y.astype(str))
    assert pickle.loads(pickle.dumps(search)).score(NEW_X, NEW_Y.astype(str)) > 0.95


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"solver": "svm"}, ValueError, "solver must be one of"),
        ({"solver_options": {"alpha": 1}}, TypeError, "'swomp', not of 'maomp'"),
        ({"solver_options": {"rtol": 0.1}}, TypeError, "rtol is a parameter of its own"),
        ({"rtol": 1}, ValueError, "rtol must be below 1"),
        ({"solver_options": [1]}, TypeError, "solver_options must be a dict"),
        ({"occlusion": "yes"}, TypeError, "occlusion must be True or False"),
        ({"reject_below": 0.5}, ValueError, "needs an unknown_label"),
        ({"reject_below": 0.5, "unknown_label": 3}, ValueError, "also one of the classes"),
        ({"reject_below": 0.5, "unknown_label": [-1]}, TypeError, "must be a single label"),
        ({"reject_below": 2, "unknown_label": -1}, ValueError, "reject_below must be at most 1"),
        ({"n_jobs": 0}, ValueError, "n_jobs must not be 0"),
    ],
)
def test_a_bad_parameter_is_refused_by_fit(options, error, message):
    with pytest.raises(error, match=message):
        wm.SRC(**options).fit(X, Y)


def test_a_failed_fit_leaves_the_last_one_whole():
    model = wm.SRC().fit(X, Y)
    with pytest.raises(ValueError, match="continuous"):
        model.fit(X[:, :32], Y + 0.5)
    assert model.score(NEW_X, NEW_Y) > 0.97


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.ma.masked_equal(X, 16), "masked"),
        (list(np.ma.masked_equal(X, 16)), "masked"),
        (X.astype(str), "strings"),
        (X.astype(int).astype("M8[D]"), "real numbers"),
    ],
)
def test_samples_that_are_not_all_numbers_are_refused(samples, message):
    for call in (lambda: wm.SRC().fit(samples, Y), lambda: wm.SRC().fit(X, Y).predict(samples)):
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_predict_reports_progress_and_times_out():
    seen = []
    model = wm.SRC(progress=lambda *counts: seen.append(counts)).fit(X, Y)
    model.predict(NEW_X)
    assert seen[-1] == (len(NEW_X), len(NEW_X))
    with pytest.raises(TimeoutError):
        model.set_params(rtol=0, timeout=0.01).predict(np.tile(NEW_X, (20, 1)))
