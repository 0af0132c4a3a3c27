"""Class labels, and the answer "unknown" of the classifiers that can reject a sample."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets


class RejectingClassifier(ClassifierMixin):
    """A classifier whose `predict` may answer `unknown_label`, which can be of any type."""

    classes_: NDArray[Any]
    unknown_label: Any

    def predict(self, X: Any) -> NDArray[Any]:
        raise NotImplementedError

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of `predict(X)` that equals y, of shape `(n,)`.

        A rejection is right only where y holds `unknown_label`. Unlike this method,
        scikit-learn's own metrics need an `unknown_label` of the classes' type.
        """
        answers, truth = _objects(self.predict(X)), _objects(_as_given(y, warn=False))
        check_consistent_length(answers, truth)
        rejected, strangers = (_matches(labels, self.unknown_label) for labels in (answers, truth))
        for label in set(truth[~strangers]):
            if _is_missing(label) or isinstance(label, str) != isinstance(self.classes_[0], str):
                example = self.classes_.tolist()[0]
                raise ValueError(f"y holds {label!r}, but the classes are labels like {example!r}")
        right, known = rejected & strangers, ~(rejected | strangers)
        right[known] = answers[known] == truth[known]
        return float(accuracy_score(np.ones_like(right), right, sample_weight=sample_weight))


def read_labels(y: ArrayLike | None, count: int) -> NDArray[Any]:
    """The labels of `count` training samples, each of the value and kind that it was given."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    labels = _as_given(y, warn=True)
    if len(labels) != count:
        raise ValueError(f"X has {count} samples, but y has {len(labels)} labels")
    if (missing := np.flatnonzero(_missing(labels))).size:
        raise ValueError(f"y has a missing label, {labels[missing[0]]}, at position {missing[0]}")
    if labels.dtype == object:
        texts = [isinstance(label, str) for label in labels]
        if any(texts) and not all(texts):
            text, other = labels[texts.index(True)], labels[texts.index(False)]
            raise TypeError(f"y mixes text, such as {text!r}, with other labels, such as {other!r}")
        if not any(texts) or not hasattr(y, "__array__"):
            labels = np.array(labels.tolist())
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    return labels


def _as_given(y: Any, *, warn: bool) -> NDArray[Any]:
    # NumPy would make text of [5, "?"], and scikit-learn floats of pandas' nullable integers.
    labels = np.asarray(y, None if hasattr(y, "__array__") else object)
    if np.ma.is_masked(y):
        labels = np.where(y.mask, np.array(None), labels)
    column: NDArray[Any] = column_or_1d(labels, warn=warn)
    return column


def _objects(labels: NDArray[Any]) -> NDArray[np.object_]:
    """`astype` would make integers of times in nanoseconds."""
    return np.fromiter(labels, object) if labels.dtype.kind in "mM" else labels.astype(object)


def _is_missing(label: object) -> bool:
    return label is None or type(label).__name__ == "NAType" or bool(label != label)


def _missing(labels: NDArray[Any]) -> NDArray[np.bool_]:
    if labels.dtype == object:
        return np.fromiter(map(_is_missing, labels), bool)
    return np.asarray(labels != labels)


def _matches(labels: NDArray[np.object_], unknown: object) -> NDArray[np.bool_]:
    """Where the labels are `unknown`, which may be NaN or pandas' NA. None stands for no label."""
    missing = _missing(labels)
    if _is_missing(unknown):
        return missing & (unknown is not None)
    return np.asarray(np.where(missing, np.array(None), labels) == unknown)


def check_unknown_label(label: object, classes: NDArray[Any], needed_by: str) -> None:
    if label is None:
        raise ValueError(f"{needed_by} needs an unknown_label to give the rejected samples")
    if np.ndim(np.asarray(label)) > 0:
        raise TypeError(f"unknown_label must be a single label, not {label!r}")
    if _matches(_objects(classes), label).any():
        raise ValueError(f"unknown_label {label!r} is also one of the classes")


def with_unknown(labels: NDArray[Any], rejected: NDArray[np.bool_], label: object) -> NDArray[Any]:
    """The labels in a type that holds `label` too, without rounding numbers or making them text."""
    types = labels.dtype, np.asarray(label).dtype
    kinds = {dtype.kind for dtype in types}
    alike = len(kinds) == 1 or (kinds <= set("iuf") and np.abs(labels).max() <= 2**53)
    answers = labels.astype(np.result_type(*types)) if alike else _objects(labels)
    answers[rejected] = label
    return answers
