"""PCA, weighted to tell gestures apart."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y

from warpmatch import _checks

Floats = NDArray[np.float64]

# The share of the mean variance within gestures that is added to every direction's.
_RIDGE = 0.5


class Projection(TransformerMixin, BaseEstimator):
    """PCA to at most `n_components`, as the input of `SRC`.

    With `weighted`, directions in which one gesture's photos vary are shrunk, and those in which
    the gestures differ are stretched. Each row is then scaled to unit norm and given a last entry
    of 1. SRC ignores a sample's sign, and without that entry would take a gesture for its opposite.

    Attributes
    ----------
    mean_, axes_
        Shapes `(n_features,)` and `(n_features, n_components)`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 30))
    >>> Projection(5).fit(X, [0, 1] * 20).transform(X).shape
    (40, 6)
    """

    def __init__(self, n_components: int = 100, *, weighted: bool = True) -> None:
        self.n_components = n_components
        self.weighted = weighted

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from features of shape `(n_samples, n_features)` and their labels."""
        most = _checks.integer("n_components", self.n_components, at_least=1)
        rows, labels = check_X_y(X, y, dtype=np.float64, ensure_min_samples=2)
        if not np.ptp(rows, axis=0).any():
            raise ValueError("all the training samples are alike")
        solver = "covariance_eigh" if len(rows) > rows.shape[1] else "full"
        pca = PCA(min(most, len(rows) - 1, rows.shape[1]), svd_solver=solver).fit(rows)
        axes = pca.components_.T
        if _checks.flag("weighted", self.weighted):
            axes = axes @ _weights(pca.transform(rows), labels)
        self._keep(pca.mean_, axes)
        return self

    def _keep(self, mean: Floats, axes: Floats) -> None:
        self.mean_, self.axes_ = mean, np.ascontiguousarray(axes)
        self._span = np.linalg.qr(self.axes_)[0]

    def _centred(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        centred: Floats = check_array(X, dtype=np.float64) - self.mean_
        return centred

    def novelty(self, X: ArrayLike) -> Floats:
        """The norm of the part of each sample that PCA drops; shape `(n_samples,)`."""
        centred = self._centred(X)
        norms: Floats = np.linalg.norm(centred - centred @ self._span @ self._span.T, axis=1)
        return norms

    def transform(self, X: ArrayLike) -> Floats:
        """Shape `(n_samples, n_components)`, and one more column if `weighted`."""
        rows = self._centred(X) @ self.axes_
        if not self.weighted:
            return rows
        norms = np.linalg.norm(rows, axis=1, keepdims=True)
        return np.hstack([rows / np.where(norms > 0, norms, 1), np.ones_like(norms)])


def _weights(scores: Floats, labels: NDArray[Any]) -> Floats:
    classes, index = np.unique(labels, return_inverse=True)
    means = np.array([scores[index == k].mean(axis=0) for k in range(len(classes))])[index]
    within, axes = _spread(scores - means)
    whiten = axes / np.sqrt(within + _RIDGE * within.mean() + 1e-3 * scores.var())
    between, axes = _spread(means @ whiten)
    weights: Floats = whiten @ (axes * np.sqrt(1 + between))
    return weights


def _spread(rows: Floats) -> tuple[Floats, Floats]:
    """The variances of centred rows along their principal axes, and those axes."""
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    return np.maximum(variances, 0), axes
