"""The answer "unknown", for classifiers that can reject a sample."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length, column_or_1d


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
        # As objects, since NumPy would make text of [5, "?"], and scikit-learn refuses the mix.
        answers, truth = self.predict(X).astype(object), column_or_1d(np.asarray(y, object))
        check_consistent_length(answers, truth)
        strangers = _matches(truth, self.unknown_label)
        for label in set(truth[~strangers]):
            if label != label or isinstance(label, str) != isinstance(self.classes_[0], str):
                example = self.classes_.tolist()[0]
                raise ValueError(f"y holds {label!r}, but the classes are labels like {example!r}")
        right = np.where(strangers, _matches(answers, self.unknown_label), answers == truth)
        return float(accuracy_score(np.ones_like(right), right, sample_weight=sample_weight))


def _matches(labels: NDArray[np.object_], label: object) -> NDArray[np.bool_]:
    """`labels == label`, where NaN equals NaN."""
    return np.asarray(labels == label if label == label else labels != labels)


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
