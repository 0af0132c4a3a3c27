"""The distances between n series, read where they lie and never written to."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from warpmatch._run import Run

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_BLOCK = 1 << 16  # values checked at a time: few enough to stay in cache
_ROUNDING = 1e-6  # the asymmetry forgiven in a square matrix, as a share of its largest entry
_LARGEST = 1e290  # sums of distances below this cannot overflow


def steps(run: Run, total: int) -> Iterator[int]:
    """`range(total)` as one stage of a run, which reports progress and heeds the deadline."""
    for done in range(total):
        if done % 32 == 0:
            run.advance(done, total)
        yield done
    run.advance(total, total)


class Distances:
    """The upper triangle of a matrix: pair i < j is at `values[starts[i] + j]`.

    That covers the condensed and the square layout, in any real dtype, with no copy.
    """

    def __init__(self, values: NDArray[Any], starts: Indices, largest: float) -> None:
        self.values = np.require(values, requirements=["C", "A"])  # or every `take` would copy it
        self.starts, self.largest, self.n = starts, largest, len(starts)

    @classmethod
    def checked(cls, matrix: NDArray[Any], run: Run) -> Self:
        """The distances of a condensed or square matrix, if it is a sound one."""
        if matrix.ndim == 1:
            n = _condensed_order(len(matrix))
            i = np.arange(n)
            return cls(matrix, i * (2 * n - i - 3) // 2 - 1, largest_distance(matrix, run))
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                "with metric='precomputed', X must be a square or condensed distance matrix, "
                f"not an array of shape {matrix.shape}"
            )
        largest = largest_distance(matrix, run)
        _check_symmetric(matrix, _ROUNDING * largest, run)
        # Either triangle will do, so a column-major matrix is read in its own order.
        return cls(matrix.ravel("A"), np.arange(len(matrix)) * len(matrix), largest)

    def after(self, i: int) -> NDArray[Any]:
        """From series i to every later one."""
        start = self.starts[i]
        return self.values[start + i + 1 : start + self.n]

    def to_later(self, i: int, later: Indices) -> NDArray[Any]:
        """From series i to some later ones."""
        return self.values.take(later + int(self.starts[i]))

    def between(self, rows: Indices, columns: Indices) -> NDArray[Any]:
        """From some series to others. An entry is meaningless unless its column is the later."""
        return self.values.take(self.starts[rows, None] + columns)

    def condensed(self) -> Floats:
        """As SciPy takes them. This may be a copy."""
        if len(self.values) < self.n**2:
            return self.values.astype(np.float64, copy=False)
        return np.concatenate([self.after(i) for i in range(self.n)], dtype=np.float64)


def as_matrix(X: Any) -> NDArray[Any]:
    """A precomputed matrix as an array of real numbers. An array or a memmap is not copied."""
    if issparse(X):
        raise TypeError("X is a sparse matrix, but AGNES needs every distance")
    if np.ma.is_masked(X):
        raise ValueError("X has masked entries, but AGNES needs every distance")
    try:
        matrix = np.asarray(X)
        if matrix.dtype == object and not any(isinstance(v, str | bytes) for v in matrix.flat):
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"X is not a matrix of distances: {error}") from None
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, not {matrix.dtype}")
    return matrix


def largest_distance(matrix: NDArray[Any], run: Run) -> float:
    """The largest entry, after refusing any that cannot be a distance."""
    height = max(1, _BLOCK // max(1, math.prod(matrix.shape[1:])))
    largest = 0.0
    for top in range(0, len(matrix), height):
        _ = run.seconds_left
        block = matrix[top : top + height]
        low, high = float(block.min()), float(block.max())
        if not 0 <= low <= high <= _LARGEST:
            wide = block.astype(np.float64)
            row, *column = np.argwhere(~((wide >= 0) & (wide <= _LARGEST)))[0].tolist()
            i, j = (top + row, *column) if column else _pair(top + row, len(matrix))
            raise ValueError(
                f"the distance between series {i} and {j} of X is {wide[row, *column]}; "
                f"it must be from 0 to {_LARGEST:g}, and not NaN or inf"
            )
        largest = max(largest, high)
    return largest


def _condensed_order(size: int) -> int:
    n = (1 + math.isqrt(1 + 8 * size)) // 2
    if n * (n - 1) // 2 != size:
        raise ValueError(
            f"X has {size:,} entries, but a condensed matrix of n series has n(n-1)/2: "
            f"{n * (n - 1) // 2:,} for {n:,} series, or {n * (n + 1) // 2:,} for {n + 1:,}"
        )
    return n


def _pair(position: int, size: int) -> tuple[int, int]:
    """The two series at a position of a condensed matrix."""
    n, from_end = _condensed_order(size), size - 1 - position
    width = (1 + math.isqrt(1 + 8 * from_end)) // 2
    return n - 1 - width, n - 1 - (from_end - width * (width - 1) // 2)


def _check_symmetric(matrix: NDArray[Any], tolerance: float, run: Run) -> None:
    for i in np.flatnonzero(matrix.diagonal() > tolerance)[:1]:
        raise ValueError(
            f"X[{i}, {i}] is {matrix[i, i]}, but a series is at distance 0 from itself; "
            "metric='precomputed' takes distances, not similarities or series"
        )
    side = math.isqrt(_BLOCK) // 2
    for top in range(0, len(matrix), side):
        _ = run.seconds_left
        for left in range(top, len(matrix), side):
            rows, columns = slice(top, top + side), slice(left, left + side)
            gap = np.subtract(matrix[rows, columns], matrix[columns, rows].T, dtype=np.float64)
            if np.abs(gap, out=gap).max() > tolerance:
                i, j = np.argwhere(gap > tolerance)[0] + (top, left)
                raise ValueError(
                    f"X must be symmetric, but X[{i}, {j}] is {matrix[i, j]} "
                    f"and X[{j}, {i}] is {matrix[j, i]}"
                )
