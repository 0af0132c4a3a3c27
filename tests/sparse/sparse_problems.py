"""Problems that the tests of sparse coding share."""

import numpy as np

TOLD = ["omp", "gomp", "romp", "sp", "cosamp"]
SOLVERS = [*TOLD, "swomp", "stomp", "samp", "maomp", "l1"]
REFITTING = [solver for solver in SOLVERS if solver not in ("cosamp", "l1")]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def planted(features, atoms, sparsity, signals, *, noise=0.0, seed=0):
    """Signals, the unit atoms that they mix, and their true codes."""
    rng = np.random.default_rng(seed)
    dictionary = unit(rng.normal(size=(atoms, features)))
    codes = np.zeros((signals, atoms))
    for code in codes:
        code[rng.choice(atoms, sparsity, replace=False)] = rng.normal(size=sparsity)
    return codes @ dictionary + noise * rng.normal(size=(signals, features)), dictionary, codes


def sparsity_for(solver, sparsity):
    return sparsity if solver in TOLD else None


def assert_least_l1(X, atoms, coef, atol=1e-9):
    """Every atom in use has the same correlation, of its own sign, and no other has more."""
    correlations = (X - coef @ atoms) @ unit(atoms).T
    penalty = np.abs(correlations).max(axis=1, keepdims=True)
    used = coef != 0
    np.testing.assert_allclose(
        correlations[used], (penalty * np.sign(coef))[used], atol=atol, rtol=0
    )
