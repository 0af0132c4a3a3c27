"""What sparse coding returns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from warpmatch import _core
from warpmatch._run import Run
from warpmatch._sparse_settings import Settings

# In the order of the core's `Reason`.
_REASONS = np.array(["rtol", "n_nonzero", "stalled", "max_iter"])


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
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
    prepared: _core.SparseDictionary, signals: NDArray[np.float64], settings: Settings, run: Run
) -> SparseCodes:
    codes, steps = prepared.encode(signals, settings, run)
    values, atoms, sizes, residual_norm, n_iter, reasons = codes
    # Much of scikit-learn takes only 32-bit indices.
    index_type = np.int32 if max(len(values), prepared.n_atoms) < 2**31 else np.int64
    starts = np.zeros(len(sizes) + 1, index_type)
    sizes.cumsum(out=starts[1:])
    shape = (len(sizes), prepared.n_atoms)
    coef = csr_array((values, atoms.astype(index_type), starts), shape=shape)
    trace = None
    if settings.trace:
        size, sparsity, residual = (np.split(column, n_iter.cumsum()[:-1]) for column in steps)
        trace = list(map(SparseTrace, size, sparsity, residual))
    return SparseCodes(coef, residual_norm, n_iter, _REASONS[reasons], trace)
