"""Cluster three weeks of simulated ride-hailing demand, and print the kinds of days."""

import argparse
import shutil
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from warpmatch.cli._output import add_output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clusters", type=int, metavar="N", help="how many (default: automatic)")
    parser.add_argument("--seed", type=int, default=0, help="of the simulation (default: 0)")
    add_output(parser, "write the report here (default: in a new temporary folder)")


def run(arguments: argparse.Namespace) -> None:
    from warpmatch import datasets, demand

    made = datasets.make_demand(random_state=arguments.seed)
    result = demand.cluster(demand.Days(made.dates, made.counts.astype(float)), arguments.clusters)
    result = replace(result, title="Simulated ride-hailing orders")
    if arguments.out:
        page = result.save(arguments.out, overwrite=arguments.overwrite)
        print(f"{result.summary()}\n\nReport: {page}")
        return
    print(result.summary(), end="\n\n", flush=True)
    try:
        import_module("warpmatch.demand._report")
    except ImportError as error:
        print(f"No report was written; {error}")
        return
    folder = Path(tempfile.mkdtemp(prefix="warpmatch-demo-"))
    try:
        print(f"Report: {result.save(folder)}")
    except BaseException:
        shutil.rmtree(folder)
        raise
