"""A result in words, for the terminal. The report uses the same phrases."""

import textwrap
from collections import defaultdict
from datetime import date
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

import warpmatch as wm
from warpmatch.demand._kinds import Kinds, Method
from warpmatch.demand._options import show_length
from warpmatch.demand._tables import WEEKDAYS, Record

if TYPE_CHECKING:
    from warpmatch.demand._result import Result

_MOST_LISTED = 10
_MOST_NAMED = 16  # days of one cluster
_WEAK = 0.25  # a silhouette; noise alone comes near it


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def day_name(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()]} {day}"


def lead(minutes: float) -> str:
    return (
        f"{abs(minutes):.0f} min {'ahead' if minutes > 0 else 'behind'}"
        if round(minutes)
        else "on time"
    )


def span(row: Record) -> str:
    return " to ".join(map(str, sorted({row["date"], row["last_date"]})))


def measure(kinds: Kinds) -> str:
    if kinds.window == wm.Parallelogram():
        return "parallelogram DTW"
    if isinstance(kinds.window, Integral):
        return f"DTW within {show_length(int(kinds.window) * kinds.days.slot)}"
    return "plain DTW" if kinds.window is None else f"DTW in {kinds.window}"


def method(kinds: Kinds) -> str:
    days = kinds.days
    return (
        f"Slots of {show_length(days.slot)}{f' from {days.times[0]}' * bool(days.start)}; average "
        f"linkage on {measure(kinds)}{', each day divided by its mean' * kinds.shape}."
    )


def extent(kinds: Kinds) -> str:
    dates, model = kinds.days.dates, kinds.model
    is_weak = model.silhouettes_.get(model.n_clusters_, 1) < _WEAK
    clusters = count(model.n_clusters_, "weakly separated " * is_weak + "cluster")
    return f"{count(len(dates), 'day')} from {dates[0]} to {dates[-1]}, in {clusters}"


def members(dates: list[date], whole: Kinds) -> str:
    first, last = whole.days.dates[[0, -1]].astype("datetime64[M]")
    return ", ".join(
        f"{WEEKDAYS[day.weekday()]}\xa0{day.day if first == last else day}" for day in dates
    )


def clusters_of(method: Method, kinds: Kinds) -> str:
    """A method's clusters: their days if they are few, or else their sizes."""
    dates = kinds.days.dates
    if dates[0].astype("datetime64[M]") != dates[-1].astype("datetime64[M]"):
        return "sizes " + ", ".join(map(str, np.bincount(method.labels)))
    groups = (dates[method.labels == k].tolist() for k in np.unique(method.labels))
    return " ".join("{" + ",".join(str(day.day) for day in group) + "}" for group in groups)


def by_group(result: "Result", table: str) -> dict[str | None, list[Record]]:
    groups = defaultdict(list)
    for row in result.records(table):
        groups[row.get("group")].append(row)
    return groups


def most_unusual(days: list[Record]) -> list[Record]:
    return sorted((day for day in days if day["unusual"]), key=lambda day: -day["outlier_score"])


def text(result: "Result") -> str:
    days, clusters = by_group(result, "days"), by_group(result, "clusters")
    blocks = [[result.title, *_capped(result.notes), method(result.groups[0])]]
    for kinds in result.groups:
        group = kinds.days.group
        heading = "" if group is None else f"{result.by} {group}: "
        if len(result.groups) == 1:
            blocks[0].append(f"{heading}{extent(kinds)}.")
            blocks += [_cluster(row, days[group], kinds) for row in clusters[group]]
            blocks += [_unusual(days[group]), _comparison(kinds)]
            continue
        lines = [
            f"  {row['cluster']}: {count(row['days'], 'day')} ({_mix(row)}); {_peaks(row)}"
            for row in clusters[group]
        ]
        odd = [str(day["date"]) for day in most_unusual(days[group])]
        shown = ", ".join(odd[:5]) + f" and {len(odd) - 5} more" * (len(odd) > 5)
        blocks.append(
            [heading + extent(kinds), *lines, f"  unusual: {shown or 'none'}", *_comparison(kinds)]
        )
    if left_out := result.records("left_out"):
        lines = [f"  {_whose(result.by, row)}{span(row)}: {row['reason']}" for row in left_out]
        blocks.append(["Left out", *_capped(lines)])
    if assigned := result.records("assigned"):
        lines = [
            f"  {_whose(result.by, row)}{day_name(row['date'])}: {verdict(row)}" for row in assigned
        ]
        blocks.append(["New days", *lines])
    return "\n\n".join("\n".join(map(_printable, block)) for block in blocks if block)


def verdict(new: Record) -> str:
    if new["reason"]:
        return f"left out ({new['reason']})"
    score = amount(new["outlier_score"]) + " (unusual)" * new["unusual"]
    return f"cluster {new['cluster']}, score {score}, {lead(new['lead_minutes'])}"


def _printable(line: str) -> str:
    """A name from the file must not be able to steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in line)


def _whose(by: str | None, row: Record) -> str:
    return f"{by} {row['group']}, " if "group" in row else ""


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return lines[:_MOST_LISTED] + [f"  and {more:,} more; --json and --out give them all"] * (
        more > 0
    )


def _mix(cluster: Record) -> str:
    return ", ".join(f"{cluster[name]} {name}" for name in WEEKDAYS if cluster[name])


def _peaks(cluster: Record) -> str:
    return "peaks at " + ", ".join(cluster["peak_times"]) if cluster["peak_times"] else "no peak"


def _cluster(cluster: Record, days: list[Record], kinds: Kinds) -> list[str]:
    dates = [day["date"] for day in days if day["cluster"] == cluster["cluster"]]
    which = members(dates, kinds) if len(dates) <= _MOST_NAMED else _mix(cluster)
    return [
        f"Cluster {cluster['cluster']}: {count(len(dates), 'day')}",
        *textwrap.wrap(
            which, 80, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        ),
        f"  {amount(cluster['mean_total'])} a day; {_peaks(cluster)}; "
        f"typical: {day_name(cluster['typical_date'])}",
    ]


def _unusual(days: list[Record]) -> list[str]:
    totals = {day["date"]: day["total"] for day in days}
    lines = [
        f"  {day_name(day['date'])}  score {amount(day['outlier_score'])}: "
        f"total {amount(day['total'])}, against {amount(totals[day['nearest_usual']])} "
        f"on {day_name(day['nearest_usual'])}"
        for day in most_unusual(days)
    ]
    median = amount(float(np.median([day["outlier_score"] for day in days])))
    heading = f"Unusual days, each beside its nearest usual one (the median score is {median})"
    return [heading, *_capped(lines)] if lines else ["No day is unusual."]


def _comparison(kinds: Kinds) -> list[str]:
    lines = [
        f"  {m.name:<18}{m.seconds * 1000:>8,.1f} ms  agreement {m.agreement:.2f}  "
        f"{clusters_of(m, kinds)}"
        for m in kinds.methods
    ]
    return ["Three distances compared", *lines] if lines else []
