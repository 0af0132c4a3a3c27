"""Histograms of oriented gradients, and Hu's moments."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from warpmatch import _checks
from warpmatch.gesture._skin import Singles

_CELLS, _DIRECTIONS = 8, 12
N_FEATURES = _CELLS**2 * _DIRECTIONS + 7
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


def hog(images: ArrayLike, cells: int = _CELLS, directions: int = _DIRECTIONS) -> Singles:
    """Histograms of oriented gradients of grey images of shape `(n, height, width)`.

    The result has shape `(n, cells, cells, directions)`. Direction `k` is `k / directions` of a
    full turn, from rightward to downward. Each pixel's gradient is shared linearly among the
    nearest cells and directions. An entry is the root of its share of the image's total.

    Examples
    --------
    >>> brighter_below = np.arange(16.0)[:, None] * np.ones((1, 16, 16))
    >>> hog(brighter_below, cells=1, directions=4).round(2)
    array([[[[0., 1., 0., 0.]]]], dtype=float32)
    """
    grey = _stack(images)
    cells = _checks.integer("cells", cells, at_least=1)
    directions = _checks.integer("directions", directions, at_least=2)
    down, across = _pooling(grey.shape[1], cells), _pooling(grey.shape[2], cells)
    histograms = np.empty((len(grey), cells, cells, directions), np.float32)
    for image, histogram in zip(grey, histograms, strict=True):
        votes = _votes(image, directions).reshape(len(image), -1)
        histogram[:] = across @ (down @ votes).reshape(cells, -1, directions)
        histogram /= histogram.sum() or 1
    return np.sqrt(histograms)


def _votes(image: Singles, directions: int) -> Singles:
    """Each pixel's gradient, split between the two nearest directions."""
    dy, dx = np.zeros((2, *image.shape), np.float32)
    dy[1:-1], dx[:, 1:-1] = image[2:] - image[:-2], image[:, 2:] - image[:, :-2]
    strength = np.sqrt(dx * dx + dy * dy).ravel()
    pixels = np.flatnonzero(strength > 0)
    strength = strength[pixels]
    turn = np.arctan2(dy.take(pixels), dx.take(pixels)) * (directions / (2 * np.pi))
    floor = np.floor(turn)
    upper, direction = strength * (turn - floor), floor.astype(np.intp)
    this = np.arange(directions)  # Indexing it wraps the negative directions round.
    votes = np.zeros(image.size * directions, np.float32)
    votes[pixels * directions + this[direction]] = strength - upper
    votes[pixels * directions + ((this + 1) % directions)[direction]] = upper
    return votes


@lru_cache(maxsize=8)
def _pooling(length: int, cells: int) -> Singles:
    """Each pixel's weight in each cell; shape `(cells, length)`."""
    places = (np.arange(length) + 0.5) * cells / length - 0.5
    weights: Singles = np.maximum(1 - abs(places - np.arange(cells)[:, None]), 0).astype(np.float32)
    return weights


def hu_moments(images: ArrayLike) -> Singles:
    """Hu's seven moments of silhouettes of shape `(n, height, width)`; shape `(n, 7)`.

    They do not change when a shape is moved, turned or scaled. An empty image gives zeros.

    Examples
    --------
    >>> round(float(hu_moments(np.ones((1, 50, 50)))[0, 0]), 3)  # 1/6 for a square
    0.167
    """
    return np.array([_hu(image) for image in _stack(images)], np.float32).reshape(-1, 7)


def _hu(image: Singles) -> list[float]:
    rows, columns = image.sum(axis=1, dtype=float), image.sum(axis=0, dtype=float)
    area = float(rows.sum())
    if area <= 0:
        return [0.0] * 7
    y, x = (np.arange(len(totals)) for totals in (rows, columns))
    down, across = (
        np.vander((places - totals @ places / area) / area**0.5, 4, increasing=True)
        for places, totals in ((y, rows), (x, columns))
    )
    n = (down.T @ image @ across / area).tolist()
    # As complex moments, each of which a rotation only multiplies by a phase.
    c20 = complex(n[2][0] - n[0][2], 2 * n[1][1])
    c21 = complex(n[3][0] + n[1][2], n[2][1] + n[0][3])
    c30 = complex(n[3][0] - 3 * n[1][2], 3 * n[2][1] - n[0][3])
    skew, bend = c30 * c21.conjugate() ** 3, c20 * c21.conjugate() ** 2
    squares = [abs(moment) ** 2 for moment in (c20, c30, c21)]
    return [n[2][0] + n[0][2], *squares, skew.real, bend.real, skew.imag]


def features(crops: ArrayLike) -> Singles:
    """`hog` and then `hu_moments` of the crops from `crop_hand`; shape `(n, 775)`.

    Each moment is taken to the root of its degree, which puts all seven on one scale.

    Examples
    --------
    >>> features(np.ones((3, 64, 64))).shape
    (3, 775)
    """
    grey = _stack(crops)
    hu = hu_moments(grey > 0.1 * grey.max(axis=(1, 2), keepdims=True))
    roots = np.sign(hu) * abs(hu) ** (1 / _HU_DEGREES)
    return np.hstack([hog(grey).reshape(len(grey), -1), roots], dtype=np.float32)


def _stack(images: ArrayLike) -> Singles:
    stack = np.asarray(images, np.float32)
    if stack.ndim != 3 or not stack.size:
        raise ValueError(f"images must have shape (n, height, width), not {stack.shape}")
    if not np.isfinite(stack).all():
        raise ValueError("images hold NaN or infinity")
    return stack
