"""Find the kinds of days, and the unusual days, in a log of orders or a table of counts.

FILE is CSV, TSV, Parquet or Excel, with one row an order, a time slot or a day.
"""

import argparse
import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from warpmatch.cli._output import add_output, progress

# Each is the option of `demand.read_days` with the same name.
_READING: dict[str, dict[str, dict[str, Any]]] = {
    "columns (found unaided where only one can be meant)": {
        "time": {"metavar": "COL", "help": "the time, or the date"},
        "hour": {"metavar": "COL", "help": "the time of day, where it is apart from the date"},
        "value": {"metavar": "COL", "help": "the amount (default in a log: count the rows)"},
        "rows": {"choices": ["orders", "slots"], "help": "what a row is, if the times do not show"},
    },
    "time": {
        "bin": {"metavar": "LENGTH", "help": "of a slot, as 10min or 1h (default: from the data)"},
        "day_start": {"metavar": "HH:MM", "help": "when a day begins (default: 00:00)"},
        "tz": {"metavar": "ZONE", "help": "whose days and clock changes to use, as Europe/Berlin"},
        "utc": {"action": "store_true", "help": "times that name no zone are in UTC"},
        "max_gaps": {
            "type": float,
            "metavar": "SHARE",
            "help": "of slots that a day may lack (default: 0.1)",
        },
        "zero_gaps": {"action": "store_true", "help": "an absent or blank slot had no demand"},
    },
    "awkward files": {
        "date_order": {"choices": ["dmy", "mdy", "ymd"], "help": "for dates such as 01/02/2024"},
        "time_format": {"metavar": "FORMAT", "help": "for other times, as '%%d.%%m.%%Y %%H.%%M'"},
        "decimal": {"metavar": "MARK", "help": "'.' or ',', for numbers such as 1,234"},
        "encoding": {"metavar": "NAME", "help": "as gbk or cp1252 (default: UTF-8 or UTF-16)"},
        "separator": {"metavar": "CHAR", "help": "between fields; 'tab' for a tab"},
        "header_row": {"type": int, "metavar": "N", "help": "the row of names, counted from 1"},
        "sheet": {"metavar": "NAME", "help": "of a workbook"},
        "skip_bad_rows": {"action": "store_true", "help": "count unreadable rows, and go on"},
    },
}


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected COL=VALUE, not {text!r}")
    return column, value


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add(
        "--where",
        type=_condition,
        action="append",
        default=[],
        metavar="COL=VALUE",
        help="keep these rows; it may be repeated",
    )
    add("--by", metavar="COL", help="cluster each value of this column on its own")
    add("--clusters", type=int, metavar="N", help="how many (default: automatic)")
    add(
        "--window",
        default="parallelogram",
        help="parallelogram (the default), none, or the furthest shift, as 1h",
    )
    add("--shape", action="store_true", help="group days after dividing each by its mean")
    add(
        "--compare",
        action="store_true",
        help="set Euclidean, plain and parallelogram DTW side by side",
    )
    add("--assign", type=Path, metavar="FILE", help="put this file's days in the clusters found")
    add("--json", action="store_true", help="print JSON instead of the summary")
    add_output(parser, "write CSV files and an HTML report here")
    for title, options in _READING.items():
        group = parser.add_argument_group(title)
        for name, settings in options.items():
            group.add_argument("--" + name.replace("_", "-"), **settings)


def run(arguments: argparse.Namespace) -> None:
    from warpmatch import _folder, demand
    from warpmatch.demand._result import FILES

    if arguments.out:  # Fail before the work.
        import_module("warpmatch.demand._report")
        _folder.check(arguments.out, FILES, arguments.overwrite)
        for source in filter(None, (arguments.file, arguments.assign)):
            if source.resolve() in ((arguments.out / name).resolve() for name in FILES):
                raise ValueError(
                    f"--out would overwrite the input, {source}; choose another folder"
                )
    options = {name: getattr(arguments, name) for group in _READING.values() for name in group}
    options["where"] = {}
    for column, value in arguments.where:
        options["where"].setdefault(column, []).append(value)

    with progress() as report:
        result = demand.cluster(
            arguments.file,
            arguments.clusters,
            by=arguments.by,
            window=arguments.window,
            shape=arguments.shape,
            compare=arguments.compare,
            progress=report,
            **options,
        )
        if arguments.assign:
            result = result.assign(arguments.assign, progress=report)
        page = arguments.out and result.save(
            arguments.out, overwrite=arguments.overwrite, progress=report
        )
    print(json.dumps(result.to_dict(), allow_nan=False) if arguments.json else result.summary())
    if page:
        print(f"\nReport: {page}", file=sys.stderr if arguments.json else sys.stdout)
