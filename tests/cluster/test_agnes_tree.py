"""The tree and its cuts, on precomputed distances, against SciPy and scikit-learn.

SciPy builds the small trees, so every test runs again with the chain that builds the large ones,
and both are held to the linkages' definitions.
"""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import silhouette_score

import warpmatch as wm
from warpmatch._agnes import merging

LINKAGES = ["average", "single", "complete", "weighted", "ward"]


@pytest.fixture(autouse=True, params=["SciPy", "chain"])
def builder(request, monkeypatch):
    if request.param == "chain":
        monkeypatch.setattr(merging, "_MOST_FOR_SCIPY", 0)


def fit(matrix, *args, **parameters):
    return wm.AGNES(*args, metric="precomputed", **parameters).fit(matrix)


def groups(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}


def scattered(shape, n):
    """Distances without ties, of shapes that lead the chain in very different ways."""
    random = np.random.default_rng(n)
    noise = random.normal(size=(n, 60))
    if shape == "not metric":
        return random.random(n * (n - 1) // 2)
    points = {
        "plane": noise[:, :2],
        "sphere": noise / np.linalg.norm(noise, axis=1, keepdims=True),  # many small clusters
        "twins": noise[np.arange(n) // 2] + 0.01 * noise,
        "triplets": noise[np.arange(n) // 3] + 0.01 * noise,
        "ever closer": np.sqrt(np.arange(n))[:, None] + 1e-9 * noise,  # one chain through all
    }
    return pdist(points[shape])


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize(
    "shape", ["plane", "sphere", "twins", "triplets", "ever closer", "not metric"]
)
def test_the_tree_is_scipys(linkage, shape):
    for n in (2, 3, 17, 60, 500):
        distances = scattered(shape, n)
        ours = fit(distances, 1, linkage=linkage).linkage_matrix_
        np.testing.assert_allclose(ours, hierarchy.linkage(distances, linkage), rtol=1e-10)


def assert_always_merges_a_closest_pair(tree, distances, linkage):
    """With ties many trees are right. Replay this one, with distances from their definitions."""
    square = squareform(distances).astype(float)
    n = len(square)
    weights = dict(enumerate(np.eye(n)))  # of each series in each cluster; they add up to 1

    def apart(u, v):
        if linkage in ("single", "complete"):
            between = square[np.ix_(u > 0, v > 0)]
            return between.min() if linkage == "single" else between.max()
        if linkage == "ward":
            p, q = np.count_nonzero(u), np.count_nonzero(v)
            return np.sqrt(max(0, -p * q / (p + q) * (u - v) @ square**2 @ (u - v)))
        return u @ square @ v

    known = {(a, b): square[a, b] for a, b in combinations(range(n), 2)}
    for new, (a, b, height, size) in enumerate(tree, n):
        assert known[a, b] == pytest.approx(height, abs=1e-6)
        assert min(known.values()) == pytest.approx(height, abs=1e-6)
        u, v = weights.pop(a), weights.pop(b)
        merged = (u + v) / 2 if linkage == "weighted" else (u + v > 0) / size
        assert np.count_nonzero(merged) == size
        known = {pair: d for pair, d in known.items() if a not in pair and b not in pair}
        known |= {(other, new): apart(w, merged) for other, w in weights.items()}
        weights[new] = merged


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("shape", ["plane", "triplets", "not metric"])
def test_the_tree_follows_the_definition(linkage, shape):
    distances = scattered(shape, 40)
    tree = fit(distances, 1, linkage=linkage).linkage_matrix_
    assert_always_merges_a_closest_pair(tree, distances, linkage)


@given(st.integers(2, 12), st.sampled_from(LINKAGES), st.data())
def test_ties_give_a_right_tree_and_exact_counts(n, linkage, data):
    size = n * (n - 1) // 2
    values = st.lists(st.sampled_from([0, 0.1, 0.2, 0.3]), min_size=size, max_size=size)
    distances, count = np.array(data.draw(values)), data.draw(st.integers(1, n))
    model = fit(distances, count, linkage=linkage)
    assert_always_merges_a_closest_pair(model.linkage_matrix_, distances, linkage)
    assert list(dict.fromkeys(model.labels_)) == list(range(count))
    assert model.n_clusters_ == count


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("shape", ["grid", "cube", "all equal"])
def test_many_ties(linkage, shape):
    distances = {
        "grid": pdist(np.argwhere(np.ones((11, 11))) * 0.1),
        "cube": pdist(np.argwhere(np.ones((2,) * 7)), "cityblock") * 0.1,
        "all equal": np.full(100 * 99 // 2, 0.1),
    }[shape]
    model = fit(distances, 7, linkage=linkage)
    assert hierarchy.is_valid_linkage(model.linkage_matrix_)
    assert hierarchy.is_monotonic(model.linkage_matrix_)
    assert_always_merges_a_closest_pair(model.linkage_matrix_, distances, linkage)
    assert len(set(model.labels_)) == 7


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("scale", [1e-250, 1e250])
def test_extreme_scales_neither_overflow_nor_vanish(linkage, scale):
    distances = scattered("plane", 60)
    plain, scaled = fit(distances, linkage=linkage), fit(distances * scale, linkage=linkage)
    np.testing.assert_allclose(scaled.linkage_matrix_ / [1, 1, scale, 1], plain.linkage_matrix_)
    np.testing.assert_array_equal(scaled.labels_, plain.labels_)


@pytest.mark.parametrize("count", [1, 2, 5, 60, 199, 200])
def test_a_cut_by_count_and_its_medoids(count):
    distances = scattered("plane", 200)
    model, square = fit(distances, count), squareform(distances)
    theirs = hierarchy.cut_tree(hierarchy.linkage(distances, "average"), count).ravel()
    assert groups(model.labels_) == groups(theirs)
    for label, medoid in enumerate(model.medoid_indices_):
        members = np.flatnonzero(model.labels_ == label)
        assert medoid == members[square[np.ix_(members, members)].sum(axis=1).argmin()]


@pytest.mark.parametrize(("threshold", "count"), [(0, 4), (1, 4), (1.5, 3), (2, 3), (99, 1)])
def test_a_threshold_means_what_it_does_in_scikit_learn(threshold, count):
    points = np.array([[0], [1], [10], [12]])
    model = fit(pdist(points), distance_threshold=threshold)
    theirs = AgglomerativeClustering(None, linkage="average", distance_threshold=threshold)
    assert groups(model.labels_) == groups(theirs.fit_predict(points))
    assert model.n_clusters_ == count


def test_the_agglomerative_coefficient():
    # The series first merge at 1, 1, 2 and 2, and the last merge is at 10.5.
    model = fit(pdist([[0], [1], [10], [12]]))
    assert model.agglomerative_coefficient_ == pytest.approx(1 - 1.5 / 10.5)


def blobs(*sizes_and_centres):
    random = np.random.default_rng(0)
    return pdist(np.vstack([random.normal(at, 1, (n, 2)) for n, at in sizes_and_centres]))


def test_the_automatic_cut_has_the_best_silhouette():
    distances = blobs((30, 0), (20, 15), (25, 30))
    model = fit(distances)
    assert list(model.silhouettes_) == list(range(2, 13))
    for count, ours in model.silhouettes_.items():
        labels = hierarchy.fcluster(model.linkage_matrix_, count, "maxclust")
        theirs = silhouette_score(squareform(distances), labels, metric="precomputed")
        assert ours == pytest.approx(theirs)
    assert list(np.bincount(model.labels_)) == [30, 20, 25]


@pytest.mark.parametrize(("size", "outliers"), [(10, 2), (50, 5)])
def test_the_automatic_cut_does_more_than_split_off_outliers(size, outliers):
    model = fit(blobs((size, 0), (size, 10), (outliers, 1000)))
    assert max(model.silhouettes_, key=model.silhouettes_.get) == 2
    assert list(np.bincount(model.labels_)) == [size, size, outliers]


def test_the_automatic_cut_of_few_or_identical_series():
    assert list(fit([1.0]).labels_) == [0, 1]
    assert list(fit(pdist([[0], [1], [2], [50]])).labels_) == [0, 0, 0, 1]
    assert list(fit(pdist([[0]] * 9 + [[1]])).labels_) == [0] * 9 + [1]
    same = fit(np.zeros((9, 9)))
    assert (same.n_clusters_, same.agglomerative_coefficient_) == (1, 0)
