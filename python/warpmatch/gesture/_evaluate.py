"""Cross-validation, by person where the people are known."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.model_selection import GroupKFold
from sklearn.utils.validation import column_or_1d

from warpmatch._run import Run
from warpmatch.gesture._classifier import GestureClassifier
from warpmatch.gesture._describe import Described, as_photos
from warpmatch.gesture._photos import Photo, PhotoError

_FOLDS, _MOST_FOLDS_OF_PEOPLE = 5, 10


@dataclass(eq=False)
class Evaluation:
    """The answer for each photo, from a model that was not trained on it.

    Attributes
    ----------
    photos, labels, predicted, confidence, groups
        Shape `(n_photos,)`: names, true labels, answers, their confidence, and the people if given.
    classes
        Shape `(n_classes,)`: the labels, sorted.
    errors
        A `PhotoError` for each photo that could not be used. These are in no other figure.

    Examples
    --------
    >>> from warpmatch.gesture import evaluate, make_hands
    >>> result = evaluate(*make_hands(3, 2))
    >>> result.confusion.shape, list(result.accuracy_by_group)
    ((5, 6), [0, 1, 2])
    """

    photos: NDArray[Any]
    labels: NDArray[Any]
    predicted: NDArray[Any]
    confidence: NDArray[np.float64]
    groups: NDArray[Any] | None
    classes: NDArray[Any]
    errors: list[PhotoError]

    @property
    def accuracy(self) -> float:
        """The share of photos answered rightly. "Unknown" counts as wrong."""
        return float(np.mean(self.predicted == self.labels))

    @property
    def accuracy_by_group(self) -> dict[Any, float]:
        """The accuracy for each person; empty without groups."""
        right = self.predicted == self.labels
        people = [] if self.groups is None else np.unique(self.groups).tolist()
        return {person: float(right[self.groups == person].mean()) for person in people}

    @property
    def confusion(self) -> NDArray[np.intp]:
        """Counts by true class (rows) and answer (columns). The last column is for "unknown"."""
        place = {label: k for k, label in enumerate(self.classes.tolist())}
        counts = np.zeros((len(place), len(place) + 1), np.intp)
        for label, answer in zip(self.labels.tolist(), self.predicted.tolist(), strict=True):
            counts[place[label], place.get(answer, -1)] += 1
        return counts


class Study(NamedTuple):
    """The photos that could be read, with their labels and people, and the errors of the rest."""

    described: Described
    labels: NDArray[Any]
    groups: NDArray[Any] | None
    errors: list[PhotoError]


def study(
    model: GestureClassifier, X: Iterable[Photo], y: ArrayLike, groups: ArrayLike | None, run: Run
) -> Study:
    photos = as_photos(X)
    labels = model._labels(y, len(photos))
    people = None if groups is None else column_or_1d(groups)
    if people is not None and len(people) != len(photos):
        raise ValueError(f"there are {len(photos)} photos but {len(people)} groups")
    _check_splittable(labels, people, labels)
    described = model._study(photos, run, strict=False)
    readable, found = described.readable, described.found
    errors = described.errors[~readable].tolist()
    try:
        _check_splittable(labels[found], None if people is None else people[found], labels)
    except ValueError as error:
        example = f" (for example, {errors[0]})" if errors else ""
        raise ValueError(
            f"{error}, once the {(~found).sum()} photos that are unusable or show no hand are left "
            f"out{example}"
        ) from None
    people = None if people is None else people[readable]
    return Study(described.take(readable), labels[readable], people, errors)


def _check_splittable(
    labels: NDArray[Any], people: NDArray[Any] | None, wanted: NDArray[Any]
) -> None:
    sources, kind = (np.arange(len(labels)), "photos") if people is None else (people, "people")
    for label in np.unique(wanted).tolist():
        if (count := len(np.unique(sources[labels == label]))) < 2:
            raise ValueError(
                f"testing needs at least 2 {kind} for each gesture, and {label!r} has {count}"
            )


def folds(studied: Study, most_for_people: int, for_photos: int) -> NDArray[np.intp]:
    """The fold of each photo. No person is in two."""
    described, labels, people, _ = studied
    fold = np.zeros(len(labels), np.intp)
    if people is None:
        # Dealt like cards, so that each fold has its share of each gesture's usable photos.
        luck = np.random.default_rng(0).permutation(len(labels))
        order = np.lexsort((luck, ~described.found, np.unique(labels, return_inverse=True)[1]))
        fold[order] = np.arange(len(labels)) % for_photos
    else:
        splitter = GroupKFold(min(most_for_people, len(np.unique(people))))
        for k, (_, test) in enumerate(splitter.split(fold, groups=people)):
            fold[test] = k
    return fold


def evaluate(
    X: Iterable[Photo],
    y: ArrayLike,
    groups: ArrayLike | None = None,
    model: GestureClassifier | None = None,
) -> Evaluation:
    """Cross-validate `model`, reading each photo once. Each fold is fitted afresh.

    `groups` names the person in each photo. Each is left out in turn, or with over ten people each
    tenth of them. Without `groups` there are five random folds, which flatters the model if a
    person has several photos of a gesture. The model's `n_jobs`, `progress` and `timeout` apply.

    Examples
    --------
    >>> from warpmatch.gesture import make_hands
    >>> photos, labels, people = make_hands(4, 2)
    >>> evaluate(photos, labels, people).accuracy > 0.9
    True
    """
    model = GestureClassifier() if model is None else clone(model)
    with model._run() as run:
        studied = study(model, X, y, groups, run)
        described, labels, people, errors = studied
        fold = folds(studied, _MOST_FOLDS_OF_PEOPLE, _FOLDS)
        predicted, confidence = np.empty(len(labels), object), np.empty(len(labels))
        for k in range(fold.max() + 1):
            run.advance(k, fold.max() + 1)
            test = fold == k
            train = ~test & described.found
            model._learn(described.take(train), labels[train], run)
            predicted[test], confidence[test], _ = model._judge(described.take(test), run)
        run.advance(fold.max() + 1, fold.max() + 1)
    return Evaluation(
        described.names, labels, predicted, confidence, people, np.unique(labels), errors
    )
