"""The folder of results that a command writes: all files or none, and over nothing unless asked."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    # Excel needs the byte order mark to read UTF-8, and would run text that looks like a formula.
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _cell(value: object) -> object:
    if isinstance(value, list):
        return " ".join(value)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def check(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """Raise now what would stop `write` after the work is done."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise NotADirectoryError(f"{existing} is not a folder")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder")
        if os.path.lexists(path) and not overwrite:
            raise FileExistsError(f"{path} exists; choose another folder, or pass --overwrite")


def write(folder: Path, files: Mapping[str, bytes | None], overwrite: bool) -> None:
    """A file of `None` is removed, because an earlier run's would pass for this one's."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".warpmatch-", dir=folder) as staging:
        for name, content in files.items():
            if content is not None:
                Path(staging, name).write_bytes(content)
        check(folder, files, overwrite)
        for name, content in files.items():
            if content is None:
                (folder / name).unlink(missing_ok=True)
            else:
                Path(staging, name).replace(folder / name)
