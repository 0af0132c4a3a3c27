import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cases
import warpmatch as wm

HERE = Path(__file__).parent
X = cases.walks((40, 30))


def python(*arguments, **environment):
    environment = {**os.environ, "PYTHONPATH": str(HERE.parent), **environment}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.skipif(sys.platform != "linux", reason="the scenarios use fork and /proc")
@pytest.mark.parametrize(
    "scenario",
    [
        "fork_after_parallel_work",
        "fork_during_parallel_work",
        "multiprocessing_and_joblib",
        "ctrl_c",
        "timeouts",
        "an_exception_from_progress",
        "an_address_space_cap",
        "another_thread_writing_to_the_input",
        "exit_while_daemon_threads_compute",
        "many_callers_share_one_pool",
        "cancelling_from_asyncio",
        "abandoned_calls_leak_nothing",
        "a_long_windowed_pair_needs_little_memory",
    ],
)
def test_in_its_own_interpreter(scenario):
    python(str(HERE / "scenarios.py"), scenario)


def test_importing_loads_only_numpy_and_starts_no_thread():
    script = """if True:
        import sys, numpy, psutil
        threads, modules = psutil.Process().num_threads(), set(sys.modules)
        import warpmatch
        warpmatch.dtw([1, 2], [2])
        new = {name.partition(".")[0] for name in set(sys.modules) - modules}
        started = psutil.Process().num_threads() - threads
        print(sorted(new - sys.stdlib_module_names - {"numpy"}), started)
    """
    assert python("-c", script) == "['warpmatch'] 0"


@pytest.mark.parametrize(
    ("ours", "openmp", "capped"),
    [("1", "8", True), ("", "1,4", True), ("999", "1", False), ("many", "", False)],
)
def test_the_environment_caps_the_default_threads_only(ours, openmp, capped):
    script = "from warpmatch._core import thread_count as t; print(t(-1), t(9999))"
    default, most = python("-c", script, WARPMATCH_NUM_THREADS=ours, OMP_NUM_THREADS=openmp).split()
    assert default == ("1" if capped else most)
    assert int(most) == wm._core.thread_count(9999)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_affinity_caps_the_threads():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert python("-c", f"{pin}; import warpmatch; print(warpmatch._core.thread_count(-1))") == "1"


def test_a_matrix_that_cannot_fit_is_refused_with_its_size_and_the_way_out():
    with pytest.raises(MemoryError, match=r"8,000,000,000,000 bytes.*pairwise_to_file"):
        wm.pairwise(np.zeros((1_000_000, 1)))


@pytest.mark.parametrize(
    ("call", "total"),
    [
        (lambda **controls: wm.dtw(X[0], X[1], **controls), 30),
        (lambda **controls: wm.pairwise(X, **controls), 780),
        (lambda **controls: wm.pairwise(X, X[:3], **controls), 120),
        (lambda **controls: wm.nearest(X[:2], X, **controls), 80),
        (lambda **controls: wm.search(X[0], X.ravel(), **controls), 1171),
        (lambda **controls: wm.barycenter(X, **controls), 30),
    ],
)
def test_progress_rises_to_its_total(call, total, capsys):
    seen = []
    call(progress=lambda *counts: seen.append(counts))
    assert seen == sorted(seen)
    assert seen[-1] == (total, total)
    call(progress=True)
    assert f"{total}/{total}" in capsys.readouterr().err


@pytest.mark.parametrize(
    "model",
    [
        wm.AGNES(3, window=wm.Parallelogram()),
        wm.KMeans(3, window=wm.Band(2)),
        wm.KNeighborsClassifier(dtw_options={"step": wm.StepPattern.warp(2)}),
        wm.SRC(),
    ],
)
def test_estimators_pickle(model):
    model.fit(X, np.arange(40) % 3)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X + 1), model.predict(X + 1))


def test_results_pickle():
    window = wm.Region([0] * 30, [30] * 30)
    results = (
        wm.align(X[0], X[1], window=window),
        wm.search(X[0], X.ravel(), 2),
        wm.sparse_encode(X[0], X),
    )
    alignment, matches, codes = pickle.loads(pickle.dumps(results))
    assert np.array_equal(alignment.accumulated_costs(), results[0].accumulated_costs())
    assert np.array_equal(matches.start, results[1].start)
    assert np.array_equal(codes.coef.toarray(), results[2].coef.toarray())
