"""The labels of the classifiers, which share their reading."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import warpmatch as wm

X = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 9]])
TIMES = np.array(["2024-01-01", "2024-01-02"], "M8[ns]")


@pytest.fixture(
    params=[wm.SRC(reject_below=0.5), wm.KNeighborsClassifier(reject_above=1)], ids=["src", "knn"]
)
def model(request):
    return clone(request.param).set_params(unknown_label="?")


@pytest.mark.parametrize(
    "y",
    [
        pd.Series([2**60, 2**60 + 1], dtype="Int64"),
        pd.Series([True, False], dtype="boolean"),
        pd.Series([3, 7], dtype=object),
        pd.Series(["a", "b"], dtype="string"),
        pd.Series(TIMES),
        TIMES,
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_keep_their_values_and_kind(model, y):
    answers = model.fit(X[:2], y).predict(X)
    assert list(answers) == [*y, "?"]
    assert not isinstance(answers[0], float)
    assert model.score(X[:2], y) == 1


@pytest.mark.parametrize(
    "y",
    [
        ["a", None],
        ["a", np.nan],
        [1, np.nan],
        pd.Series(["a", None], dtype="string"),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([TIMES[0], None]),
        np.ma.masked_equal([1, 2], 2),
    ],
)
def test_a_missing_label_is_refused(model, y):
    with pytest.raises(ValueError, match=r"missing label, .* at position 1"):
        model.fit(X[:2], y)
    with pytest.raises(ValueError, match="y holds"):
        model.fit(X[:1], y[:1]).score(X[:2], y)


def test_numbers_among_text_are_not_made_text(model):
    with pytest.raises(TypeError, match="such as 'a', with other labels, such as 1"):
        model.fit(X[:2], [1, "a"])


def test_the_unknown_label_may_be_pandas_missing_value(model):
    model.set_params(unknown_label=pd.NA).fit(X[:2], ["a", "b"])
    assert model.predict(X)[2] is pd.NA
    assert model.score(X, pd.Series(["a", None, None], dtype="string")) == 2 / 3
