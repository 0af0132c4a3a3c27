"""A condensed matrix that is written tile by tile."""

import hashlib
import os
from bisect import bisect_left
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warpmatch import _core
from warpmatch._input import (
    Collection,
    CollectionLike,
    as_collection,
    prepare,
    private_copy,
    time_first,
)
from warpmatch._options import Options, parse
from warpmatch._pairwise import as_storage, is_single, parse_for_matrix
from warpmatch._run import Progress, Run, allocate
from warpmatch._scale import remote
from warpmatch._scale.store import Store

_TILE_BYTES = 32 << 20


def pairwise_to_file(
    X: CollectionLike,
    path: str | os.PathLike[str],
    *,
    client: Any = None,
    dtype: DTypeLike = np.float64,
    precision: Literal["double", "single"] = "double",
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> np.memmap[Any, Any]:
    """`pairwise(X, condensed=True)`, written to a `.npy` file in bounded memory.

    If the job stops for any reason, the same call goes on from where it was, and gives the same
    bits. If it has finished, the call only opens the file. Nothing is at `path` until the matrix is
    whole, and nothing that is there is ever overwritten.

    Parameters
    ----------
    X, dtype, precision
        As in `pairwise`. The measure must be symmetric.
    path
        Used as it is. A small record is kept beside it, at `path + ".warpmatch"`.
    client
        A `dask.distributed.Client` whose workers compute the tiles. They need warpmatch, but no
        access to `path`. `n_jobs` is then the threads for each tile, 1 by default.

    Returns
    -------
    A read-only memory map of shape `(n * (n - 1) / 2,)`.

    Raises
    ------
    FileExistsError
        If an unrelated file or another job's matrix is in the way.
    BlockingIOError
        If another call is writing to `path`.

    Examples
    --------
    >>> import tempfile, warpmatch as wm
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     wm.pairwise_to_file([[0], [3], [7]], f"{folder}/distances.npy").tolist()
    [3.0, 7.0, 4.0]
    """
    parsed = parse_for_matrix(options, condensed=True)
    single, dtype, path = is_single(precision), as_storage(dtype), Path(path).absolute()
    if client is not None:
        remote.check_client(client)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} to hold {path.name}")
    with Run(n_jobs, progress, timeout) as run:
        given = private_copy(time_first([as_collection(X, "X")], parsed.time_axis)[0])
        job = _Job(given, {**options, "time_axis": 0}, dtype, single, n_jobs or 1)
        series = job.prepare(run)
        store = Store(path, job.fingerprint(), job.start_of(len(given)), dtype)
        if not store.is_finished():
            with store.writing():
                _fill(store, job, series, client, run)
    matrix: np.memmap[Any, Any] = np.load(path, mmap_mode="r")
    return matrix


@dataclass(frozen=True)
class _Job:
    """All that a worker needs. A tile is a range of rows, which is one run of the file."""

    series: Collection
    options: dict[str, Any]
    dtype: np.dtype[Any]
    single: bool
    n_jobs: int

    def __call__(self, rows: tuple[int, int]) -> NDArray[Any]:
        run = Run(self.n_jobs)
        return self.tile(self.prepare(run), rows, run)

    def prepare(self, run: Run) -> _core.Collection:
        return prepare(parse(self.options), run, X=self.series)[0]

    def tile(self, series: _core.Collection, rows: tuple[int, int], run: Run) -> NDArray[Any]:
        size = self.start_of(rows[1]) - self.start_of(rows[0])
        out = allocate((size,), self.dtype, "free some memory and repeat the call")
        _core.fill_matrix(parse(self.options).core, series, None, rows, self.single, out, run)
        return out

    def start_of(self, row: int) -> int:
        return row * (2 * len(self.series) - row - 1) // 2

    def tiles(self, done: int, entries_each: int) -> Iterator[tuple[int, int]]:
        rows = range(len(self.series))
        row = bisect_left(rows, done, key=self.start_of)
        while row < rows[-1]:
            stop = bisect_left(
                rows, self.start_of(row) + entries_each, hi=rows[-1], key=self.start_of
            )
            yield row, stop
            row = stop

    def fingerprint(self) -> str:
        """Stored in records, so it must stay the same for the same job."""
        digest = hashlib.sha256(
            f"{parse(self.options).identity} {self.dtype.name} {self.single}".encode()
        )
        for series in self.series:
            digest.update(f" {len(series)} {series.size} ".encode())
            # One NaN and one zero stand for all.
            digest.update(
                (np.where(np.isnan(series), np.nan, series) + 0.0).astype("<f8").tobytes()
            )
        return digest.hexdigest()


def _fill(store: Store, job: _Job, series: _core.Collection, client: Any, run: Run) -> None:
    total, done = job.start_of(len(series)), store.done
    threads = _core.thread_count(run.n_jobs) if client is None else 1
    by_time = (
        remote.TILE_EFFORT * threads // _core.pair_effort(parse(job.options).core, series, series)
    )
    by_share = total if client is None else total // remote.thread_count(client)
    tiles = job.tiles(done, max(1, min(by_time, by_share, _TILE_BYTES // job.dtype.itemsize)))

    def locally() -> Generator[NDArray[Any], None, None]:
        for rows in tiles:
            yield job.tile(series, rows, run.step(lambda part: (done + part, total)))

    run.advance(done, total)
    results = locally() if client is None else remote.in_order(client, job, tiles, run.step())
    # One tile goes to the disk while the next is computed.
    with closing(results), ThreadPoolExecutor(1, "warpmatch-writer") as writer:
        written: Future[None] | None = None
        for tile in results:
            if written:
                written.result()
            written = writer.submit(store.append, tile)
            done += len(tile)
            run.advance(done, total)
        if written:
            written.result()
