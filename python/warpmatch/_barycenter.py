"""DTW barycenter averaging."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpmatch import _checks, _core
from warpmatch._input import CollectionLike, Floats, as_collection, as_series, prepare, time_first
from warpmatch._options import Options, Parsed, parse
from warpmatch._run import Progress, Run

_MEDOID_SAMPLE = 24


def barycenter(
    X: CollectionLike,
    *,
    init: ArrayLike | None = None,
    max_iter: int = 30,
    tol: float = 1e-5,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> Floats:
    """A typical shape: a series whose squared DTW distances to those in X have a small sum (DBA).

    Each round aligns every series with the average, and moves each of its points to the mean of
    the points matched with it. That finds a local minimum.

    It takes the options `window`, `penalty`, `phase_weight`, `channels`, `z_normalize`,
    `time_axis` and `missing` of `dtw`.

    Parameters
    ----------
    X
        `(n, time)`, `(n, time, channels)`, or a list of series.
    init
        The series to start from, which also sets the length. By default it is the most central of
        up to 24 series spread evenly through X.
    max_iter, tol
        It stops after `max_iter` rounds, or when a round gains less than this share of the sum.

    Returns
    -------
    A series laid out as those in X are.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.barycenter([[0, 4, 0, 0], [0, 0, 6, 0]])
    array([0., 5., 0., 0.])
    """
    parsed = parse(options)
    check_for_averages(parsed, "barycenter")
    max_iter = _checks.integer("max_iter", max_iter, at_least=1)
    tol = _checks.number("tol", tol, at_least=0)
    given = as_collection(X, "X")
    with Run(n_jobs, progress, timeout) as run:
        (series,) = prepare(parsed, run, X=given)
        run.advance(0, max_iter)
        if init is None:
            start = _medoid(parsed, series, run)
        else:
            start = time_first([[as_series(init, "init")], given], parsed.time_axis)[0][0]
        members = np.arange(len(series))
        centre = average(parsed, series, members, start, max_iter, tol, run)
    return laid_out_like(given[0], centre, parsed)


def check_for_averages(parsed: Parsed, name: str) -> None:
    """A mean minimises the plain sum of squared costs along whole paths, and nothing else."""
    where = f"in {name}, which minimises the sum of squared costs"
    parsed.refuse(where, "function", "cost", "normalize", "step", "open_begin", "open_end")
    parsed.refuse(where, "derivative", "soft", "max_distance")
    if not parsed.values["root"]:
        parsed.refuse(where, "root")


def _medoid(parsed: Parsed, series: _core.Collection, run: Run) -> Floats:
    spread = np.linspace(0, len(series) - 1, min(len(series), _MEDOID_SAMPLE)).astype(int)
    sample = [series.series(index) for index in spread]
    prepared, step = _core.Collection(parsed.core, sample, "X", 0, None), run.step()
    distances = np.empty((len(sample), len(sample)))
    _core.fill_matrix(parsed.core, prepared, None, None, False, distances, step)
    return sample[int(np.square(distances).sum(axis=0).argmin())]


def average(
    parsed: Parsed,
    series: _core.Collection,
    members: NDArray[np.intp],
    centre: Floats,
    rounds: int,
    tol: float,
    run: Run,
) -> Floats:
    """Improve a `(time, channels)` centre for some members of a prepared collection."""
    step, last_cost = run.step(), math.inf

    def prepared(centre: Floats) -> _core.Collection:
        return _core.Collection(parsed.core, [centre], "init", series.channels, None)

    for done in range(rounds):
        run.advance(done, rounds)
        centre, cost = _core.improve_centre(parsed.core, prepared(centre), series, members, step)
        if last_cost - cost <= tol * cost:
            break
        last_cost = cost
    run.advance(rounds, rounds)
    return prepared(centre).series(0)


def laid_out_like(example: Floats, centre: Floats, parsed: Parsed) -> Floats:
    if example.ndim == 1:
        return centre[:, 0]
    return centre.T if parsed.time_axis == 1 else centre
