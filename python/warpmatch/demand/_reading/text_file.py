"""Polars streams plain UTF-8, strictly quoted. Any other text file is copied into that form."""

import codecs
import csv
import gzip
import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from warpmatch._run import Run
from warpmatch.demand._options import Settings
from warpmatch.demand._reading import header, spellings

_SEPARATORS = "\t;,|"  # in this order, because beside semicolons a comma is a decimal mark


def prepared(path: Path, settings: Settings, stack: ExitStack, run: Run) -> tuple[Path, str]:
    """A file with one row on each line, and its separator."""
    path = _as_utf8(path.absolute(), settings.encoding, stack)
    lines = head(path, header.HEAD + (settings.header_row or 0))
    if not lines:
        raise ValueError("the table is empty")
    if "\0" in lines[0]:
        raise UnicodeError
    separator = settings.separator or _separator(lines)
    if _has_loose_quotes(path, separator):
        path = _requoted(path, separator, _scratch(stack), run)
    return path, separator


def head(path: Path, count: int) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="\n") as file:
        return list(islice(file, count))


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory()), "table.csv")


def _as_utf8(path: Path, encoding: str | None, stack: ExitStack) -> Path:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        start = file.read(1 << 16)
    if encoding is None and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    if encoding is None and opener is open and b"\n" in start:
        return path
    copy = _scratch(stack)
    try:
        with opener(path, "rt", encoding=encoding or "utf-8") as text:  # noqa: SIM117
            with copy.open("w", encoding="utf-8") as utf8:
                shutil.copyfileobj(text, utf8)
    except LookupError:
        raise ValueError(f"--encoding: there is no text encoding called {encoding!r}") from None
    return copy


def _separator(lines: list[str]) -> str:
    data = [line[:1000] for line in lines if spellings.HAS_DATE.search(line)] or lines
    names = "".join(line for line in lines if not spellings.HAS_DATE.search(line))
    sniffer = csv.Sniffer()
    shared = [mark for mark in _SEPARATORS if mark in names and mark in data[-1]]
    sniffer.preferred = shared or list(_SEPARATORS)
    with suppress(csv.Error):  # which ragged rows, or a table of one column, give
        return sniffer.sniff("".join(data[-30:]), "".join(sniffer.preferred)).delimiter
    return sniffer.preferred[0]


def _has_loose_quotes(path: Path, separator: str) -> bool:
    """At a mark such as that of 12" pizza, Polars would join the next rows to this one."""
    with path.open("rb") as file:
        if not any(b'"' in block for block in iter(partial(file.read, 1 << 18), b"")):
            return False
    mark = rf"\x{ord(separator):02x}"
    field = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
    is_strict = pl.col("line").str.contains(f"^\ufeff?{field}(?:{mark}{field})*\r?$")
    loose = pl.scan_lines(path, glob=False).filter(~is_strict).head(1)
    return not loose.collect(engine="streaming").is_empty()


def _requoted(path: Path, separator: str, copy: Path, run: Run) -> Path:
    size, number, lines = path.stat().st_size, 0, 0
    with (
        path.open(encoding="utf-8-sig") as file,
        copy.open("w", encoding="utf-8", newline="") as strict,
    ):
        writer = csv.writer(strict, delimiter=separator)
        reader = csv.reader(file, delimiter=separator, skipinitialspace=separator != " ")
        try:
            for row in reader:
                if reader.line_num > lines + 1 or (row and "\n" in row[-1]):
                    row = _on_one_line(row, separator)
                writer.writerow(row)
                number, lines = number + 1, reader.line_num
                if number % 100_000 == 0:
                    run.advance(min(strict.tell(), size), size)
        except csv.Error:
            raise ValueError(
                f'row {number + 1}: a quotation mark (") is not closed, and takes in the next rows'
            ) from None
    return copy


def _on_one_line(row: list[str], separator: str) -> list[str]:
    """A cell may have line breaks, but one that holds the fields of a dated row is an accident."""
    for cell in row:
        fields = re.split(f"[\n{re.escape(separator)}]", cell.partition("\n")[2])
        dated = any(spellings.TIMESTAMP.fullmatch(field.strip()) for field in fields)
        if dated and cell.count(separator) >= len(row) - 1:
            raise csv.Error
    return [cell.replace("\n", " ") for cell in row]
