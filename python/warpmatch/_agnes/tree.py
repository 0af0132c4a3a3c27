"""The cuts of a finished tree, and what describes them."""

import numpy as np

from warpmatch._agnes.distances import Distances, Floats, Indices, steps
from warpmatch._run import Run

_MOST_CLUSTERS = 12  # in an automatic cut
_BLOCK = 1 << 15  # distances gathered at a time


def cut(tree: Floats, n_clusters: int) -> Indices:
    """Each series' cluster before the last `n_clusters - 1` merges, numbered by first member."""
    return _cut(tree, n_clusters)[0]


def _cut(tree: Floats, n_clusters: int) -> tuple[Indices, list[int]]:
    """The labels, and each cluster's node in the tree."""
    n = len(tree) + 1
    roots = np.arange(2 * n - n_clusters)
    roots[tree[: n - n_clusters, :2].astype(np.intp)] = np.arange(n, len(roots))[:, None]
    for _ in range(n.bit_length()):  # each round doubles how far up a node points
        roots = roots[roots]
    nodes = list(dict.fromkeys(roots[:n].tolist()))
    labels = np.empty_like(roots)
    labels[nodes] = np.arange(n_clusters)
    return labels[roots[:n]], nodes


def agglomerative_coefficient(tree: Floats) -> float:
    """The mean over series of 1 - (height of its first merge) / (height of the last merge)."""
    firsts, last = tree[(tree[:, :2] <= len(tree)).nonzero()[0], 2], tree[-1, 2]
    return float((1 - firsts / last).sum() / len(firsts)) if last else 0.0


def medoids(distances: Distances, labels: Indices, run: Run) -> Indices:
    """In each cluster, the series with the least sum of distances to the others."""
    n, order, sizes = distances.n, labels.argsort(kind="stable"), np.bincount(labels)
    ends, places, sums = sizes.cumsum(), np.arange(n), np.zeros(n)
    reach = ends.repeat(sizes)  # for each place in the order, where its cluster ends
    height = max(4, min(64, _BLOCK // int(sizes.max())))
    for top in range(0, n, height):
        run.advance(top, n)
        rows = slice(top, top + height)
        columns = slice(top, reach[rows][-1])
        wanted = (places[rows, None] < places[columns]) & (places[columns] < reach[rows, None])
        block = np.where(wanted, distances.between(order[rows], order[columns]), 0)
        sums[columns] += block.sum(axis=0, dtype=np.float64)
        sums[rows] += block.sum(axis=1, dtype=np.float64)
    run.advance(n, n)
    most_central: Indices = order[np.lexsort((sums, reach))[ends - sizes]]
    return most_central


def automatic_count(distances: Distances, tree: Floats, run: Run) -> tuple[int, dict[int, float]]:
    """The number of clusters that suits the data, and the silhouette of each that was tried."""
    # A cut through a merge at height 0 would part identical series.
    n, most = distances.n, min(_MOST_CLUSTERS, 1 + int(np.count_nonzero(tree[:, 2])))
    if most == 1:
        return 1, {}
    labels, nodes = _cut(tree, most)
    sums = _sums_by_cluster(distances, labels, run)
    silhouettes, balanced = {}, []
    for count in range(most, 1, -1):
        sizes = np.bincount(labels, minlength=most)
        silhouettes[count] = _silhouette(sums, labels, sizes)
        # Left alone, the silhouette prefers to split off outliers.
        if sorted(sizes.tolist())[-2] >= max(3, n / 20):
            balanced.append(count)
        a, b = map(nodes.index, tree[n - count, :2].tolist())
        nodes[a], labels[labels == b] = 2 * n - count, a
        sums[a] += sums[b]
        sums[b] = np.inf
    best = max(sorted(balanced or silhouettes), key=silhouettes.__getitem__)
    return best, dict(sorted(silhouettes.items()))


def _sums_by_cluster(distances: Distances, labels: Indices, run: Run) -> Floats:
    """The sum of the distances from each cluster (rows) to each series, in one pass."""
    sums = np.zeros((labels.max() + 1, distances.n))
    for i in steps(run, distances.n):
        row = distances.after(i).astype(np.float64, copy=False)
        sums[labels[i], i + 1 :] += row
        sums[:, i] += np.bincount(labels[i + 1 :], row, len(sums))
    return sums


def _silhouette(sums: Floats, labels: Indices, sizes: Indices) -> float:
    """The sums of a cluster with no members must be infinite."""
    own, others = (labels, np.arange(len(labels))), sizes[labels] - 1
    within = sums[own] / np.maximum(others, 1)
    means = sums / np.maximum(sizes, 1)[:, None]
    means[own] = np.inf
    between = means.min(axis=0)
    scale = np.maximum(within, between)
    scored = (others > 0) & (scale > 0)  # a series alone in its cluster scores 0
    return float(((between - within)[scored] / scale[scored]).sum() / len(labels))
