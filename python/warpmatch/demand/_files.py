"""Writes a result's files: all or none, and over nothing unless asked."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from warpmatch.demand._tables import COLUMNS, Record

REPORT = "report.html"
NAMES = (REPORT, *(f"{table}.csv" for table in COLUMNS))
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def as_csv(columns: Sequence[str], rows: list[Record]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel does not read UTF-8.
    csv.writer(text).writerows([columns, *([_cell(row[name]) for name in columns] for row in rows)])
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list):
        return " ".join(value)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def check(folder: Path, overwrite: bool) -> None:
    if not (
        existing := next(p for p in (folder, *folder.absolute().parents) if p.exists())
    ).is_dir():
        raise NotADirectoryError(f"{existing} is not a folder")
    for path in (folder / name for name in NAMES):
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder")
        if os.path.lexists(path) and not overwrite:
            raise FileExistsError(f"{path} exists; choose another folder, or pass --overwrite")


def write(folder: Path, files: dict[str, str], overwrite: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".warpmatch-", dir=folder) as staging:
        for name, text in files.items():
            Path(staging, name).write_bytes(text.encode(errors="replace"))
        check(folder, overwrite)
        for name in files:
            Path(staging, name).replace(folder / name)
