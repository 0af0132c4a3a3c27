"""`sparse_encode` and `Dictionary` as callers meet them: input, threads, pickles and stopping."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import warpmatch as wm
from sparse_problems import SOLVERS, planted

EYE = np.eye(3)


@pytest.mark.parametrize("solver", SOLVERS)
def test_threads_change_no_bit_and_a_batch_only_rounding(solver):
    X, atoms, _ = planted(64, 700, 8, 150, noise=0.02)
    one, two = (
        wm.sparse_encode(X, atoms, solver, rtol=0.1, n_jobs=n).coef.toarray() for n in (1, 2)
    )
    assert_array_equal(one, two)
    alone = wm.sparse_encode(X[77], atoms, solver, rtol=0.1).coef.toarray()
    assert_allclose(alone, one[[77]], atol=1e-11)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda a: pd.DataFrame(a).convert_dtypes(),
        np.ma.array,
        lambda a: a.astype(">f4"),
        lambda a: a.astype(np.int8),
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: np.frombuffer(b"\0" + a.tobytes(), offset=1).reshape(a.shape),
    ],
)
def test_any_real_array_gives_the_result_of_its_float64_copy(convert):
    X, atoms = np.split(np.random.default_rng(0).integers(-9, 9, (40, 20)).astype(float), [5])
    coef = wm.sparse_encode(convert(X), convert(atoms)).coef
    assert_array_equal(coef.toarray(), wm.sparse_encode(X, atoms).coef.toarray())
    assert coef.indices.dtype == np.int32
    coef.check_format()


@pytest.mark.parametrize(
    ("X", "atoms", "error", "message"),
    [
        ([[1, 2, 3], [1, 2, np.nan]], EYE, ValueError, "X's signal 1 holds NaN.* feature 2"),
        ([1, 2], [[1, 0], [-np.inf, 0]], ValueError, "dictionary's atom 1 holds .*infinity"),
        (np.ma.masked_equal([1, 2, 3], 2), EYE, ValueError, "missing value, at feature 1"),
        ([], EYE, ValueError, "X is empty"),
        ([1, 2, 3], np.empty((0, 3)), ValueError, "dictionary is empty"),
        ([1, 2], EYE, ValueError, "X has 2 features and the atoms have 3"),
        (np.ones((2, 2, 3)), EYE, ValueError, "X must have shape"),
        (1.0, [[1.0]], ValueError, "X must have shape"),
        ([1, 2, 3], [1, 2, 3], ValueError, "dictionary must have shape"),
        ([[1, 2, 3], [1]], EYE, ValueError, "X is ragged"),
        ([1j, 2, 3], EYE, TypeError, "X must hold real numbers"),
        (["1", "2", "3"], EYE, TypeError, "X must hold real numbers"),
        ([1, None, 3], EYE, ValueError, "signal 0 holds NaN"),
    ],
)
def test_a_bad_array_is_refused_by_name(X, atoms, error, message):
    with pytest.raises(error, match=message):
        wm.sparse_encode(X, atoms)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"solver": "lasso"}, ValueError, "solver must be one of 'omp'"),
        ({"beta": 0.5}, TypeError, "option of the solver 'maomp', not of 'omp'"),
        ({"tol": 0.5}, TypeError, "did you mean 'rtol'"),
        ({"solver": "maomp", "betta": 0.5}, TypeError, "did you mean 'beta'"),
        ({"n_nonzero_coefs": 2}, TypeError, "did you mean 'n_nonzero'"),
        ({"n_nonzero": 0}, ValueError, "n_nonzero must be at least 1"),
        ({"n_nonzero": 2.5}, TypeError, "n_nonzero must be an integer"),
        ({"rtol": -1}, ValueError, "rtol must be at least 0"),
        ({"rtol": 5}, ValueError, "rtol must be at most 1"),
        ({"rtol": np.nan}, ValueError, "rtol must be finite"),
        ({"max_iter": 0}, ValueError, "max_iter must be at least 1"),
        ({"trace": "yes"}, TypeError, "trace must be True or False"),
        ({"solver": "gomp", "per_step": 0}, ValueError, "per_step must be at least 1"),
        ({"solver": "swomp", "alpha": 1.5}, ValueError, "alpha must be at most 1"),
        ({"solver": "stomp", "threshold": 0}, ValueError, "threshold must be above 0"),
        ({"solver": "samp", "step": 0}, ValueError, "step must be at least 1"),
        ({"solver": "maomp", "delta": 1}, ValueError, "delta .* below 1"),
        ({"solver": "maomp", "beta": 0}, ValueError, "beta must be above 0"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, error, message):
    with pytest.raises(error, match=message):
        wm.sparse_encode([1, 2, 3], EYE, **options)


def test_a_dictionary_keeps_its_own_atoms_and_pickles():
    X, atoms, _ = planted(20, 50, 2, 5, noise=0.1)
    dictionary = wm.Dictionary(atoms, occlusion=True, gram=False)
    expected = dictionary.encode(X).coef.toarray()
    atoms[:] = 0
    copy = pickle.loads(pickle.dumps(dictionary))
    assert_array_equal(wm.sparse_encode(X, copy).coef.toarray(), expected)
    assert not copy.has_gram
    with pytest.raises(ValueError, match="saved in format 99"):
        copy.__setstate__({"version": 99})


def test_the_gram_matrix_waits_until_it_pays_even_among_threads():
    X, atoms, truth = planted(64, 2100, 3, 800)
    dictionary = wm.Dictionary(atoms)
    dictionary.encode(X[:3])
    assert not dictionary.has_gram
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda part: dictionary.encode(part).coef, np.split(X, 100)))
    assert dictionary.has_gram
    assert_allclose(sparse.vstack(parts).toarray(), truth, atol=1e-9)
    assert wm.Dictionary(atoms[:2048]).has_gram


def test_an_easy_first_signal_does_not_rule_out_the_gram_matrix():
    X, atoms, _ = planted(64, 2100, 3, 400, noise=0.1)
    X[0] = 0
    dictionary = wm.Dictionary(atoms)
    dictionary.encode(X)
    assert dictionary.has_gram


def test_a_hundred_thousand_atoms():
    X, atoms, truth = planted(96, 100_000, 3, 3)
    dictionary = wm.Dictionary(atoms)
    for solver in ("omp", "maomp", "l1"):
        assert_allclose(dictionary.encode(X, solver).coef.toarray(), truth, atol=1e-8)
    assert not dictionary.has_gram


def test_a_gram_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match="bytes"):
        wm.Dictionary(np.ones((3_000_000, 1)), gram=True)


@pytest.fixture(scope="module")
def slow():
    """One signal that takes seconds."""
    rng = np.random.default_rng(0)
    return rng.normal(size=2000), wm.Dictionary(rng.normal(size=(4000, 2000)), gram=False)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_timeout_stops_one_long_signal(slow, solver):
    with pytest.raises(TimeoutError):
        slow[1].encode(
            slow[0],
            solver,
            n_nonzero=1900,
            timeout=0.01,
            **{"stomp": {"threshold": 0.1}}.get(solver, {}),
        )


def test_an_error_in_progress_stops_one_long_signal(slow):
    def interrupt(done, total):
        raise KeyError((done, total))

    with pytest.raises(KeyError, match=r"\(0, 1\)"):
        slow[1].encode(slow[0], "l1", progress=interrupt)


def test_a_timeout_stops_the_gram_matrix_and_spoils_nothing():
    X, atoms, truth = planted(300, 5000, 20, 300)
    dictionary = wm.Dictionary(atoms)
    with pytest.raises(TimeoutError):
        dictionary.encode(np.tile(X, (6, 1)), timeout=0.02)
    assert not dictionary.has_gram
    assert_allclose(dictionary.encode(X).coef.toarray(), truth, atol=1e-9)
    assert dictionary.has_gram


def test_progress_counts_signals():
    seen = []
    wm.sparse_encode(np.ones((7, 3)), EYE, progress=lambda *counts: seen.append(counts))
    assert seen == [(7, 7)]
    wm.Dictionary(EYE, progress=lambda *counts: seen.append(counts))
    assert seen[-1] == (3, 3)


def test_sparse_coding_does_not_load_scikit_learn():
    script = "import sys, warpmatch; warpmatch.sparse_encode([1], [[1]]); print(*sys.modules)"
    assert (
        "sklearn" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
