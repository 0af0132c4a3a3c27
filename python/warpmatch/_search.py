"""Finding a pattern in a long recording."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpmatch import _checks, _core
from warpmatch._input import Floats, as_series, time_first
from warpmatch._options import Options, Parsed, parse
from warpmatch._run import Progress, Run

# The core reads these as they are, a chunk at a time.
_READ_IN_PLACE = tuple(map(np.dtype, ["f8", "f4", "i8", "i4", "i2", "i1", "u2", "u1"]))


@dataclass(frozen=True, eq=False)
class Matches:
    """The result of `search`, best first: match `i` is `series[start[i]:stop[i]]`.

    `start`, `stop` and `distance` are arrays of shape `(matches,)`.

    Examples
    --------
    >>> import warpmatch as wm
    >>> len(wm.search([0, 1], [0, 1, 0, 2, 0, 3], k=None, max_distance=0.1))
    3
    """

    start: NDArray[np.intp]
    stop: NDArray[np.intp]
    distance: Floats

    def __len__(self) -> int:
        return len(self.distance)


def search(
    query: ArrayLike,
    series: ArrayLike,
    k: int | None = 1,
    *,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> Matches:
    """The k best matches of a query in a long series, none overlapping another.

    It takes the best match, then the best that overlaps none so far, and so on, so it may find
    fewer than k. Ties go to the match that ends first.

    By default a match has the query's length, and its distance is exactly
    `dtw(query, series[start:stop], z_normalize=True, **options)`. With
    `z_normalize=False, open_begin=True, open_end=True` a match may have any length.

    Parameters
    ----------
    query, series
        `(time,)` or `(time, channels)`.
    k
        None asks for every match within `max_distance`.

    Examples
    --------
    >>> import warpmatch as wm
    >>> wm.search([0, 1, 0], [3, 3, 3, 9, 3, 3, 4, 5]).start
    array([2])
    >>> elastic = {"z_normalize": False, "open_begin": True, "open_end": True}
    >>> wm.search([1, 2, 3], [9, 1, 2, 2, 2, 3, 9], **elastic)
    Matches(start=array([1]), stop=array([6]), distance=array([0.]))
    """
    parsed = parse({"z_normalize": True, **options})
    elastic = _is_elastic(parsed)
    if k is not None:
        k = _checks.integer("k", k, at_least=1)
    elif options.get("max_distance") is None:
        raise ValueError("k=None asks for every match within max_distance, so pass max_distance")
    both = [as_series(query, "query"), _as_recording(series)]
    pattern, recording = time_first([both], parsed.time_axis)[0]
    with Run(n_jobs, progress, timeout) as run:
        recording, kept = _mend(recording, options.get("missing", "raise"), run)
        if recording.size == 0:
            raise ValueError("series is empty")
        channels = recording[0].size
        prepared = _core.Collection(parsed.core, [pattern], "query", channels, run)
        points = len(prepared.series(0)) + 2 * ("derivative" in parsed.in_use)
        if points > len(recording):
            raise ValueError(
                f"the query has {points} points, more than the series' {len(recording)}"
                + ("; for such a pair, use align" if elastic else "")
            )
        most = min(k or len(recording), len(recording))
        start, stop, distance = _core.search(parsed.core, prepared, recording, most, run)
    if kept is not None:
        start, stop = kept[start], kept[stop - 1] + 1
    return Matches(start, stop, distance)


def _is_elastic(parsed: Parsed) -> bool:
    parsed.refuse("in search; it is for one pair, in dtw or align", "function")
    open_ends = sum(name in parsed.in_use for name in ("open_begin", "open_end"))
    if open_ends == 1:
        raise ValueError("search needs open_begin and open_end together, or neither")
    if open_ends and "z_normalize" in parsed.in_use:
        raise ValueError("open_begin and open_end need z_normalize=False in search")
    if open_ends:
        fixed_table = ("window", "normalize", "phase_weight", "step", "channels")
        parsed.refuse("in a search for matches of any length", *fixed_table)
    return open_ends == 2


def _as_recording(series: Any) -> NDArray[Any]:
    if isinstance(series, np.ndarray) and not isinstance(series, np.ma.MaskedArray):
        readable = series.dtype in _READ_IN_PLACE and series.flags.aligned
        if readable and 1 <= series.ndim <= 2:
            return series
    return as_series(series, "series")


def _mend(
    recording: NDArray[Any], missing: str, run: Run
) -> tuple[NDArray[Any], NDArray[np.intp] | None]:
    """The recording without its gaps, and which points are left if some were dropped."""
    if missing == "raise" or recording.size == 0 or not np.isnan(recording.min()):
        return recording, None
    whole = [as_series(recording, "series")]
    mended = _core.Collection(parse({"missing": missing}).core, whole, "series", 0, run).series(0)
    gaps = np.isnan(recording).reshape(len(recording), -1).any(axis=1)
    return mended, np.flatnonzero(~gaps) if missing == "drop" else None
