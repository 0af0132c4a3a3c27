"""Finds the merges, by following a chain of nearest neighbours until two are each other's.

The textbook chain overwrites the matrix. This one only reads it, so the matrix may be the
caller's or a file, and is still there for medoids and silhouettes. What changes is kept aside, as
whole rows. That is also faster, since half of a row of a condensed matrix is scattered.

A cluster of three or more series always has a row. The row of a *small* cluster, of one or two,
can be made again from the matrix, so those are only cached. With k larger clusters there are at
most n - 2k columns, and so the rows never need much more than n^2 / 8 values.
"""

import math
from collections import OrderedDict

import numpy as np

from warpmatch._agnes.distances import Distances, Floats, Indices, steps
from warpmatch._agnes.linkages import LINKAGES, Merge
from warpmatch._run import Run

_SLACK = 16  # columns are packed when more than this many, and one in this many, are of no use
_CACHED = 8  # the rows of small clusters that are kept however little room there is
_NONE = -1


def room(n: int) -> int:
    """The length of the store that `merges` needs. It seldom touches more than half."""
    return (n + _SLACK + 2 * _CACHED + 8) ** 2 * _SLACK // (8 * (_SLACK - 1))


def merges(distances: Distances, linkage: str, store: Floats, run: Run) -> Floats:
    """The n - 1 merges from lowest to highest: a member of either side, and the height."""
    clusters = _Clusters(distances, linkage, store)
    found = np.empty((distances.n - 1, 3))
    chain = {0: None}  # an ordered set
    for step in steps(run, len(found)):
        # No link is longer than the one before. So if the nearest is anywhere in the chain, it
        # is the cluster just before, or ties with it.
        while (nearest := clusters.nearest(next(reversed(chain)))) not in chain:
            chain[nearest] = None
            _ = run.seconds_left
        b, a = chain.popitem()[0], chain.popitem()[0]
        found[step] = clusters.merge(a, b)
        chain = chain or {a: None}
        if clusters.loose:
            chain = dict.fromkeys(clusters.pack()[list(chain)].tolist())
    return found[np.argsort(found[:, 2], kind="stable")]


class _Clusters:
    """The live clusters, each known by its column, and the rows that are held for them.

    The first columns are the series that were in small clusters at the last packing, in order.
    The last column belongs to no cluster; rows that are not in use point to it.
    """

    def __init__(self, distances: Distances, linkage: str, store: Floats) -> None:
        n = distances.n
        self.distances, self.store, self.update = distances, store, LINKAGES[linkage]
        self.squared = linkage == "ward"
        self.exponent = math.frexp(distances.largest)[1]  # scaled by this, squares stay in range
        # For each column:
        self.members = np.arange(n + 1)  # one series of its cluster
        self.starts = np.append(distances.starts, 0)  # where that series' row of the matrix is
        self.sizes = np.ones(n + 1)
        self.heights = np.zeros(n + 1)
        self.dead = np.append(np.zeros(n), np.inf)  # rows hold stale, finite values where inf
        self.partners = np.full(n + 1, _NONE)  # in a pair, the dead column of the other series
        self.rowless_pairs = np.zeros(n + 1, bool)
        self.cached: OrderedDict[int, None] = OrderedDict()  # least recently used first
        self._lay_out(small=n, held=np.empty(0, np.intp))

    def nearest(self, a: int) -> int:
        row = np.add(self._row(a), self.dead, out=self.scratch)
        row[a] = np.inf
        return int(row.argmin())

    def merge(self, a: int, b: int) -> tuple[int, int, float]:
        """Merge `b` into `a`."""
        row_a, row_b = self._row(a), self._row(b)
        # Rounding must not put a merge below those that made its parts.
        height = self.heights[a] = max(row_a[b], self.heights[a], self.heights[b])
        size_a, size_b = self.sizes[a], self.sizes[b]
        self.update(row_a, row_b, Merge(height, size_a, size_b, self.sizes))
        self._release(b)
        self.rows[: self.used, a] = row_a[self.owners[: self.used]]
        self.sizes[a], self.dead[b] = size_a + size_b, np.inf
        if size_a + size_b == 2:
            self.partners[a] = b
        else:
            self.cached.pop(a, None)
            self.useless += 1 + int(size_a == 2) + int(size_b == 2)
        if self.squared:
            height = math.ldexp(math.sqrt(height), self.exponent)
        return self.members[a], self.members[b], height

    @property
    def loose(self) -> bool:
        return self.useless > max(_SLACK, len(self.dead) // _SLACK)

    def pack(self) -> Indices:
        """Drop the columns that are of no use, and return the new number of each old one."""
        spare = len(self.dead) - 1
        alive = self.dead == 0
        small = alive & (self.sizes <= 2)
        small[self.partners[alive & (self.sizes == 2)]] = True
        kept = np.concatenate([np.flatnonzero(small), np.flatnonzero(alive & ~small), [spare]])
        renumbered = np.full(spare + 1, _NONE)
        renumbered[kept] = np.arange(len(kept))
        self.members, self.sizes = self.members[kept], self.sizes[kept]
        self.heights, self.dead = self.heights[kept], self.dead[kept]
        self.partners = renumbered[self.partners[kept]]
        self.starts, self.rowless_pairs = self.starts[kept], self.rowless_pairs[kept]
        self.cached = OrderedDict.fromkeys(renumbered[list(self.cached)].tolist())
        rows, held = self.rows, np.flatnonzero(self.owners[: self.used] != spare)
        self._lay_out(small=int(small.sum()), held=renumbered[self.owners[held]])
        for new, old in enumerate(held):  # each moves down the store, onto no later row
            self.rows[new] = rows[old].take(kept, mode="clip")
        return renumbered

    def _lay_out(self, small: int, held: Indices) -> None:
        """Shape the store for the present columns, with a row for each of `held`."""
        width = len(self.members)
        self.rows = self.store[: len(self.store) // width * width].reshape(-1, width)
        self.used, self.useless = len(held), 0
        self.free: list[int] = []
        self.owners = np.empty(width, np.intp)  # each row's column
        self.owners[: self.used] = held
        self.slots = np.full(width, _NONE)  # each column's row
        self.slots[held] = np.arange(self.used)
        self.series = self.members[:small]
        self.scratch = np.empty(width)

    def _row(self, a: int) -> Floats:
        if self.slots[a] == _NONE:
            self._make_row(a)
        elif a in self.cached:
            self.cached.move_to_end(a)
        row: Floats = self.rows[self.slots[a]]
        return row

    def _make_row(self, a: int) -> None:
        """Give a small cluster a row: from the matrix, and from the rows that are held."""
        slot = self._vacancy()
        row = self._read(a, self.rows[slot])
        if self.sizes[a] == 2:
            other = self._read(self.partners[a], np.empty_like(row))
            self.update(row, other, Merge(self.heights[a], 1, 1, 1))
            self.rowless_pairs[a] = False
        if len(pairs := self.rowless_pairs.nonzero()[0]):
            first, second = row[pairs], row[self.partners[pairs]]
            self.update(first, second, Merge(self.heights[pairs], 1, 1, self.sizes[a]))
            row[pairs] = first
        row[self.owners[: self.used]] = self.rows[: self.used, a]
        self.slots[a], self.owners[slot], self.cached[a] = slot, a, None
        self.used = max(self.used, slot + 1)

    def _read(self, a: int, row: Floats) -> Floats:
        """The distances from one series to those of all small clusters."""
        series, end = self.members[a], len(self.series)
        row[:a] = self.distances.values.take(self.starts[:a] + series)
        row[a + 1 : end] = self.distances.to_later(series, self.series[a + 1 :])
        row[a] = row[end:] = 0
        # Later reads take this column from the held row. Point it at a value that is in cache.
        self.starts[a] = self.distances.starts[0]
        if self.squared:
            np.square(np.ldexp(row, -self.exponent, out=row), out=row)
        return row

    def _vacancy(self) -> int:
        if not self.free and 2 * self.used >= len(self.rows) and len(self.cached) >= _CACHED:
            oldest = next(iter(self.cached))
            self._release(oldest)
            is_pair = self.rowless_pairs[oldest] = self.sizes[oldest] == 2
            columns = [oldest, self.partners[oldest]] if is_pair else [oldest]
            self.starts[columns] = self.distances.starts[self.members[columns]]
        return self.free.pop() if self.free else self.used

    def _release(self, a: int) -> None:
        slot = int(self.slots[a])
        self.slots[a], self.owners[slot] = _NONE, len(self.dead) - 1
        self.cached.pop(a, None)
        self.free.append(slot)
