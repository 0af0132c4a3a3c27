"""Whatever the user has, as one `Days` for each group."""

from warpmatch import _extras
from warpmatch._run import Run
from warpmatch.demand._days import Days
from warpmatch.demand._options import ReadOptions, parse


def as_groups(source: object, by: str | None, options: ReadOptions, run: Run) -> list[Days]:
    settings = parse(options, by)
    if isinstance(source, Days):
        if given := [*options, *["by"] * (by is not None and source.group is None)]:
            raise TypeError(f"{given[0]} is for reading a table, but these days are already read")
        return [source]
    _extras.require("polars", "cli")
    from warpmatch.demand._reading import read

    return read(source, settings, run)
