"""The experiments of Li et al., on any photos."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpmatch import SRC
from warpmatch._run import Progress
from warpmatch.gesture._classifier import GestureClassifier
from warpmatch.gesture._evaluate import Study, folds, study
from warpmatch.gesture._photos import Photo
from warpmatch.gesture._projection import Projection
from warpmatch.gesture._skin import Skin

_DIMENSIONS = (10, 25, 50, 70, 100, 150, 200)
_TENTHS = tuple(k / 10 for k in range(1, 10))
_TRACED_BETAS = (0.1, 0.4, 0.5, 0.9)
_PER_GESTURE, _TRACED_PHOTOS = 50, 50
_FORTY = {"n_nonzero": 40, "rtol": 0}
# The paper's six, and l1 for reference. The solvers' default options are the paper's.
_SOLVERS = {
    "omp": _FORTY,
    "romp": _FORTY,
    "swomp": _FORTY,
    "sp": _FORTY,
    "samp": {},
    "maomp": {},
    "l1": {},
}


@dataclass(eq=False)
class Comparison:
    """The results of `compare`. The last three are MAOMP's, at up to 100 dimensions.

    Attributes
    ----------
    n_train, n_test
        The photos on each side of the split.
    dimensions
        The PCA dimensions tried.
    accuracy, seconds
        For each solver, a list over `dimensions`. The time is SRC's, per photo, on one thread.
    sparsity_by_delta, accuracy_by_beta
        The mean initial estimate of the sparsity, and the accuracy.
    residuals_by_beta
        The mean share of a photo that is left after each iteration, with no tolerance to stop it.

    Examples
    --------
    >>> from warpmatch.gesture import compare, make_hands
    >>> list(compare(*make_hands(3, 2)).accuracy)
    ['omp', 'romp', 'swomp', 'sp', 'samp', 'maomp', 'l1']
    """

    n_train: int
    n_test: int
    dimensions: list[int]
    accuracy: dict[str, list[float]] = field(default_factory=dict)
    seconds: dict[str, list[float]] = field(default_factory=dict)
    sparsity_by_delta: dict[float, float] = field(default_factory=dict)
    accuracy_by_beta: dict[float, float] = field(default_factory=dict)
    residuals_by_beta: dict[float, list[float]] = field(default_factory=dict)


def compare(
    X: Iterable[Photo],
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    skin: Skin = "adaptive",
    rtol: float = 0.3,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
) -> Comparison:
    """Compare the solvers as Li et al. did, with plain PCA and no copies.

    Half the photos are held out, or a third of the people in `groups`. Each side keeps at most 50
    photos of a gesture, and only those with a hand. `omp`, `romp`, `swomp` and `sp` run to 40
    atoms. The others stop at `rtol`, which the paper does not state.

    Examples
    --------
    >>> from warpmatch.gesture import make_hands
    >>> result = compare(*make_hands(3, 2))
    >>> result.n_train, result.n_test, result.dimensions
    (20, 10, [10, 19])
    """
    controls = {"n_jobs": n_jobs, "progress": progress, "timeout": timeout}
    model = GestureClassifier.paper(skin=skin, rtol=rtol, **controls)
    with model._run() as run:
        studied = study(model, X, y, groups, run)
        train, test = _split(studied)
        rows, labels = studied.described.views[:, 0], studied.labels
        # The leading components of the largest PCA are those of the smaller ones.
        pca = Projection(max(_DIMENSIONS), weighted=False).fit(rows[train], labels[train])
        known, new = pca.transform(rows[train]), pca.transform(rows[test])
        dimensions = sorted({min(size, known.shape[1]) for size in _DIMENSIONS})
        result = Comparison(len(train), len(test), dimensions)
        total = len(dimensions) * len(_SOLVERS) + 2 * len(_TENTHS) + len(_TRACED_BETAS)
        steps = iter(range(total))

        def fitted(size: int, **settings: Any) -> SRC:
            run.advance(next(steps), total)
            settings = {"rtol": rtol, "n_jobs": n_jobs, "timeout": run.seconds_left} | settings
            return SRC(**settings).fit(known[:, :size], labels[train])

        for solver, settings in _SOLVERS.items():
            result.accuracy[solver], result.seconds[solver] = [], []
            for size in dimensions:
                src = fitted(size, solver=solver, n_jobs=1, **settings)
                start = time.perf_counter()
                predicted = src.predict(new[:, :size])
                result.seconds[solver].append((time.perf_counter() - start) / len(test))
                result.accuracy[solver].append(float(np.mean(predicted == labels[test])))

        new = new[:, :100]
        few = new[:: -(-len(new) // _TRACED_PHOTOS)]
        few = few / np.linalg.norm(few, axis=1, keepdims=True)
        for value in _TENTHS:
            src = fitted(100, solver_options={"delta": value})
            estimates = [trace.sparsity[0] for trace in src.encode(few, trace=True).trace or []]
            result.sparsity_by_delta[value] = float(np.mean(estimates))
            src = fitted(100, solver_options={"beta": value})
            result.accuracy_by_beta[value] = float(np.mean(src.predict(new) == labels[test]))
        for beta in _TRACED_BETAS:
            traces = (
                fitted(100, rtol=0, solver_options={"beta": beta}).encode(few, trace=True).trace
            )
            result.residuals_by_beta[beta] = _mean_curve([t.residual_norm for t in traces or []])
        run.advance(total, total)
    return result


def _split(studied: Study) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    held_out = folds(studied, most_for_people=3, for_photos=2) == 0
    rng, labels = np.random.default_rng(0), studied.labels

    def sample(side: NDArray[np.bool_]) -> NDArray[np.intp]:
        usable = side & studied.described.found
        each = (np.flatnonzero(usable & (labels == label)) for label in np.unique(labels))
        return np.concatenate([rng.permutation(photos)[:_PER_GESTURE] for photos in each])

    return sample(~held_out), sample(held_out)


def _mean_curve(curves: list[NDArray[np.float64]]) -> list[float]:
    """From iteration 0. A photo that has stopped keeps its last residual."""
    longest = max(map(len, curves))
    whole = [np.pad(np.r_[1, curve], (0, longest - len(curve)), "edge") for curve in curves]
    return [float(mean) for mean in np.mean(whole, axis=0)]
