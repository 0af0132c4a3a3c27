"""Readers for the public data sets."""

import numpy as np


def ucr(data, name):
    """The training series and labels, then the test series and labels."""
    tables = [np.loadtxt(data / "ucr" / name / f"{name}_{part}.tsv") for part in ("TRAIN", "TEST")]
    return [part for table in tables for part in (table[:, 1:], table[:, 0])]


def uea(data, name):
    """As `ucr`, with lists of `(time, channels)` series."""
    parts = []
    for part in ("TRAIN", "TEST"):
        text = (data / "uea" / name / f"{name}_{part}.ts").read_text().split("@data")[1]
        cases = [line.split(":") for line in text.split()]
        parts.append([np.loadtxt(case[:-1], delimiter=",").T for case in cases])
        parts.append([case[-1] for case in cases])
    return parts
