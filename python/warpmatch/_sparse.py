"""Sparse coding: `sparse_encode` and `Dictionary`."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpmatch import _checks, _core
from warpmatch._input import as_floats
from warpmatch._run import Progress, Run
from warpmatch._sparse_codes import SparseCodes, encode
from warpmatch._sparse_settings import Solver, SolverOptions, check_settings

_PICKLE_VERSION = 1


class Dictionary:
    """Atoms prepared once for many calls. It pickles, and threads may share it.

    Parameters
    ----------
    atoms
        Shape `(n_atoms, n_features)`, at any norms. They are copied.
    occlusion
        Append the rows of the identity as `n_features` more atoms, without storing them. They
        soak up a few corrupted features.
    gram
        Whether to keep the atoms' products with one another, which take `8 * n_atoms**2` bytes and
        make coding several times faster. By default they are computed at once for up to 2,048
        atoms, and for up to 16,384 when the work has come to repay it and memory allows.
    n_jobs, progress, timeout
        As in `sparse_encode`, for the preparing.

    Examples
    --------
    >>> import warpmatch as wm
    >>> dictionary = wm.Dictionary([[2, 0, 0], [0, 1, 0], [0, 1, 1]])
    >>> dictionary.encode([4, 3, 3], n_nonzero=2).coef.toarray()
    array([[2., 0., 3.]])
    """

    def __init__(
        self,
        atoms: ArrayLike,
        *,
        occlusion: bool = False,
        gram: bool | None = None,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> None:
        self._occlusion = _checks.flag("occlusion", occlusion)
        self._gram = None if gram is None else _checks.flag("gram", gram)
        self._atoms = _atoms("atoms", atoms).copy()
        self._atoms.flags.writeable = False
        with Run(n_jobs, progress, timeout) as run:
            self._prepared = _core.SparseDictionary(
                self._atoms, self._occlusion, self._gram, True, run
            )

    @property
    def atoms(self) -> NDArray[np.float64]:
        """The atoms as given, read-only, of shape `(n_atoms, n_features)`."""
        return self._atoms

    @property
    def has_gram(self) -> bool:
        """Whether the atoms' products with one another have been computed."""
        return self._prepared.has_gram

    def encode(
        self,
        X: ArrayLike,
        solver: Solver = "omp",
        *,
        n_nonzero: int | None = None,
        rtol: float | None = None,
        trace: bool = False,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
        **solver_options: Unpack[SolverOptions],
    ) -> SparseCodes:
        """Code `X`, of shape `(n_features,)` or `(n_signals, n_features)`, as `sparse_encode` does.

        Examples
        --------
        >>> import numpy as np, warpmatch as wm
        >>> wm.Dictionary(np.eye(3)).encode([0, 5, 0], "l1").coef.toarray()
        array([[0., 5., 0.]])
        """
        settings = check_settings(solver, n_nonzero, rtol, solver_options, trace)
        signals = _signals(X, self._atoms)
        if n_jobs is None and progress is None and timeout is None:  # A Run is dear for one signal.
            return encode(self._prepared, signals, settings, None)
        with Run(n_jobs, progress, timeout) as run:
            return encode(self._prepared, signals, settings, run)

    def __repr__(self) -> str:
        n_atoms, n_features = self._atoms.shape
        occlusion = ", with occlusion" if self._occlusion else ""
        return f"<Dictionary of {n_atoms} atoms and {n_features} features{occlusion}>"

    def __getstate__(self) -> dict[str, Any]:
        options = {"occlusion": self._occlusion, "gram": self._gram}
        return {"version": _PICKLE_VERSION, "atoms": self._atoms, "options": options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise ValueError(
                f"this Dictionary was saved in format {state['version']}, "
                f"and this version of warpmatch reads format {_PICKLE_VERSION}"
            )
        Dictionary.__init__(self, state["atoms"], **state["options"])


def sparse_encode(
    X: ArrayLike,
    dictionary: ArrayLike | Dictionary,
    solver: Solver = "omp",
    *,
    n_nonzero: int | None = None,
    rtol: float | None = None,
    trace: bool = False,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **solver_options: Unpack[SolverOptions],
) -> SparseCodes:
    """Write each signal as a combination of a few atoms, so that `coef @ dictionary` is near `X`.

    Parameters
    ----------
    X
        One signal of shape `(n_features,)`, or a batch of shape `(n_signals, n_features)`.
    dictionary
        Atoms of shape `(n_atoms, n_features)`, at any norms, or a `Dictionary`.
    solver
        `"omp"`, `"gomp"`, `"romp"`, `"sp"` and `"cosamp"` are told the sparsity. `"swomp"`,
        `"stomp"`, `"samp"`, `"maomp"` and `"l1"` find it.
    n_nonzero
        For the first five, the sparsity: by default a tenth of the features, though given `rtol`
        alone `"omp"` and `"gomp"` run on until they meet it. `"gomp"` and `"romp"` may return more
        atoms. For the others, a cap on the atoms: by default half the features, and all for `"l1"`.
    rtol
        Stop once the residual's norm is at most this share of the signal's. The default is 1e-10.
    trace
        Record the support's size, the sparsity and the residual at each iteration.
    n_jobs, progress, timeout
        The threads; True for a bar or a callable that gets `(done, total)`; the seconds allowed.
    **solver_options
        `per_step` (gomp, 3), `alpha` (swomp, 0.5), `threshold` (stomp, 2.5), `step` (samp, 5),
        `delta` and `beta` (maomp, 0.2 and 0.4), and `max_iter` (any solver).

    Examples
    --------
    >>> import numpy as np, warpmatch as wm
    >>> atoms = np.random.default_rng(0).normal(size=(200, 50))
    >>> codes = wm.sparse_encode(2 * atoms[7] - atoms[90], atoms, "maomp")
    >>> codes.coef.indices.tolist(), codes.coef.data.round(9).tolist()
    ([7, 90], [2.0, -1.0])
    """
    settings = check_settings(solver, n_nonzero, rtol, solver_options, trace)
    with Run(n_jobs, progress, timeout) as run:
        if isinstance(dictionary, Dictionary):
            return encode(dictionary._prepared, _signals(X, dictionary.atoms), settings, run)
        atoms = _atoms("dictionary", dictionary)
        signals = _signals(X, atoms)
        return encode(
            _core.SparseDictionary(atoms, False, None, False, run), signals, settings, run
        )


def _atoms(name: str, values: object) -> NDArray[np.float64]:
    atoms = _floats(name, values)
    if atoms.ndim != 2:
        raise ValueError(f"{name} must have shape (n_atoms, n_features), not {atoms.shape}")
    return atoms


def _signals(values: object, atoms: NDArray[np.float64]) -> NDArray[np.float64]:
    given = _floats("X", values)
    if given.ndim not in (1, 2):
        raise ValueError(
            f"X must have shape (n_features,) or (n_signals, n_features), not {given.shape}"
        )
    if given.shape[-1] != atoms.shape[1]:
        raise ValueError(
            f"X has {given.shape[-1]} features and the atoms have {atoms.shape[1]}; signals and "
            f"atoms are both rows, and their shapes are {given.shape} and {atoms.shape}"
        )
    return given[None] if given.ndim == 1 else given


def _floats(name: str, values: object) -> NDArray[np.float64]:
    floats = as_floats(values, name)
    if floats.size == 0:
        raise ValueError(f"{name} is empty: its shape is {floats.shape}")
    return np.asarray(floats, order="C")
