"""Optimal warping paths."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpmatch import _core
from warpmatch._input import Floats, as_floats, as_pair
from warpmatch._options import LARGEST_COST, Options, parse
from warpmatch._run import Progress, Run, allocate


class Alignment:
    """The result of `align` or `align_costs`.

    The path and both matrices are indexed by the caller's own points, also where `derivative` or
    `missing="drop"` leaves some of them out.

    Attributes
    ----------
    distance
        What `dtw` gives for the same input.
    path
        `(K, 2)`: the pairs `(i, j)` that are matched, from first to last, counted from 0. It is
        empty if the distance is above `max_distance`.
    x, y
        Copies of the series, time first, with any interpolated values filled in.

    Examples
    --------
    >>> import warpmatch as wm
    >>> alignment = wm.align([8, 9, 1], [2, 5, 4, 6], cost="euclidean")
    >>> alignment.accumulated_costs()
    array([[ 6.,  9., 13., 15.],
           [13., 10., 14., 16.],
           [14., 14., 13., 18.]])
    """

    def __init__(
        self, x: Floats, y: Floats | None, options: Mapping[str, Any], run: Run | None
    ) -> None:
        self._x, self._y, self._options = x, y, options
        self.distance, path = _core.align(parse(options, signed=y is None).core, x, y, run)
        if options and (kept := self._kept()):
            path = np.column_stack([kept[0][path[:, 0]], kept[1][path[:, 1]]])
        self.path: NDArray[np.intp] = path

    @property
    def x(self) -> Floats:
        """`(n,)` or `(n, channels)`."""
        return self._filled(0)

    @property
    def y(self) -> Floats:
        """`(m,)` or `(m, channels)`."""
        return self._filled(1)

    @property
    def x_warped(self) -> Floats:
        """`x` along the path: `(K,)` or `(K, channels)`."""
        return self.x[self.path[:, 0]]

    @property
    def y_warped(self) -> Floats:
        """`y` along the path: `(K,)` or `(K, channels)`."""
        return self.y[self.path[:, 1]]

    def local_costs(self, *, progress: Progress = None, timeout: float | None = None) -> Floats:
        """`(n, m)`: each cell's cost, times its phase weight. Points left out have `inf`."""
        return self._table(False, Run(None, progress, timeout))

    def accumulated_costs(
        self, *, progress: Progress = None, timeout: float | None = None
    ) -> Floats:
        """`(n, m)`: the least sum that reaches each cell, or `inf` if no path does."""
        return self._table(True, Run(None, progress, timeout))

    def __repr__(self) -> str:
        return f"Alignment(distance={self.distance!r}, path=<{len(self.path)} cells>)"

    @property
    def _measure(self) -> _core.Measure:
        return parse(self._options, signed=self._y is None).core

    def _filled(self, which: int) -> Floats:
        if self._y is None:
            raise AttributeError("an alignment of a cost matrix has no series; use its path")
        series = (self._x, self._y)[which]
        if self._options.get("missing") != "interpolate":
            return series
        filler = parse({"missing": "interpolate"}).core
        return _core.Collection(filler, [series], "", 0, None).series(0).reshape(series.shape)

    def _kept(self) -> list[NDArray[np.intp]]:
        """The points of x and y that the table's rows and columns stand for, unless it is all."""
        drops, trims = self._options.get("missing") == "drop", self._options.get("derivative")
        if self._y is None or not (drops or trims):
            return []
        gaps = (np.isnan(s).reshape(len(s), -1).any(axis=1) & drops for s in (self._x, self._y))
        return [np.flatnonzero(~gap)[slice(1, -1) if trims else slice(None)] for gap in gaps]

    def _table(self, accumulated: bool, run: Run) -> Floats:
        advice = "the path and the distance need no such matrix"
        shape = self._x.shape if self._y is None else (len(self._x), len(self._y))
        kept = self._kept()
        table = allocate(tuple(map(len, kept)) or shape, np.float64, advice)
        rows, columns = (np.arange(size, dtype=np.uintp) for size in table.shape)
        cells = (rows, columns) if accumulated else None
        with run:
            _core.fill_table(self._measure, self._x, self._y, cells, table, run)
        if not kept:
            return table
        whole = allocate(shape, np.float64, advice)
        whole.fill(np.inf)
        whole[np.ix_(*kept)] = table
        return whole


def _align(
    x: Floats,
    y: Floats | None,
    options: Mapping[str, Any],
    controls: tuple[int | None, Progress, float | None],
) -> Alignment:
    if controls == (None, None, None):  # A Run costs a short pair dearly.
        return Alignment(x, y, options, None)
    with Run(*controls) as run:
        return Alignment(x, y, options, run)


def align(
    x: ArrayLike,
    y: ArrayLike,
    *,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> Alignment:
    """The optimal warping path between two series, with their distance.

    It takes the arguments of `dtw`. Long series need no full table: parts of it are computed
    again, which gives the same path. Where moves tie, the path takes the one that the step pattern
    lists first; by default the diagonal, then a step in x, then a step in y.

    Examples
    --------
    >>> import warpmatch as wm
    >>> alignment = wm.align([0, 2, 3], [0, 0, 2, 3])
    >>> alignment.path.tolist()
    [[0, 0], [0, 1], [1, 2], [2, 3]]
    >>> alignment.x_warped
    array([0., 0., 2., 3.])
    """
    parsed = parse(options)
    if options:
        parsed.refuse("in align, because it gives no single path", "soft", "channels")
    x, y = as_pair(x, y, parsed.time_axis)
    return _align(x.copy(), y.copy(), options, (n_jobs, progress, timeout))


def align_costs(
    cost_matrix: ArrayLike,
    *,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> Alignment:
    """The optimal warping path through an `(n, m)` matrix of your own local costs.

    The costs must be finite, and may be negative. It takes the options of `dtw` that do not speak
    of series, and takes no root unless `root=True`.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.align_costs([[1, 5, 5], [5, 1, 2]])
    Alignment(distance=4.0, path=<3 cells>)
    """
    settings = {**options, "root": False if options.get("root") is None else options["root"]}
    parsed = parse(settings, signed=True)
    parsed.refuse("in align_costs, because it gives no single path", "soft")
    about_series = ("cost", "derivative", "channels", "z_normalize", "time_axis", "missing")
    parsed.refuse("in align_costs, which sees no series", *about_series)
    given = as_floats(cost_matrix, "cost_matrix")
    if given.ndim != 2 or given.size == 0:
        raise ValueError(f"cost_matrix must have the shape (n, m) and not be empty: {given.shape}")
    costs = allocate(given.shape, np.float64, "align computes the costs as it goes")
    costs[:] = given
    if not -LARGEST_COST <= costs.min() <= costs.max() <= LARGEST_COST:
        i, j = np.argwhere(~(np.abs(costs) <= LARGEST_COST))[0]
        raise ValueError(
            f"cost_matrix has {costs[i, j]} at position {i}, {j}; costs must be finite and within "
            f"±{LARGEST_COST}. To rule cells out, use a window"
        )
    return _align(costs, None, settings, (n_jobs, progress, timeout))
