"""Finds the row of names, below any title."""

from collections import Counter
from collections.abc import Sequence

from warpmatch.demand._options import Settings
from warpmatch.demand._reading import spellings

HEAD = 100  # rows in which it is looked for


def dated_rows(rows: Sequence[Sequence[str]]) -> dict[int, int]:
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


def find(rows: list[list[str]], settings: Settings) -> tuple[int, list[str]]:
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
    dated, ranked, fullest_dated = dated_rows(rows), [], 0
    if not dated:  # A column of row labels has no name.
        fullest = max(map(len, filled))
        return 1 + next(
            i for i, cells in enumerate(filled) if len(cells) >= max(min(2, fullest), fullest - 1)
        )
    column, width = next(iter(dated.values())), max(len(filled[i]) for i in dated)
    for i, cells in enumerate(filled):
        if i in dated:
            fullest_dated = max(fullest_dated, len(cells))
        elif len(cells) > fullest_dated:
            words = sum(not spellings.NUMBER.fullmatch(cell.strip()) for cell in cells)
            named = any(spellings.TIME_NAME.search(cell) for cell in rows[i][column : column + 1])
            # Commas can make a title wider than the data, which must not count for much.
            fullness = min(len(cells), width), min(words, width)
            # In doubt take the earlier row: a title then gives a message, and no order is lost.
            ranked.append((fullness, named, len(cells), i if named else -i))
    return 1 + abs(max(ranked)[-1]) if ranked else 0
