"""Distance matrices."""

from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warpmatch import _checks, _core
from warpmatch._input import CollectionLike, prepare
from warpmatch._options import Options, Parsed, parse
from warpmatch._run import Progress, Run, allocate


def pairwise(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    *,
    condensed: bool = False,
    dtype: DTypeLike = np.float64,
    precision: Literal["double", "single"] = "double",
    out: NDArray[Any] | None = None,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> NDArray[Any]:
    """The DTW distance of each series in X to each in Y, or to each other.

    It takes the options of `dtw`, and `result[i, j]` is exactly `dtw(X[i], Y[j])`.

    Parameters
    ----------
    X, Y
        `(n, time)`, `(n, time, channels)`, or a list of series of any lengths.
    condensed
        Return only the `n * (n - 1) / 2` entries above the diagonal, in the order of SciPy's
        `pdist`. It needs a symmetric measure, and no Y.
    dtype
        float64 or float32. It sets how the result is stored, and not how it is computed.
    precision
        `"single"` computes in float32 wherever that keeps about five digits, and is then twice
        as fast.
    out
        A C-contiguous float64 or float32 array of the result's shape, to fill and return.

    Returns
    -------
    `(len(X), len(Y))`, `(n, n)` or `(n * (n - 1) / 2,)`.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.pairwise([[0, 0, 1], [0, 1], [3, 3, 5]], cost="euclidean")
    array([[ 0.,  0., 10.],
           [ 0.,  0.,  9.],
           [10.,  9.,  0.]])
    """
    parsed = parse_for_matrix(options, condensed=_checks.flag("condensed", condensed))
    single = is_single(precision)
    dtype = as_storage(dtype)
    if condensed and Y is not None:
        raise ValueError("condensed=True needs Y=None: X against Y has no triangle to leave out")
    with Run(n_jobs, progress, timeout) as run:
        series, *rest = prepare(parsed, run, X=X) if Y is None else prepare(parsed, run, X=X, Y=Y)
        others, n = rest[0] if rest else None, len(series)
        shape = (n * (n - 1) // 2,) if condensed else (n, len(others or series))
        if out is None:
            advice = "try condensed=True, dtype=np.float32, pairwise_to_file or nearest"
            out = allocate(shape, dtype, advice)
        else:
            _check_out(out, shape, dtype, inputs=(X, Y))
        _core.fill_matrix(
            parsed.core, series, others, (0, n) if condensed else None, single, out, run
        )
    return out


def parse_for_matrix(options: Any, *, condensed: bool) -> Parsed:
    parsed = parse(options)
    parsed.refuse("in a matrix; it is for one pair, in dtw or align", "function")
    if condensed and not parsed.symmetric:
        raise ValueError(
            f"a condensed matrix needs a symmetric measure, but {parsed.asymmetries[0]} makes it "
            "asymmetric; use the square matrix"
        )
    return parsed


def is_single(precision: object) -> bool:
    return _checks.choice("precision", precision, ("double", "single")) == "single"


def as_storage(dtype: DTypeLike) -> np.dtype[Any]:
    storage = np.dtype(dtype)
    if storage not in (np.float64, np.float32):
        raise ValueError(f"dtype must be float64 or float32, not {storage}")
    return storage


def _check_out(out: object, shape: tuple[int, ...], dtype: np.dtype[Any], inputs: Any) -> None:
    if not isinstance(out, np.ndarray) or isinstance(out, np.ma.MaskedArray):
        raise TypeError(f"out must be a NumPy array, not a {type(out).__name__}")
    if out.dtype not in (dtype, np.float32):
        wanted = "float32, as dtype says" if dtype == np.float32 else "float64 or float32"
        raise TypeError(f"out must be {wanted}, not {out.dtype}")
    if out.shape != shape:
        raise ValueError(f"out must have the shape {shape}, not {out.shape}")
    if not out.flags.carray:
        raise ValueError("out must be writeable, aligned and C-contiguous")
    for given in inputs:
        for series in given if isinstance(given, list | tuple) else [given]:
            if hasattr(series, "__array__") and np.may_share_memory(out, series):
                raise ValueError("out shares memory with the input, which it would overwrite")
