"""Opens a file or a DataFrame as a lazy Polars table, and finds its header."""

import codecs
import csv
import gzip
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from warpmatch import _extras
from warpmatch.demand._options import Settings
from warpmatch.demand._reading import spellings
from warpmatch.demand._reading.spellings import listed, plain

_HEAD = 100  # rows in which the header is looked for
_SAMPLE = 2000  # rows from which columns are told apart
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
def opened(source: object, settings: Settings) -> Iterator[Table]:
    with ExitStack() as stack:
        try:
            if isinstance(source, str | os.PathLike):
                yield _file(Path(source), settings, stack)
            else:
                yield _frame(source)
        except (UnicodeError, csv.Error, pl.exceptions.PolarsError) as error:
            raise ValueError(_explain(error, settings)) from error


def _explain(error: Exception, settings: Settings) -> str:
    cause = str(error).partition("\n")[0][:200]
    if isinstance(error, UnicodeError) or re.search("utf-?8", cause, re.IGNORECASE):
        return (
            f"the file is not {settings.encoding or 'UTF-8'} text; name its encoding with "
            "--encoding, such as gbk, cp1252 or utf-16-le"
        )
    if re.search('CSV malformed|could not parse `"|field limit', cause):
        return f'a quotation mark (") in the file is stray or never closed: {cause}'
    return f"the table cannot be read: {cause}"


def _file(path: Path, settings: Settings, stack: ExitStack) -> Table:
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file" if path.exists() else f"no file {path}")
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return _workbook(path, settings)
    if suffix in (".parquet", ".pq"):
        return _frame(pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False))
    return _delimited(_as_utf8(path, settings.encoding, stack), settings)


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
        elif cells.dtype.kind in "iuf" and not cells.hasnans:
            columns[str(i)] = pl.Series(cells.to_numpy())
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
                found = [name for name in sheets if len(_dated(rows(name, _HEAD))) > 1]
            if len(found) != 1:
                raise ValueError(f"choose a sheet with --sheet: {listed(found or sheets)}")
            cells = rows(found[0], None)
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}") from error
    above, names = _header(cells[: _HEAD + (settings.header_row or 0)], settings)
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


def _as_utf8(path: Path, encoding: str | None, stack: ExitStack) -> Path:
    """Polars streams plain UTF-8 with line feeds. Any other text is copied into that form."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        start = file.read(1 << 16)
    if encoding is None and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    if encoding is None and opener is open and b"\n" in start:
        return path
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "table.csv")
    try:
        with opener(path, "rt", encoding=encoding or "utf-8") as text:  # noqa: SIM117
            with copy.open("w", encoding="utf-8") as utf8:
                shutil.copyfileobj(text, utf8)
    except LookupError:
        raise ValueError(f"--encoding: there is no text encoding called {encoding!r}") from None
    return copy


def _delimited(path: Path, settings: Settings) -> Table:
    with path.open(encoding="utf-8-sig", newline="\n") as file:
        lines = list(islice(file, _HEAD + (settings.header_row or 0)))
    if lines and "\0" in lines[0]:
        raise UnicodeError
    if not lines:
        raise ValueError("the table is empty")
    separator = settings.separator or _separator(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    records = [(row, reader.line_num) for row in reader]
    above, names = _header([row for row, _ in records], settings)
    frame = pl.scan_csv(
        path.absolute(),
        glob=False,
        separator=separator,
        has_header=False,
        skip_lines=records[above - 1][1] if above else 0,
        schema={f"c{i}": pl.String for i in range(len(names))} | {"spill": pl.String},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    )
    size = path.stat().st_size * len(lines) // len("".join(lines).encode())
    return Table(frame.with_row_index("row", above + 1), names, size)


def _separator(lines: list[str]) -> str:
    data = [line[:1000] for line in lines if spellings.HAS_DATE.search(line)] or lines
    header = "".join(line for line in lines if not spellings.HAS_DATE.search(line))
    sniffer = csv.Sniffer()
    # In this order, because beside semicolons a comma is a decimal mark.
    sniffer.preferred = [mark for mark in "\t;,|" if mark in header and mark in data[-1]] or list(
        "\t;,|"
    )
    with suppress(csv.Error):  # which ragged rows, or a table of one column, give
        return sniffer.sniff("".join(data[-30:]), "".join(sniffer.preferred)).delimiter
    return sniffer.preferred[0]


def _dated(rows: Sequence[Sequence[str]]) -> dict[int, int]:
    """The rows that have a date in the column with the most dates, and that column."""
    for pattern in (spellings.DATE, spellings.NUMBER_DATE):
        cells = [
            (i, j)
            for i, row in enumerate(rows)
            for j, cell in enumerate(row)
            if pattern.fullmatch(cell.strip())
        ]
        for column, count in Counter(j for _, j in cells).most_common(1):
            if count > 1 or pattern is spellings.NUMBER_DATE or len(rows) < 5:
                return {i: j for i, j in cells if j == column}
    return {}


def _header(rows: list[list[str]], settings: Settings) -> tuple[int, list[str]]:
    """The number of rows above the data, and the columns' names."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        raise ValueError("the table is empty")
    if settings.header_row is None:
        above = _rows_above_data(rows, filled)
    elif (above := settings.header_row) > len(rows) or not filled[above - 1]:
        raise ValueError(f"--header-row: row {above} is empty")
    names = rows[above - 1] if above else [""] * max(map(len, rows))
    return above, [name.strip() or f"column {i + 1}" for i, name in enumerate(names)]


def _rows_above_data(rows: list[list[str]], filled: list[list[str]]) -> int:
    """The header is the fullest row without a date, and no data stands above it."""
    dated, ranked, fullest_dated = _dated(rows), [], 0
    if not dated:
        return 1 + max(range(len(rows)), key=lambda i: len(filled[i]))
    column = next(iter(dated.values()))
    for i, cells in enumerate(filled):
        if i in dated:
            fullest_dated = max(fullest_dated, len(cells))
        elif len(cells) > fullest_dated:
            words = sum(not spellings.NUMBER.fullmatch(cell.strip()) for cell in cells)
            named = any(spellings.TIME_NAME.search(cell) for cell in rows[i][column : column + 1])
            # In doubt take the earlier row: a title then gives a message, and no order is lost.
            ranked.append((len(cells), words, named, i if named else -i))
    return 1 + abs(max(ranked)[-1]) if ranked else 0
