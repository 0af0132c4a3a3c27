"""Reads times as the file spells them, and puts them on the local clock.

A time is split into `day` (text), `clock` (seconds after that day's midnight) and `zone` (the text
that follows). A file has few different days and zones, so Python can take care over each.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from warpmatch.demand._days import Integers
from warpmatch.demand._options import DAY, HOUR
from warpmatch.demand._reading import spellings
from warpmatch.demand._reading.columns import Columns
from warpmatch.demand._reading.source import Table

EARLIEST, LATEST = (int(np.datetime64(year, "s").astype(int)) for year in ("1900", "2200"))
_EPOCH = date(1970, 1, 1)
_SERIAL_OF_EPOCH = 25569
_ISO = tuple(f"%Y-%m-%d{t}%H:%M{s}" for s in (":%S", "", ":%S%.f") for t in " T")
_SPAN = r"^([0-9]{1,2}:[0-9]{2}) ?[-~] ?[0-9]{1,2}:[0-9]{2}$"
_NAMED_MONTHS = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_ORDERS = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}


class Parts(NamedTuple):
    """`day` and `zone` are plain strings where every row has the same."""

    clock: pl.Expr
    day: pl.Expr | str = str(_EPOCH)
    zone: pl.Expr | str = ""
    shared: tuple[pl.Expr, ...] = ()  # columns that the others use, to be made once


class Change(NamedTuple):
    """The clocks went from `before` to `after`, both in local seconds."""

    before: int
    after: int


def direct(table: Table, columns: Columns) -> Parts | None:
    """The quick way, for a column that is typed, numeric, in ISO form or ends in a plain clock."""
    if columns.time_format or columns.hour is not None or columns.slots:
        return None
    name, sample = f"c{columns.time}", [text for text in table.sample[columns.time] if text]
    if isinstance(kind := table.types[name], pl.Datetime):
        return Parts(pl.col(name).dt.epoch("s"), zone="Z" if kind.time_zone else "")
    number = table.text(columns.time).str.replace(",", ".").cast(pl.Float64, strict=False)
    if spellings.mostly(re.compile(spellings.SERIAL), sample[:50]):
        # A serial number is rounded, so a slot's start may be a second out.
        exact = (number - _SERIAL_OF_EPOCH) * DAY
        minute = (exact / 60).round() * 60
        nearest = pl.when((exact - minute).abs() < 0.9).then(minute).otherwise(exact.round())
        return Parts(nearest.cast(pl.Int64, strict=False))
    if spellings.mostly(re.compile(spellings.EPOCH), sample[:50]):
        per_second = 1000 ** (number.log10() / 3 - 2.9).floor().clip(0)
        return Parts((number / per_second).cast(pl.Int64, strict=False), zone="Z")
    first = pl.lit(pl.Series(sample[:50], dtype=pl.String))
    for form in _ISO if kind == pl.String else ():
        # Polars would also take 24-01-31, as a day of the year 24.
        if pl.select((spellings.by_format(first, form) >= EARLIEST).all(ignore_nulls=False)).item():
            return Parts(spellings.by_format(pl.col(name), form))
    for form, width in (("%H:%M", 5), ("%H:%M:%S", 8)):
        ending = re.compile(r"[^:]+[0-9] [0-9]?[0-9]" + ":[0-9][0-9]" * form.count(":"))
        if kind == pl.String and all(map(ending.fullmatch, sample[:50])):
            text = pl.col(name).fill_null("").str
            day, tail = text.head(-width).str.strip_chars(), text.tail(width).str.strip_chars()
            clock = tail.str.to_time(form, strict=False).to_physical() // 10**9
            return Parts(pl.when(~day.str.contains(":", literal=True)).then(clock), day)
    return None


def spelled(table: Table, columns: Columns) -> Parts:
    """The way for any spelling."""
    text, parts = table.text(columns.time), pl.col("parts").struct
    if form := columns.time_format:
        seconds = spellings.by_format(text, form)
        if columns.hour is None and not columns.slots:
            return Parts(seconds, zone="Z" if re.search("%:?z", form) else "")
        text = pl.from_epoch(seconds, "s").dt.date().cast(pl.String).fill_null("")
    if columns.hour is not None or columns.slots:
        day = text.str.replace(r"[\sT,_]*[0-9]{1,2}:[0-9]{2}.*$", "")
        if columns.hour is None:
            return Parts(pl.col("slot"), day)
        text = (
            table.text(columns.hour)
            .str.replace(spellings.WHOLE_HOUR, "${1}:00${2}")
            .str.replace(_SPAN, "$1")
        )
        untimed = pl.lit(None, pl.Int64)
    else:
        if spellings.mostly(re.compile(spellings.COMPACT_TIME), table.sample[columns.time][:50]):
            text = text.str.replace(f"^{spellings.COMPACT_TIME}$", "$1 $2:$3:$4").str.strip_suffix(
                ":"
            )
        day, untimed = parts["day"].fill_null(text), pl.lit(0, pl.Int64)  # as Excel writes midnight
    h, m, s = (parts[name].cast(pl.Int64) for name in "hms")
    clock = (h * HOUR + m * 60 + s.fill_null(0)).fill_null(untimed)
    half = parts["half"].replace({"上午": "am", "下午": "pm"}).fill_null("")
    split = text.str.extract_groups(spellings.PARTS).alias("parts")
    return Parts(
        pl.when(clock <= DAY).then(clock), day, half + parts["zone"].fill_null(""), (split,)
    )


def resolve(cells: pl.DataFrame, order: str | None) -> pl.DataFrame:
    """Adds `written`, the time as the file has it in seconds or null, and its `offset` from UTC."""
    firsts = cells.group_by("day").agg(pl.col("row").min()).sort("row")
    midnights = _midnights(dict(firsts.iter_rows()), order)
    zones = {text: zone for text in cells["zone"].unique() if (zone := _zone(text))}

    def mapped(name: str, values: dict[str, int | None]) -> pl.Expr:
        return pl.col(name).replace_strict(values, default=None, return_dtype=pl.Int64)

    noon = mapped("zone", {text: zone[0] for text, zone in zones.items()})
    clock = pl.when(noon.is_null()).then("clock").otherwise(pl.col("clock") % (12 * HOUR) + noon)
    written = mapped("day", midnights) + clock
    readable = pl.col("zone").is_in(list(zones)) & written.is_between(EARLIEST, LATEST)
    return cells.with_columns(
        written=pl.when(readable).then(written),
        offset=mapped("zone", {text: zone[1] for text, zone in zones.items()}),
    )


def _zone(text: str) -> tuple[int | None, int | None] | None:
    """What AM or PM adds, and the offset from UTC."""
    if not (match := re.fullmatch(spellings.ZONE, text, re.IGNORECASE)):
        return None
    noon = 12 * HOUR * (match["noon"][0] in "pP") if match["noon"] else None
    if offset := (match["offset"] or "").replace(":", ""):
        size = int(offset[1:3]) * HOUR + int(offset[3:] or 0) * 60
        return noon, -size if offset[0] == "-" else size
    return noon, 0 if match["utc"] else None


def _midnights(rows: dict[str, int], order: str | None) -> dict[str, int | None]:
    """Each day's first second. `rows` has the first row of each spelling of a day."""
    certain, doubtful = {}, {}
    for text in rows:
        words = re.sub(rf"{spellings.WEEKDAY}|(?<=\d)(?:st|nd|rd|th)\b", "", text.lower())
        words = " ".join(
            word[:3] if word.isalpha() else word for word in re.findall(r"\d+|[a-z]+", words)
        )
        if re.fullmatch(r"\d\d? \d\d? (\d\d)?\d\d", words):
            doubtful[text] = words
        elif re.fullmatch(spellings.SERIAL, text):
            certain[text] = (int(text[:5]) - _SERIAL_OF_EPOCH) * DAY
        elif day := _date(
            re.sub(r"^(\d{4})(\d\d)(\d\d)( 0)?$", r"\1 \2 \3", words), ("%Y %m %d", *_NAMED_MONTHS)
        ):
            certain[text] = (day - _EPOCH).days * DAY
    readings = {
        name: {text: day for text, words in doubtful.items() if (day := _date(words, forms))}
        for name, forms in _ORDERS.items()
        if order in (None, name)
    }
    chosen = _one_reading(readings, rows)
    return {**certain, **{text: (day - _EPOCH).days * DAY for text, day in chosen.items()}}


def _date(words: str, forms: Collection[str]) -> date | None:
    for form in forms if 5 <= len(words) <= 12 else ():
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    return None


def _one_reading(readings: dict[str, dict[str, date]], rows: dict[str, int]) -> dict[str, date]:
    # 13/01/24 and 14/01/24 are two days in a row, not the same day of 2013 and 2014.
    def merit(name: str) -> tuple[int, int]:
        return len(readings[name]), -len({day.year for day in readings[name].values()})

    best, *others = sorted(readings, key=merit, reverse=True)
    for other in others:
        a, b = readings[best], readings[other]
        # One 13/01 among month-first dates must not scatter them over the firsts of the months.
        scattered = other != "ymd" and _runs(a.values()) > 2 + 2 * _runs((a | b).values())
        if scattered or (merit(other) == merit(best) and a != b):
            text = next(text for text in rows if a.get(text) != b.get(text))
            ways = (
                f"--date-order {name} reads it as {readings[name].get(text, 'no date')}"
                for name in (best, other)
            )
            raise ValueError(f"row {rows[text]}: the date {text!r} is ambiguous; {', '.join(ways)}")
    return readings[best]


def _runs(days: Collection[date]) -> int:
    return len({day + timedelta(1) for day in days} - set(days))


def _offsets(utc: Integers, zone: str) -> Integers:
    instants = pl.from_epoch(pl.Series(utc), "s").dt.replace_time_zone("UTC")
    clocks = instants.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return (clocks.dt.epoch("s") - pl.Series(utc)).to_numpy()


def local(cells: pl.DataFrame, zone: str | None, utc: bool) -> tuple[Integers, list[Change]]:
    """Each cell's time on the clock of `zone`, or else as written; and when that clock changed."""
    written = cells["written"].to_numpy()
    offsets = cells["offset"].fill_null(0) if utc else cells["offset"]
    instants = written - offsets.fill_null(0).to_numpy()
    if zone is not None:
        times = written
        if offsets.null_count() < len(offsets):
            times = np.where(offsets.is_null(), written, instants + _offsets(instants, zone))
        grid = np.arange(times.min() // DAY * DAY - DAY, times.max() + 2 * DAY, HOUR // 4)
        return times, _changes(grid, _offsets(grid, zone))
    if offsets.n_unique() == 1:
        return written, []
    order = np.argsort(instants)
    seen, ordered = instants[order], offsets.fill_null(10 * DAY).to_numpy()[order]
    turns = np.flatnonzero(np.diff(ordered)) + 1
    if np.abs(np.diff(ordered)).max() > HOUR or (np.diff(seen[turns]) < 20 * DAY).any():
        rows = cells["row"].gather(order[turns[0] - 1 : turns[0] + 1]).sort()
        raise ValueError(
            f"rows {rows[0]} and {rows[1]} are in different time zones; name the zone whose days "
            "you want with --tz"
        )
    # Summer time: the offsets themselves show the change, to the hour.
    changes = _changes((seen + ordered) // HOUR * HOUR - ordered, ordered)
    return written, [
        c for c, i in zip(changes, turns, strict=True) if seen[i] - seen[i - 1] <= HOUR
    ]


def _changes(instants: Integers, offsets: Integers) -> list[Change]:
    return [
        Change(int(instants[i] + offsets[i - 1]), int(instants[i] + offsets[i]))
        for i in np.flatnonzero(np.diff(offsets)) + 1
    ]
