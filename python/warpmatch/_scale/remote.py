"""Tiles on a Dask cluster. The client is used through its methods, so Dask is never imported."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any, TypeVar

from warpmatch._run import Run

Tile = TypeVar("Tile")
Result = TypeVar("Result")

#: The work in one tile, in cells: around a second for one thread.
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
    client: Any, job: Callable[[Tile], Result], tiles: Iterable[Tile], run: Run
) -> Generator[Result, None, None]:
    """`job(tile)` for each tile, computed on the workers.

    The job holds the series and is sent once. Only a few tiles are in flight at a time, so
    finished ones cannot pile up. Closing the generator withdraws them.
    """
    waiting, resends = iter(tiles), 0
    flying: deque[tuple[Tile, Any]] = deque()
    window = 2 * thread_count(client) + 1

    def send() -> Any:
        left = run.seconds_left
        patience = {} if left is None else {"timeout": left}
        return client.scatter([job], broadcast=True, hash=False, **patience)[0]

    def launch(tiles: Iterable[Tile]) -> list[tuple[Tile, Any]]:
        return [(tile, client.submit(_compute, sent, tile, pure=False)) for tile in tiles]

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


def _compute(job: Callable[[Tile], Result], tile: Tile) -> Result:
    return job(tile)


def _wait(future: Any, run: Run) -> Any:
    while True:
        try:
            return future.result(timeout=_POLL_SECONDS)
        except TimeoutError:
            run.advance(0, 1)
