"""The options that say how to read a table. Each is also an option of `warpmatch cluster`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, TypedDict
from zoneinfo import ZoneInfo

from warpmatch import _checks

MINUTE, HOUR, DAY = 60, 3600, 86400
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(?:(h|hours?)|m|min|minutes?)", re.IGNORECASE)
_CLOCK = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d))?")


class ReadOptions(TypedDict, total=False):
    time: str | None
    hour: str | None
    value: str | None
    where: Mapping[str, object] | None
    rows: Literal["orders", "slots"] | None
    bin: str | timedelta | None
    day_start: str | None
    tz: str | None
    utc: bool
    max_gaps: float | None
    zero_gaps: bool
    date_order: Literal["dmy", "mdy", "ymd"] | None
    time_format: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    separator: str | None
    header_row: int | None
    sheet: str | None
    skip_bad_rows: bool


@dataclass(frozen=True)
class Settings:
    """`ReadOptions`, checked, with times in seconds."""

    by: str | None = None
    time: str | None = None
    hour: str | None = None
    value: str | None = None
    where: Mapping[str, list[str]] = field(default_factory=dict)
    rows: str | None = None
    bin: int | None = None
    day_start: int = 0
    tz: str | None = None
    utc: bool = False
    max_gaps: float = 0.1
    zero_gaps: bool = False
    date_order: str | None = None
    time_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    skip_bad_rows: bool = False


def parse(options: ReadOptions, by: str | None) -> Settings:
    _checks.known_names("option", options, ReadOptions.__annotations__)
    checks = {
        "where": _conditions,
        "rows": lambda name, value: _checks.choice(name, value, ("orders", "slots")),
        "bin": _slot_length,
        "day_start": _time_of_day,
        "tz": _zone,
        "utc": _checks.flag,
        "max_gaps": lambda name, value: _checks.number(name, value, at_least=0, at_most=0.9),
        "zero_gaps": _checks.flag,
        "date_order": lambda name, value: _checks.choice(name, value, ("dmy", "mdy", "ymd")),
        "decimal": lambda name, value: _checks.choice(name, value, (".", ",")),
        "separator": _separator,
        "header_row": lambda name, value: _checks.integer(name, value, at_least=1),
        "skip_bad_rows": _checks.flag,
    }
    checked = {
        name: checks[name](name, value) if name in checks else str(value)
        for name, value in {**options, "by": by}.items()
        if value is not None
    }
    return Settings(**checked)  # type: ignore[arg-type]


def seconds(name: str, duration: object) -> int:
    if isinstance(duration, timedelta):
        return round(duration.total_seconds())
    if match := _DURATION.fullmatch(str(duration).strip()):
        return round(float(match[1]) * (HOUR if match[2] else MINUTE))
    raise ValueError(f"{name} must be a length of time such as 10min or 1h, not {duration!r}")


def show_length(length: int) -> str:
    unit, size = ("h", HOUR) if length % HOUR == 0 else ("min", MINUTE)
    return f"{length / size:g}{unit}"


def show_clock(second: float) -> str:
    return "{:02}:{:02}".format(*divmod(int(second) % DAY // MINUTE, 60))


def _slot_length(name: str, value: object) -> int:
    length = seconds(name, value)
    if not MINUTE <= length <= 6 * HOUR or DAY % length:
        raise ValueError(f"{name} must divide 24 hours and be from 1min to 6h, not {value!r}")
    return length


def _time_of_day(name: str, value: object) -> int:
    if match := _CLOCK.fullmatch(str(value).strip()):
        return int(match[1]) * HOUR + int(match[2] or 0) * MINUTE
    raise ValueError(f"{name} must be a time of day such as 04:00, not {value!r}")


def _zone(name: str, value: object) -> str:
    try:
        return ZoneInfo(str(value)).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name} must name a zone such as Asia/Shanghai, not {value!r}") from None


def _separator(name: str, value: object) -> str:
    text = "\t" if value in ("tab", r"\t") else str(value)
    if len(text.encode()) != 1 or text in '"\r\n':
        raise ValueError(f"{name} must be one ASCII character or 'tab', not {value!r}")
    return text


def _conditions(name: str, value: object) -> dict[str, list[str]]:
    if not isinstance(value, Mapping):
        raise TypeError(f"{name} must map columns to values, as in {{'district': 8}}")
    conditions = {}
    for column, wanted in value.items():
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        conditions[str(column)] = list(map(str, wanted if several else [wanted]))
    return conditions
