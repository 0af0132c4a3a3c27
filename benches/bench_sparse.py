"""Sparse coding beside SPAMS and scikit-learn. Set-up is timed, unless a row says prepared."""

from functools import cache

import numpy as np
import spams
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.linear_model import orthogonal_mp, orthogonal_mp_gram

import warpmatch as wm
from benches.harness import Row

# Features, atoms, sparsity, signals.
OMP_SHAPES = [
    (200, 1200, 40, 1200),
    (100, 250, 40, 250),
    (64, 256, 8, 20000),
    (512, 4096, 64, 500),
    (30, 90, 5, 5000),
    (300, 700, 15, 3000),
    (128, 6000, 12, 100),
]
GREEDY = ["gomp", "romp", "swomp", "stomp", "sp", "cosamp", "samp", "maomp"]
TOLD_THE_SPARSITY = {"gomp", "romp", "sp", "cosamp"}


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@cache
def problem(features, atoms, sparsity, signals, noise):
    """Signals and atoms at unit norm, as SPAMS wants them. Each signal mixes a few atoms."""
    rng = np.random.default_rng(0)
    dictionary = unit(rng.normal(size=(atoms, features)))
    X = np.zeros((signals, features))
    for _ in range(sparsity):
        X += rng.normal(size=(signals, 1)) * dictionary[rng.integers(atoms, size=signals)]
    return unit(unit(X) + noise * unit(rng.normal(size=X.shape))), dictionary


def dense(coef):
    return coef.toarray() if sparse.issparse(coef) else coef


def same_codes(ours, theirs):
    np.testing.assert_allclose(dense(ours), dense(theirs).reshape(ours.shape), atol=1e-6)


def similar_fit(data, slack):
    """SPAMS picks atoms by another rule, so its codes differ, but should fit about as well."""

    def check(ours, theirs):
        X, atoms = data()
        ours, theirs = (np.linalg.norm(X - c @ atoms, axis=1).mean() for c in (ours, theirs))
        assert ours <= 1.25 * theirs + slack, (ours, theirs)

    return check


def spams_omp(X, atoms, sparsity, threads):
    return spams.omp(X.T, atoms.T, L=sparsity, eps=1e-20, numThreads=threads).T


def omp_rows(shape, threads):
    features, n_atoms, sparsity, signals = shape
    name = f"OMP, {features} x {n_atoms}, {sparsity} atoms, {signals} signals"

    def data():
        return problem(*shape, 0.1)

    def ours():
        return wm.sparse_encode(*data(), n_nonzero=sparsity).coef

    def scikit_learn():
        X, atoms = data()
        return orthogonal_mp(atoms.T, X.T, n_nonzero_coefs=sparsity, precompute=True).T

    peers = {"SPAMS": lambda: spams_omp(*data(), sparsity, threads)}
    yield Row(f"{name}, beside SPAMS", ours, peers, 2, similar_fit(data, 0))
    if shape in OMP_SHAPES[:3]:  # it takes too long on the largest
        yield Row(
            f"{name}, beside scikit-learn", ours, {"scikit-learn": scikit_learn}, 30, same_codes
        )


def one_signal_row(features, n_atoms, sparsity, threads):
    def data():
        return problem(features, n_atoms, sparsity, 1, 0.1)

    prepared = cache(lambda: wm.Dictionary(data()[1]))
    gram = cache(lambda: data()[1] @ data()[1].T)

    def scikit_learn():
        X, atoms = data()
        return orthogonal_mp_gram(gram(), atoms @ X[0], n_nonzero_coefs=sparsity)[None]

    def scikit_learn_without_gram():
        X, atoms = data()
        return orthogonal_mp(atoms.T, X[0], n_nonzero_coefs=sparsity)[None]

    return Row(
        f"OMP, {features} x {n_atoms}, {sparsity} atoms, one signal, prepared",
        lambda: prepared().encode(data()[0], n_nonzero=sparsity).coef,
        {
            "SPAMS": lambda: spams_omp(*data(), sparsity, threads),
            "scikit-learn": scikit_learn_without_gram,
            "scikit-learn, given the Gram matrix": scikit_learn,
        },
        5,
        similar_fit(data, 0.02),
    )


def l1_row(shape, rtol, threads):
    def data():
        return problem(*shape, 0.1)

    def peer():
        X, atoms = data()
        return spams.lasso(X.T, atoms.T, mode=1, lambda1=rtol**2, numThreads=threads).T

    def same_norms(ours, theirs):
        norms = (np.abs(dense(coef)).sum(axis=1) for coef in (ours, theirs))
        np.testing.assert_allclose(*norms, rtol=1e-3)

    return Row(
        f"l1, {shape[0]} x {shape[1]}, rtol {rtol}, {shape[3]} signals",
        lambda: wm.sparse_encode(*data(), "l1", rtol=rtol).coef,
        {"SPAMS": peer},
        1.5,
        same_norms,
    )


def greedy_row(solver, threads):
    def data():
        return problem(200, 1200, 20, 1200, 0)

    n_nonzero = 20 if solver in TOLD_THE_SPARSITY else None
    return Row(
        f"{solver}, 200 x 1200, 1200 signals of 20 atoms",
        lambda: wm.sparse_encode(*data(), solver, n_nonzero=n_nonzero).coef,
        {"SPAMS's OMP": lambda: spams_omp(*data(), 20, threads)},
        0.33,
        similar_fit(data, 0.3 if solver == "romp" else 0.02),  # ROMP recovers few of these
    )


def src_row(name, data, solver):
    """The peer is the coding alone, so the target allows 15% on top of it."""
    model = cache(lambda: wm.SRC(solver, rtol=0.2).fit(*data()[:2]))

    def names_the_coded_class(labels, coef):
        strongest = np.abs(dense(coef)).argmax(axis=1)
        assert np.mean(labels == data()[1][strongest]) > 0.9

    return Row(
        f"SRC.predict, {solver}, {name}",
        lambda: model().predict(data()[2]),
        {"the coding alone": lambda: model().dictionary_.encode(data()[2], solver, rtol=0.2).coef},
        0.87,
        names_the_coded_class,
    )


@cache
def digits():
    X, y = load_digits(return_X_y=True)
    return X[::2], y[::2], np.ascontiguousarray(X[1::2])


@cache
def subspaces():
    """24 classes of 200 features, each near a subspace of its own."""
    rng = np.random.default_rng(0)
    bases, y = rng.normal(size=(24, 6, 200)), rng.integers(24, size=2000)
    X = np.einsum("nk,nkf->nf", rng.normal(size=(2000, 6)), bases[y])
    X = unit(X) + 0.18 * unit(rng.normal(size=X.shape))
    return X[:1200], y[:1200], X[1200:]


def rows(threads):
    for shape in OMP_SHAPES:
        yield from omp_rows(shape, threads)
    for shape in OMP_SHAPES[:3]:
        yield one_signal_row(*shape[:3], threads)
    yield l1_row((200, 1200, 20, 300), 0.05, threads)
    yield l1_row((200, 1200, 20, 1200), 0.4, threads)
    yield l1_row((64, 256, 8, 5000), 0.1, threads)
    for solver in GREEDY:
        yield greedy_row(solver, threads)
    for solver in ("maomp", "l1"):
        yield src_row("899 digits", digits, solver)
        yield src_row("200 x 1200, 800 samples", subspaces, solver)
