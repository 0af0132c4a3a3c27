"""The rules that hold for every solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

import warpmatch as wm
from sparse_problems import REFITTING, SOLVERS, assert_least_l1, planted, sparsity_for, unit

each_solver = pytest.mark.parametrize("solver", SOLVERS)
quick = settings(max_examples=40)


@st.composite
def generic(draw):
    """A problem without ties, with atoms of any norm."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    features, count = draw(st.integers(4, 40)), draw(st.integers(1, 70))
    atoms = rng.normal(size=(count, features)) * 10 ** rng.uniform(-3, 3, size=(count, 1))
    limits = {
        "n_nonzero": draw(st.integers(1, features // 3)),
        "rtol": draw(st.sampled_from([1e-10, 0.3])),
    }
    return rng.normal(size=(3, features)), atoms, limits, rng


@st.composite
def degenerate(draw):
    """Small whole numbers: full of ties, zeros, duplicates and dependent atoms."""
    features, entries = draw(st.integers(1, 9)), st.integers(-2, 2)
    atoms = draw(arrays(int, (draw(st.integers(1, 20)), features), elements=entries))
    limits = {
        "n_nonzero": draw(st.none() | st.integers(1, 25)),
        "rtol": draw(st.sampled_from([None, 0, 0.3])),
    }
    return draw(arrays(int, (3, features), elements=entries)), atoms, limits, None


@each_solver
@quick
@given(generic() | degenerate(), st.sampled_from([-900, -40, 40, 900]))
def test_scaling_the_signal_scales_the_code_and_nothing_else(solver, problem, power):
    X, atoms, limits, _ = problem
    plain, scaled = (wm.sparse_encode(X * s, atoms, solver, **limits) for s in (1, 2.0**power))
    assert_array_equal(scaled.coef.toarray(), plain.coef.toarray() * 2.0**power)
    assert_array_equal(scaled.residual_norm, plain.residual_norm * 2.0**power)
    assert_array_equal(scaled.n_iter, plain.n_iter)


@each_solver
@quick
@given(generic())
def test_reordering_and_scaling_the_atoms_does_the_same_to_the_code(solver, problem):
    X, atoms, limits, rng = problem
    order, factors = rng.permutation(len(atoms)), 10 ** rng.uniform(-200, 200, len(atoms))
    plain = wm.sparse_encode(X, atoms, solver, **limits).coef.toarray()
    moved = wm.sparse_encode(X, atoms[order] * factors[:, None], solver, **limits).coef.toarray()
    assert_allclose(moved * factors, plain[:, order], rtol=1e-7)


# The sparsity estimate of MAOMP, ROMP's windows and CoSaMP's quota count every copy.
@pytest.mark.parametrize("solver", [s for s in SOLVERS if s not in ("maomp", "romp", "cosamp")])
@quick
@given(generic())
def test_duplicate_and_zero_atoms_change_nothing(solver, problem):
    X, atoms, limits, _ = problem
    plain = wm.sparse_encode(X, atoms, solver, **limits).coef.toarray()
    padded = np.vstack([0 * atoms, atoms, -atoms, atoms])
    coef = wm.sparse_encode(X, padded, solver, **limits).coef.toarray()
    assert_allclose(coef, np.hstack([0 * plain, plain, 0 * plain, 0 * plain]), rtol=1e-7)


@each_solver
@settings(max_examples=100)
@given(generic() | degenerate(), st.booleans())
def test_a_solver_ends_on_independent_atoms_and_reports_its_true_residual(solver, problem, gram):
    X, atoms, limits, _ = problem
    codes = wm.Dictionary(atoms, gram=gram).encode(X, solver, trace=True, **limits)
    coef = codes.coef.toarray()
    residuals = X - coef @ atoms
    assert_allclose(codes.residual_norm, norm(residuals, axis=1), atol=1e-11)
    assert codes.coef.has_canonical_format
    for y, code, residual, trace, reason in zip(
        X, coef, residuals, codes.trace, codes.stop_reason, strict=True
    ):
        used = unit(atoms[code != 0])
        assert not len(used) or np.linalg.matrix_rank(used) == len(used)
        assert np.all(np.diff([norm(y), *trace.residual_norm]) <= 1e-7)
        assert reason != "max_iter" or solver in ("swomp", "stomp")
        assert reason != "rtol" or norm(residual) <= ((limits["rtol"] or 0) + 2e-10) * norm(y)
        if solver in REFITTING:
            assert_allclose(used @ residual, 0, atol=1e-11)
    if solver == "l1" and atoms.any():
        real = atoms.any(axis=1)
        assert_least_l1(X, atoms[real], coef[:, real], atol=1e-8)


@each_solver
def test_many_copies_of_each_atom_do_not_prevent_recovery(solver):
    X, atoms, _ = planted(60, 80, 2, 10)
    copies = np.vstack([atoms * factor for factor in np.linspace(0.3, 7, 12)])
    codes = wm.sparse_encode(X, copies, solver, n_nonzero=sparsity_for(solver, 15))
    assert_allclose(codes.coef @ copies, X, atol=1e-9)


@each_solver
def test_a_signal_that_no_atom_touches_gets_an_empty_code(solver):
    codes = wm.sparse_encode([[0, 0, 0], [0, 0, 2]], [[1, 1, 0], [0, 0, 0], [0, 1, 0]], solver)
    assert codes.coef.nnz == 0
    assert codes.residual_norm.tolist() == [0, 2]
    assert codes.stop_reason.tolist() == ["rtol", "stalled"]


@each_solver
@pytest.mark.parametrize("condition", [1e3, 1e5, 1e7])
@pytest.mark.parametrize("outside", [0, 1e-9, 1e-2])
@pytest.mark.parametrize("gram", [True, False])
def test_an_ill_conditioned_support_gives_the_least_squares_residual(
    solver, condition, outside, gram
):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(size, size)))[0] for size in (12, 40))
    atoms = left * np.geomspace(1, 1 / condition, 12) @ right[:12]
    X = rng.normal(size=(8, 12)) @ atoms + outside * right[12]
    options = {"stomp": {"threshold": 1e-12}, "swomp": {"max_iter": 12}}.get(solver, {})
    codes = wm.Dictionary(atoms, gram=gram).encode(X, solver, n_nonzero=12, rtol=1e-12, **options)
    assert_allclose(norm(X - codes.coef @ atoms, axis=1), outside, atol=5e-12)
    assert_allclose(codes.residual_norm, outside, atol=5e-12)


@each_solver
@pytest.mark.parametrize("kind", ["bumps", "powers", "float32 of low rank"])
def test_a_nearly_singular_dictionary_never_spoils_the_best_iterate(solver, kind):
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 50)
    atoms = {
        "bumps": np.exp(-(((t - np.linspace(0, 1, 120)[:, None]) / 0.1) ** 2)),
        "powers": t ** np.arange(60)[:, None],
        "float32 of low rank": (rng.normal(size=(90, 6)) @ rng.normal(size=(6, 50))).astype("f4"),
    }[kind]
    X = unit(np.vstack([rng.normal(size=(5, 50)), np.sin(rng.uniform(1, 20, (10, 1)) * t)]))
    codes = wm.sparse_encode(X, atoms, solver, rtol=1e-10, trace=True)
    assert_allclose(codes.residual_norm, norm(X - codes.coef @ atoms, axis=1), atol=1e-7)
    assert_allclose(codes.residual_norm, [s.residual_norm.min() for s in codes.trace], atol=1e-6)
    assert np.all(codes.residual_norm[codes.stop_reason == "rtol"] < 1.1e-10)


@pytest.mark.parametrize("solver", ["omp", "sp", "samp", "maomp", "l1"])
def test_atoms_that_nearly_coincide_and_start_with_zero(solver):
    atoms = np.array([[0, 1, 0, 0], [0, 1, 1e-7, 0]])
    codes = wm.sparse_encode([0, 1, 1, 0], atoms, solver, n_nonzero=2, rtol=1e-12)
    assert_allclose(codes.coef.toarray(), [[1 - 1e7, 1e7]], rtol=1e-8)


@pytest.mark.parametrize(("signal", "atom"), [(1e308, 1e308), (5e-324, 5e-324), (1e-310, 1e-20)])
def test_the_ends_of_the_float_range(signal, atom):
    codes = wm.sparse_encode(np.full(16, signal), np.full((1, 16), atom))
    assert_allclose(codes.coef.data, [signal / atom], rtol=1e-12)


@pytest.mark.parametrize("size", [1e300, 1e-300])
def test_a_coefficient_outside_the_float_range_is_an_error(size):
    with pytest.raises(OverflowError, match="signal 1 is outside the range"):
        wm.sparse_encode([[0.0], [size]], [[1 / size]])


def test_l1_does_not_cycle_on_rounding_error():
    atoms = np.random.default_rng(2).random((4, 6)) + 100
    codes = wm.sparse_encode(atoms[0] - atoms[1], atoms, "l1", rtol=0)
    assert codes.n_iter[0] == 2
    np.testing.assert_allclose(codes.coef.toarray(), [[1, -1, 0, 0]], atol=1e-9)
