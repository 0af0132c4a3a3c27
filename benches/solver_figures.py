"""The recovery table and the pictures of docs/solvers.md: `python -m benches.solver_figures`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import warpmatch as wm

FOLDER = Path(__file__).parent.parent / "docs/figures"
TOLD = ["omp", "gomp", "romp", "sp", "cosamp"]
NOT_TOLD = ["swomp", "stomp", "samp", "maomp", "l1"]
SPARSITIES = range(5, 55, 5)

rng = np.random.default_rng(0)
atoms = rng.normal(size=(250, 100))
atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)


def plant(sparsity, count):
    codes = rng.normal(size=(count, len(atoms)))
    codes[:, sparsity:] = 0
    return rng.permuted(codes, axis=1)


def recovery(solver, sparsity, truth):
    n_nonzero = sparsity if solver in TOLD else None
    coef = wm.sparse_encode(truth @ atoms, atoms, solver, n_nonzero=n_nonzero).coef
    return 100 * np.mean(np.linalg.norm(coef.toarray() - truth, axis=1) < 1e-6)


def draw_recovery():
    truths = {sparsity: plant(sparsity, 500) for sparsity in SPARSITIES}
    figure = Figure((9, 3.4), layout="constrained")
    panels = {"Told the sparsity": TOLD, "Not told": NOT_TOLD}
    for ax, (title, solvers) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for solver, marker in zip(solvers, "osD^v", strict=True):
            rates = [recovery(solver, *problem) for problem in truths.items()]
            ax.plot(SPARSITIES, rates, marker=marker, markersize=4, label=solver)
            print(f"| `{solver}` |", " | ".join(f"{rate:.0f}" for rate in rates[1::2]), "|")
        ax.set(title=title, xlabel="atoms in the signal", ylabel="recovered exactly (%)")
        ax.legend()
    figure.savefig(FOLDER / "recovery.png", dpi=100)


def draw_traces():
    signals = plant(25, 500) @ atoms
    figure = Figure((9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    for solver in ("maomp", "samp"):
        codes = wm.sparse_encode(signals, atoms, solver, trace=True)
        trace, steps = codes.trace[0], np.arange(1, codes.n_iter[0] + 1)
        left.step(steps, trace.sparsity, where="mid", label=solver)
        right.plot(steps, trace.residual_norm / np.linalg.norm(signals[0]), marker=".")
        start = np.median([trace.sparsity[0] for trace in codes.trace])
        print(f"{solver}: starts at {start:g}, {codes.n_iter.mean():.0f} iterations")
    left.axhline(25, color="grey", linestyle=":", label="true sparsity")
    left.set(xlabel="iteration", ylabel="sparsity tried")
    right.set(xlabel="iteration", ylabel="relative residual")
    left.legend()
    figure.savefig(FOLDER / "maomp.png", dpi=100)


draw_recovery()
draw_traces()
