"""An evaluation and a comparison, as text and as files."""

import csv
import json
import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from unicodedata import east_asian_width

import numpy as np

from warpmatch.gesture._compare import Comparison
from warpmatch.gesture._evaluate import Evaluation

_NAMES = ("evaluation.json", "predictions.csv", "confusion.csv", "confusion.png", "comparison.png")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def evaluation_lines(evaluation: Evaluation) -> Iterator[str]:
    counts, by_group = evaluation.confusion, evaluation.accuracy_by_group
    right, unknown = np.trace(counts), counts[:, -1].sum()
    tested = f"{len(by_group)} people not seen in training" if by_group else "held-out photos"
    yield f"Accuracy on {tested}: {evaluation.accuracy:.1%}"
    yield f"{right:,} right, {counts.sum() - right - unknown:,} wrong, {unknown:,} unknown"
    if by_group:
        yield ""
        yield from _table([("Person", "Accuracy"), *((p, f"{a:.1%}") for p, a in by_group.items())])
    else:
        yield "A new person may do much worse. To measure that, name the people with --groups."
    yield ""
    yield from _table([("Least confidence", "Answered", "Right among them"), *_bars(evaluation)])
    yield ""
    yield "Confusion matrix, with a row for each true gesture and a column for each answer"
    yield from _table(
        [cell or "." if isinstance(cell, int) else cell for cell in row]
        for row in _confusion(evaluation)
    )


def _bars(evaluation: Evaluation) -> Iterator[tuple[float, str, str]]:
    right = evaluation.predicted == evaluation.labels
    named = np.isin(evaluation.predicted, evaluation.classes)
    for bar in (0.4, 0.6, 0.8):
        if (answered := named & (evaluation.confidence >= bar)).any():
            yield bar, f"{answered.mean():.1%}", f"{right[answered].mean():.1%}"


def comparison_lines(result: Comparison) -> Iterator[str]:
    yield ""
    yield f"Solvers, with {result.n_train:,} training photos and {result.n_test:,} held out"
    for title, figures, scale, places in (
        ("Accuracy (%)", result.accuracy, 100, 1),
        ("Time (ms)", result.seconds, 1000, 3),
    ):
        rows = [(name, *(f"{scale * x:.{places}f}" for x in row)) for name, row in figures.items()]
        yield from _table([(f"{title} by PCA dimension", *result.dimensions), *rows])
        yield ""
    yield from _table(
        [
            ("MAOMP's delta or beta", *result.sparsity_by_delta),
            (
                "Sparsity estimate by delta",
                *(f"{x:.1f}" for x in result.sparsity_by_delta.values()),
            ),
            ("Accuracy (%) by beta", *(f"{100 * x:.1f}" for x in result.accuracy_by_beta.values())),
        ]
    )
    yield ""
    iterations = 1, 2, 5, 10, 20, 50, 100
    rows = [
        (f"beta {beta}", *(f"{curve[min(i, len(curve) - 1)]:.2f}" for i in iterations))
        for beta, curve in result.residuals_by_beta.items()
    ]
    yield from _table([("MAOMP's residual by iteration", *iterations), *rows])


def _confusion(evaluation: Evaluation) -> list[list[object]]:
    names = list(map(str, evaluation.classes))
    rows = zip(names, evaluation.confusion.tolist(), strict=True)
    return [["", *names, "unknown"], *([name, *counts] for name, counts in rows)]


def _table(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    def width(text: str) -> int:
        return sum(1 + (east_asian_width(c) in "WF") for c in text)

    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (room - width(cell)) for cell, room in zip(row, widths, strict=True)]
        yield row[0] + gaps[0] + "".join(f" {g}{c}" for g, c in zip(gaps[1:], row[1:], strict=True))


def check(folder: Path, overwrite: bool) -> None:
    """Raise now what would stop `write` after the work is done."""
    import_module("warpmatch.gesture.plot")
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise NotADirectoryError(f"{existing} is not a folder")
    for path in (folder / name for name in _NAMES):
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder")
        if os.path.lexists(path) and not overwrite:
            raise FileExistsError(f"{path} exists; choose another folder, or pass --overwrite")


def write(folder: Path, evaluation: Evaluation, comparison: Comparison | None) -> list[str]:
    """Put the files in `folder` once all are made, and return their names."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".warpmatch-", dir=folder) as name:
        drafts = Path(name)
        _write_tables(drafts, evaluation, comparison)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables have every name.
            _write_pictures(drafts, evaluation, comparison)
        written = [name for name in _NAMES if (drafts / name).exists()]
        for name in _NAMES:
            if name in written:
                (drafts / name).replace(folder / name)
            else:  # An earlier run's would pass for this one's.
                (folder / name).unlink(missing_ok=True)
    return written


def _write_tables(folder: Path, evaluation: Evaluation, comparison: Comparison | None) -> None:
    summary = {
        "version": 1,
        "accuracy": evaluation.accuracy,
        "accuracy_by_person": evaluation.accuracy_by_group,
        "gestures": evaluation.classes.tolist(),
        "confusion": evaluation.confusion.tolist(),
        "left_out": [{"photo": error.photo, "error": error.cause} for error in evaluation.errors],
        "comparison": comparison and asdict(comparison),
    }
    (folder / "evaluation.json").write_text(json.dumps(summary, indent=1), encoding="ascii")
    people = [""] * len(evaluation.labels) if evaluation.groups is None else evaluation.groups
    answers = evaluation.labels, evaluation.predicted, evaluation.confidence.round(3)
    header = "photo", "person", "gesture", "answer", "confidence"
    _write_csv(
        folder / "predictions.csv", [header, *zip(evaluation.photos, people, *answers, strict=True)]
    )
    _write_csv(folder / "confusion.csv", _confusion(evaluation))


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    # Excel needs the byte order mark to read UTF-8, and would run a name that looks like a formula.
    with open(path, "w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in rows
        )


def _write_pictures(folder: Path, evaluation: Evaluation, comparison: Comparison | None) -> None:
    from matplotlib.figure import Figure

    from warpmatch.gesture import plot

    side = min(3.5 + 0.25 * len(evaluation.classes), 30)
    figure = Figure(figsize=(side, side), layout="constrained")
    plot.confusion(evaluation, ax=figure.add_subplot())
    figure.savefig(folder / "confusion.png")
    if comparison is not None:
        figure = plot.comparison(comparison, figure=Figure(figsize=(11, 7), layout="constrained"))
        figure.savefig(folder / "comparison.png")
