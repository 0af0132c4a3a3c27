"""From a table to `Days`: open it, choose the columns, add up the rows, and lay them out."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from warpmatch._run import Run
from warpmatch.demand._days import Days, Integers
from warpmatch.demand._options import DAY, HOUR, MINUTE, Settings, show_clock, show_length
from warpmatch.demand._reading import columns, source, times
from warpmatch.demand._reading.grid import Cells, Grid
from warpmatch.demand._reading.spellings import listed, plain
from warpmatch.demand._reading.tally import Fault, Tally

_MOST_GROUPS = 2_000
_MOST_CELLS = 100_000_000  # groups times days times slots
_LOG_SLOTS = (10 * MINUTE, 20 * MINUTE, 30 * MINUTE, HOUR)
_ENOUGH_ORDERS = 20  # in the mean slot; with fewer, chance hides the day's shape
_FEWEST_ORDERS = 50  # in the mean day; with fewer, no slot length helps


class Rhythm(NamedTuple):
    """The commonest distance between times, and whether the rows keep to it as slots do."""

    step: int
    regular: bool
    usual_rows: dict[str, int]  # at one time, in each group


class Counted(NamedTuple):
    cells: pl.DataFrame
    value: int | None  # the column that was added up
    rhythm: Rhythm | None  # None in a log of orders


def read(data: object, settings: Settings, run: Run) -> list[Days]:
    """One `Days` for each group, in order; without `by`, just one."""
    with source.opened(data, settings, run) as table:
        chosen = columns.choose(table, settings)
        tally = Tally(table, chosen, settings, run)
        cells, value, rhythm = counted = _count(tally)
        if rhythm is not None and max(rhythm.usual_rows.values()) > 1:
            _check_distinct(tally, cells)
    notes = [*_describe(tally, counted), *tally.notes]
    if settings.tz is None and tally.zone in (None, "UTC") and cells["offset"].eq_missing(0).all():
        notes.append("The times are in UTC, and so are the days; --tz gives local ones.")
    # Hours from 1 to 24, with no 0, name each slot by its end.
    clocks = cells["clock"].unique().to_list() if cells["clock"].max() == DAY else [0]
    if min(clocks) > 0 and not tally.is_to_the_second:
        cells = cells.with_columns(pl.col("written") - math.gcd(*clocks))
        notes.append("The times run up to 24:00, so each was taken as the end of its slot.")

    if not chosen.slots and settings.time_format is None:
        _check_afternoons(cells)

    local, changes = times.local(cells, tally.zone, settings.utc)
    cells = cells.with_columns(time=local)
    if rhythm is not None and settings.zero_gaps:
        own_slot = replace(settings, bin=settings.bin or math.lcm(rhythm.step, MINUTE))
        groups = _of_orders(cells, changes, own_slot)
    elif rhythm is not None:
        groups = _of_slots(cells, rhythm, changes, settings)
    else:
        notes += _pile_at_midnight(cells)
        groups = _of_orders(cells, changes, settings)
        if value is None and settings.rows is None and all(map(_is_flat, groups.values())):
            _ask_what_a_row_is(tally)
        if value is None:
            groups = {name: _with_doubt(days) for name, days in groups.items()}
    return [
        replace(days, group=None if chosen.by is None else name, notes=(*notes, *days.notes))
        for name, days in groups.items()
    ]


def _describe(tally: Tally, counted: Counted) -> list[str]:
    chosen, names = tally.columns, tally.table.names
    rows = int(counted.cells["rows"].sum()) // max(1, len(chosen.slots))
    form = "an order" if counted.rhythm is None else "a day" if chosen.slots else "a time slot"
    when = " and ".join(repr(names[i]) for i in (chosen.time, chosen.hour) if i is not None)
    what = "counted the rows" if counted.value is None else f"added up {names[counted.value]!r}"
    unused = [names[i] for i in chosen.values if chosen.slots and i not in chosen.slots]
    return [
        f"Read {rows:,} rows, each {form}, by {when}{'' if chosen.slots else f'; {what}'}.",
        *(f"Kept the rows where {names[i]!r} is {listed(it)}." for i, it in chosen.where.items()),
        *[f"These columns name no slot, and were not used: {listed(unused)}."] * bool(unused),
    ]


def _count(tally: Tally) -> Counted:
    """Only the times can tell whether a column of numbers is the demand, or a fare."""
    settings, chosen, names = tally.settings, tally.columns, tally.table.names
    if settings.value is not None:
        return _count_by(tally, chosen.values[0])
    if chosen.slots or settings.rows == "orders" or tally.is_to_the_second:
        return _count_by(tally, None)
    if len(chosen.values) == 1:  # The common case needs only one pass.
        with suppress(ValueError):  # Any fault that matters comes up again below.
            if (counted := _count_by(tally, chosen.values[0])).rhythm:
                return counted
    if (counted := _count_by(tally, None)).rhythm is None:
        if np.gcd.reduce(np.diff(counted.cells["written"].to_numpy())) >= 5 * MINUTE:
            _ask_what_a_row_is(tally)
        return counted
    if len(chosen.values) == 1:
        return _count_by(tally, chosen.values[0])
    trouble = "several columns could be" if chosen.values else "no column holds"
    choices = listed(names[i] for i in chosen.values or range(len(names)))
    raise ValueError(f"{trouble} the demand; choose with --value: {choices}")


def _count_by(tally: Tally, value: int | None) -> Counted:
    cells, rows = _named_groups(tally.cells(value)), tally.settings.rows
    rhythm = None
    if tally.columns.slots or not (rows == "orders" or tally.is_to_the_second):
        rhythm = _rhythm(cells)
        if not (rhythm.regular or rows == "slots" or tally.columns.slots):
            rhythm = None
    if rhythm is None:
        cells = tally.without(cells, Fault.MISSING, value)
    if (cells["fault"] == Fault.MISSING).all():
        raise ValueError("the table has no amounts: every one is empty")
    return Counted(cells, value, rhythm)


def _ask_what_a_row_is(tally: Tally) -> None:
    if names := [tally.table.names[i] for i in tally.columns.values]:
        raise ValueError(
            "each row could be one order, or hold a number of them; count the rows with "
            f"--rows orders, or choose with --value: {listed(names)}"
        )


def _check_distinct(tally: Tally, cells: pl.DataFrame) -> None:
    """Several rows for each slot are several series, unless one export was pasted twice."""
    if tally.repeats_rows(row := cells["row"][cells["total"].arg_max() or 0]):
        raise ValueError(
            f"row {row}: it comes again later, the same in every column; remove the repeats, or "
            "add them up with --rows orders"
        )


def _check_afternoons(cells: pl.DataFrame) -> None:
    hours = cells.select(pl.col("written") % DAY // HOUR).to_series()
    if (hours.min(), hours.max()) == (1, 12):
        raise ValueError(
            "the times run from 1:00 to 12:59, as on a 12-hour clock; put AM and PM in the same "
            "column. If they are all in the morning, give their form with --time-format"
        )


def _pile_at_midnight(cells: pl.DataFrame) -> list[str]:
    counts = np.bincount(cells["written"].to_numpy() % DAY, cells["rows"].to_numpy(), DAY)
    others = counts[1:][counts[1:] > 0]
    if not len(others) or counts[0] < 20 + 3 * max(*others[:6], *others[-6:]):
        return []
    return [f"{counts[0]:,.0f} orders pile up at midnight; they may have lost their time of day."]


def _with_doubt(days: Days) -> Days:
    if not days.values.size or days.values.sum(axis=1).mean() >= _FEWEST_ORDERS:
        return days
    note = f"With under {_FEWEST_ORDERS} orders a day, the clusters may be down to chance."
    return replace(days, notes=(*days.notes, note))


def _is_flat(days: Days) -> bool:
    """Orders never come this evenly, but slots do that are stamped a few seconds late."""
    return bool(days.values.size and days.values.var() < 0.3 * (days.values.mean() - 0.5))


def _named_groups(cells: pl.DataFrame) -> pl.DataFrame:
    """Gives all spellings of a group the commonest one, and puts the groups in order."""
    counts = cells.group_by("group").agg(pl.col("rows").sum())
    if len(counts) > _MOST_GROUPS:
        raise ValueError(f"--by gives {len(counts):,} groups, and the limit is {_MOST_GROUPS:,}")
    usual: dict[str, str] = {}
    names = {
        text: usual.setdefault(plain(text), text or "(empty)")
        for text in counts.sort("rows", "group", descending=[True, False])["group"]
    }
    order = sorted(
        set(names.values()),
        key=lambda name: (0, len(name), name) if name.isdecimal() else (1, 0, plain(name)),
    )
    return cells.with_columns(pl.col("group").replace_strict(names, return_dtype=pl.Enum(order)))


def _rhythm(cells: pl.DataFrame) -> Rhythm:
    names = pl.Series(cells["group"].dtype.categories)  # type: ignore[attr-defined]
    # One number for the group and the time sorts far faster than the two.
    key = pl.col("group").to_physical().cast(pl.Int64) * 2**40 + pl.col("written") - times.EARLIEST
    ordered = cells.select("rows", key=key).sort("key")
    keys = ordered["key"].to_numpy()
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, rows = keys[firsts], np.add.reduceat(ordered["rows"].to_numpy(), firsts)
    steps = np.diff(keys)[np.diff(keys >> 40) == 0]
    step = _mode(steps) if len(steps) else DAY
    groups, starts = np.unique(keys >> 40, return_index=True)
    parts = dict(zip(names.gather(groups), np.split(rows, starts[1:]), strict=True))
    usual = {name: _mode(part) for name, part in parts.items()}
    even = sum((part == usual[name]).sum() for name, part in parts.items()) >= 0.8 * len(rows)
    if (steps == step).sum() >= 0.95 * len(steps):  # Exports that overlap are still a table.
        even = even or set(np.unique(rows)) == {1, 2}
    return Rhythm(step, bool(even and 2 * (steps == step).sum() >= len(steps) > 0), usual)


def _mode(numbers: Integers) -> int:
    values, counts = np.unique(numbers, return_counts=True)
    return int(values[counts.argmax()])


def _arrays(cells: pl.DataFrame) -> Cells:
    return Cells(*(cells[name].to_numpy() for name in ("time", "rows", "total", "row")))


def _groups(cells: pl.DataFrame, grid: Grid, dates: Integers) -> dict[str, Cells]:
    parts = cells.select("group", "time", "rows", "total", "row").partition_by(
        "group", as_dict=True
    )
    if len(parts) * len(dates) * DAY // grid.slot > _MOST_CELLS:
        raise ValueError(
            f"{len(parts):,} groups of {len(dates):,} days pass the limit of {_MOST_CELLS:,} "
            "slots; choose a longer --bin, or fewer groups with --where"
        )
    order = cells["group"].dtype.categories  # type: ignore[attr-defined]
    return {name: _arrays(parts[name,]) for name in order if (name,) in parts}


def _of_orders(
    cells: pl.DataFrame, changes: list[times.Change], settings: Settings
) -> dict[str, Days]:
    whole = _arrays(cells)
    resolution = math.gcd(int(np.gcd.reduce(whole.times - whole.times[0])), DAY)
    if settings.bin is None:
        day = pl.col("time") // DAY
        daily = cells.group_by("group", day).agg(pl.col("rows").sum())["rows"].median()
        fitting = [slot for slot in _LOG_SLOTS if slot % resolution == 0] or [resolution]
        slot = next((s for s in fitting if daily * s / DAY >= _ENOUGH_ORDERS), fitting[-1])  # type: ignore[operator]
    else:
        slot = settings.bin
    if resolution <= HOUR or settings.bin is None:  # A coarser one may be chance, in a small log.
        _check_slot(slot, resolution)
    grid = Grid(settings.day_start, slot, slot, changes)
    dates = grid.dates(whole)
    partial, groups = grid.partial_days(whole, dates), _groups(cells, grid, dates)
    return {name: grid.of_orders(group, dates, partial) for name, group in groups.items()}


def _of_slots(
    cells: pl.DataFrame, rhythm: Rhythm, changes: list[times.Change], settings: Settings
) -> dict[str, Days]:
    step = rhythm.step
    slot = settings.bin or math.lcm(step, MINUTE)
    _check_slot(slot, step)
    phases = (cells["time"] - settings.day_start) % step
    phase = _mode(phases.to_numpy())
    if len(astray := cells.filter(phases != phase).sort("row")):
        raise ValueError(
            f"row {astray['row'][0]}: {show_clock(astray['time'][0])} does not start one of the "
            f"table's slots of {show_length(step)}; mend it, or add the rows up with --rows orders"
        )
    grid = Grid(settings.day_start + phase, step, slot, changes)
    known = pl.col("fault") == Fault.NONE
    cells = cells.with_columns(pl.when(known).then(pl.col("rows", "total")).otherwise(0))
    return {
        name: grid.of_slots(group, rhythm.usual_rows[name], settings.max_gaps)
        for name, group in _groups(cells, grid, grid.dates(_arrays(cells))).items()
    }


def _check_slot(slot: int, step: int) -> None:
    if step > 6 * HOUR or DAY % step or DAY % slot:
        raise ValueError(
            f"the times are {show_length(step)} apart, but slots must divide 24 hours and be at "
            "most 6h long"
        )
    if slot % step:
        raise ValueError(
            f"the times are {show_length(step)} apart, so --bin must be a multiple of that"
        )
