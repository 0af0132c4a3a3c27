"""An alignment's table and window, at the size of a picture."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warpmatch import _core
from warpmatch._alignment import Alignment
from warpmatch._input import Floats
from warpmatch.plot._drawing import spread

_PIXELS = 600

Indices = NDArray[np.intp]


class Sample(NamedTuple):
    """The accumulated costs where some rows cross some columns."""

    rows: Indices
    columns: Indices
    costs: Floats


def shape(alignment: Alignment) -> tuple[int, int]:
    x, y = alignment._x, alignment._y
    return len(x), x.shape[1] if y is None else len(y)


def _points(alignment: Alignment) -> list[Indices]:
    """The points of x and of y that have a row or a column."""
    return alignment._kept() or [np.arange(length) for length in shape(alignment)]


def sample(alignment: Alignment) -> Sample:
    """The table is computed again in linear memory, and only these cells are kept."""
    points = _points(alignment)
    rows, columns = (spread(len(kept), _PIXELS) for kept in points)
    costs, cells = (
        np.empty((len(rows), len(columns))),
        (rows.view(np.uintp), columns.view(np.uintp)),
    )
    _core.fill_table(alignment._measure, alignment._x, alignment._y, cells, costs, None)
    return Sample(points[0][rows], points[1][columns], costs)


def window_edges(alignment: Alignment) -> tuple[Indices, Indices, Indices] | None:
    """Some rows, and the first and the last column that the window has in each."""
    if alignment._options.get("window") is None:
        return None
    rows, columns = _points(alignment)
    picked = spread(len(rows), _PIXELS)
    edges = _core.window_rows(alignment._measure, len(rows), len(columns))[picked] - [0, 1]
    first, last = columns[edges.clip(0, len(columns) - 1).T]
    return rows[picked], first, last
