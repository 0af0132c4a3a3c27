"""A result as plain records. The DataFrames, JSON, CSV, summary and report all come from these."""

from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from warpmatch._run import Run
from warpmatch.demand._days import Days, Floats, without_all
from warpmatch.demand._kinds import Kinds

Record: TypeAlias = dict[str, Any]
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SCORED = ("date", "weekday", "cluster", "outlier_score", "unusual", "lead_minutes", "total")
COLUMNS = {
    "days": (*_SCORED, "nearest_usual"),
    "clusters": ("cluster", "days", "typical_date", "mean_total", "peak_times", *WEEKDAYS),
    "profiles": ("cluster", "time", "typical", "mean"),
    "left_out": ("date", "last_date", "reason"),
    "comparison": ("method", "seconds", "agreement", "date", "cluster"),
    "assigned": (*_SCORED, "reason"),
}


def _records(table: str, days: Days, *columns: Any) -> list[Record]:
    names = COLUMNS[table]
    lists = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns)
    rows = zip(*lists, strict=True)
    if days.group is not None:
        return [dict(zip(("group", *names), (days.group, *row), strict=True)) for row in rows]
    return [dict(zip(names, row, strict=True)) for row in rows]


def weekdays(days: Days) -> NDArray[np.int64]:
    return (days.dates.astype(np.int64) + 3) % 7  # 1970 began on a Thursday


def _totals(days: Days) -> Floats:
    return days.values.sum(axis=1) if days.totals is None else days.totals


def _scored(kinds: Kinds, days: Days, labels: NDArray[np.intp], scores: Floats) -> list[Any]:
    leads = kinds.leads(days.values, labels).round(1) + 0.0  # which turns -0.0 into 0.0
    names = np.array(WEEKDAYS)[weekdays(days)]
    return [days.dates, names, labels, scores, scores > kinds.fence, leads, _totals(days)]


def days(kinds: Kinds) -> list[Record]:
    scored = _scored(kinds, kinds.days, kinds.model.labels_, kinds.scores)
    return _records("days", kinds.days, *scored, kinds.days.dates[kinds.nearest_usual])


def assigned(kinds: Kinds | None, new: Days, run: Run) -> list[Record]:
    """Every date of `new`, with its cluster or else the reason why it has none."""
    rows = []
    if kinds is None:
        new = without_all(new, "its group has no known days")
    elif kinds.sees_only_part(new):
        new = without_all(new, "partial day: the known days have demand at other hours")
    elif len(new.dates):
        scored = _scored(kinds, new, *kinds.place(new, run))
        rows = _records("assigned", new, *scored, [None] * len(new.dates))
    unplaced = [
        (day, WEEKDAYS[day.weekday()], *[None] * (len(_SCORED) - 2), reason)
        for first, last, reason in new.left_out
        for day in (first + timedelta(i) for i in range((last - first).days + 1))
    ]
    rows += _records("assigned", new, *zip(*unplaced, strict=True))
    return sorted(rows, key=lambda row: row["date"])


def clusters(kinds: Kinds) -> list[Record]:
    labels, count, times = kinds.model.labels_, kinds.model.n_clusters_, kinds.days.times
    mix = np.bincount(labels * 7 + weekdays(kinds.days), minlength=count * 7).reshape(count, 7)
    sizes = mix.sum(axis=1)
    return _records(
        "clusters",
        kinds.days,
        range(count),
        sizes,
        kinds.days.dates[kinds.model.medoid_indices_],
        np.bincount(labels, _totals(kinds.days)) / sizes,
        [[times[slot] for slot in peaks] for peaks in kinds.peaks()],
        *mix.T,
    )


def profiles(kinds: Kinds) -> list[Record]:
    count, slots = kinds.means.shape
    typical = kinds.days.values[kinds.model.medoid_indices_]
    labels = np.repeat(np.arange(count), slots)
    return _records(
        "profiles",
        kinds.days,
        labels,
        kinds.days.times * count,
        typical.ravel(),
        kinds.means.ravel(),
    )


def left_out(days: Days) -> list[Record]:
    return _records("left_out", days, *zip(*days.left_out, strict=True))


def comparison(kinds: Kinds) -> list[Record]:
    dates = kinds.days.dates.tolist()
    rows = [
        (method.name, method.seconds, method.agreement, date, label)
        for method in kinds.methods
        for date, label in zip(dates, method.labels.tolist(), strict=True)
    ]
    return _records("comparison", kinds.days, *zip(*rows, strict=True))
