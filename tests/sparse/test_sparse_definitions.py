"""Each solver gives what its definition says."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.datasets import load_digits
from sklearn.linear_model import orthogonal_mp

import sparse_oracles as oracles
import warpmatch as wm
from sparse_problems import SOLVERS, assert_least_l1, planted, sparsity_for, unit

CASES = [
    *((solver, {}) for solver in SOLVERS if solver != "l1"),
    ("gomp", {"per_step": 5}),
    ("swomp", {"alpha": 0.85}),
    ("stomp", {"threshold": 2.0}),
    ("samp", {"step": 2}),
    ("maomp", {"delta": 0.05, "beta": 0.8}),
]


@pytest.mark.parametrize(("solver", "options"), CASES)
@pytest.mark.parametrize("gram", [True, False])
@pytest.mark.parametrize(("noise", "rtol"), [(0, 1e-10), (0.05, 1e-10), (0.05, 0.2)])
def test_a_greedy_solver_follows_its_definition(solver, options, gram, noise, rtol):
    X, atoms, _ = planted(51, 117, 9, 8, noise=noise)
    K = sparsity_for(solver, 9)
    dictionary = wm.Dictionary(atoms, gram=gram)
    codes = dictionary.encode(X, solver, n_nonzero=K, rtol=rtol, trace=True, **options)
    for y, coef, trace in zip(X, codes.coef.toarray(), codes.trace, strict=True):
        expected, history = getattr(oracles, solver)(atoms.T, y, rtol, K, **options)
        assert_allclose(coef, expected, atol=1e-9)
        assert_allclose(trace.residual_norm, history, atol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_instruction_set_gives_the_same_codes(solver, vector_level):
    X, atoms, truth = planted(83, 150, 4, 21)
    codes = wm.sparse_encode(X, atoms, solver, n_nonzero=sparsity_for(solver, 8), max_iter=30)
    found = np.abs(codes.coef.toarray() - truth).max(axis=1) < 1e-8
    assert found.mean() > 0.9


@pytest.mark.parametrize("shape", [(64, 256, 8), (100, 250, 40), (40, 25, 20), (60, 512, 55)])
def test_omp_agrees_with_scikit_learn(shape):
    X, atoms, _ = planted(*shape, 20, noise=0.1)
    expected = orthogonal_mp(atoms.T, X.T, n_nonzero_coefs=shape[2]).T
    assert_allclose(
        wm.sparse_encode(X, atoms, n_nonzero=shape[2]).coef.toarray(), expected, atol=1e-9
    )


@pytest.mark.parametrize(("copies", "gap"), [(1, 0), (2, 1e-9), (2, 1e-5), (20, 1e-9)])
@pytest.mark.parametrize("noise", [0.1, 1e-4])
def test_omp_tells_apart_atoms_that_single_precision_cannot(copies, gap, noise, vector_level):
    X, atoms, _ = planted(70, 600 // copies, 12, 10, noise=noise)
    atoms = np.tile(atoms, (copies, 1))
    atoms = unit(atoms + gap * np.random.default_rng(1).normal(size=atoms.shape))
    codes = wm.Dictionary(atoms, gram=True).encode(X, n_nonzero=20)
    expected = [oracles.omp(atoms.T, y, 0, 20)[0] for y in X]
    assert_allclose(codes.coef.toarray(), expected, atol=1e-8)


@pytest.mark.parametrize("rtol", [0.7, 0.1, 1e-3, 1e-6])
@pytest.mark.parametrize("gram", [True, False])
@pytest.mark.parametrize("source", ["gaussian", "digits"])
def test_l1_meets_its_optimality_conditions_at_the_tolerance(rtol, gram, source):
    X, atoms, _ = planted(40, 130, 12, 20, noise=0.1)
    if source == "digits":
        atoms = load_digits().data[:300]
        X = np.random.default_rng(0).random((20, 300)) ** 30 @ atoms
    X = unit(X)
    codes = wm.Dictionary(atoms, gram=gram).encode(X, "l1", rtol=rtol)
    assert_least_l1(X, atoms, codes.coef.toarray())
    assert_allclose(codes.residual_norm, rtol, rtol=1e-6)
    assert set(codes.stop_reason) == {"rtol"}


@pytest.mark.parametrize("kind", ["gaussian", "signs", "bits"])
def test_l1_ends_at_the_optimum_of_the_linear_program(kind):
    """Atoms of signs and of bits tie at almost every turn of the path."""
    rng = np.random.default_rng(1)
    atoms = {
        "gaussian": rng.normal(size=(60, 16)),
        "signs": rng.choice([-1.0, 1.0], size=(60, 16)),
        "bits": rng.choice([0.0, 1.0], size=(60, 16)),
    }[kind]
    atoms, X = unit(atoms), rng.integers(-1, 2, size=(40, 16))
    codes = wm.sparse_encode(X, atoms, "l1")
    split = np.hstack([atoms.T, -atoms.T])
    least = [linprog(np.ones(120), A_eq=split, b_eq=y).fun for y in X]
    assert_allclose(np.abs(codes.coef).sum(axis=1), least, rtol=1e-7)
    assert_allclose(codes.coef @ atoms, X, atol=1e-9)


@pytest.mark.parametrize(
    ("limit", "reason"), [("n_nonzero", "n_nonzero"), ("max_iter", "max_iter")]
)
def test_l1_cut_short_is_still_on_the_path(limit, reason):
    X, atoms, _ = planted(20, 60, 12, 30, noise=0.1)
    codes = wm.sparse_encode(X, atoms, "l1", trace=True, **{limit: 14})
    assert_least_l1(X, atoms, codes.coef.toarray())
    assert np.diff(codes.coef.indptr).max() == 14
    assert set(codes.stop_reason) == {reason}
    assert_allclose([trace.residual_norm[-1] for trace in codes.trace], codes.residual_norm)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("sparsity", "rate", "romp_rate"), [(10, 0.99, 0.8), (20, 0.93, 0)])
def test_planted_signals_are_recovered(solver, sparsity, rate, romp_rate):
    X, atoms, truth = planted(100, 250, sparsity, 300)
    coef = wm.sparse_encode(X, atoms, solver, n_nonzero=sparsity_for(solver, sparsity)).coef
    exact = norm(coef.toarray() - truth, axis=1) < 1e-8
    assert exact.mean() >= (romp_rate if solver == "romp" else rate)
    assert np.sum(np.diff(coef.indptr)[exact] != sparsity) <= 3  # rounding errors are pruned


@pytest.mark.parametrize("delta", [0, 0.2, 0.6])
@pytest.mark.parametrize("atoms", [3, 400])
def test_maomp_traces_its_estimate_and_its_shrinking_steps(delta, atoms):
    X, dictionary, _ = planted(120, atoms, min(atoms, 30), 10, noise=0.5)
    codes = wm.sparse_encode(X, dictionary, "maomp", delta=delta, beta=0.5, trace=True)
    for y, trace, n_iter in zip(X, codes.trace, codes.n_iter, strict=True):
        assert trace.sparsity[0] == oracles.sparsity_estimate(dictionary.T, y, delta)
        assert len(trace.sparsity) == n_iter
        if atoms == 400:  # the first step is ceil(120 / log2(400)) = 14
            assert np.diff(np.unique(trace.sparsity))[:5].tolist() == [7, 4, 2, 1, 1]


@pytest.mark.parametrize(
    ("solver", "options", "size", "reason"),
    [
        ("omp", {}, 4, "n_nonzero"),
        ("omp", {"rtol": 0}, 40, "rtol"),
        ("omp", {"n_nonzero": 10**30}, 40, "rtol"),
        ("omp", {"n_nonzero": 3, "rtol": 0.01}, 3, "n_nonzero"),
        ("omp", {"n_nonzero": 30, "rtol": 0.999}, 1, "rtol"),
        ("omp", {"rtol": 1}, 0, "rtol"),
        ("omp", {"max_iter": 2}, 2, "max_iter"),
        ("gomp", {}, 12, "n_nonzero"),
        ("gomp", {"n_nonzero": 25}, 25, "n_nonzero"),
        ("gomp", {"rtol": 1e-9}, 40, "rtol"),
        ("swomp", {"alpha": 1}, 10, "max_iter"),
        ("swomp", {"alpha": 0.01}, 20, "n_nonzero"),
        ("stomp", {"threshold": 50}, 1, "stalled"),
        ("sp", {}, 4, "stalled"),
        ("sp", {"n_nonzero": 30}, 30, "stalled"),
        ("cosamp", {"n_nonzero": 30}, 30, "stalled"),
        ("samp", {}, 20, "n_nonzero"),
        ("samp", {"step": 10**30}, 20, "n_nonzero"),
        ("maomp", {"n_nonzero": 7}, 7, "n_nonzero"),
        ("l1", {}, 40, "rtol"),
    ],
)
def test_the_limits_and_their_defaults(solver, options, size, reason):
    X, atoms, _ = planted(40, 90, 1, 1, noise=10)
    codes = wm.sparse_encode(X, atoms, solver, **options)
    assert (codes.coef.nnz, codes.stop_reason[0]) == (size, reason)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("gram", [True, False])
def test_occlusion_is_the_identity_appended(solver, gram):
    X, atoms, _ = planted(37, 70, 3, 10, noise=0.01)
    X[:, [0, 11, 36]] += [3, -2, 1]
    implicit = wm.Dictionary(atoms, occlusion=True, gram=gram).encode(X, solver, rtol=0.03)
    explicit = wm.sparse_encode(X, np.vstack([atoms, np.eye(37)]), solver, rtol=0.03)
    assert_allclose(implicit.coef.toarray(), explicit.coef.toarray(), atol=1e-9)
