"""One streaming pass that adds the rows up by group and time, and accounts for every row."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import polars as pl

from warpmatch._run import Run
from warpmatch.demand._options import HOUR, MINUTE, Settings
from warpmatch.demand._reading import numbers, times
from warpmatch.demand._reading.columns import Columns
from warpmatch.demand._reading.source import Table
from warpmatch.demand._reading.spellings import listed, plain

_LARGEST = 1e100  # squares of larger amounts could overflow
_LONG = 1_000_000  # rows from which progress is worth reporting
_SPILLS = pl.col("spill").str.strip_chars() != ""


class Fault(IntEnum):
    NONE = 0
    MISSING = 1  # an empty amount: a gap in a table of counts, but a fault in a log
    AMOUNT = 2
    SPILL = 3


@dataclass
class Tally:
    table: Table
    columns: Columns
    settings: Settings
    run: Run
    notes: list[str] = field(default_factory=list)
    _done: int = 0  # rows read; batches arrive out of order

    def __post_init__(self) -> None:
        self.frame = self.table.frame
        for column, wanted in self.columns.where.items():
            self.frame = self.frame.filter(self._matches(column, wanted))

    def _matches(self, column: int, wanted: list[str]) -> pl.Expr:
        keys = {plain(one): one for one in wanted}
        text = self.table.text(column)
        there = self.table.frame.select(text.unique()).collect(engine="streaming").to_series()
        found = {label: key for label in there if (key := plain(label)) in keys}
        for key in keys.keys() - set(found.values()):
            raise ValueError(
                f"--where: no row has {keys[key]!r} in {self.table.names[column]!r}, which "
                f"holds {listed(there.sort())}"
            )
        kept = text.is_in(list(found))
        if "spill" not in self.table.types:
            return kept
        # A repeated header, or a row whose fields have slipped, must still be looked at.
        return kept | _SPILLS | pl.col(f"c{self.columns.time}").is_in(self.table.names)

    @property
    def zone(self) -> str | None:
        """The zone that was asked for, or else the time column's own."""
        kind = self.table.types[f"c{self.columns.time}"]
        return self.settings.tz or getattr(kind, "time_zone", None)

    @cached_property
    def is_to_the_second(self) -> bool:
        """Whether the times are those of single orders, which a slot's start never is."""
        if self.columns.slots or self.settings.rows == "slots":
            return False
        parts = times.direct(self.table, self.columns) or times.spelled(self.table, self.columns)
        sample = self.table.frame.head(2000).with_columns(parts.shared)
        return sample.select(parts.clock % MINUTE).collect().n_unique() > 12

    def cells(self, value: int | None) -> pl.DataFrame:
        """`group`, `written`, `offset`, `clock`, `fault`, `rows`, `total` and the first `row`.

        Rows that cannot be read have raised an error, or have been noted and left out.
        """
        # Coarse cells keep a long log small. No edge of a slot may fall inside one.
        edges = (self.settings.bin or 10 * MINUTE, self.settings.day_start, HOUR)
        grain = math.gcd(*edges, HOUR // 4 if self.zone else 0) if self.is_to_the_second else 1
        self.notes.clear()
        if direct := times.direct(self.table, self.columns):
            cells = self._add_up(direct, value, grain)
            untimed = direct.clock.is_null() & (self.table.text(self.columns.time) != "")
            is_spelled = self.table.types[f"c{self.columns.time}"] == pl.String and any(
                ":" in text for text in self.table.sample[self.columns.time]
            )
            if not (is_spelled and cells["clock"].has_nulls() and self._count(untimed)[0]):
                return self._sound(cells, value)
        return self._sound(
            self._add_up(times.spelled(self.table, self.columns), value, grain), value
        )

    def _add_up(self, parts: times.Parts, value: int | None, grain: int) -> pl.DataFrame:
        table, columns, frame = self.table, self.columns, self.frame
        if self.run.report is not None and table.size > _LONG:
            tap = pl.col("row").map_batches(self._report, pl.self_dtype(), is_elementwise=True)
            frame, self._done = frame.with_columns(tap), 0
        amount, fault = pl.lit(1.0), pl.lit(Fault.NONE, pl.UInt8)
        if columns.slots:
            texts = {str(i): table.text(i) for i in columns.slots}
            others = sorted(set(table.types) - {f"c{i}" for i in columns.slots})
            frame = frame.select(*others, **texts).unpivot(
                list(texts), index=others, variable_name="slot", value_name="text"
            )
            seconds = {str(i): second for i, second in columns.slots.items()}
            frame = frame.with_columns(
                pl.col("slot").replace_strict(seconds, return_dtype=pl.Int64)
            )
        elif value is not None:
            frame = frame.with_columns(text=table.text(value))
        if sources := list(columns.slots) or ([] if value is None else [value]):
            amount = numbers.parse(pl.col("text"), self._decimal_mark(frame, sources))
            fault = (
                pl.when(amount.abs() <= _LARGEST).then(fault)
                .when(numbers.says_missing(pl.col("text"))).then(Fault.MISSING)
                .otherwise(Fault.AMOUNT)
            )  # fmt: skip
        if "spill" in table.types:
            fault = pl.when(_SPILLS).then(Fault.SPILL).otherwise(fault)
        keys = {
            "group": "" if columns.by is None else table.text(columns.by),
            "day": parts.day,
            "zone": parts.zone,
            "clock": parts.clock // grain * grain,
            "fault": fault if sources or "spill" in table.types else Fault.NONE,
        }
        varying = {name: key for name, key in keys.items() if isinstance(key, pl.Expr)}
        sums = {"total": pl.col("amount").sum()} if sources else {}
        cells = (
            frame.with_columns(parts.shared)
            .select("row", amount=amount, **varying)
            .group_by(*varying)
            .agg(pl.col("row").min(), rows=pl.len(), **sums)
            .with_columns(
                pl.lit(key).alias(name) for name, key in keys.items() if name not in varying
            )
            .collect(engine="streaming")
        )
        if self.run.report is not None and table.size > _LONG:
            self.run.advance(table.size, table.size)
        if not sources:
            cells = cells.with_columns(total=pl.col("rows").cast(pl.Float64))
        _ = self.run.seconds_left
        return times.resolve(cells, self.settings.date_order)

    def _report(self, rows: pl.Series) -> pl.Series:
        if len(rows):
            self._done = min(max(self._done, rows[-1]), self.table.size - 1)
            self.run.advance(self._done, self.table.size)
        return rows

    def _decimal_mark(self, frame: pl.LazyFrame, sources: list[int]) -> str | None:
        if all(self.table.types[f"c{i}"].is_numeric() for i in sources):
            return None
        name = repr(self.table.names[sources[0]]) if len(sources) == 1 else "the slots"
        return self.settings.decimal or numbers.decimal_mark(frame.select("row", "text"), name)

    def _count(self, condition: pl.Expr) -> tuple[int, int]:
        """How many rows meet the condition, and the first of them."""
        found = self.frame.filter(condition).select(pl.len(), pl.col("row").min())
        return found.collect(engine="streaming").row(0)

    def _sound(self, cells: pl.DataFrame, value: int | None) -> pl.DataFrame:
        table, time = self.table, self.columns.time
        untimed, cells = cells.filter(pl.col("written").is_null()), cells.drop_nulls("written")
        if len(untimed):
            # Empty rows and repeats of the header hold no data, so nothing is lost with them.
            texts = [table.text(i) for i in range(len(table.names))]
            named = [
                text.str.strip_chars('\ufeff"').str.to_lowercase().is_in([name.lower(), ""])
                for text, name in zip(texts, table.names, strict=True)
            ]
            no_data = pl.all_horizontal(named)
            count = untimed["rows"].sum() // max(1, len(self.columns.slots))
            count -= self._count(no_data)[0]
            if count:
                suspect = pl.col("row").is_in(untimed["row"].implode()) | (texts[time] == "")
                row = self._count(suspect & ~no_data)[1] or untimed["row"].sort()[0]
                where = [i for i in (time, self.columns.hour) if i is not None]
                shown = " with ".join(self._shown(row, i) for i in where)
                cause = f"{shown} is not a date and time"
                if cells.is_empty():
                    raise ValueError(f"row {row}: {cause}; give the form with --time-format")
                if plain(table.cell(row, time)) in map(plain, table.names):
                    raise ValueError(f"row {row}: the header comes again, with other columns")
                self._reject(int(count), row, cause)
        cells = self.without(cells, Fault.SPILL, value)
        cells = self.without(cells, Fault.AMOUNT, value)
        if cells.is_empty():
            raise ValueError(
                "the table has no rows to use" + ", after --where" * bool(self.columns.where)
            )
        return cells

    def without(self, cells: pl.DataFrame, fault: Fault, value: int | None) -> pl.DataFrame:
        faulty = cells.filter(pl.col("fault") == fault).sort("row")
        if faulty.is_empty():
            return cells
        first = faulty.row(0, named=True)
        if fault == Fault.SPILL:
            cause = "it has more fields than the header (is a separator in it not quoted?)"
        else:
            slots = {second: i for i, second in self.columns.slots.items()}
            column = slots[first["clock"]] if value is None else value
            cause = f"{self._shown(first['row'], column)} is not a number"
        self._reject(int(faulty["rows"].sum()), first["row"], cause)
        return cells.filter(pl.col("fault") != fault)

    def repeats_rows(self, row: int) -> bool:
        """Whether the rows that have this one's time include two that are the same throughout."""
        when = [f"c{i}" for i in (self.columns.time, self.columns.hour) if i is not None]
        one = self.frame.filter(pl.col("row") == row).select(when)
        texts = (self.table.text(i) for i in range(len(self.table.names)))
        found = self.frame.join(one, when, "semi").select(texts).collect(engine="streaming")
        return found.n_unique() < len(found)

    def _shown(self, row: int, column: int) -> str:
        return f"{self.table.cell(row, column)!r} in {self.table.names[column]!r}"

    def _reject(self, count: int, row: int, cause: str) -> None:
        if not self.settings.skip_bad_rows:
            more = f" ({count - 1:,} more like it)" * (count > 1)
            raise ValueError(f"row {row}: {cause}{more}; mend it, or pass --skip-bad-rows")
        self.notes.append(f"Skipped {count:,} unreadable, first in row {row}: {cause}.")
