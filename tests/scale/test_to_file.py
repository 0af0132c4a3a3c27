import errno
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cases
import warpmatch as wm
from warpmatch import _core
from warpmatch._input import prepare
from warpmatch._options import parse
from warpmatch._run import Run
from warpmatch._scale import remote, store, to_file

X = cases.walks((120, 20))
EXPECTED = wm.pairwise(X, condensed=True)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(to_file, "_TILE_BYTES", 4000)
    return tmp_path / "matrix.npy"


def contents(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir() if file.stat().st_size}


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
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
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


@pytest.mark.parametrize("suffix", ["", ".partial", ".warpmatch", ".warpmatch.lock"])
def test_an_unrelated_file_is_refused(path, suffix):
    path.with_name(path.name + suffix).write_text("[1]")
    with pytest.raises(FileExistsError, match="left as it is"):
        wm.pairwise_to_file(X, path)
    assert contents(path) == {path.name + suffix: b"[1]"}


@pytest.mark.parametrize("text", ["", "mine"])
def test_files_with_like_names_are_left_alone(path, text):
    others = [path.with_name(path.name + end) for end in (".lock", ".new", ".warpmatch.new")]
    for other in others:
        other.write_text(text)
    wm.pairwise_to_file(X, path)
    assert [other.read_text() for other in others] == [text] * 3


def fail_at_once(path):
    with pytest.raises(ValueError, match="overflows float32"):
        wm.pairwise_to_file(X * 1e50, path, dtype=np.float32)


def test_a_job_that_stored_nothing_gives_way(path):
    fail_at_once(path)
    assert np.array_equal(wm.pairwise_to_file(X, path), EXPECTED)


def test_a_file_in_the_place_of_an_empty_job_is_refused(path):
    fail_at_once(path)
    path.with_suffix(".npy.partial").write_text("mine" * 100)
    before = contents(path)
    for series, dtype in [(X, np.float64), (X * 1e50, np.float32)]:
        with pytest.raises(FileExistsError, match="left as it is"):
            wm.pairwise_to_file(series, path, dtype=dtype)
    assert contents(path) == before


def test_a_window_that_fails_a_late_pair_is_refused_before_any_work(path, monkeypatch):
    monkeypatch.setattr(remote, "TILE_EFFORT", 1)
    with pytest.raises(ValueError, match="no warping path joins series of lengths 9 and 20"):
        wm.pairwise_to_file([X[0, :14], X[1], X[2, :9]], path, window=wm.Parallelogram())
    assert np.array_equal(wm.pairwise_to_file(X[:3], path), wm.pairwise(X[:3], condensed=True))


def test_costly_rows_are_stored_in_parts(path, monkeypatch):
    def early(done, total):
        if done > 60:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(remote, "TILE_EFFORT", 10_000)
        with pytest.raises(KeyboardInterrupt):
            wm.pairwise_to_file(X, path, progress=early, n_jobs=1)
    assert 0 < json.loads(path.with_suffix(".npy.warpmatch").read_text())["done"] < len(X) - 1
    assert_unfinished_then_resumed(path)


@settings(max_examples=40)
@given(
    cases.collections(st.integers(2, 9), shortest=3), cases.options(), st.integers(1, 7), st.data()
)
def test_tiles_of_any_size_give_the_same_bits(monkeypatch, series, options, entries, data):
    monkeypatch.setattr(to_file, "_TILE_BYTES", 8 * entries)
    options |= {"time_axis": 0, "open_begin": False, "open_end": False, "window": 4}
    options["precision"] = data.draw(st.sampled_from(["double", "single"]))
    with tempfile.TemporaryDirectory() as folder:
        matrix = np.array(wm.pairwise_to_file(series, f"{folder}/matrix.npy", **options))
    assert np.array_equal(matrix, wm.pairwise(series, condensed=True, **options))


@pytest.mark.parametrize("shape", [(2, 2_000_000), (2000, 2000)])
@pytest.mark.parametrize("convert", [np.asarray, list])
def test_the_deadline_holds_while_the_input_is_read(path, monkeypatch, shape, convert):
    """On a clock that ticks at each look, reading the input is enough to run out of time."""
    clock = SimpleNamespace(monotonic=itertools.count().__next__)
    monkeypatch.setattr("warpmatch._run.time", clock)
    monkeypatch.setattr(to_file, "Store", None)
    with pytest.raises(TimeoutError):
        wm.pairwise_to_file(convert(np.zeros(shape)), path, timeout=100)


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
        "fingerprint": "d5a27b1b062d06c400970e133974626404c031d12f2db0f054dbf4bac9a5f5fe",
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
