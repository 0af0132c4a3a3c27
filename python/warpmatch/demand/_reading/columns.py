"""Decides what each column is for."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from warpmatch.demand._options import DAY, HOUR, Settings, show_clock
from warpmatch.demand._reading import spellings
from warpmatch.demand._reading.source import Table
from warpmatch.demand._reading.spellings import listed, mostly

_WHOLE_HOUR = re.compile(spellings.WHOLE_HOUR)
_FEWEST_SLOTS = 4


@dataclass(frozen=True)
class Columns:
    time: int
    time_format: str | None
    hour: int | None  # the time of day, where `time` holds only dates
    slots: dict[int, int]  # with one row a day: each slot's column, and its second of the day
    by: int | None
    where: dict[int, list[str]]
    values: list[int]  # those that may hold the demand


def choose(table: Table, settings: Settings) -> Columns:
    if not any(map(any, table.sample)) and table.size < 1000:
        raise ValueError("the table has no rows below its header")
    by = None if settings.by is None else table.find(settings.by, "--by")
    where: dict[int, list[str]] = {}
    for name, wanted in settings.where.items():
        where.setdefault(table.find(name, "--where"), []).extend(wanted)
    value = None if settings.value is None else table.find(settings.value, "--value")
    hour = None if settings.hour is None else table.find(settings.hour, "--hour")
    free = [i for i in range(len(table.names)) if i not in (by, value, hour)]
    form = settings.time_format
    if settings.time is not None:
        time = table.find(settings.time, "--time")
    else:
        time = _time(table, free) if form is None else _formatted_time(table, free, form)
    free = [i for i in free if i != time and i not in where]

    slots = {}
    has_times = _has_times(table.sample[time]) if form is None else re.search("%-?[HIRT]", form)
    if hour is None and not has_times:
        slots = _slots(table, free) if value is None else {}
        hour = None if slots else _hour(table, time, free)
    values = [i for i in free if i != hour and _holds_amounts(table.sample[i])]
    return Columns(time, form, hour, slots, by, where, values if value is None else [value])


def _one(table: Table, found: list[int], what: str, option: str) -> int:
    if len(found) > 1:
        names = listed(table.names[i] for i in found)
        raise ValueError(f"several columns could be {what}; choose with {option}: {names}")
    return found[0]


def _time(table: Table, free: list[int]) -> int:
    def holds(pattern: re.Pattern[str], i: int) -> bool:
        return mostly(pattern, table.sample[i][::20]) or mostly(pattern, table.sample[i][:20])

    # A number could as well be an order's id, so it also needs a name that speaks of time.
    clocks = [i for i in free if holds(spellings.CLOCK, i)]
    found = [i for i in free if i not in clocks and holds(spellings.DATE, i)] or [
        i
        for i in free
        if spellings.TIME_NAME.search(table.names[i]) and holds(spellings.NUMBER_DATE, i)
    ]
    if not found:
        raise ValueError(
            f"no column holds dates; name it with --time, or give their form with --time-format. "
            f"There are {listed(table.names)}; if those are not the columns, see --header-row "
            "and --separator"
        )
    timed = [i for i in found if _has_times(table.sample[i])]
    # A date and a time of day are a rival to a full time, unless they only repeat it.
    if timed and all(_is_part(table.sample[i], table.sample[timed[0]]) for i in clocks):
        found = timed
    return _one(table, found, "the time", "--time")


def _is_part(parts: list[str], wholes: list[str]) -> bool:
    return all(part in whole for part, whole in zip(parts[:20], wholes, strict=False))


def _formatted_time(table: Table, free: list[int], form: str) -> int:
    def fits(i: int) -> bool:
        read = spellings.by_format(pl.lit(pl.Series(table.sample[i], dtype=pl.String)), form)
        return bool(pl.select(read.is_not_null().any()).item())

    if not (found := list(filter(fits, free))):
        first = listed(table.sample[i][0] for i in free)
        raise ValueError(f"no column has times of the form {form!r}; the first row has {first}")
    return _one(table, found, "the time", "--time")


def _has_times(texts: list[str]) -> bool:
    """Whether a column has times of day. Some programs give every plain date a midnight."""
    for text in set(texts):
        if clock := spellings.CLOCK.search(text):
            if not re.match(r"(0?0:00(:00)?(?![0-9:])|12:00(:00)? ?AM)", clock[0].strip().upper()):
                return True
        elif spellings.NUMBER_DATE.fullmatch(text) and not re.fullmatch(r"\d{5,8}(\.0+)?", text):
            return True
    return False


def _hour(table: Table, time: int, free: list[int]) -> int | None:
    def varies_within_days(i: int) -> bool:
        dates = Counter(
            date for date, _ in set(zip(table.sample[time], table.sample[i], strict=True))
        )
        return max(dates.values()) >= 2 * _FEWEST_SLOTS

    whole = [i for i in free if mostly(_WHOLE_HOUR, table.sample[i])]
    found = (
        [i for i in free if mostly(spellings.CLOCK, table.sample[i])]
        or [i for i in whole if spellings.HOUR_NAME.fullmatch(table.names[i])]
        or [
            i for i in whole if spellings.TIME_NAME.search(table.names[i]) and varies_within_days(i)
        ]
    )
    if not found and len(set(table.sample[time])) == 1 and ":" in table.sample[time][0]:
        return None  # The first rows of a busy table may all be from its first midnight.
    if not found:
        raise ValueError(
            f"{table.names[time]!r} holds dates with no time of day, and kinds of days are told "
            "apart by their hours; if another column has them, name it with --hour. There are "
            f"{listed(table.names[i] for i in free) or 'no others'}"
        )
    return _one(table, found, "the time of day", "--hour")


def _slots(table: Table, free: list[int]) -> dict[int, int]:
    """The columns named for times of day, as 08:30, 0830, 8 AM, h8 or slot_52."""
    clocks, numbered = {}, dict[str, dict[int, int]]()
    for i in free:
        name = table.names[i].lower()
        if match := _WHOLE_HOUR.fullmatch(name):
            name = f"{match[1]}:00{match[2]}" if match[2] else match[1]
        if clock := spellings.CLOCK.match(name):
            hour = int(clock["h"])
            if clock["noon"]:
                hour = hour % 12 + 12 * clock["noon"].startswith("p")
            clocks[i] = hour * HOUR + int(clock["m"]) * 60
        elif match := re.fullmatch(r"(?!column )(\D*)(\d{1,4})(\D*)", name):
            numbered.setdefault(match[1] + match[3], {})[i] = int(match[2])
    if len(clocks) < _FEWEST_SLOTS:
        clocks = _numbered_slots(max(numbered.values(), key=len, default={}))
    # 06:00 ... 23:00, 00:00, 01:00 runs on into the next date; 23:00 ... 00:00 is backwards.
    falls = [b for a, b in pairwise(clocks) if clocks[b] < clocks[a]]
    if len(falls) == 1 and list(clocks.values())[-1] <= next(iter(clocks.values())):
        clocks = {i: second + DAY * (i >= falls[0]) for i, second in clocks.items()}
    for second, count in Counter(clocks.values()).most_common(1):
        if count > 1:
            names = listed(table.names[i] for i in clocks if clocks[i] == second)
            raise ValueError(
                f"several columns are for {show_clock(second)}: {names}; keep one for each slot, "
                "named on the 24-hour clock"
            )
    return clocks


def _numbered_slots(numbers: dict[int, int]) -> dict[int, int]:
    """Each column's second of the day, from its hour, its HHMM or its place among the slots."""
    ordered = sorted(numbers.values())
    if len(ordered) < 2 * _FEWEST_SLOTS:
        return {}
    clocks = {i: number // 100 * HOUR + number % 100 * 60 for i, number in numbers.items()}
    if not _is_even(ordered) or ordered[1] - ordered[0] == 100:
        return clocks if ordered[-1] <= 2400 and _is_even(sorted(clocks.values())) else {}
    counts_up = ordered[0] <= 1 and ordered[1] - ordered[0] == 1
    if ordered[-1] <= 24 and not (counts_up and len(ordered) <= 12):
        return {i: number * HOUR for i, number in numbers.items()}
    if not counts_up or 1440 % len(ordered):
        raise ValueError(
            f"the {len(ordered)} numbered columns do not divide a day; name them by their times, "
            "as 08:30"
        )
    return {i: (number - ordered[0]) * DAY // len(ordered) for i, number in numbers.items()}


def _is_even(numbers: list[int]) -> bool:
    return len({b - a for a, b in pairwise(numbers)}) == 1


def _holds_amounts(texts: list[str]) -> bool:
    first = texts[:200]
    counts_up = all(map(str.isdecimal, first)) and len(set(first)) > 100
    numbers_the_rows = counts_up and _is_even(list(map(int, first)))
    return mostly(spellings.NUMBER, texts) and not numbers_the_rows
