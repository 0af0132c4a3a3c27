"""Demand as one series a day: what reading gives, and what clustering takes."""

import datetime
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from warpmatch import _extras
from warpmatch.demand._options import DAY, show_clock

if TYPE_CHECKING:
    import pandas as pd

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
MOST_DAYS = 7_500  # twenty years; their distances take 450 MB


class LeftOut(NamedTuple):
    """A run of days that was not clustered. Most runs are one day long."""

    date: datetime.date
    last_date: datetime.date
    reason: str


@dataclass(frozen=True, eq=False)
class Days:
    """One series a day. `read_days` makes it from a table, and `cluster` takes it.

    Attributes
    ----------
    dates : ndarray of shape (days,), of datetime64[D]
    values : ndarray of shape (days, slots)
        The slots are of one length, and cover 24 hours.
    start : int
        When the first slot begins, in seconds after midnight.
    group : str or None
        With `by`, the value that these days belong to.
    totals : ndarray of shape (days,), optional
        What was recorded on each day, where that differs from the sum of `values`: before gaps
        were filled and a change of the clocks was evened out.
    left_out : tuple of (date, last_date, reason)
    notes : tuple of str
        How the table was read.
    closed : ndarray of shape (slots,), of bool, optional
        The slots that hardly any day of a table has, and that were taken as zero.

    Examples
    --------
    >>> from warpmatch.demand import Days
    >>> Days(["2024-01-01", "2024-01-02"], [[0, 5, 3, 1], [0, 2, 6, 2]]).times
    ['00:00', '06:00', '12:00', '18:00']
    """

    dates: NDArray[np.datetime64]
    values: Floats
    start: int = 0
    group: str | None = None
    totals: Floats | None = None
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    closed: NDArray[np.bool_] | None = None

    def __post_init__(self) -> None:
        dates, values = np.array(self.dates, "datetime64[D]"), np.array(self.values, np.float64)
        if values.ndim != 2 or dates.shape != values.shape[:1]:
            raise ValueError(
                f"dates and values must have the shapes (days,) and (days, slots), not "
                f"{dates.shape} and {values.shape}"
            )
        if values.shape[1] < 2 or DAY % values.shape[1]:
            raise ValueError(f"24 hours cannot be cut into {values.shape[1]} slots")
        if np.isnat(dates).any() or (dates[1:] <= dates[:-1]).any():
            raise ValueError("dates must be in order, each once")
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise ValueError(f"values must be finite, but those of {dates[~finite][0]} are not")
        object.__setattr__(self, "dates", dates)
        object.__setattr__(self, "values", values)

    @property
    def slot(self) -> int:
        """The length of a slot, in seconds."""
        return DAY // int(self.values.shape[1])

    @property
    def times(self) -> list[str]:
        """When each slot begins, as HH:MM."""
        return list(_times(self.start, self.slot))

    def to_frame(self) -> "pd.DataFrame":
        """The values, with a row for each date and a column for each time."""
        _extras.require("pandas", "cli")
        import pandas as pd

        return pd.DataFrame(self.values, pd.Index(self.dates, name="date"), self.times)


@lru_cache
def _times(start: int, slot: int) -> tuple[str, ...]:
    return tuple(show_clock(start + second) for second in range(0, DAY, slot))


def without_all(days: Days, reason: str) -> Days:
    """The same group with every day left out."""
    runs = (LeftOut(day, day, reason) for day in days.dates.tolist())
    left_out = tuple(sorted([*days.left_out, *runs]))
    return replace(
        days, dates=days.dates[:0], values=days.values[:0], totals=None, left_out=left_out
    )
