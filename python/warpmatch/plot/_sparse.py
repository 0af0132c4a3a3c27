"""Sparse codes, and the classes that they speak for."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from warpmatch._input import as_floats
from warpmatch.plot._drawing import NEUTRAL, axes, check_fitted, divide, index, name_ticks, spread

if TYPE_CHECKING:
    from warpmatch import SRC, SparseCodes

_WINNER, _OTHERS = "C3", "C0"
_MOST_NAMED = 40  # classes


def sparse_code(codes: "SparseCodes", signal: int = 0, *, ax: Axes | None = None) -> Axes:
    """One signal's coefficients, with a stem for each atom in use.

    `signal` is a row of `codes.coef`, which has the shape `(n_signals, n_atoms)`.

    Examples
    --------
    >>> import numpy as np, warpmatch as wm
    >>> from warpmatch import plot
    >>> ax = plot.sparse_code(wm.sparse_encode([4, 0, 3], np.eye(3), n_nonzero=1))
    >>> ax.get_xlabel()
    'atom (1 of 3 in use; residual 3)'
    """
    if not hasattr(codes, "coef"):
        raise TypeError(f"codes must be the result of sparse_encode, not a {type(codes).__name__}")
    n_signals, n_atoms = codes.coef.shape
    code = codes.coef[[index("signal", signal, n_signals)]]
    ax = axes(ax, (8, 3))
    _stems(ax, code.indices, code.data, _OTHERS)
    usage = f"{code.nnz:,} of {n_atoms:,} in use; residual {codes.residual_norm[signal]:.3g}"
    ax.set(xlim=(-0.5 - n_atoms / 100, n_atoms * 1.01 - 0.5), xlabel=f"atom ({usage})")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def class_residuals(model: "SRC", sample: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """One sample's code under a fitted `SRC`, grouped by class, above each class's residual.

    `sample` has the shape `(n_features,)` or `(1, n_features)`. The class with the least residual
    is red. The coefficients are those between samples at unit norm, as SRC weighs them. Those that
    `occlusion` gives to single features are left out.

    Examples
    --------
    >>> import numpy as np, warpmatch as wm
    >>> from warpmatch import plot
    >>> ax = plot.class_residuals(wm.SRC().fit(np.eye(4), list("abab")), [0, 2, 0, 0])
    >>> [float(bar.get_height()) for bar in ax.child_axes[0].patches]
    [1.0, 0.0]
    """
    check_fitted(model, "SRC", "atom_classes_")
    batch: Any = sample
    if np.ndim(batch) == 1:  # A pandas row keeps its names, which scikit-learn checks.
        batch = batch.to_frame().T if hasattr(batch, "to_frame") else np.asanyarray(batch)[None]
    if np.shape(batch)[:-1] != (1,):
        raise ValueError(f"sample must be one sample, not of the shape {np.shape(sample)}")
    classes, count = model.atom_classes_, len(model.classes_)
    code, residuals = model.encode(batch).coef[:, : len(classes)], model.residuals(batch)[0]
    # `hypot` neither overflows nor underflows.
    norms = np.hypot.reduce(model.dictionary_.atoms[code.indices], axis=1, initial=0)
    weights = code.data * norms / np.hypot.reduce(as_floats(batch, "sample")[0], initial=0)
    # Each class's training samples share the width of its bar.
    sizes = np.bincount(classes)
    ranks = np.argsort(np.argsort(classes, kind="stable")) - (np.cumsum(sizes) - sizes)[classes]
    places = classes + 0.8 * ((ranks + 0.5) / sizes[classes] - 0.5)
    winner = residuals.argmin()
    colours = np.where(np.arange(count) == winner, _WINNER, _OTHERS)

    ax = axes(ax)
    _stems(ax, places[code.indices], weights, colours[classes[code.indices]].tolist())
    bars = divide(ax, [1], [0.7, 1], own=(0, 1))(0, 0, sharex=ax, xlabel="class", ylabel="residual")
    bars.bar(range(count), residuals, color=colours.tolist())
    named = spread(count, _MOST_NAMED)
    named[np.abs(named - winner).argmin()] = winner
    name_ticks(bars.xaxis, named, model.classes_[named])
    ax.tick_params(bottom=False, labelbottom=False)
    return ax


def _stems(ax: Axes, places: NDArray[Any], heights: NDArray[Any], colours: str | list[str]) -> None:
    ax.axhline(0, color=NEUTRAL, lw=0.8)
    ax.vlines(places, 0, heights, colors=colours, lw=1.2)
    ax.scatter(places, heights, s=14, color=colours)
    ax.set_ylabel("coefficient")
