"""A condensed matrix as tiles, each a run of its entries."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpmatch import _core
from warpmatch._input import Collection, prepare
from warpmatch._options import parse
from warpmatch._pairwise import pairwise
from warpmatch._run import Run, allocate


@dataclass
class Job:
    """All that a worker needs. A tile is some whole rows, or a part of one."""

    series: Collection
    options: dict[str, Any]
    dtype: np.dtype[Any]
    single: bool
    _prepared: _core.Collection | None = None

    @property
    def entries(self) -> int:
        return self._start_of(len(self.series))

    def prepared(self, run: Run) -> _core.Collection:
        if self._prepared is None:
            (self._prepared,) = prepare(parse(self.options), run, X=self.series)
        return self._prepared

    def check_lengths(self, run: Run) -> None:
        """Refuse lengths that no path joins now, rather than in some late tile."""
        lengths = self.prepared(run).lengths()
        extremes = [self.series[lengths.argmin()], self.series[lengths.argmax()]]
        if lengths.min() < lengths.max():  # With no distance allowed, the pair is soon given up.
            options: dict[str, Any] = {**self.options, "max_distance": 0}
            pairwise(extremes, condensed=True, **run.controls(), **options)

    def tiles(self, start: int, size: int) -> Iterator[range]:
        """From the entry `start` on, tiles of at most `size` entries, where that can be."""
        while start < self.entries:
            row = self._row_of(start)
            row_end = self._start_of(row + 1)
            # Single precision centres all the series together, so a part would have other bits.
            if self.single or (start == self._start_of(row) and row_end - start <= size):
                stop = max(row_end, self._start_of(self._row_of(start + size)))
            else:
                stop = min(row_end, start + size)
            yield range(start, stop)
            start = stop

    def __call__(self, tile: range, run: Run) -> NDArray[Any]:
        out = allocate((len(tile),), self.dtype, "free some memory and repeat the call")
        parsed, rows = parse(self.options), (self._row_of(tile.start), self._row_of(tile.stop))
        if (tile.start, tile.stop) == tuple(map(self._start_of, rows)):
            _core.fill_matrix(parsed.core, self.prepared(run), None, rows, self.single, out, run)
        else:
            row = rows[0]
            left = row + 1 + tile.start - self._start_of(row)
            one, others = self.series[row : row + 1], self.series[left : left + len(tile)]
            x, ys = prepare(parsed, run, X=one, Y=others)
            _core.fill_matrix(parsed.core, x, ys, None, False, out, run)
        return out

    def _start_of(self, row: int) -> int:
        return row * (2 * len(self.series) - row - 1) // 2

    def _row_of(self, entry: int) -> int:
        """Past the last entry, this is the last row, which is empty."""
        return bisect_right(range(len(self.series)), entry, key=self._start_of) - 1

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_prepared": None}  # Each worker makes its own, once.
