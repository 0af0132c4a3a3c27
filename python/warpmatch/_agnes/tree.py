"""The finished tree: SciPy's linkage matrix, its cuts, and what describes them."""

import numpy as np

from warpmatch._agnes.distances import Distances, Floats, Indices, steps
from warpmatch._run import Run

_MOST_CLUSTERS = 12  # in an automatic cut


def linkage_matrix(merges: Floats) -> Floats:
    """SciPy's form of merges that are given as a member of either side and a height."""
    n = len(merges) + 1
    parents, sizes = list(range(2 * n - 1)), [1] * n

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    rows = []
    for member_a, member_b, height in merges.tolist():
        a, b = sorted((root(int(member_a)), root(int(member_b))))
        parents[a] = parents[b] = len(sizes)
        sizes.append(sizes[a] + sizes[b])
        rows.append((a, b, height, sizes[-1]))
    return np.array(rows, np.float64).reshape(-1, 4)


def cut(tree: Floats, n_clusters: int) -> Indices:
    """Each series' cluster before the last `n_clusters - 1` merges, numbered by first member."""
    n = len(tree) + 1
    roots = np.arange(2 * n - n_clusters)
    roots[tree[: n - n_clusters, :2].astype(np.intp)] = roots[n:, None].copy()
    for _ in range(n.bit_length()):  # each round doubles how far up a node points
        roots = roots[roots]
    _, first_members, labels = np.unique(roots[:n], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_members))[labels]


def agglomerative_coefficient(tree: Floats) -> float:
    """The mean over series of 1 - (height of its first merge) / (height of the last merge)."""
    heights, leaves = tree[:, 2], (tree[:, :2] <= len(tree)).sum(axis=1)
    return float(np.average(1 - heights / heights[-1], weights=leaves)) if heights[-1] else 0.0


def medoids(distances: Distances, labels: Indices, run: Run) -> Indices:
    """In each cluster, the series with the least sum of distances to the others."""
    order = np.argsort(labels, kind="stable")
    ends = np.cumsum(np.bincount(labels))
    sums = np.zeros(distances.n)
    for place in steps(run, distances.n):
        later = slice(place + 1, ends[labels[order[place]]])
        row = distances.to_later(order[place], order[later])
        sums[later] += row
        sums[place] += row.sum(dtype=np.float64)
    starts = np.append(0, ends[:-1])
    return order[
        [start + sums[start:end].argmin() for start, end in zip(starts, ends, strict=True)]
    ]


def automatic_count(distances: Distances, tree: Floats, run: Run) -> tuple[int, dict[int, float]]:
    """The number of clusters that suits the data, and the silhouette of each that was tried."""
    # A cut through a merge at height 0 would part identical series.
    most = min(_MOST_CLUSTERS, 1 + int(np.count_nonzero(tree[:, 2])))
    if most == 1:
        return 1, {}
    finest = cut(tree, most)
    sums = _sums_by_cluster(distances, finest, run)
    silhouettes, balanced = {}, []
    for count in range(2, most + 1):
        labels = cut(tree, count)
        coarse_sums = np.zeros((count, distances.n))
        for fine, member in enumerate(np.unique(finest, return_index=True)[1]):
            coarse_sums[labels[member]] += sums[fine]
        silhouettes[count] = _silhouette(coarse_sums, labels)
        # Left alone, the silhouette prefers to split off outliers.
        if np.sort(np.bincount(labels))[-2] >= max(3, distances.n / 20):
            balanced.append(count)
    return max(balanced or silhouettes, key=silhouettes.__getitem__), silhouettes


def _sums_by_cluster(distances: Distances, labels: Indices, run: Run) -> Floats:
    """The sum of the distances from each cluster (rows) to each series, in one pass."""
    sums = np.zeros((labels.max() + 1, distances.n))
    for i in steps(run, distances.n):
        row = distances.after(i).astype(np.float64, copy=False)
        sums[labels[i], i + 1 :] += row
        sums[:, i] += np.bincount(labels[i + 1 :], row, len(sums))
    return sums


def _silhouette(sums: Floats, labels: Indices) -> float:
    sizes, own = np.bincount(labels), (labels, np.arange(len(labels)))
    others = sizes[labels] - 1
    within = sums[own] / np.maximum(others, 1)
    means = sums / sizes[:, None]
    means[own] = np.inf
    between = means.min(axis=0)
    scale = np.maximum(within, between)
    scored = (others > 0) & (scale > 0)  # a series alone in its cluster scores 0
    return float(((between - within)[scored] / scale[scored]).sum() / len(labels))
