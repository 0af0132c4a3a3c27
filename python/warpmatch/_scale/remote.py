"""Tiles on a Dask cluster. The client is used through its methods, so only workers import Dask."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any, TypeVar

from warpmatch._run import Run

Tile = TypeVar("Tile")
Result = TypeVar("Result")

#: The work in one tile, in cells: a second or two for one thread.
TILE_EFFORT = 10**10
_POLL_SECONDS = 0.05
_MOST_RESENDS = 3


def check_client(client: Any) -> None:
    if not all(hasattr(client, method) for method in ("scatter", "submit", "nthreads")):
        raise TypeError(f"client must be a dask.distributed.Client or None, not {client!r}")
    if client.asynchronous:
        raise ValueError("client must not be asynchronous; call this through asyncio.to_thread")


def thread_count(client: Any) -> int:
    return max(1, sum(client.nthreads().values()))


def in_order(
    client: Any, job: Callable[[Tile, Run], Result], tiles: Iterable[Tile], n_jobs: int, run: Run
) -> Generator[Result, None, None]:
    """The job's result for each tile, computed on the workers with `n_jobs` threads each.

    The job holds the series and is sent once. Only a few tiles are in flight at a time, so
    finished ones cannot pile up. Closing the generator stops them, begun or not.
    """
    waiting, resends = iter(tiles), 0
    flying: deque[tuple[Tile, Any]] = deque()
    window = 2 * thread_count(client) + 1

    def send() -> Any:
        left = run.seconds_left
        patience = {} if left is None else {"timeout": left}
        return client.scatter([job], broadcast=True, hash=False, **patience)[0]

    def launch(tiles: Iterable[Tile]) -> list[tuple[Tile, Any]]:
        limits = n_jobs, run.seconds_left
        return [(tile, client.submit(_compute, sent, tile, *limits, pure=False)) for tile in tiles]

    sent = send()
    try:
        while True:
            flying.extend(launch(islice(waiting, window - len(flying))))
            if not flying:
                return
            try:
                result = _wait(flying[0][1], run)
            except CancelledError:
                # Dask redoes a dead worker's tiles itself, unless it held the last copy of the job.
                resends += 1
                if resends > _MOST_RESENDS:
                    raise
                sent = send()
                flying = deque(launch(tile for tile, _ in flying))
            else:
                flying.popleft()
                yield result
    finally:
        for future in (sent, *(future for _, future in flying)):
            future.release()


def _compute(
    job: Callable[[Tile, Run], Result], tile: Tile, n_jobs: int, timeout: float | None
) -> Result:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_unwanted(done: int, total: int) -> None:
        # Dask cannot stop a task that has begun. It only marks it, as when its client is gone.
        if task.state == "cancelled":
            raise CancelledError

    return job(tile, Run(n_jobs, stop_if_unwanted, timeout))


def _wait(future: Any, run: Run) -> Any:
    while True:
        try:
            return future.result(timeout=_POLL_SECONDS)
        except TimeoutError:
            run.advance(0, 1)
