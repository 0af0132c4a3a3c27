"""An evaluation and a comparison, as files."""

import io
import json
import warnings
from dataclasses import asdict

from warpmatch._folder import as_csv
from warpmatch.gesture import plot
from warpmatch.gesture._compare import Comparison
from warpmatch.gesture._evaluate import Evaluation
from warpmatch.gesture._summary import confusion_rows

NAMES = ("evaluation.json", "predictions.csv", "confusion.csv", "confusion.png", "comparison.png")


def files(evaluation: Evaluation, comparison: Comparison | None) -> dict[str, bytes | None]:
    contents = (
        _summary(evaluation, comparison),
        _predictions(evaluation),
        as_csv(confusion_rows(evaluation)),
        _picture(evaluation),
        None if comparison is None else _picture(comparison),
    )
    return dict(zip(NAMES, contents, strict=True))


def _summary(evaluation: Evaluation, comparison: Comparison | None) -> bytes:
    summary = {
        "version": 1,
        "accuracy": evaluation.accuracy,
        "accuracy_by_person": evaluation.accuracy_by_group,
        "gestures": evaluation.classes.tolist(),
        "confusion": evaluation.confusion.tolist(),
        "left_out": [{"photo": error.photo, "error": error.cause} for error in evaluation.errors],
        "comparison": comparison and asdict(comparison),
    }
    return json.dumps(summary, indent=1).encode()


def _predictions(evaluation: Evaluation) -> bytes:
    people = [""] * len(evaluation.labels) if evaluation.groups is None else evaluation.groups
    answers = evaluation.labels, evaluation.predicted, evaluation.confidence.round(3)
    header = "photo", "person", "gesture", "answer", "confidence"
    return as_csv([header, *zip(evaluation.photos, people, *answers, strict=True)])


def _picture(result: Evaluation | Comparison) -> bytes:
    from matplotlib.figure import Figure

    with warnings.catch_warnings(), io.BytesIO() as png:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables have every name.
        if isinstance(result, Evaluation):
            side = min(3.5 + 0.25 * len(result.classes), 30)
            figure = Figure(figsize=(side, side), layout="constrained")
            plot.confusion(result, ax=figure.add_subplot())
        else:
            figure = plot.comparison(result, figure=Figure(figsize=(11, 7), layout="constrained"))
        figure.savefig(png, format="png")
        return png.getvalue()
