"""What the plots share."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from mpl_toolkits.axes_grid1 import make_axes_locatable  # type: ignore[import-untyped]
from mpl_toolkits.axes_grid1.axes_size import Fixed, Scaled  # type: ignore[import-untyped]
from numpy.typing import ArrayLike, NDArray

from warpmatch import _checks
from warpmatch._input import Floats

#: For what belongs to no cluster or class.
NEUTRAL = "0.3"


def axes(ax: Axes | None, size: tuple[float, float] = (8, 4)) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # It picks a back end, which a caller's own axes need not.

        return pyplot.figure(figsize=size, layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not a {type(ax).__name__}")
    return ax


def check_fitted(model: object, kind: str, *results: str) -> None:
    """A model of this `kind` has one of these `results` once it is fitted."""
    if not any(hasattr(model, result) for result in results):
        name = type(model).__name__
        found = f"this {name} is not fitted yet" if name in kind.split() else f"not a {name}"
        raise TypeError(f"model must be a fitted {kind}; {found}")


def colour(group: int) -> str:
    """The colour of a cluster or class, the same in every plot."""
    return f"C{group}"


def index(name: str, value: object, count: int) -> int:
    if (checked := _checks.integer(name, value, at_least=0)) >= count:
        raise ValueError(f"{name} must be below {count}, not {checked}")
    return checked


def one_channel(series: Floats, channel: int) -> Floats:
    columns = series.reshape(len(series), -1)
    return columns[:, index("channel", channel, columns.shape[1])]


def spread(count: int, most: int) -> NDArray[np.intp]:
    """Up to `most` evenly spaced indices below `count`, with both ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def outline(values: NDArray[Any], stretches: int = 1000) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The positions and values of the points that shape a line: each stretch's least and greatest.

    Every k-th point would lose the spikes.
    """
    count = len(values)
    if count <= 2 * stretches:
        return np.arange(count), values
    width = -(-count // stretches)
    blocks = np.pad(values, (0, -count % width), mode="edge").reshape(-1, width)
    gaps, starts = np.isnan(blocks), np.arange(0, count, width)
    least = starts + np.where(gaps, np.inf, blocks).argmin(axis=1)
    greatest = starts + np.where(gaps, -np.inf, blocks).argmax(axis=1)
    kept = np.unique(np.concatenate([[0, count - 1], least, greatest]))
    return kept, values[kept]


def name_ticks(axis: Axis, positions: ArrayLike, names: Iterable[object]) -> None:
    """Label ticks with the user's names, in which a dollar sign starts no formula."""
    texts = [str(name) for name in names]
    crowded = any(len(text) * len(texts) > 60 for text in texts)
    axis.set_ticks(positions, texts, parse_math=False, rotation=90 * crowded, fontsize="small")


def legend(ax: Axes) -> None:
    """A legend beside the axes, where it hides nothing and needs no search for a free corner."""
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handlelength=1.2)


def divide(
    ax: Axes, widths: list[float], heights: list[float], own: tuple[int, int]
) -> Callable[..., Axes]:
    """Cut the room of `ax` into a grid, and shrink `ax` to its `own` (column, row).

    The function returned puts a child of `ax` in another cell. Rows count from the bottom. As all
    stays within the room that `ax` had, it suits any layout of the caller's figure.
    """
    divider = make_axes_locatable(ax)
    for set_sizes, shares in ((divider.set_horizontal, widths), (divider.set_vertical, heights)):
        set_sizes([size for share in shares for size in (Fixed(0.08), Scaled(share))][1:])
    ax.set_axes_locator(divider.new_locator(2 * own[0], 2 * own[1]))

    def child(column: int, row: int, **settings: Any) -> Axes:
        panel = ax.inset_axes((0, 0, 1, 1), **settings)
        panel.set_axes_locator(divider.new_locator(2 * column, 2 * row))
        return panel

    return child
