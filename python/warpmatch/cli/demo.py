"""Cluster three weeks of simulated ride-hailing demand, and print the kinds of days."""

import argparse
import textwrap

import numpy as np

import warpmatch as wm
from warpmatch.datasets import make_demand

_SLOT_MINUTES = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clusters", type=int, metavar="N", help="the number of groups (default: automatic)"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the simulation (default: 0)")


def run(arguments: argparse.Namespace) -> None:
    demand = make_demand(slot_minutes=_SLOT_MINUTES, random_state=arguments.seed)
    model = wm.AGNES(arguments.clusters, window=wm.Parallelogram()).fit(demand.counts)
    days = demand.dates.tolist()
    print(
        f"Simulated ride-hailing demand: {len(days)} days from {days[0].day} {days[0]:%B %Y}, "
        f"orders per {_SLOT_MINUTES} minutes.\n"
        "Grouped by average linkage on parallelogram DTW distances."
    )
    for label, medoid in enumerate(model.medoid_indices_):
        members = np.flatnonzero(model.labels_ == label)
        typical = demand.counts[medoid]
        hour, minute = divmod(int(typical.argmax()) * _SLOT_MINUTES, 60)
        print(f"\nGroup {label + 1}: {len(members)} day{'s' * (len(members) > 1)}")
        names = ", ".join(f"{days[i]:%a}_{days[i].day}" for i in members)
        print(textwrap.indent(textwrap.fill(names, 76), "  ").replace("_", " "))
        print(
            f"  typical day: {days[medoid]:%a} {days[medoid].day}, with {typical.sum():,} orders, "
            f"busiest at {hour:02}:{minute:02}"
        )
