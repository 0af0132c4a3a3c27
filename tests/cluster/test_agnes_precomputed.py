"""Precomputed matrices: their forms and faults, their memory, and stopping part way."""

import signal
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

import warpmatch as wm
from warpmatch._agnes import merging

POINTS = np.random.default_rng(0).normal(size=(200, 5))
CONDENSED = np.round(pdist(POINTS) * 20)  # whole numbers that fit in a byte
SQUARE = squareform(CONDENSED)


def agnes(*args, **parameters):
    return wm.AGNES(*args, metric="precomputed", **parameters)


@pytest.fixture
def chain(monkeypatch):
    """Merge a small matrix as a large one is merged."""
    monkeypatch.setattr(merging, "_MOST_FOR_SCIPY", 0)


FORMS = {
    "square": lambda: SQUARE,
    "column-major": lambda: np.asfortranarray(SQUARE),
    "strided square": lambda: np.repeat(SQUARE, 2, axis=1)[:, ::2],
    "strided": lambda: np.repeat(CONDENSED, 2)[::2],
    "bytes": lambda: SQUARE.astype(np.uint8),
    "half": lambda: CONDENSED.astype(np.float16),
    "long double": lambda: CONDENSED.astype(np.longdouble),
    "big-endian": lambda: CONDENSED.astype(">f8"),
    "list": lambda: SQUARE.tolist(),
    "data frame": lambda: pd.DataFrame(SQUARE),
    "nullable frame": lambda: pd.DataFrame(SQUARE).astype("Int64"),
    "nothing masked": lambda: np.ma.array(SQUARE, mask=False),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("most", [0, 200], ids=["chain", "SciPy"])
def test_every_form_gives_the_same_model(monkeypatch, form, most):
    monkeypatch.setattr(merging, "_MOST_FOR_SCIPY", most)
    expected, model = agnes().fit(CONDENSED), agnes().fit(FORMS[form]())
    np.testing.assert_array_equal(model.linkage_matrix_, expected.linkage_matrix_)
    np.testing.assert_array_equal(model.medoid_indices_, expected.medoid_indices_)
    assert model.silhouettes_ == expected.silhouettes_
    assert model.medoids_ is None


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_mapped_file_is_neither_changed_nor_copied(tmp_path, dtype, mode):
    noise = np.random.default_rng(0).normal(size=(2100, 40))
    distances = pdist(noise / np.linalg.norm(noise, axis=1, keepdims=True)).astype(dtype)
    np.save(tmp_path / "d.npy", distances)
    mapped, model = np.load(tmp_path / "d.npy", mmap_mode=mode), agnes()
    tracemalloc.start()
    model.fit(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.3 * 8 * len(distances) + 1000 * len(noise)
    np.testing.assert_array_equal(mapped, distances)
    trees = model.linkage_matrix_, hierarchy.linkage(distances, "average")
    np.testing.assert_allclose(*map(hierarchy.cophenet, trees))  # Tied merges may swap rows.


@pytest.mark.parametrize("linkage", ["average", "single", "complete", "weighted", "ward"])
def test_a_small_matrix_is_not_changed(linkage):
    for matrix in (CONDENSED, SQUARE):
        given = matrix.copy()
        agnes(linkage=linkage).fit(given)
        np.testing.assert_array_equal(given, matrix)


def test_rounding_in_a_square_matrix_is_forgiven():
    square = squareform(pdist(POINTS))
    noisy = square + np.random.default_rng(0).random(square.shape) * 1e-8
    np.testing.assert_array_equal(agnes(4).fit_predict(noisy), agnes(4).fit_predict(square))


def spoilt(matrix, where, value):
    matrix = matrix.copy()
    matrix[where] = value
    return matrix


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (spoilt(CONDENSED, 0, np.nan), "series 0 and 1 of X is nan"),
        (spoilt(CONDENSED, 199, np.inf), "series 1 and 2 of X is inf"),
        (spoilt(CONDENSED, 198, 1e308), "series 0 and 199 of X is 1e"),
        (spoilt(CONDENSED, -1, -1), "series 198 and 199 of X is -1"),
        (spoilt(SQUARE, (150, 3), np.nan), "series 150 and 3 of X is nan"),
        (spoilt(SQUARE, (150, 3), 1), r"symmetric, but X\[3, 150\]"),
        (spoilt(SQUARE, (7, 7), 1), r"X\[7, 7\] is 1.0.*not similarities"),
        (np.ones(4), "3 for 3 series, or 6 for 4"),
        (np.ones((3, 4)), r"square or condensed.*\(3, 4\)"),
        (np.zeros((1, 1)), "at least 2 series"),
        (np.zeros((0, 0)), "at least 2 series"),
        ([], "at least 2 series"),
        ([[0, 1], [1]], "not a matrix"),
        ([1j], "real numbers"),
        (["1"], "real numbers"),
        (np.array(["1"], object), "real numbers"),
        (np.ma.masked_equal([1, 2, 3], 2), "masked"),
        (sparse.csr_array(SQUARE), "sparse"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(matrix, message):
    with pytest.raises((ValueError, TypeError), match=message):
        agnes().fit(matrix)


def test_predict_takes_distances_to_the_fitted_series():
    model = agnes(6, linkage="ward").fit(pdist(POINTS[:150]))
    new = cdist(POINTS[150:], POINTS[:150])
    means = [new[:, model.labels_ == label].mean(axis=1) for label in range(6)]
    np.testing.assert_array_equal(model.predict(new), np.argmin(means, axis=0))
    with pytest.raises(ValueError, match=r"shape \(m, 150\)"):
        model.predict(new.T)
    with pytest.raises(ValueError, match="series 2 and 5 of X is nan"):
        model.predict(spoilt(new, (2, 5), np.nan))


def fail():
    raise ZeroDivisionError


@pytest.mark.parametrize(
    ("act", "timeout", "error"),
    [
        (lambda: signal.raise_signal(signal.SIGINT), None, KeyboardInterrupt),
        (lambda: time.sleep(1), 1, TimeoutError),
        (fail, None, ZeroDivisionError),
    ],
)
def test_merging_can_be_stopped_and_nothing_is_lost(chain, act, timeout, error):
    reports = []

    def progress(done, total):
        reports.append((done, total))
        if 0 < done < total == 199:
            act()

    model, matrix = agnes(2).fit(SQUARE[:5, :5]), SQUARE.copy()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(error):
            model.set_params(progress=progress, timeout=timeout).fit(matrix)
    finally:
        signal.signal(signal.SIGINT, before)
    assert 0 < reports[-1][0] < 100
    np.testing.assert_array_equal(matrix, SQUARE)
    assert len(model.labels_) == model.n_features_in_ == 5
