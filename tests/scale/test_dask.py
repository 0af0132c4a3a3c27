"""On a real cluster of worker processes, on loopback."""

import os
import signal
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

import cases
import warpmatch as wm
from warpmatch._scale import remote

X = [walk[: 20 + k % 9] for k, walk in enumerate(np.tile(cases.walks((100, 30)), (2, 1)))]


@pytest.fixture(scope="module")
def cluster():
    shape = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": 100}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **shape) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def client(cluster, monkeypatch):
    monkeypatch.setattr(remote, "TILE_EFFORT", 500_000)
    cluster.wait_for_workers(2, timeout=60)
    return cluster


def killing(client, victims):
    """A progress callback that kills some workers in mid-job."""
    pids = list(client.run(os.getpid).values())[:victims]

    def progress(done, total):
        while pids and 3 * done > total:
            os.kill(pids.pop(), signal.SIGKILL)

    progress.pending = pids
    return progress


@pytest.mark.parametrize("victims", [0, 1, 2])
def test_a_file_survives_the_death_of_workers(client, tmp_path, victims):
    progress = killing(client, victims)
    matrix = wm.pairwise_to_file(
        X, tmp_path / "matrix.npy", client=client, window=3, progress=progress, timeout=120
    )
    assert not progress.pending
    assert np.array_equal(matrix, wm.pairwise(X, condensed=True, window=3))


@pytest.mark.parametrize(
    ("queries", "k", "options"),
    [(1, 150, {}), (90, 3, {"max_distance": 5}), (200, 1, {"window": 2})],
)
def test_nearest_is_the_same_as_at_home(client, queries, k, options):
    progress = killing(client, queries == 200)
    found = wm.nearest(X[:queries], X, k, client=client, progress=progress, timeout=120, **options)
    assert all(map(np.array_equal, found, wm.nearest(X[:queries], X, k, **options)))


def test_the_series_go_once_and_few_tiles_fly(client, tmp_path, monkeypatch):
    sent, flying, scatter = [], [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda *a, **k: sent.append(1) or scatter(*a, **k))
    wm.pairwise_to_file(
        X, tmp_path / "m.npy", client=client, progress=lambda *_: flying.append(len(client.futures))
    )
    assert sent == [1]
    assert len(flying) > 20
    assert max(flying) <= 10


def test_a_job_moves_between_a_cluster_and_home(client, tmp_path):
    with pytest.raises(ZeroDivisionError):
        wm.pairwise_to_file(
            X,
            tmp_path / "m.npy",
            client=client,
            progress=lambda done, total: 1 // (2 * done < total),
        )
    assert np.array_equal(
        wm.pairwise_to_file(X, tmp_path / "m.npy"), wm.pairwise(X, condensed=True)
    )


@pytest.mark.parametrize("entry", ["pairwise_to_file", "nearest"])
def test_workers_stop_when_the_caller_does(client, tmp_path, entry):
    endless = cases.walks((3, 2_000_000))
    second = tmp_path / "m.npy" if entry == "pairwise_to_file" else endless[::-1] ** 2

    def working():
        return any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())

    def progress(done, total):
        if working():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        getattr(wm, entry)(endless, second, client=client, progress=progress)
    patience = time.monotonic() + 30  # One pair takes minutes.
    while working():
        assert time.monotonic() < patience
        time.sleep(0.05)


def test_bad_input_is_refused_at_home(client, tmp_path):
    with pytest.raises(ValueError, match=r"X\[200\] has a missing"):
        wm.nearest(X, [*X, [np.nan]], client=client)
    with pytest.raises(TypeError, match="client must be"):
        wm.pairwise_to_file(X, tmp_path / "m.npy", client="localhost")
