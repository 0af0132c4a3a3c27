"""`n_jobs`, `progress` and `timeout`, for everything that can run long."""

import copy
import math
import sys
import time
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warpmatch import _checks, _core

Progress: TypeAlias = bool | Callable[[int, int], object] | None


class Run:
    """The controls of one public call, shared by all of its stages.

    Use it as a context manager, and hand it to the core. Loops in Python call `advance`.
    """

    def __init__(
        self, n_jobs: int | None = None, progress: Progress = None, timeout: float | None = None
    ) -> None:
        n_jobs = -1 if n_jobs is None else _checks.integer("n_jobs", n_jobs)
        if n_jobs == 0:
            raise ValueError("n_jobs must not be 0; use 1 for one thread, or -1 for all")
        self.n_jobs = max(-sys.maxsize, min(n_jobs, sys.maxsize))
        self._deadline = None
        if timeout is not None:
            seconds = _checks.number("timeout", timeout, above=0, finite=False)
            self._deadline = time.monotonic() + seconds
        self._bar: Any = None
        self._counts = 0, 1
        self.report: Callable[[int, int], object] | None = None
        if callable(progress):
            self.report = progress
        elif not isinstance(progress, bool | np.bool_ | None):
            raise TypeError(f"progress must be True, False or a callable, not {progress!r}")
        elif progress:
            self.report = self._draw

    @property
    def seconds_left(self) -> float | None:
        """The time to the deadline, if there is one. Past it, this raises `TimeoutError`."""
        if self._deadline is None:
            return None
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError("the job did not finish within its timeout")
        return left

    def advance(self, done: int, total: int) -> None:
        """Check the deadline and report progress."""
        _ = self.seconds_left
        self._counts = done, total
        if self.report is not None:
            self.report(done, total)

    def controls(self, *, progress: bool = True) -> dict[str, Any]:
        """The keywords that make another public call a stage of this one."""
        report = self.report if progress else None
        return {"n_jobs": self.n_jobs, "progress": report, "timeout": self.seconds_left}

    def step(self, counts: Callable[[int], tuple[int, int]] | None = None) -> Self:
        """The same controls for one step of a loop that counts its own progress.

        The step still reports, so that a callback can cancel it: the loop's `counts` for what the
        step has done, or else the loop's last counts again.
        """
        step, report = copy.copy(self), self.report
        step._bar = None
        if report is not None:
            step.report = lambda done, _: report(*(counts(done) if counts else self._counts))
        return step

    def _draw(self, done: int, total: int) -> None:
        if self._bar is None:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=total, unit_scale=total >= 10_000)
        elif total != self._bar.total or done < self._bar.n:  # a new stage
            self._bar.reset(total)
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def allocate(shape: tuple[int, ...], dtype: DTypeLike, advice: str) -> NDArray[Any]:
    """`np.empty`, or a `MemoryError` that gives the size and what to do instead."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    try:
        _core.require_memory(size)
        return np.empty(shape, dtype)
    except MemoryError:
        raise MemoryError(
            f"an array of shape {shape} needs {size:,} bytes ({size / 1e9:.1f} GB) of memory, "
            f"which is not available; {advice}"
        ) from None
