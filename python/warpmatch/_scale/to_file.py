"""A condensed matrix that is written tile by tile."""

import os
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warpmatch import _core
from warpmatch._input import CollectionLike, as_collection, time_first
from warpmatch._options import Options, parse
from warpmatch._pairwise import as_storage, is_single, parse_for_matrix
from warpmatch._run import Progress, Run
from warpmatch._scale import remote
from warpmatch._scale.condensed import Job
from warpmatch._scale.snapshot import snapshot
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
        (given,) = time_first([as_collection(X, "X")], parsed.time_axis)
        series, fingerprint = snapshot(given, f"{parsed.identity} {dtype.name} {single}", run)
        job = Job(series, {**options, "time_axis": 0}, dtype, single)
        job.prepared(run)  # Bad series are refused before any file is made.
        store = Store(path, fingerprint, job.entries, dtype)
        if not store.is_finished():
            with store.writing():
                _fill(store, job, client, n_jobs or 1, run)
    matrix: np.memmap[Any, Any] = np.load(path, mmap_mode="r")
    return matrix


def _fill(store: Store, job: Job, client: Any, worker_threads: int, run: Run) -> None:
    total, done, series = job.entries, store.done, job.prepared(run)
    threads = _core.thread_count(run.n_jobs) if client is None else 1
    by_time = (
        remote.TILE_EFFORT * threads // _core.pair_effort(parse(job.options).core, series, series)
    )
    by_share = total if client is None else total // remote.thread_count(client)
    tiles = job.tiles(done, max(1, min(by_time, by_share, _TILE_BYTES // job.dtype.itemsize)))

    def locally() -> Generator[NDArray[Any], None, None]:
        for tile in tiles:
            yield job(tile, run.step(lambda part: (done + part, total)))

    run.advance(done, total)
    if done == 0:
        job.check_lengths(run.step())
    if client is None:
        results = locally()
    else:
        results = remote.in_order(client, job, tiles, worker_threads, run.step())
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
