"""Trials that could hang or kill an interpreter. `test_runtime.py` runs each in one of its own."""

import asyncio
import contextlib
import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import psutil
import pytest

import warpmatch as wm
from long_jobs import ELASTIC, ENDLESS, LONG, MANY, QUICK, SMALL, quick_results


class CancelledError(Exception):
    pass


@contextlib.contextmanager
def in_the_background(call):
    """Keeps an endless call at work on another thread."""
    started, finished = threading.Event(), threading.Event()

    def progress(done, total):
        started.set()
        if finished.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(call, progress=progress)
        started.wait()
        try:
            yield
        finally:
            finished.set()
        with pytest.raises(CancelledError):
            job.result()


def assert_in_a_child(check):
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if check() else 1)
        except BaseException:
            traceback.print_exc()
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def pool_threads():
    names = (open(f"/proc/self/task/{thread}/comm") for thread in os.listdir("/proc/self/task"))  # noqa: SIM115
    return sum(name.read().startswith("warpmatch-") for name in names)


def fork_after_parallel_work():
    expected = quick_results()
    assert_in_a_child(
        lambda: quick_results() == expected and pool_threads() == wm._core.thread_count(-1) - 1
    )


def fork_during_parallel_work():
    expected = quick_results()
    for call in ENDLESS.values():
        with in_the_background(call):
            assert_in_a_child(lambda: wm.pairwise(SMALL).tolist() == expected["pairwise"])
    with in_the_background(ENDLESS["pairwise"]):
        assert_in_a_child(lambda: quick_results() == expected)


def multiprocessing_and_joblib():
    expected = quick_results()
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(quick_results, [0]) == [expected]
    for backend in ("loky", "threading"):
        tasks = [joblib.delayed(quick_results)()] * 2
        assert joblib.Parallel(2, backend)(tasks) == [expected] * 2


def ctrl_c():
    expected = quick_results()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for call in ENDLESS.values():
        threading.Timer(0.25, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            call()
    assert quick_results() == expected


def timeouts():
    for call in ENDLESS.values():
        for n_jobs in (1, -1):
            with pytest.raises(TimeoutError):
                call(timeout=0.1, n_jobs=n_jobs)


def an_exception_from_progress():
    for call in ENDLESS.values():
        seen = []

        def progress(done, total, seen=seen):
            seen.append((0 <= done <= total, threading.current_thread()))
            if len(seen) == 3:
                raise CancelledError

        with pytest.raises(CancelledError):
            call(progress=progress)
        assert seen == [(True, threading.main_thread())] * 3


def an_address_space_cap():
    expected = quick_results()
    large = np.ones((4000, 4000))
    region, points = wm.Region(*np.ones((2, large.size), int)), large[:1000].reshape(-1, 1)
    too_large = [
        lambda: wm.dtw([0], [0], window=region),
        lambda: wm.nearest([[0]], points, len(points)),
        lambda: wm.search([1], large.ravel(), None, max_distance=1),
        lambda: wm.search([1], large.ravel(), None, max_distance=1, **ELASTIC),
        lambda: wm.dtw(large.ravel(), large.ravel(), window=1),
        lambda: wm.align(large[:900].ravel(), large[:900].ravel(), window=1),
        lambda: wm.align(large[0], large[1]).accumulated_costs(),
        lambda: wm.align_costs(large),
        lambda: wm.pairwise(large[:, :1]),
        lambda: wm.nearest(large[:, :1], large[:, :1], 4000),
        lambda: wm.search(large[:900].ravel(), large.ravel(), window=1),
        lambda: wm.AGNES().fit(large.reshape(-1, 1)[:9000]),
        lambda: wm.sparse_encode(large[0], large),
        lambda: wm.SRC().fit(large, np.arange(4000) % 2),
        *(
            lambda name=name: QUICK[name](large)
            for name in ("pairwise_to_file", "barycenter", "KMeans")
        ),
        lambda: wm.KNeighborsClassifier().fit(large, np.arange(4000) % 2),
    ]
    unlimited = resource.getrlimit(resource.RLIMIT_AS)
    for call in too_large:
        resource.setrlimit(
            resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (40 << 20), unlimited[1])
        )
        with pytest.raises(MemoryError):
            call()
        assert wm.dtw([0], [3]) == 3
    resource.setrlimit(resource.RLIMIT_AS, unlimited)
    assert quick_results() == expected


def another_thread_writing_to_the_input():
    X, writing = SMALL.copy(), True

    def scribble():
        while writing:
            for value in (np.nan, np.inf, 1e300, 1.0):
                X[7, 7] = X[40, 3] = value
                time.sleep(0.0001)

    (writer := threading.Thread(target=scribble)).start()
    try:
        for call in list(QUICK.values()) * 10:
            with contextlib.suppress(ValueError), np.errstate(all="ignore"):
                assert np.isfinite(call(X)).all()
    finally:
        writing = False
        writer.join()


def exit_while_daemon_threads_compute():
    quick_results()
    for call in ENDLESS.values():
        threading.Thread(target=call, kwargs={"progress": lambda *_: None}, daemon=True).start()
    time.sleep(1)


def many_callers_share_one_pool():
    expected = wm.pairwise(SMALL)
    with in_the_background(ENDLESS["pairwise"]), ThreadPoolExecutor(32) as callers:
        # These finish while the endless job holds every thread of the pool.
        assert all(
            np.array_equal(found, expected) for found in callers.map(wm.pairwise, [SMALL] * 96)
        )
    assert pool_threads() == wm._core.thread_count(-1) - 1


def cancelling_from_asyncio():
    async def main():
        cancelled, ended = threading.Event(), asyncio.Event()

        def progress(done, total):
            if cancelled.is_set():
                raise CancelledError

        job = asyncio.ensure_future(asyncio.to_thread(wm.pairwise, MANY, progress=progress))
        job.add_done_callback(lambda _: ended.set())
        await asyncio.sleep(0.1)
        cancelled.set()
        await ended.wait()
        assert isinstance(job.exception(), CancelledError)

    asyncio.run(main())


def abandoned_calls_leak_nothing():
    x, y = LONG[:, :40]

    def resident_after(calls):
        for _ in range(calls):
            assert wm.dtw(x, y, max_distance=0.1) == np.inf
        return psutil.Process().memory_info().rss

    before = resident_after(1000)
    assert resident_after(1_000_000) < before + 2e6


def a_long_windowed_pair_needs_little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 100_000_000,) * 2)
    assert wm.dtw(LONG[0], LONG[0], window=100, n_jobs=1) == 0


if __name__ == "__main__":
    globals()[sys.argv[1]]()
