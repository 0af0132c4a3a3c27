"""Times warpmatch beside its peers, after checking that they give the same answer."""

import pickle
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
SECONDS_EACH = 0.5
LONGER_THAN_COMPILING = 30


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


@dataclass
class Row:
    """One piece of work. Each callable does all of it and returns its answer.

    `target` is the least ratio of the fastest peer's time to ours. `check(ours, theirs)` raises
    if two answers differ.
    """

    name: str
    ours: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    target: float | None = None
    check: Callable = assert_close


@dataclass
class InWildboar:
    """A peer that runs, and is timed, in wildboar's own environment."""

    call: Callable

    def measure(self):
        import cloudpickle

        serve = (
            "import pickle, sys; from benches.harness import measure;"
            "answer, seconds = measure(pickle.load(sys.stdin.buffer));"
            "pickle.dump((answer, seconds), sys.stdout.buffer)"
        )
        python = ROOT / ".venv-wildboar/bin/python"
        sent = cloudpickle.dumps(self.call)
        done = subprocess.run(
            [python, "-c", serve], input=sent, stdout=subprocess.PIPE, cwd=ROOT, check=True
        )
        return pickle.loads(done.stdout)


def _seconds(call, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        answer = call()
    return answer, (time.perf_counter() - start) / repeats


def measure(call):
    """The answer, and the least time of a call over some batches.

    The first batch may include a peer's compilation, so it stands alone only if it is very long.
    """
    if hasattr(call, "measure"):  # It runs elsewhere, and times itself.
        return call.measure()
    answer, best = _seconds(call, 1)
    spent = SECONDS_EACH if best > LONGER_THAN_COMPILING else 0.0
    while spent < SECONDS_EACH:
        repeats = max(1, int(0.01 / best))
        seconds = _seconds(call, repeats)[1]
        best, spent = min(best, seconds), spent + seconds * repeats
    return answer, best


def _resident(key):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(key))


def peak_memory(call):
    """How far one call raises the process's resident memory, in bytes. Linux only."""
    import ctypes

    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = _resident("VmRSS")
    call()
    return _resident("VmHWM") - before


def show_time(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}" if seconds * scale < 999 else f"999 {unit}"


HEADER = (
    "| Work | warpmatch | Memory | Fastest peer | Its time | Ratio | Target |\n"
    "|---|---|---|---|---|---|---|"
)


def run(row, *, verbose=False):
    """The row's line of a Markdown table."""
    answer, ours = measure(row.ours)
    cells = [row.name, show_time(ours), f"{peak_memory(row.ours) / 1e6:.0f} MB"]
    times = {}
    for name, peer in row.peers.items():
        theirs, times[name] = measure(peer)
        try:
            row.check(answer, theirs)
        except AssertionError as error:
            raise SystemExit(f"{row.name}: {name} gives another answer\n{error}") from None
        if verbose:
            print(f"    {name}: {show_time(times[name])}", flush=True)
    if times:
        fastest = min(times, key=times.get)
        ratio = times[fastest] / ours
        target = f"{row.target:g}x" + (" missed" * (ratio < row.target)) if row.target else ""
        cells += [
            fastest,
            show_time(times[fastest]),
            f"{ratio:.{2 if ratio < 10 else 0}f}x",
            target,
        ]
    return "| " + " | ".join(cells + [""] * (7 - len(cells))) + " |"
