"""What dates, times and numbers look like as text. Python and Polars read the same patterns."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?:星期|周|週)."
_DATES = (
    r"[0-9]{4}[-/.年] ?[0-9]{1,2}[-/.月] ?[0-9]{1,2}日?",
    r"[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?(?:[0-9]{4}|[0-9]{2})",
    rf"[0-9]{{1,4}}(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*[0-9]{{1,4}}",
    rf"{_MONTH}[-/. ]*[0-9]{{1,2}}(?:st|nd|rd|th)?[-/., ]+[0-9]{{2,4}}",
)
_DATE = "(?:" + "|".join(_DATES) + ")"
_TIME = (
    r"(?P<half>上午|下午)?\s*(?P<h>[0-9]{1,2})[:时時点](?P<m>[0-5][0-9])"
    r"(?:[:分](?P<s>[0-5][0-9])(?:[.,][0-9]+)?)?[分秒]?"
)
# An hour alone, as 8, 8h or 8 PM, or a span such as 8-9. The groups are the hour and any AM or PM.
WHOLE_HOUR = r"(?i)^([01]?[0-9]|2[0-4])(?:\.0+|[-~][0-9]{1,2})?[h时時点]?( ?[ap]m)?$"
ZONE = r"\s*(?P<noon>[ap]\.?m\.?)?\s*(?P<utc>z|utc|gmt)?\s*(?P<offset>[-+][0-9]{2}:?(?:[0-9]{2})?)?"
# The parts of any text with a time in it. What stands before and after is checked later.
PARTS = rf"^(?P<day>.*?)[\sT,_]*{_TIME}(?P<zone>.*)$"

COMPACT = r"(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]"
COMPACT_TIME = rf"({COMPACT})[T_ ]?([0-9]{{2}})([0-9]{{2}})([0-9]{{2}})?"
EPOCH = r"1[0-9]{9}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?"
SERIAL = r"[3-5][0-9]{4}(?:[.,][0-9]+)?"

HAS_DATE = re.compile(f"{_DATE}|{COMPACT}|{EPOCH}", re.IGNORECASE)
DATE = re.compile(
    rf"(?:(?:{WEEKDAY})[., ]*)?{_DATE}(?:[, ]*(?:{WEEKDAY}))?(?:[\sT,_]*{_TIME}.{{0,12}})?",
    re.IGNORECASE,
)
NUMBER_DATE = re.compile(f"{COMPACT}|{COMPACT_TIME}|{EPOCH}|{SERIAL}")
TIMESTAMP = re.compile(f"{DATE.pattern}|{COMPACT_TIME}|{EPOCH}", re.IGNORECASE)
# Spreadsheets and databases give a time of day one of these dates.
_NO_DATE = "(?:(?:1899-12-3[01]|1900-01-01|1970-01-01)[ T])?"
CLOCK = re.compile(_NO_DATE + _TIME + ZONE, re.IGNORECASE)
CURRENCY = "[$€£¥￥]"
NUMBER = re.compile(
    rf"[-+\u2212]?{CURRENCY}? ?[0-9.,][0-9.,'\u2019\s]*(?:[eE][-+]?[0-9]+)?{CURRENCY}?"
)

TIME_NAME = re.compile(
    r"time|date|datum|zeit|fecha|epoch|pickup|_at$|^(?:ts|dt|ds|day)$|日期|时间|時間", re.IGNORECASE
)
HOUR_NAME = re.compile(
    r"h|hr|hour(?:.?of.?(?:the.?)?day)?|stunde|heure|hora|小?[时時]|时段", re.IGNORECASE
)
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


def by_format(text: pl.Expr, form: str) -> pl.Expr:
    """Seconds since 1970, by a format of `strptime`; null where the text does not fit it."""
    if re.search("%-?[HI]", form) and not re.search("%-?M", form):  # Polars wants both.
        text, form = text + " 00", form + " %M"
    read = text.str.to_datetime(form.replace(".%f", "%.f"), strict=False, cache=False)
    return read.dt.epoch("s")


def mostly(pattern: re.Pattern[str], texts: Iterable[str]) -> bool:
    """Whether most of the texts that say anything have this form."""
    found = [bool(pattern.fullmatch(text)) for text in set(texts) if text.lower() not in MISSING]
    return 2 * sum(found) >= len(found) > 0


def plain(text: str) -> str:
    """The same for all ways to type a name or a label: case, spacing, full width, 8 and 8.0."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", folded)


def listed(texts: Iterable[object], most: int = 20) -> str:
    shown = [repr(str(text)[:40]) for text in texts]
    return ", ".join(shown[:most]) + f" and {len(shown) - most} more" * (len(shown) > most)
