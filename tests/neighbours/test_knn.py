"""Scoring a classifier that can reject."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score

import warpmatch as wm

X = np.array([[0], [1], [10], [50.0]])
LABELS = pytest.mark.parametrize(
    ("classes", "unknown"),
    [
        ([5, 7], "?"),
        ([5, 7], -1),
        ([5, 7], -0.5),
        ([5, 7], np.nan),
        (["a", "b"], -1),
        (["a", "b"], np.nan),
        ([False, True], "?"),
    ],
)


@LABELS
@pytest.mark.parametrize("convert", [list, pd.Series])
def test_a_rejection_is_right_only_for_a_stranger(classes, unknown, convert):
    a, b = classes
    model = wm.KNeighborsClassifier(reject_above=3, unknown_label=unknown).fit(X[[0, 2]], classes)
    assert model.score(X, convert([a, a, b, b])) == 0.75
    assert model.score(X, convert([a, a, b, unknown])) == 1
    assert model.score(X, convert([unknown] * 4)) == 0.25
    assert model.score(X, convert([a, b, b, b]), sample_weight=[1, 2, 3, 4]) == 0.4


@LABELS
def test_cross_validation_and_grid_search(classes, unknown):
    series, y = np.array([[0], [1], [10], [15]]), np.repeat(classes, 2)
    model = wm.KNeighborsClassifier(reject_above=3, unknown_label=unknown)
    assert cross_val_score(model, series, y, cv=2, error_score="raise").tolist() == [0.5, 0.5]
    search = GridSearchCV(model, {"reject_above": [0.5, 3, 6]}, cv=2, error_score="raise")
    assert search.fit(series, y).cv_results_["mean_test_score"].tolist() == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["5", "5", "7", "7"], "labels like 5"),
        ([5], "inconsistent"),
        ([5, 5, 7, np.nan], "y holds nan"),
    ],
)
def test_labels_that_cannot_be_the_classes_are_refused(y, message):
    model = wm.KNeighborsClassifier(reject_above=3, unknown_label="?").fit(X, [5, 5, 7, 7])
    with pytest.raises(ValueError, match=message):
        model.score(X, y)
