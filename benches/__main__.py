"""`python -m benches [SUITE ...]`. A suite is a module `bench_*.py` whose `rows` yields `Row`s."""

import argparse
import os
import re
import warnings
from importlib import import_module
from pathlib import Path

SUITES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))

parser = argparse.ArgumentParser(description="Time warpmatch beside its peers.")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
parser.add_argument("-k", default="", help="only the rows whose name matches this pattern")
parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
parser.add_argument("--alone", action="store_true", help="leave the peers out")
parser.add_argument("--verbose", action="store_true", help="show every peer's time")
parser.add_argument("--without", default="", help="peers to leave out, with commas between")
arguments = parser.parse_args()

# Every library gets the same threads, and OpenBLAS its best kernels. Both are read at import.
for library in ("WARPMATCH", "OMP", "OPENBLAS", "NUMBA", "RAYON"):
    os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
for override in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(override, None)

warnings.simplefilter("ignore")  # The peers' would break up the tables.
harness = import_module("benches.harness")
for suite in arguments.suites or SUITES:
    print(f"\n## {suite}, {arguments.threads} threads\n\n{harness.HEADER}")
    for row in import_module(f"benches.bench_{suite}").rows(arguments.threads):
        if re.search(arguments.k, row.name):
            for peer in list(row.peers) if arguments.alone else arguments.without.split(","):
                row.peers.pop(peer, None)
            print(harness.run(row, verbose=arguments.verbose), flush=True)
