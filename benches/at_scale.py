"""Jobs that take minutes and gigabytes: `python -m benches.at_scale [file] [dask] [stopping]`."""

import os
import signal
import sys
import tempfile
import threading
import time

import numpy as np

import warpmatch as wm
from benches.data import walks
from benches.harness import ROOT, peak_memory


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def to_file(X, **controls):
    """The seconds that the matrix takes, after checking its first and last rows."""
    with tempfile.TemporaryDirectory(dir=ROOT) as folder:
        taken = seconds(lambda: wm.pairwise_to_file(X, f"{folder}/matrix.npy", **controls))
        matrix = np.load(f"{folder}/matrix.npy", mmap_mode="r")
        assert np.array_equal(matrix[: len(X) - 1], wm.pairwise(X[:1], X[1:])[0])
        assert np.array_equal(matrix[-45:], wm.pairwise(X[-10:], condensed=True))
    return taken


def file():
    X, taken = walks(50_000, 48), []
    memory = peak_memory(lambda: taken.append(to_file(X)))
    rate = len(X) ** 2 / 2 * 48**2 / taken[0]
    in_memory = max(
        12_000**2 / 2 * 48**2 / seconds(lambda: wm.pairwise(X[:12_000], condensed=True))
        for _ in range(2)
    )
    print(
        f"50,000 x 48 to a 10 GB file: {taken[0]:.0f} s and {memory / 1e6:.0f} MB, "
        f"{rate / 1e9:.1f} billion cells a second, {rate / in_memory:.0%} of the in-memory rate"
    )


def dask():
    from distributed import Client, LocalCluster

    sample = walks(1000, 250)
    for_a_minute = len(sample) * (60 / seconds(lambda: wm.pairwise(sample, n_jobs=2))) ** 0.5
    X = walks(int(round(for_a_minute, -2)), 250)
    local = to_file(X, n_jobs=2)
    shape = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **shape) as cluster, Client(cluster) as client:
        remote = to_file(X, client=client)
    print(
        f"{len(X):,} x 250: two threads {local:.0f} s, "
        f"two Dask workers {remote:.0f} s ({local / remote:.0%})"
    )


def stopping():
    sys.path.insert(0, str(ROOT / "tests"))
    from long_jobs import ENDLESS, quick_results

    def lateness(call, error, due):
        start = time.perf_counter()
        try:
            call()
        except error:
            return time.perf_counter() - start - due
        raise AssertionError("the job finished")

    quick_results()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name, call in ENDLESS.items():
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        interrupted = lateness(call, KeyboardInterrupt, 0.5)
        timed_out = lateness(lambda call=call: call(timeout=0.5), TimeoutError, 0.5)
        print(
            f"{name}: stops {interrupted * 1e3:.0f} ms after Ctrl-C, "
            f"{timed_out * 1e3:.0f} ms after its timeout"
        )


if __name__ == "__main__":
    for job in (stopping, file, dask):
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            job()
