"""What `cluster` returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from warpmatch import _extras, _folder
from warpmatch._run import Progress, Run
from warpmatch.demand import _summary, _tables
from warpmatch.demand._days import Days
from warpmatch.demand._input import as_groups
from warpmatch.demand._kinds import Kinds
from warpmatch.demand._options import MINUTE, ReadOptions
from warpmatch.demand._tables import Record

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_REPORT = "report.html"
FILES = (_REPORT, *(f"{table}.csv" for table in _tables.COLUMNS))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The kinds of days. Its tables are pandas DataFrames; with `by`, each starts with `group`.

    Attributes
    ----------
    groups : tuple of Kinds
        The arrays and the fitted model of each group; without `by`, there is one.

    Examples
    --------
    >>> from warpmatch import datasets, demand
    >>> made = datasets.make_demand(random_state=0)
    >>> demand.cluster(demand.Days(made.dates, made.counts)).clusters[["days", "Sat", "Wed"]]
       days  Sat  Wed
    0     7    3    0
    1    13    0    2
    2     1    0    1
    """

    groups: tuple[Kinds, ...]
    skipped: tuple[Days, ...] = ()  # groups with too few days
    by: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    title: str = "Kinds of days"
    new: tuple[Days, ...] = ()  # what `assign` read
    _made: dict[str, list[Record]] = field(default_factory=lambda: {"assigned": []}, init=False)

    @property
    def days(self) -> "pd.DataFrame":
        """A row a day: its cluster, outlier score, lead in minutes, total and nearest usual day."""
        return self._frame("days")

    @property
    def clusters(self) -> "pd.DataFrame":
        """A row a cluster: its size, typical date, mean total, peak times and weekdays."""
        return self._frame("clusters")

    @property
    def profiles(self) -> "pd.DataFrame":
        """A row for each cluster and slot: the values of the typical day and of the mean day."""
        return self._frame("profiles")

    @property
    def left_out(self) -> "pd.DataFrame":
        """A row for each run of days that was not clustered, with the reason."""
        return self._frame("left_out")

    @property
    def comparison(self) -> "pd.DataFrame":
        """With `compare=True`, a row for each method and day; otherwise empty."""
        return self._frame("comparison")

    @property
    def assigned(self) -> "pd.DataFrame":
        """After `assign`, a row for each new day; one that was left out has only a `reason`."""
        return self._frame("assigned").astype({"cluster": "Int64", "unusual": "boolean"})

    @property
    def notes(self) -> list[str]:
        """How the table was read, and after `assign` how the new days were."""
        known = self._notes([kinds.days for kinds in self.groups] + list(self.skipped))
        return known + [f"New days: {note}" for note in self._notes(self.new)]

    def records(self, table: str) -> list[Record]:
        """One of the tables above, by name, as a list of dicts. This needs no pandas."""
        if table not in _tables.COLUMNS:
            raise ValueError(f"there is no table {table!r}; there are {', '.join(_tables.COLUMNS)}")
        if table not in self._made:
            parts: list[Any] = list(self.groups)
            if table == "left_out":
                parts = [kinds.days for kinds in self.groups] + list(self.skipped)
            self._made[table] = [row for part in parts for row in getattr(_tables, table)(part)]
        return [dict(row) for row in self._made[table]]

    def assign(
        self,
        source: Any,
        *,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
        **options: Unpack[ReadOptions],
    ) -> "Result":
        """A copy of this result, whose `assigned` table puts new days in the known clusters.

        Each joins the cluster that is nearest on average, and is scored against the known days.
        `source` is read with the options that `cluster` had, except for any given here.
        """
        known, rows = {kinds.days.group: kinds for kinds in self.groups}, []
        if not isinstance(source, Days):
            options = {
                **self.options,
                "bin": timedelta(seconds=self.groups[0].days.slot),
                **options,
            }
        with Run(n_jobs, progress, timeout) as run:
            new = tuple(as_groups(source, self.by, options, run))
            for days in new:
                rows += _tables.assigned(known.get(days.group), days, run)
        copy = replace(self, new=new)
        copy._made.update(self._made, assigned=rows)
        return copy

    def summary(self) -> str:
        """The text that `warpmatch cluster` prints."""
        return _summary.text(self)

    def to_dict(self) -> dict[str, Any]:
        """The object that `warpmatch cluster --json` prints, with dates in ISO form."""
        first = self.groups[0]
        return {
            "version": FORMAT_VERSION,
            "by": self.by,
            "slot_minutes": first.days.slot / MINUTE,
            "day_start": first.days.times[0],
            "window": _summary.measure(first),
            "shape": first.shape,
            "notes": self.notes,
        } | {table: _as_json(self.records(table)) for table in _tables.COLUMNS}

    def save(
        self, folder: str | os.PathLike[str], *, overwrite: bool = False, progress: Progress = None
    ) -> Path:
        """Write each table as CSV, and the report. Returns the report's path.

        Files of the same names are refused unless `overwrite` is true. All files are complete
        before the first takes its name.
        """
        from warpmatch.demand import _report

        _folder.check(Path(folder), FILES, overwrite)
        files = {}
        for table in _tables.COLUMNS:
            columns = self._columns(table)
            rows = ([record[name] for name in columns] for record in self.records(table))
            files[f"{table}.csv"] = _folder.as_csv([columns, *rows])
        with Run(progress=progress) as run:
            files[_REPORT] = _report.page(self, run).encode(errors="replace")
        _folder.write(Path(folder), files, overwrite)
        return Path(folder, _REPORT)

    def _notes(self, every: Sequence[Days]) -> list[str]:
        """Each note once, after the groups that it is about unless that is all of them."""
        groups: dict[str, list[str]] = {}
        for days in every:
            for note in days.notes:
                groups.setdefault(note, []).append(str(days.group))
        return [
            f"{self.by} {', '.join(names)}: {note}" if len(names) < len(every) else note
            for note, names in groups.items()
        ]

    def _columns(self, table: str) -> list[str]:
        return ["group"] * (self.groups[0].days.group is not None) + list(_tables.COLUMNS[table])

    def _frame(self, table: str) -> "pd.DataFrame":
        _extras.require("pandas", "cli")
        import pandas as pd

        frame = pd.DataFrame(self.records(table), columns=self._columns(table))
        dates = (name for name in frame.columns if name.endswith(("date", "nearest_usual")))
        return frame.astype(dict.fromkeys(dates, "datetime64[s]"))

    def __repr__(self) -> str:
        days = sum(len(kinds.scores) for kinds in self.groups)
        return f"Result({days:,} days, {sum(k.model.n_clusters_ for k in self.groups):,} clusters)"


def _as_json(rows: list[Record]) -> list[Record]:
    return [{k: str(v) if isinstance(v, date) else v for k, v in row.items()} for row in rows]
