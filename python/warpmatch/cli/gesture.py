"""Recognise hand gestures in photos: train, predict and evaluate.

DIR holds a subfolder of photos for each gesture. A photo that cannot be used is named, the rest go
on, and the exit status is 1.
"""

from __future__ import annotations

import argparse
import json
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warpmatch.gesture import GestureClassifier, PhotoError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(action: Any) -> argparse.ArgumentParser:
        about = action.__doc__
        command = actions.add_parser(action.__name__.lstrip("_"), help=about, description=about)
        command.set_defaults(action=action)
        return command

    train, predict, evaluate = add(_train), add(_predict), add(_evaluate)
    train.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="MODEL",
        help="the file to write; it may replace a model, but no other file",
    )
    predict.add_argument("model", type=Path, metavar="MODEL")
    predict.add_argument("photos", nargs="+", metavar="PHOTO", help="a photo, or a folder of them")
    predict.add_argument("--json", action="store_true", help="print a JSON list")
    evaluate.add_argument(
        "--groups",
        type=Path,
        metavar="CSV",
        help="columns of photos and people, to test on people not seen in training",
    )
    evaluate.add_argument(
        "--compare", action="store_true", help="also compare the solvers, as Li et al. did"
    )
    evaluate.add_argument("--out", type=Path, metavar="DIR", help="write tables and pictures here")
    evaluate.add_argument("--overwrite", action="store_true", help="replace earlier files there")
    for command in (train, evaluate):
        command.add_argument(
            "folder", type=Path, metavar="DIR", help="a subfolder of photos for each gesture"
        )
        command.add_argument("--paper", action="store_true", help="use Li et al.'s configuration")
        command.add_argument(
            "--skin",
            choices=("adaptive", "fixed", "none"),
            help="how the hand is found (default: adaptive); none suits gloves and grey photos",
        )
        command.add_argument("--mirror", action="store_true", help="accept either hand")
        command.add_argument(
            "--unknown-label", metavar="TEXT", help="the answer for no gesture (default: unknown)"
        )
    for command in (train, predict, evaluate):
        command.add_argument(
            "--reject-below",
            type=float,
            metavar="X",
            help="answer 'unknown' below this confidence (default: 0.3, or the model's own)",
        )


def run(arguments: argparse.Namespace) -> None:
    with warnings.catch_warnings():
        # Pillow's remarks on a photo name no file. A photo that fails is named below.
        warnings.filterwarnings("ignore", module="PIL")
        failures, count = arguments.action(arguments)
    if failures:
        raise ValueError(f"{failures} of {count} photos could not be used")


def _train(arguments: argparse.Namespace) -> tuple[int, int]:
    """learn the gestures in a folder of photos"""
    from warpmatch.gesture import read_folder
    from warpmatch.gesture._classifier import NO_HAND
    from warpmatch.gesture._model_file import is_model

    output = arguments.output
    if not output.absolute().parent.is_dir():
        raise FileNotFoundError(f"there is no folder {output.parent} to write the model in")
    if output.exists() and not (
        output.is_file() and (not output.stat().st_size or is_model(output))
    ):
        raise FileExistsError(f"{output} exists and is not a gesture model; choose another name")
    photos, labels = read_folder(arguments.folder)
    model = _new_model(arguments).fit(photos, labels, skip_errors=True)
    model.save(output)
    _name(model.left_out_)
    left_out = {error.photo for error in model.left_out_}
    used = Counter(
        label for photo, label in zip(photos, labels, strict=True) if str(photo) not in left_out
    )
    _say(f"Learnt {len(used)} gestures from {used.total():,} photos, and wrote {output}")
    _say(", ".join(f"{label} ({count:,})" for label, count in used.items()))
    return sum(error.cause != NO_HAND for error in model.left_out_), len(photos)


def _predict(arguments: argparse.Namespace) -> tuple[int, int]:
    """name the gesture in each photo, with a confidence from 0 to 1"""
    from warpmatch.gesture import GestureClassifier
    from warpmatch.gesture._folders import photos_in

    model = GestureClassifier.load(arguments.model)
    model.set_params(**_settings(arguments))  # type: ignore[no-untyped-call]
    photos: list[str] = []
    for name in arguments.photos:
        inside = map(str, photos_in(Path(name))) if Path(name).is_dir() else ()
        photos += list(inside) or [name]  # A folder of no photos fails as a photo would.
    answers = model.recognise(photos)
    errors = [answer.error for answer in answers if answer.error]
    if arguments.json:
        records = [
            {"photo": photo, **answer._asdict(), "error": answer.error and answer.error.cause}
            for photo, answer in zip(photos, answers, strict=True)
        ]
        print(json.dumps(records, indent=2))
    else:
        for photo, (label, confidence, nearest, error) in zip(photos, answers, strict=True):
            if error is None:
                why = "no hand" if nearest is None else f"nearest: {nearest}"
                _say(photo, label, f"{confidence:.2f}", *([why] if label != nearest else []))
    _name(errors)
    return len(errors), len(photos)


def _evaluate(arguments: argparse.Namespace) -> tuple[int, int]:
    """measure the accuracy on photos, or people, left out of training"""
    from warpmatch import _folder
    from warpmatch.gesture import _summary, compare, evaluate, read_folder, read_groups

    photos, labels = read_folder(arguments.folder)
    groups = None if arguments.groups is None else read_groups(arguments.groups, photos)
    if arguments.out is not None:
        if arguments.folder.resolve() in arguments.out.resolve().parents:
            raise ValueError("--out must be outside DIR, where it would be taken for a gesture")
        from warpmatch.gesture import _report

        _folder.check(arguments.out, _report.NAMES, arguments.overwrite)
    model = _new_model(arguments)
    evaluation, comparison = evaluate(photos, labels, groups, model), None
    _name(evaluation.errors)
    for line in _summary.evaluation_lines(evaluation):
        _say(line)
    if arguments.compare:
        skin: Any = arguments.skin or "adaptive"
        comparison = compare(photos, labels, groups, skin=skin, progress=model.progress)
        for line in _summary.comparison_lines(comparison):
            _say(line)
    if arguments.out is not None:
        files = _report.files(evaluation, comparison)
        _folder.write(arguments.out, files, arguments.overwrite)
        names = [name for name, content in files.items() if content is not None]
        _say()
        _say(f"Wrote {', '.join(names)} in {arguments.out}")
    return len(evaluation.errors), len(photos)


def _new_model(arguments: argparse.Namespace) -> GestureClassifier:
    from warpmatch.gesture import GestureClassifier

    make = GestureClassifier.paper if arguments.paper else GestureClassifier
    return make(**_settings(arguments))


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    names = "skin", "mirror", "unknown_label", "reject_below"
    given = {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
    return given | {"progress": sys.stderr.isatty()}


def _name(errors: Sequence[PhotoError]) -> None:
    for error in errors:
        print(_printable(f"warpmatch: left out {error}"), file=sys.stderr)


def _say(*cells: object) -> None:
    print(*(_printable(str(cell)) for cell in cells), sep="\t")


def _printable(text: str) -> str:
    """A file's name must not break a line or steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
