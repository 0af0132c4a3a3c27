"""Windows: the cells of the table that a path may use."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpmatch import _checks

_WIDEST = 2**62


@dataclass(frozen=True)
class Band:
    """The cells within `radius` of the diagonal (Sakoe and Chiba).

    Parameters
    ----------
    radius
        An int is a number of samples, inclusive. A float in [0, 1) is a share of the longer
        series, rounded up.
    shape
        What happens when the lengths n and m differ. `"widened"` adds `abs(n - m)` to one side,
        so there is always a path. `"strict"` is `abs(i - j) <= radius`. `"slanted"` follows the
        line from corner to corner.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.dtw([0, 1, 0, 0], [0, 0, 1, 0], window=wm.Band(1, shape="strict"))
    0.0
    """

    radius: int | float
    shape: Literal["widened", "strict", "slanted"] = "widened"

    def __post_init__(self) -> None:
        _checks.choice("shape", self.shape, ("widened", "strict", "slanted"))
        radius: int | float
        if isinstance(self.radius, Integral):
            radius = min(_checks.integer("the window's radius", self.radius, at_least=0), _WIDEST)
        else:
            _checks.number("the window's radius", self.radius, at_least=0)
            # Through its digits, so that float32's 0.07 is 0.07 too.
            radius = float(
                str(self.radius) if isinstance(self.radius, np.floating) else self.radius
            )
            if radius >= 1:
                raise ValueError(
                    f"a float window is a share of the length and must be below 1, not {radius}; "
                    f"use the int {int(radius)} for a radius in samples, or None for no window"
                )
        object.__setattr__(self, "radius", radius)


@dataclass(frozen=True)
class Parallelogram:
    """The cells that both corners can reach at slopes from `1 / slope` to `slope` (Itakura).

    The default keeps a third of the table. It has no path once one series is about `slope` times
    as long as the other.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.dtw([0, 1, 2, 2, 3], [0, 1, 1, 2, 3], window=wm.Parallelogram())
    0.0
    >>> wm.dtw([0, 0, 0, 0, 3], [0, 3, 3, 3, 3], window=wm.Parallelogram(), root=False)
    27.0
    """

    slope: float = 2

    def __post_init__(self) -> None:
        slope = _checks.number("slope", self.slope, at_least=1, at_most=1e9)
        object.__setattr__(self, "slope", slope)


class Region:
    """A window of your own: row `i` of the table may use the columns `lo[i] <= j < hi[i]`.

    `lo` and `hi` hold one integer for each point of x. A region is taken to be asymmetric.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.dtw([0, 1, 2], [0, 0, 1, 2], window=wm.Region(lo=[0, 1, 3], hi=[2, 3, 4]))
    0.0
    """

    def __init__(self, lo: ArrayLike, hi: ArrayLike) -> None:
        self._lo, self._hi = _columns("lo", lo), _columns("hi", hi)
        if len(self.lo) != len(self.hi):
            raise ValueError(
                f"a Region's lo has {len(self.lo)} rows, but its hi has {len(self.hi)}"
            )
        if (crossed := np.flatnonzero(self.lo > self.hi)).size:
            raise ValueError(f"a Region's lo is above its hi in row {crossed[0]}")

    @property
    def lo(self) -> NDArray[np.int64]:
        """The first column of each row."""
        return self._lo

    @property
    def hi(self) -> NDArray[np.int64]:
        """One past the last column of each row."""
        return self._hi

    def __repr__(self) -> str:
        return f"Region(lo={self.lo!r}, hi={self.hi!r})"


def _columns(name: str, values: ArrayLike) -> NDArray[np.int64]:
    given = np.asarray(values)
    if given.ndim != 1 or given.size == 0:
        raise ValueError(f"a Region's {name} needs one column a row, not the shape {given.shape}")
    if given.dtype.kind not in "iu":
        raise TypeError(f"a Region's {name} must hold integers, not {given.dtype}")
    columns = given.astype(np.int64)
    if columns.min() < 0:
        raise ValueError(f"a Region's {name} is negative in row {columns.argmin()}")
    columns.flags.writeable = False
    return columns


Window: TypeAlias = int | float | Band | Parallelogram | Region | None


def as_window(window: object) -> Band | Parallelogram | Region | None:
    if window is None or isinstance(window, Band | Parallelogram | Region):
        return window
    if isinstance(window, Real) and not isinstance(window, bool):
        return Band(window)  # type: ignore[arg-type]
    raise TypeError(
        f"window must be None, an int, a float, a Band, a Parallelogram or a Region, not {window!r}"
    )
