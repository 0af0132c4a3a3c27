"""The answer "unknown", for classifiers that can reject a sample."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def check_unknown_label(label: object, classes: NDArray[Any], needed_by: str) -> None:
    if label is None:
        raise ValueError(f"{needed_by} needs an unknown_label to give the rejected samples")
    if np.ndim(np.asarray(label)) > 0:
        raise TypeError(f"unknown_label must be a single label, not {label!r}")
    if label in classes.tolist():
        raise ValueError(f"unknown_label {label!r} is also one of the classes")


def with_unknown(labels: NDArray[Any], rejected: NDArray[np.bool_], label: object) -> NDArray[Any]:
    """The labels in a type that holds `label` too, without rounding numbers or making them text."""
    types = labels.dtype, np.asarray(label).dtype
    kinds = {dtype.kind for dtype in types}
    alike = len(kinds) == 1 or (kinds <= set("iuf") and np.abs(labels).max() <= 2**53)
    answers = labels.astype(np.result_type(*types) if alike else object)
    answers[rejected] = label
    return answers
