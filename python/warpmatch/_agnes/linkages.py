"""Lance-Williams updates: the distances of a merged cluster, from those of its two parts.

Each overwrites `a` and may spoil `b`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from warpmatch._agnes.distances import Floats


class Merge(NamedTuple):
    height: float | Floats
    size_a: float
    size_b: float
    sizes: float | Floats  # of the clusters that the distances lead to


def _towards(a: Floats, b: Floats, share: float) -> None:
    b -= a  # in this form, equal distances stay exactly as they are
    b *= share
    a += b


def _average(a: Floats, b: Floats, merge: Merge) -> None:
    _towards(a, b, merge.size_b / (merge.size_a + merge.size_b))


def _weighted(a: Floats, b: Floats, merge: Merge) -> None:
    _towards(a, b, 0.5)


def _single(a: Floats, b: Floats, merge: Merge) -> None:
    np.minimum(a, b, out=a)


def _complete(a: Floats, b: Floats, merge: Merge) -> None:
    np.maximum(a, b, out=a)


def _ward(a: Floats, b: Floats, merge: Merge) -> None:
    """On squared distances."""
    height, size_a, size_b, sizes = merge
    a *= sizes + size_a
    b *= sizes + size_b
    a += b
    a -= sizes * height
    a /= sizes + (size_a + size_b)


LINKAGES: dict[str, Callable[[Floats, Floats, Merge], None]] = {
    "average": _average,
    "single": _single,
    "complete": _complete,
    "weighted": _weighted,
    "ward": _ward,
}
