"""Opens a file or a DataFrame as a lazy Polars table, and finds its header."""

import csv
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from warpmatch import _extras
from warpmatch._run import Run
from warpmatch.demand._options import Settings
from warpmatch.demand._reading import header, text_file
from warpmatch.demand._reading.spellings import listed, plain

_SAMPLE = 2000  # rows from which columns are told apart
_UNREADABLE = (UnicodeError, EOFError, zlib.error, csv.Error, pl.exceptions.PolarsError)
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


@dataclass
class Table:
    """`frame` has the columns `row` and `c0`, `c1`...: users' names never reach Polars.

    A text file has one more, `spill`, with whatever stands beyond the header's last column.
    """

    frame: pl.LazyFrame
    names: list[str]
    size: int  # in rows; for a text file, an estimate

    @cached_property
    def types(self) -> pl.Schema:
        return self.frame.collect_schema()

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows as text, column by column."""
        columns = (self.text(i).alias(str(i)) for i in range(len(self.names)))
        return [column.to_list() for column in self.frame.head(_SAMPLE).select(columns).collect()]

    def text(self, column: int) -> pl.Expr:
        kind, cells = self.types[f"c{column}"], pl.col(f"c{column}")
        if kind.is_nested() or kind in (pl.Binary, pl.Object):
            cells = pl.when(cells.is_null()).then(pl.lit("")).otherwise(pl.lit("?"))
        elif kind == pl.Duration:
            cells = (pl.datetime(2000, 1, 1) + cells).dt.time()
        return cells.cast(pl.String).str.strip_chars().fill_null("")

    def cell(self, row: int, column: int) -> str:
        found = self.frame.filter(pl.col("row") == row).select(self.text(column)).head(1)
        return str(found.collect(engine="streaming").item())[:60]

    def find(self, name: str, option: str) -> int:
        for spelling in (str, plain):
            found = [i for i, other in enumerate(self.names) if spelling(other) == spelling(name)]
            if len(found) == 1:
                return found[0]
        trouble = "several columns are" if found else "no column is"
        raise ValueError(f"{option}: {trouble} called {name!r}; there are {listed(self.names, 60)}")


@contextmanager
def opened(source: object, settings: Settings, run: Run) -> Iterator[Table]:
    with ExitStack() as stack:
        try:
            if isinstance(source, str | os.PathLike):
                yield _file(Path(source), settings, stack, run)
            else:
                yield _frame(source)
        except _UNREADABLE as error:
            raise ValueError(_explain(error, settings)) from error


def _explain(error: Exception, settings: Settings) -> str:
    cause = str(error).partition("\n")[0][:200]
    if isinstance(error, UnicodeError) or re.search("utf-?8", cause, re.IGNORECASE):
        return (
            f"the file is not {settings.encoding or 'UTF-8'} text; name its encoding with "
            "--encoding, such as gbk, cp1252 or utf-16-le. Unpack a zip archive, and give a "
            "workbook or Parquet file its usual ending"
        )
    return f"the table cannot be read: {cause}"


def _file(path: Path, settings: Settings, stack: ExitStack, run: Run) -> Table:
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file" if path.exists() else f"no file {path}")
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return _workbook(path, settings)
    if suffix in (".parquet", ".pq"):
        return _frame(pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False))
    return _delimited(path, settings, stack, run)


def _frame(source: Any) -> Table:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        frame = source.lazy()
        names = frame.collect_schema().names()
    elif hasattr(source, "reset_index"):
        names, frame = _from_pandas(source)
    else:
        raise TypeError(f"expected a path or a DataFrame, not a {type(source).__name__}")
    frame = frame.select(pl.nth(i).alias(f"c{i}") for i in range(len(names)))
    size = frame.select(pl.len()).collect().item()
    return Table(frame.with_row_index("row", 1), [name.strip() for name in names], size)


def _from_pandas(source: Any) -> tuple[list[str], pl.LazyFrame]:
    """Column by column, because `polars.from_pandas` needs PyArrow and names that are text."""
    labelled = source.ndim == 1 or any(source.index.names) or source.index.dtype.kind != "i"
    source = source.reset_index(allow_duplicates=True) if labelled else source
    columns = {}
    for i, (_, cells) in enumerate(source.items()):
        if zone := getattr(cells.dtype, "tz", None):
            instants = pl.Series(cells.dt.tz_convert(None).dt.as_unit("us").to_numpy())
            if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
                columns[str(i)] = instants.dt.replace_time_zone("UTC").dt.convert_time_zone(name)
                continue
        elif cells.dtype.kind in "Mm":
            columns[str(i)] = pl.Series(cells.dt.as_unit("us").to_numpy())
            continue
        elif cells.dtype.kind in "iuf":
            numbers = cells.astype(float) if cells.hasnans else cells
            columns[str(i)] = pl.Series(numbers.to_numpy(), nan_to_null=True)
            continue
        columns[str(i)] = pl.Series(cells.astype("string").fillna("").tolist(), dtype=pl.String)
    return [str(name) for name in source.columns], pl.LazyFrame(columns)


def _workbook(path: Path, settings: Settings) -> Table:
    _extras.require("python_calamine", "cli")
    from python_calamine import CalamineError, CalamineWorkbook

    def rows(name: str, most: int | None) -> list[list[str]]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return [
            list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most)
        ]

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = book.sheet_names
            if settings.sheet is not None:
                found = [name for name in sheets if plain(name) == plain(settings.sheet)]
            elif len(found := sheets) > 1:
                found = [
                    name for name in sheets if len(header.dated_rows(rows(name, header.HEAD))) > 1
                ]
            if len(found) != 1:
                raise ValueError(f"choose a sheet with --sheet: {listed(found or sheets)}")
            cells = rows(found[0], None)
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}") from error
    above, names = header.find(cells[: header.HEAD + (settings.header_row or 0)], settings)
    schema = {f"c{i}": pl.String for i in range(len(names))}
    frame = pl.LazyFrame(cells[above:], schema, orient="row")
    return Table(frame.with_row_index("row", above + 1), names, len(cells))


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime):  # Filling a column down leaves 09:59:59.997 for 10:00.
        return f"{cell + timedelta(seconds=0.5):%Y-%m-%d %H:%M:%S}"
    if isinstance(cell, timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds()) // 60, 60))
    if isinstance(cell, float):  # Never with three decimals, which could be taken for thousands.
        return str(int(cell)) if cell.is_integer() else re.sub(r"\.\d{3}$", r"\g<0>0", str(cell))
    return str(cell)


def _delimited(path: Path, settings: Settings, stack: ExitStack, run: Run) -> Table:
    path, separator = text_file.prepared(path, settings, stack, run)
    lines = text_file.head(path, header.HEAD + (settings.header_row or 0))
    above, names = header.find(list(csv.reader(lines, delimiter=separator)), settings)
    frame = pl.scan_csv(
        path,
        glob=False,
        separator=separator,
        has_header=False,
        skip_lines=above,
        schema={f"c{i}": pl.String for i in range(len(names))} | {"spill": pl.String},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    )
    size = path.stat().st_size * len(lines) // len("".join(lines).encode())
    return Table(frame.with_row_index("row", above + 1), names, size)
