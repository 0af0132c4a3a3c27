"""The distance between two series."""

from typing import Unpack

from numpy.typing import ArrayLike

from warpmatch import _core
from warpmatch._input import as_pair
from warpmatch._options import DEFAULT, Options, parse
from warpmatch._run import Progress, Run


def dtw(
    x: ArrayLike,
    y: ArrayLike,
    *,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> float:
    """The dynamic time warping distance between two series, in linear memory.

    It is the root of `D[n-1, m-1]`, where
    `D[i, j] = cost(x[i], y[j]) + min(D[i-1, j-1], D[i-1, j], D[i, j-1])`.

    Parameters
    ----------
    x, y
        Of shape `(time,)` or `(time, channels)`. Their lengths n and m may differ.
    n_jobs
        Threads. `None` or -1 uses all that the process may; -2 one fewer.
    progress
        True draws a bar. A callable gets `(done, total)`, and cancels the job by raising.
    timeout
        Seconds before `TimeoutError`.

    Other Parameters
    ----------------
    cost
        `"sqeuclidean"`, `"euclidean"`, `"manhattan"`, `"cosine"` or, for one pair, a function of
        two points.
    root
        Whether to take the square root of the sum. By default only `"sqeuclidean"` does.
    normalize
        `"path"` divides the sum by the length K of the shortest optimal path, and `"length"` by
        n + m or as the step pattern says. `"path_after_root"` is `sqrt(sum) / K`.
    window
        A radius in samples (int), a share of the longer series (float), a `Band`, a
        `Parallelogram` or a `Region`.
    step
        One of `StepPattern.names()`, or a `StepPattern`.
    penalty
        Added to the sum for each step off the diagonal (ADTW).
    open_begin, open_end
        Let x match only a part of y.
    derivative
        Compare slopes at the interior points (DDTW).
    phase_weight
        The steepness of a logistic weight on `abs(i - j)` (WDTW).
    soft
        The smoothing gamma of soft-DTW.
    channels
        `"dependent"` warps all channels together; `"independent"` adds one warp a channel.
    z_normalize
        Give each channel mean 0 and deviation 1 first.
    time_axis
        1 if series are `(channels, time)`; 0 to confirm that time is first.
    missing
        `"raise"`, `"drop"` or `"interpolate"`, for NaN and masked values.
    max_distance
        A distance above this is reported as `inf`, often sooner.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.dtw([8, 9, 1], [2, 5, 4, 6], cost="euclidean")
    18.0
    >>> wm.dtw([0, 1, 0, 0], [0, 0, 1, 0], window=1)
    0.0
    """
    parsed = parse(options) if options else DEFAULT
    x, y = as_pair(x, y, parsed.time_axis)
    if n_jobs is None and progress is None and timeout is None:  # A Run costs a short pair dearly.
        return _core.distance(parsed.core, x, y, None)
    with Run(n_jobs, progress, timeout) as run:
        return _core.distance(parsed.core, x, y, run)
