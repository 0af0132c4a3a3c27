"""An alignment's table and window, at the size of a picture."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warpmatch import _core
from warpmatch._alignment import Alignment
from warpmatch._input import Floats
from warpmatch._options import parse
from warpmatch._windows import Parallelogram, Region, as_window
from warpmatch.plot._drawing import spread

_MOST_CELLS = 2048**2  # in a table that is built whole
_MOST_CALLS = 300**2  # of a cost function
_PIXELS = 600

Indices = NDArray[np.intp]


class Sample(NamedTuple):
    """The costs where some rows cross some columns."""

    rows: Indices
    columns: Indices
    costs: Floats
    accumulated: bool


def shape(alignment: Alignment) -> tuple[int, int]:
    x, y = alignment._x, alignment._y
    return len(x), x.shape[1] if y is None else len(y)


def _points(alignment: Alignment) -> list[Indices]:
    """The points of x and of y that have a row or a column."""
    return alignment._kept() or [np.arange(length) for length in shape(alignment)]


def sample(alignment: Alignment) -> Sample:
    """Accumulated costs if the table is small. If not, local ones, which need no other cell."""
    x, y, options = alignment._x, alignment._y, alignment._options
    slow, points = callable(options.get("cost")), _points(alignment)
    pixels = math.isqrt(_MOST_CALLS) if slow else _PIXELS
    picks = [spread(len(kept), pixels) for kept in points]
    rows, columns = (kept[picked] for kept, picked in zip(points, picks, strict=True))
    if math.prod(shape(alignment)) <= (_MOST_CALLS if slow else _MOST_CELLS):
        return Sample(rows, columns, alignment.accumulated_costs()[np.ix_(rows, columns)], True)
    if y is None:
        return Sample(rows, columns, x[np.ix_(rows, columns)], False)
    prepared = _core.Collection(parse(options).core, [x, y], "", 0, None)
    few_x, few_y = (
        prepared.series(which)[picks[which]].reshape(-1, *series.shape[1:])
        for which, series in enumerate((x, y))
    )
    costs = np.empty((len(rows), len(columns)))
    cost_alone = parse({"cost": options.get("cost", "sqeuclidean")}).core
    _core.fill_table(cost_alone, few_x, few_y, False, costs, None)
    return Sample(rows, columns, costs, False)


def window_edges(alignment: Alignment) -> tuple[Indices, Indices, Indices] | None:
    """Some rows, and the first and the last column that the window has in each."""
    window = as_window(alignment._options.get("window"))
    if window is None:
        return None
    rows, columns = _points(alignment)
    i, N, M = spread(len(rows), _PIXELS), len(rows) - 1, len(columns) - 1
    first: NDArray[np.number]
    last: NDArray[np.number]
    if isinstance(window, Region):
        first, last = window.lo[i], window.hi[i] - 1
    elif isinstance(window, Parallelogram):
        slope = window.slope
        first = np.maximum(i / slope, M - slope * (N - i))
        last = np.minimum(i * slope, M - (N - i) / slope)
    else:
        radius, longer = window.radius, max(N, M) + 1
        if isinstance(radius, float):
            radius = math.ceil(round(radius * longer, 6))
        radius = min(radius, longer)
        if window.shape == "slanted":
            reach = radius * max(N, M) if N else M
            first, last = (i * M - reach) / max(N, 1), (i * M + reach) / max(N, 1)
        else:
            extra = M - N if window.shape == "widened" else 0
            first, last = i - radius + min(extra, 0), i + radius + max(extra, 0)
    first, last = (np.clip(edge, 0, M).astype(np.intp) for edge in (np.ceil(first), np.floor(last)))
    return rows[i], columns[first], columns[last]
