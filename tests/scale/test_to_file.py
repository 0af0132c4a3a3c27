import errno
import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import cases
import warpmatch as wm
from warpmatch import _core
from warpmatch._input import prepare
from warpmatch._options import parse
from warpmatch._run import Run
from warpmatch._scale import store, to_file

X = cases.walks((120, 20))
EXPECTED = wm.pairwise(X, condensed=True)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(to_file, "_TILE_BYTES", 4000)
    return tmp_path / "matrix.npy"


def contents(path):
    return {
        file.name: file.read_bytes() for file in path.parent.iterdir() if file.suffix != ".lock"
    }


def interrupt(path, series=X, **options):
    def halfway(done, total):
        if 2 * done > total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wm.pairwise_to_file(series, path, progress=halfway, **options)


def assert_unfinished_then_resumed(path):
    assert not path.exists()
    with pytest.raises(ValueError, match="pickled"):
        np.load(f"{path}.partial")
    seen = []
    wm.pairwise_to_file(X, path, progress=lambda done, total: seen.append(done))
    assert 0 < seen[0] < seen[-1] == len(EXPECTED)
    assert np.array_equal(np.load(path), EXPECTED)
    assert sorted(file.name for file in path.parent.iterdir()) == [
        "matrix.npy",
        "matrix.npy.warpmatch",
    ]


@pytest.mark.parametrize(
    "series", [X, X[:1], X[:2], [x[: 5 + k % 15] for k, x in enumerate(X)], cases.walks((50, 9, 2))]
)
@pytest.mark.parametrize(
    "options",
    [{}, {"window": 2, "dtype": np.float32}, {"precision": "single", "z_normalize": True}],
)
def test_the_file_holds_the_condensed_matrix(path, series, options):
    expected = wm.pairwise(series, condensed=True, **options)
    for _ in ("written", "opened again"):
        matrix = wm.pairwise_to_file(series, path, **options)
        assert isinstance(matrix, np.memmap)
        assert not matrix.flags.writeable
        assert matrix.dtype == expected.dtype
        assert np.array_equal(matrix, expected)


def test_resuming_after_an_interrupt(path):
    interrupt(path)
    assert_unfinished_then_resumed(path)


def in_a_child(path, prelude, progress="None"):
    script = f"""if True:
        import os, resource, sys, cases, warpmatch as wm
        from warpmatch._scale import to_file
        to_file._TILE_BYTES = 4000
        {prelude}
        wm.pairwise_to_file(cases.walks((120, 20)), sys.argv[1], progress={progress})
    """
    environment = {**os.environ, "PYTHONPATH": os.path.dirname(cases.__file__)}
    return subprocess.run(
        [sys.executable, "-Bc", script, path],
        env=environment,
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_resuming_after_kill_9(path):
    child = in_a_child(path, "", "lambda done, total: 2 * done > total and os.kill(os.getpid(), 9)")
    assert child.returncode == -signal.SIGKILL
    assert_unfinished_then_resumed(path)


def test_resuming_after_the_disk_filled_in_mid_tile(path):
    child = in_a_child(path, "resource.setrlimit(resource.RLIMIT_FSIZE, (30_001, 30_001))")
    assert "OSError" in child.stderr
    assert_unfinished_then_resumed(path)


def test_resuming_just_before_the_final_rename(path):
    wm.pairwise_to_file(X, path)
    path.rename(f"{path}.partial")
    assert np.array_equal(wm.pairwise_to_file(X, path), EXPECTED)


def test_a_disk_that_is_too_small_is_refused_at_once(path, monkeypatch):
    monkeypatch.setattr(store.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(OSError, match="57,120 more bytes") as raised:
        wm.pairwise_to_file(X, path)
    assert raised.value.errno == errno.ENOSPC
    assert not contents(path)


@pytest.mark.parametrize("begin", [interrupt, lambda path: wm.pairwise_to_file(X, path)])
@pytest.mark.parametrize(
    ("series", "options"),
    [
        (X[::-1], {}),
        (X.reshape(120, 10, 2), {}),
        (X, {"window": 3}),
        (X, {"root": False}),
        (X, {"dtype": "f4"}),
        (X, {"precision": "single"}),
    ],
)
def test_another_job_is_refused(path, begin, series, options):
    begin(path)
    before = contents(path)
    with pytest.raises(FileExistsError, match="other series or options"):
        wm.pairwise_to_file(series, path, **options)
    assert contents(path) == before


def test_the_same_job_may_be_spelt_another_way(path):
    interrupt(path, window=3)
    matrix = wm.pairwise_to_file(
        X.tolist(), str(path), window=wm.Band(3), root=True, penalty=0, n_jobs=1
    )
    assert np.array_equal(matrix, wm.pairwise(X, window=3, condensed=True))


@pytest.mark.parametrize("suffix", ["", ".partial", ".warpmatch"])
def test_an_unrelated_file_is_refused(path, suffix):
    path.with_name(path.name + suffix).write_text("[1]")
    with pytest.raises(FileExistsError, match="left as it is"):
        wm.pairwise_to_file(X, path)
    assert contents(path) == {path.name + suffix: b"[1]"}


def test_files_that_changed_are_refused_and_a_deleted_one_is_made_again(path):
    wm.pairwise_to_file(X, path)
    np.save(path, EXPECTED + 1)
    with pytest.raises(FileExistsError, match="was changed"):
        wm.pairwise_to_file(X, path)
    path.unlink()
    interrupt(path, window=1)
    os.truncate(f"{path}.partial", 1000)
    with pytest.raises(FileExistsError, match="was changed"):
        wm.pairwise_to_file(X, path, window=1)


def test_a_second_writer_is_refused(path):
    refused = []

    def meddle(done, total):
        if not refused:
            with pytest.raises(BlockingIOError, match="another job is writing"):
                wm.pairwise_to_file(X, path)
            refused.append(in_a_child(path, "").stderr)

    assert np.array_equal(wm.pairwise_to_file(X, path, progress=meddle), EXPECTED)
    assert "another job is writing" in refused[0]


def test_a_record_of_version_1_resumes_and_a_newer_one_is_refused(path):
    record = {
        "format": "warpmatch.pairwise_to_file",
        "version": 1,
        "fingerprint": "9fc5e759b7a89042e18ba9c87a834e0ac745db26c478c36dabf704b21b7ee301",
        "entries": 3,
        "done": 2,
        "sample": "f851fe5ea9d6874d2657e7d2191a4946063496ff2e3f552c0982576a4a259e0d",
    }
    path.with_suffix(".npy.partial").write_bytes(
        bytes(128) + np.array([30.0, 70.0], "<f8").tobytes()
    )
    series, options = [[0], [3], [7, 7]], {"window": 1, "cost": "euclidean"}
    path.with_suffix(".npy.warpmatch").write_text(json.dumps({**record, "version": 2}))
    with pytest.raises(FileExistsError, match="newer version 2"):
        wm.pairwise_to_file(series, path, **options)
    path.with_suffix(".npy.warpmatch").write_text(json.dumps(record))
    assert wm.pairwise_to_file(series, path, **options).tolist() == [30, 70, 8]


def test_agnes_reads_the_file_and_leaves_it_alone(path):
    matrix = wm.pairwise_to_file(X, path)
    before = contents(path)
    for source in (matrix, np.load(path, mmap_mode="r+")):
        assert np.array_equal(
            wm.AGNES(4, metric="precomputed").fit_predict(source), wm.AGNES(4).fit_predict(X)
        )
    assert contents(path) == before


@pytest.mark.parametrize("n", [46_342, 65_537, 100_000])
def test_condensed_rows_beyond_32_bits(n):
    parsed, out = parse({}), np.empty(6)
    (series,) = prepare(parsed, Run(), X=np.arange(n, dtype=float)[:, None] ** 2)
    _core.fill_matrix(parsed.core, series, None, (n - 4, n), False, out, None)
    assert out.tolist() == [j * j - i * i for i in range(n - 4, n) for j in range(i + 1, n)]
