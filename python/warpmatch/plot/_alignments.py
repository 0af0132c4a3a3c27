"""Pictures of one alignment."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from warpmatch import _checks
from warpmatch._alignment import Alignment
from warpmatch._input import Floats, prepare
from warpmatch._options import parse
from warpmatch._run import Run
from warpmatch.plot import _table
from warpmatch.plot._drawing import NEUTRAL, axes, divide, legend, one_channel, outline, spread

_X, _Y, _PATH = "C0", "C1", "C3"


def costs(alignment: Alignment, *, channel: int = 0, ax: Axes | None = None) -> Axes:
    """The accumulated costs, with the window, the path, and one `channel` of each series.

    x runs across and y up. No whole table is built: the picture has up to 600 x 600 evenly spaced
    cells, which take about as long as the distance did.

    Examples
    --------
    >>> import warpmatch as wm
    >>> from warpmatch import plot
    >>> ax = plot.costs(wm.align([0, 2, 3], [0, 0, 2, 3], window=1))
    >>> ax.lines[-1].get_ydata().tolist()
    [0, 1, 2, 3]
    """
    _check(alignment)
    series = None if alignment._y is None else _series(alignment, channel)
    rows, columns, table = _table.sample(alignment)
    (n, m), ax = _table.shape(alignment), axes(ax, (7, 5.5))
    # Costs soar away from the path, and a linear scale would spend its colours there.
    image = ax.pcolorfast(
        _cell_edges(rows),
        _cell_edges(columns),
        np.ma.masked_invalid(table.T),
        cmap="YlGnBu",
        norm=PowerNorm(0.5),
    )
    if edges := _table.window_edges(alignment):
        across, first, last = edges
        for edge, border in ((first - 0.5, -0.5), (last + 0.5, m - 0.5)):
            ax.fill_between(across, edge, border, color=ax.get_facecolor(), alpha=0.6, lw=0)
            ax.plot(across, edge, color=NEUTRAL, lw=0.7)
    ax.plot(*alignment.path[spread(len(alignment.path), 4000)].T, color=_PATH, lw=1.5)
    ax.set(xlim=(-0.5, n - 0.5), ylim=(-0.5, m - 0.5), xlabel="point of x", ylabel="point of y")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    if series:
        child = divide(ax, [0.17, 1, 0.04], [0.17, 1], own=(1, 1))
        below = child(1, 0, sharex=ax, xlabel=ax.get_xlabel())
        beside = child(0, 1, sharey=ax, ylabel=ax.get_ylabel())
        below.plot(*outline(series[0]), color=_X, lw=1)
        below.yaxis.tick_right()
        beside.plot(*outline(series[1])[::-1], color=_Y, lw=1)
        beside.xaxis.set_inverted(True)  # as if y's own plot were turned on its side
        beside.xaxis.set_major_locator(MaxNLocator(2, prune="lower"))
        beside.tick_params(axis="x", labelrotation=90)
        ax.set(xlabel="", ylabel="")
        ax.tick_params(left=False, labelleft=False, bottom=False, labelbottom=False)
        bar = child(2, 1)
    else:
        bar = divide(ax, [1, 0.04], [1], own=(0, 0))(1, 0)
    ax.figure.colorbar(image, cax=bar, label="accumulated cost")
    return ax


def lag(alignment: Alignment, *, ax: Axes | None = None) -> Axes:
    """How far y lags x along the path, `j - i` against `i`, inside the window.

    It shows what `costs` cannot when the window is a sliver of a long table.

    Examples
    --------
    >>> import warpmatch as wm
    >>> from warpmatch import plot
    >>> ax = plot.lag(wm.align([0, 2, 3], [0, 0, 2, 3], window=1))
    >>> ax.lines[0].get_ydata().tolist()
    [0, 1, 1, 1]
    """
    i, j = _path(alignment).T
    ax = axes(ax, (8, 3))
    kept, lags = outline(j - i)
    ax.plot(i[kept], lags, color=_PATH, lw=1, label="path")
    if edges := _table.window_edges(alignment):
        rows, first, last = edges
        ax.fill_between(rows, first - rows, last - rows, color="0.5", alpha=0.2, label="window")
        legend(ax)
    ax.margins(x=0)
    ax.set(xlabel="point of x", ylabel="lag of y, in points")
    return ax


def matches(
    alignment: Alignment,
    *,
    channel: int = 0,
    offset: float | None = None,
    max_links: int = 80,
    ax: Axes | None = None,
) -> Axes:
    """One `channel` of both series, with lines between the points that the path matches.

    Parameters
    ----------
    offset
        How far to lower y. By default it lies just below x. The right axis gives its own values.
    max_links
        A longer path shows this many of its matches, taken evenly.

    Examples
    --------
    >>> import warpmatch as wm
    >>> from warpmatch import plot
    >>> ax = plot.matches(wm.align([0, 2, 3], [0, 0, 2, 3]), offset=5)
    >>> ax.collections[0].get_segments()[-1].tolist()
    [[2.0, 3.0], [3.0, -2.0]]
    """
    path, (x, y) = _path(alignment), _series(alignment, channel)
    i, j = path[spread(len(path), _checks.integer("max_links", max_links, at_least=0))].T
    (x_low, x_high), (y_low, y_high) = ((np.nanmin(s), np.nanmax(s)) for s in (x, y))
    gap = 0.3 * max(x_high - x_low, y_high - y_low) or 1
    drop = y_high - x_low + gap if offset is None else _checks.number("offset", offset)
    ax = axes(ax)
    links = np.column_stack([i, x[i], j, y[j] - drop]).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(links), colors="0.6", linewidths=0.6))
    ax.plot(*outline(x), color=_X, label="x")
    ax.plot(*outline(y - drop), color=_Y, label="y")
    right = ax.secondary_yaxis("right", functions=(partial(np.add, drop), partial(np.add, -drop)))
    for side, low, high, shade in ((ax, x_low, x_high, _X), (right, y_low, y_high, _Y)):
        ticks = np.asarray(MaxNLocator(4).tick_values(low, high))
        side.set_yticks(ticks[(low <= ticks) & (ticks <= high)] if low < high else [low])
        side.tick_params(axis="y", colors=shade)
    ax.set_ylabel("x", color=_X, y=0.78, rotation=0)
    right.set_ylabel("y", color=_Y, y=0.22, rotation=0)
    ax.set_xlabel("time")
    return ax


def warped(alignment: Alignment, *, channel: int = 0, ax: Axes | None = None) -> Axes:
    """One `channel` of both series as they are and, beside that, as the path stretches them.

    The two panels fill `ax`, and are its `child_axes`.

    Examples
    --------
    >>> import warpmatch as wm
    >>> from warpmatch import plot
    >>> before, after = plot.warped(wm.align([0, 2, 3], [0, 0, 2, 3])).child_axes
    >>> after.lines[0].get_ydata().tolist()
    [0.0, 0.0, 2.0, 3.0]
    """
    (i, j), (x, y) = _path(alignment).T, _series(alignment, channel)
    ax = axes(ax, (9, 3.5))
    ax.set_axis_off()
    before = ax.inset_axes((0, 0, 0.48, 1), xlabel="original: time")
    after = ax.inset_axes((0.52, 0, 0.48, 1), xlabel="warped: step of the path", sharey=before)
    for panel, pair in ((before, (x, y)), (after, (x[i], y[j]))):
        panel.plot(*outline(pair[0]), color=_X, lw=1.2, label="x")
        panel.plot(*outline(pair[1]), color=_Y, lw=1.2, label="y", alpha=0.8)
    after.tick_params(labelleft=False)
    legend(after)
    return ax


def _check(alignment: object) -> None:
    if not isinstance(alignment, Alignment):
        raise TypeError(f"alignment must be the result of align, not a {type(alignment).__name__}")


def _path(alignment: Alignment) -> NDArray[np.intp]:
    _check(alignment)
    if not len(alignment.path):
        raise ValueError("the alignment has no path: its distance is above max_distance")
    return alignment.path


def _series(alignment: Alignment, channel: int) -> tuple[Floats, Floats]:
    if alignment._y is None:
        raise ValueError("an alignment of a cost matrix has no series to draw; use costs or lag")
    x, y = one_channel(alignment.x, channel), one_channel(alignment.y, channel)
    if alignment._options.get("z_normalize"):  # On their own scales, one may look flat.
        return _z_scores(x), _z_scores(y)
    return x, y


def _z_scores(values: Floats) -> Floats:
    known, scores = ~np.isnan(values), values.copy()
    (prepared,) = prepare(parse({"z_normalize": True}), Run(), X=[values[known]])
    scores[known] = prepared.series(0)[:, 0]
    return scores


def _cell_edges(centres: NDArray[Any]) -> Floats:
    return np.concatenate([centres[:1] - 0.5, (centres[1:] + centres[:-1]) / 2, centres[-1:] + 0.5])
