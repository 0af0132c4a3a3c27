"""An evaluation and a comparison, as text."""

from collections.abc import Iterable, Iterator, Sequence
from unicodedata import east_asian_width

import numpy as np

from warpmatch.gesture._compare import Comparison
from warpmatch.gesture._evaluate import Evaluation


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
        for row in confusion_rows(evaluation)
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


def confusion_rows(evaluation: Evaluation) -> list[list[object]]:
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
