"""Builds the tree: by SciPy while a copy of the matrix is cheap, and else by our own chain."""

import math

import numpy as np
from scipy.cluster import hierarchy

from warpmatch._agnes import chain
from warpmatch._agnes.distances import Distances, Floats
from warpmatch._run import Run

# SciPy copies the matrix, holds the GIL and cannot be stopped. Up to this many series that is
# 16 MB and under a tenth of a second. A little beyond, the chain is the faster anyway.
_MOST_FOR_SCIPY = 2000


def room(n: int) -> int:
    """The length of the store that `linkage_matrix` needs."""
    return 0 if n <= _MOST_FOR_SCIPY else chain.room(n)


def linkage_matrix(distances: Distances, linkage: str, store: Floats, run: Run) -> Floats:
    """The n - 1 merges from lowest to highest, in SciPy's form."""
    n = distances.n
    if n > _MOST_FOR_SCIPY:
        return _numbered(chain.merges(distances, linkage, store, run))
    run.advance(0, n - 1)
    values = distances.condensed()
    if linkage == "ward":  # Scaled by a power of two, the squares stay in range.
        exponent = math.frexp(distances.largest)[1]
        tree = hierarchy.linkage(np.ldexp(values, -exponent), "ward")
        tree[:, 2] = np.ldexp(tree[:, 2], exponent)
    else:
        tree = hierarchy.linkage(values, linkage)  # type: ignore[arg-type]
    run.advance(n - 1, n - 1)
    return tree


def _numbered(merges: Floats) -> Floats:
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
