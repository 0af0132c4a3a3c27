"""The HTML report: one file, with its pictures inside and no script."""

import base64
import calendar
import io
from datetime import date, timedelta
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from warpmatch import __version__, _extras
from warpmatch._run import Run

_extras.require("jinja2", "cli")
_extras.require("matplotlib", "cli")

import jinja2  # noqa: E402
import matplotlib as mpl  # noqa: E402
import numpy as np  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

from warpmatch import plot  # noqa: E402
from warpmatch.demand import _summary, _tables  # noqa: E402
from warpmatch.demand._days import Days  # noqa: E402
from warpmatch.demand._kinds import Kinds  # noqa: E402
from warpmatch.demand._options import DAY, HOUR, show_clock  # noqa: E402
from warpmatch.demand._tables import Record  # noqa: E402

if TYPE_CHECKING:
    from warpmatch.demand._result import Result

# White text is legible on each.
_COLOURS = (
    "#2b6cb0", "#c05621", "#2f855a", "#b83280", "#6b46c1", "#4a5568",
    "#0b7f8c", "#1a365d", "#5c7c12", "#7b341e", "#85700f", "#c53030",
)  # fmt: skip
_STYLE: Any = {
    "axes.prop_cycle": mpl.rcsetup.cycler(color=_COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 6),
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "warpmatch",
    "text.usetex": False,
}
_MOST_PICTURES = 400  # of clusters, and as many of unusual days, shared among the groups


def page(result: "Result", run: Run) -> str:
    tables = {name: _summary.by_group(result, name) for name in ("days", "clusters", "left_out")}
    most, sections = max(4, _MOST_PICTURES // len(result.groups)), []
    with mpl.rc_context(_STYLE):
        for kinds in result.groups:
            own = {name: rows[kinds.days.group] for name, rows in tables.items()}
            sections.append(_section(kinds, most, **own))
            if len(result.groups) > 1:
                run.advance(len(sections), len(result.groups))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["day_name"] = _summary.day_name
    template = environment.from_string(
        (files("warpmatch.demand") / "report.html").read_text("utf-8")
    )
    return template.render(
        result=result,
        sections=sections,
        left_out=result.records("left_out"),
        assigned=result.records("assigned"),
        words=_summary,
        weekdays=_tables.WEEKDAYS,
        colours=_COLOURS,
        version=__version__,
    )


def _section(
    kinds: Kinds,
    most: int,
    days: list[Record],
    clusters: list[Record],
    left_out: list[Record],
) -> dict[str, Any]:
    places = {day["date"]: i for i, day in enumerate(days)}
    unusual = _summary.most_unusual(days)
    for day in unusual:
        i, j = places[day["date"]], places[day["nearest_usual"]]
        day["usual_total"] = days[j]["total"]
        gap = kinds.days.values[i] - kinds.days.values[j]
        day["widest_gap"] = kinds.days.times[np.abs(gap).argmax()]
    for day in unusual[:most]:
        day["picture"] = _beside_usual(kinds, places[day["date"]])
    for cluster in sorted(clusters, key=lambda cluster: -cluster["days"])[:most]:
        cluster["picture"] = _profile(kinds, cluster["cluster"])
    return {
        "kinds": kinds,
        "days": days,
        "clusters": clusters,
        "unusual": unusual,
        "left_out": sum((row["last_date"] - row["date"]).days + 1 for row in left_out),
        "mean_total": np.mean([day["total"] for day in days]),
        "months": _months(days, left_out),
        "tree": _tree(kinds),
    }


def _months(days: list[Record], left_out: list[Record]) -> list[dict[str, Any]]:
    """The months that have clustered days, with a cell for each of their dates."""
    known = {day["date"]: day for day in days}
    months = []
    for year, month in sorted({(day.year, day.month) for day in known}):
        blanks, length = calendar.monthrange(year, month)
        cells = []
        for day in (date(year, month, 1) + timedelta(i) for i in range(length)):
            reasons = (row["reason"] for row in left_out if row["date"] <= day <= row["last_date"])
            cells.append(known.get(day) or {"date": day, "reason": next(reasons, None)})
        months.append(
            {"name": f"{calendar.month_name[month]} {year}", "blanks": blanks, "cells": cells}
        )
    return months


def _panel(width: float = 4.6, height: float = 2.3) -> Axes:
    """Fixed margins, because a layout engine would double the time of each picture."""
    return Figure((width, height)).add_axes(
        (0.65 / width, 0.3 / height, 1 - 0.85 / width, 1 - 0.4 / height)
    )


def _address(ax: Axes) -> str:
    svg = io.BytesIO()
    figure: Any = ax.figure
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _by_the_clock(ax: Axes, days: Days) -> None:
    seconds = np.arange(0, DAY, 4 * HOUR)
    ax.set_xticks(seconds / days.slot, [show_clock(days.start + second) for second in seconds])
    ax.set(xlabel="", xlim=(0, DAY // days.slot - 1))
    ax.locator_params(axis="y", nbins=4)


def _tree(kinds: Kinds) -> str:
    ax = _panel(10.5, 3.4)
    ax.set_position((0.07, 0.3, 0.92, 0.68))
    plot.dendrogram(kinds.model, map(_summary.day_name, kinds.days.dates.tolist()), ax=ax)
    return _address(ax)


def _profile(kinds: Kinds, cluster: int) -> str:
    ax = plot.clusters(kinds.model, kinds.series, only=cluster, max_members=20, ax=_panel())
    if legend := ax.get_legend():
        legend.remove()
    for members in ax.collections:
        members.set_alpha(0.45)
    ax.set_ylim(min(0, kinds.series.min()), 1.03 * kinds.series.max() or 1)  # one scale for all
    _by_the_clock(ax, kinds.days)
    return _address(ax)


def _beside_usual(kinds: Kinds, day: int) -> str:
    own, usual = kinds.days.values[[day, kinds.nearest_usual[day]]]
    ax = _panel()
    ax.fill_between(np.arange(len(usual)), usual, color="#dde1e7", edgecolor="#8a93a0", lw=0.8)
    ax.plot(own, color=f"C{kinds.model.labels_[day]}", lw=1.6)
    ax.set_ylim(bottom=min(0, own.min(), usual.min()))
    _by_the_clock(ax, kinds.days)
    return _address(ax)
