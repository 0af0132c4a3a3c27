"""Reads amounts, with either decimal mark and with thousands set apart."""

import re

import polars as pl

from warpmatch.demand._reading.spellings import CURRENCY, MISSING

_SPACES = r"\s'\x{2019}"


def _pattern(decimal: str) -> str:
    group, mark = f"[{_SPACES}{',' if decimal == '.' else '.'}]", re.escape(decimal)
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    return rf"^[-+]?(?:{whole})(?:{mark}[0-9]*)?(?:[eE][-+]?[0-9]+)?$"


def _bare(text: pl.Expr) -> pl.Expr:
    return text.str.replace("\u2212", "-", literal=True).str.replace(rf"\s*{CURRENCY}\s*", "")


def decimal_mark(cells: pl.LazyFrame, name: str) -> str | None:
    """The mark that `cells` (`row`, `text`) use, or None if they are all plain digits."""
    text = _bare(pl.col("text"))
    point, comma = (text.str.contains(_pattern(mark)) for mark in ".,")
    form = (
        pl.when(point & comma & text.str.contains("[.,]")).then(pl.lit("either"))
        .when(point & comma & (text != "")).then(pl.lit("unmarked"))
        .when(point & comma).then(None)
        .when(point).then(pl.lit("."))
        .when(comma).then(pl.lit(","))
    )  # fmt: skip
    first = (pl.col("row").first(), pl.col("text").first())
    is_digits = pl.col("text").cast(pl.Int64, strict=False).is_not_null()
    padded = text.str.ends_with("0").any()
    counted = cells.filter(~is_digits).group_by(form=form).agg(pl.len(), *first, padded=padded)
    found = {form["form"]: form for form in counted.collect(engine="streaming").to_dicts()}
    if clear := [mark for mark in ".," if mark in found]:
        return max(clear, key=lambda mark: found[mark]["len"])
    if "either" not in found:
        return "." if "unmarked" in found else None
    # Whoever writes one and a quarter as 1.250 does not write seven as 7, so these are thousands.
    example, whole = found["either"], cells.filter(text.cast(pl.Int64, strict=False) != 0)
    if example["padded"] and example["len"] >= 20 and len(whole.head(1).collect()):
        return "," if "." in example["text"] else "."
    raise ValueError(
        f"row {example['row']}: {example['text']!r} in {name} could have a decimal mark or a "
        "thousands separator; say which the decimal mark is with --decimal . or --decimal ,"
    )


def parse(text: pl.Expr, decimal: str | None) -> pl.Expr:
    """Null where the text is not a number."""
    if decimal is not None:
        text = _bare(text)
        digits = text.str.replace_all(f"[^-+0-9eE{decimal}]", "").str.replace(",", ".")
        text = pl.when(text.str.contains(_pattern(decimal))).then(digits)
    return text.cast(pl.Float64, strict=False)


def says_missing(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().is_in(MISSING)
