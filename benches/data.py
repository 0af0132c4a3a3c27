"""Inputs for the benchmarks."""

import os
from pathlib import Path

import numpy as np


def walks(*shape, seed=0):
    """Random walks along the second axis, or the only one."""
    steps = np.random.default_rng(seed).normal(size=shape)
    return steps.cumsum(axis=min(1, steps.ndim - 1))


def ragged(count, shortest, longest):
    lengths = np.random.default_rng(1).integers(shortest, longest + 1, count)
    return [walk[:n].copy() for walk, n in zip(walks(count, longest), lengths, strict=True)]


def public(name):
    """A path in the folder of public data, or None if there is no such folder."""
    folder = os.environ.get("WARPMATCH_DATA")
    return Path(folder, name) if folder else None
