"""What sparse coding returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from warpmatch import _core
from warpmatch._run import Run
from warpmatch._sparse_settings import Settings

# In the order of the core's `Reason`.
_REASONS = np.array(["rtol", "n_nonzero", "stalled", "max_iter"])


@dataclass(eq=False, slots=True)
class SparseTrace:
    """One signal's iterations. Each array has shape `(n_iter,)`.

    Attributes
    ----------
    support_size
        The number of atoms in the code after each iteration.
    sparsity
        The sparsity that the iteration worked to. It grows under `"samp"` and `"maomp"`, and
        MAOMP's initial estimate is `sparsity[0]`. Under the other solvers it is `n_nonzero`.
    residual_norm
        The residual's norm after each iteration. A discarded trial repeats the last value.

    Examples
    --------
    >>> import numpy as np, warpmatch as wm
    >>> codes = wm.sparse_encode([4, 0, 3], np.eye(3), n_nonzero=1, trace=True)
    >>> codes.trace[0].support_size, codes.trace[0].residual_norm
    (array([1]), array([3.]))
    """

    support_size: NDArray[np.intp]
    sparsity: NDArray[np.intp]
    residual_norm: NDArray[np.float64]


@dataclass(eq=False, slots=True)
class SparseCodes:
    """The codes of a batch of signals. One signal counts as a batch of one.

    Attributes
    ----------
    coef
        A SciPy CSR array of shape `(n_signals, n_atoms)`; `coef @ atoms` approximates the signals.
    residual_norm
        Shape `(n_signals,)`: the norm of each signal less its approximation.
    n_iter
        Shape `(n_signals,)`: the iterations, with discarded trials.
    stop_reason
        Shape `(n_signals,)`: `"rtol"`, `"n_nonzero"` (or its default), `"max_iter"`, or
        `"stalled"` when the solver can lower the residual no further.
    trace
        With `trace=True`, a `SparseTrace` for each signal; otherwise `None`.

    Examples
    --------
    >>> import numpy as np, warpmatch as wm
    >>> codes = wm.sparse_encode([[4, 0, 3], [0, 2, 0]], np.eye(3), n_nonzero=1)
    >>> codes.coef.toarray()
    array([[4., 0., 0.],
           [0., 2., 0.]])
    >>> codes.stop_reason.tolist()
    ['n_nonzero', 'rtol']
    """

    coef: csr_array[np.float64, tuple[int, int]]
    residual_norm: NDArray[np.float64]
    n_iter: NDArray[np.intp]
    stop_reason: NDArray[np.str_]
    trace: list[SparseTrace] | None = None


def encode(
    prepared: _core.SparseDictionary,
    signals: NDArray[np.float64],
    settings: Settings,
    run: Run | None,
) -> SparseCodes:
    arrays, (residual_norm, n_iter, reasons), steps = prepared.encode(signals, settings, run)
    # SciPy's constructor checks its input for longer than one signal takes to code.
    coef = csr_array.__new__(csr_array)
    vars(coef).update(_empty_csr(len(signals), prepared.n_atoms))
    coef.data, coef.indices, coef.indptr = arrays
    trace = None
    if steps is not None:
        bounds = pairwise([0, *n_iter.cumsum()])
        size, sparsity, residual = steps
        trace = [SparseTrace(size[a:b], sparsity[a:b], residual[a:b]) for a, b in bounds]
    return SparseCodes(coef, residual_norm, n_iter, _REASONS.take(reasons), trace)


@lru_cache(maxsize=16)
def _empty_csr(*shape: int) -> dict[str, Any]:
    """The attributes of a CSR array of this shape, less its arrays."""
    return {**vars(csr_array(shape)), "data": None, "indices": None, "indptr": None}
