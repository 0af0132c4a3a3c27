"""Hypothesis strategies for series and options."""

import numpy as np
from hypothesis import strategies as st

import warpmatch as wm

# Short ones, and those around every lane width and strip height.
LENGTHS = st.integers(1, 10) | st.sampled_from([15, 16, 17, 23, 24, 25, 31, 32, 33, 40, 65])


def walks(shape, seed=0):
    """Random walks along the second axis, or the only one."""
    steps = np.random.default_rng(seed).normal(size=shape)
    return steps.cumsum(axis=min(1, steps.ndim - 1))


@st.composite
def collections(draw, count, lengths=LENGTHS, shortest=1):
    """Series with the same channels: either full of ties, or with none."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    channels, tied = draw(st.sampled_from([(), (), (2,), (3,)])), draw(st.booleans())
    sizes = draw(st.lists(lengths, min_size=1, max_size=3))
    shapes = [(max(shortest, sizes[k % len(sizes)]), *channels) for k in range(draw(count))]
    return [rng.integers(0, 3, s).astype(float) if tied else rng.normal(size=s) for s in shapes]


def pairs(**limits):
    return collections(st.just(2), **limits)


RADII = st.integers(0, 20) | st.sampled_from([0.0, 0.07, 0.1, 0.5])
WINDOWS = st.one_of(
    st.none(),
    RADII,
    st.builds(wm.Band, RADII, st.sampled_from(["strict", "slanted"])),
    st.builds(wm.Parallelogram, st.sampled_from([1, 1.1, 1.5, 2, 3, 7.3])),
)
COSTS = st.sampled_from(["sqeuclidean", "euclidean", "manhattan", "cosine"])
PATTERNS = st.one_of(
    st.sampled_from(wm.StepPattern.names()),
    st.builds(
        wm.StepPattern.rabiner_juang, st.integers(1, 7), st.sampled_from("abcd"), st.booleans()
    ),
    st.builds(wm.StepPattern.warp, st.integers(1, 3), st.sampled_from([1, 1.5])),
)


@st.composite
def regions(draw, n, m):
    """Rough edges about the diagonal, which need not be monotone."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    centre, slack = np.linspace(0, m - 1, n).astype(int), m // n + 2
    lo, hi = centre - rng.integers(0, 2 * slack, n), centre + slack + rng.integers(0, 9, n)
    return wm.Region(lo.clip(0), hi.clip(max=m))


@st.composite
def options(draw, *, steps=None, variants=True, one_path=False):
    """Any options that go together. Series need 3 points if there are `variants`."""
    optional = {
        "cost": COSTS,
        "root": st.booleans(),
        "normalize": st.sampled_from(["path", "length", "path_after_root"]),
        "window": WINDOWS,
        "penalty": st.sampled_from([0.25, 1.0, 0.1]),
    }
    if variants:
        optional |= {
            "derivative": st.booleans(),
            "phase_weight": st.sampled_from([0.0, 0.05, 1.0]),
            "max_distance": st.sampled_from([0.0, 1.0, 3.0, 6.0]),
        }
    drawn = draw(st.fixed_dictionaries({} if steps is None else {"step": steps}, optional=optional))
    if drawn.get("normalize") == "path_after_root":
        drawn["root"] = True
    extra = draw(st.sampled_from([None, None, "open", "independent"])) if variants else None
    if extra == "open":
        drawn.pop("window", None)
        step = drawn.get("step", "symmetric1")
        step = wm.StepPattern.named(step) if isinstance(step, str) else step
        drawn["open_end"] = draw(st.booleans())
        drawn["open_begin"] = draw(st.booleans()) and step.normalization in (None, "n")
    by_path = drawn.get("normalize") in ("path", "path_after_root")
    if extra == "independent" and not (one_path or by_path or drawn.get("cost") == "cosine"):
        drawn["channels"] = "independent"
    return drawn
