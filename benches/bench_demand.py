"""From a file to kinds of days, beside a script of pandas, dtaidistance and SciPy.

Both sides use plain DTW, because dtaidistance has no parallelogram. Ours also finds each day's
lead and each cluster's peaks. Run as a module, this times one large log instead, each side in a
process of its own and with its imports:

python -m benches.bench_demand [ORDERS]
"""

import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

from benches.data import public
from benches.harness import ROOT, Row, assert_close

CLUSTERS = 4


def write_log(path, orders, days=365):
    """A year of simulated orders, unsorted within each day: 32 bytes an order."""
    import polars as pl

    from warpmatch.datasets import make_demand

    made, random, done = make_demand(days, random_state=0), np.random.default_rng(0), 0
    counts = random.multinomial(orders, (made.counts / made.counts.sum()).ravel()).reshape(days, -1)
    with open(path, "wb") as file:
        for date, day in zip(made.dates, counts, strict=True):
            seconds = np.repeat(np.arange(144) * 600, day) + random.integers(0, 600, day.sum())
            times = date.astype("datetime64[s]") + random.permutation(seconds).astype("m8[s]")
            columns = {
                "order_id": done + np.arange(len(times)),
                "time": times.astype("datetime64[ms]"),
                "district": random.integers(1, 67, len(times)),
            }
            pl.DataFrame(columns).write_csv(file, include_header=not done, datetime_format="%F %T")
            done += len(times)
    return path


def ours(path, by=None):
    from warpmatch import demand

    result = demand.cluster(path, CLUSTERS, by=by, window="none")
    days, _ = result.days, result.clusters
    return days["cluster"].to_numpy(), days["outlier_score"].to_numpy()


def _scripted(days):
    import pandas as pd
    from dtaidistance import dtw
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    distances = np.array(dtw.distance_matrix_fast(days, use_pruning=False, compact=True))
    labels = fcluster(linkage(distances, "average"), CLUSTERS, "maxclust")
    return pd.factorize(labels)[0], np.sort(squareform(distances))[:, 1:6].mean(axis=1)


def script_for_log(path, engine="c"):
    import pandas as pd

    times = pd.read_csv(path, usecols=["time"], parse_dates=["time"], engine=engine)["time"]
    slots = (times - times.min().normalize()).to_numpy() // np.timedelta64(10, "m")
    counts = np.bincount(slots, minlength=(slots.max() // 144 + 1) * 144)
    return _scripted(counts.reshape(-1, 144).astype(float))


def script_for_districts(path):
    import pandas as pd

    table = pd.read_csv(path, parse_dates=["timestamp"]).sort_values(["district", "timestamp"])
    days = (rows.to_numpy(float).reshape(-1, 144) for _, rows in table.groupby("district").demand)
    return tuple(map(np.concatenate, zip(*map(_scripted, days), strict=True)))


def same_days(ours, theirs):
    assert_close(ours[1], theirs[1])
    np.testing.assert_array_equal(ours[0], theirs[0])


def rows(threads):
    peer = "pandas, dtaidistance and SciPy"
    if districts := public("didi2016/demand.csv"):
        yield Row(
            "Kinds of days, 66 districts of 21 days",
            lambda: ours(districts, "district"),
            {peer: lambda: script_for_districts(districts)},
            target=3,
            # Districts with a handful of orders have tied distances, which SciPy breaks otherwise.
            check=lambda ours, theirs: assert_close(ours[1], theirs[1]),
        )
    with tempfile.TemporaryDirectory() as folder:
        log = cache(lambda: write_log(Path(folder, "orders.csv"), 2_000_000, days=91))
        yield Row(
            "Kinds of days, a log of 2 million orders",
            lambda: ours(log()),
            {peer: lambda: script_for_log(log())},
            target=3,
            check=same_days,
        )


def in_a_process(call, folder):
    """The answer, the seconds and the peak resident bytes of a whole process. Linux only."""
    saved = Path(folder, "answer.npz")
    code = (
        f"from benches.bench_demand import *; answer = {call};"
        "from benches.harness import _resident;"
        f"np.savez({str(saved)!r}, *answer, _resident('VmHWM'))"
    )
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
    seconds = time.perf_counter() - start
    with np.load(saved) as arrays:
        *answer, memory = arrays.values()
    return answer, seconds, memory


def large_log(path):
    from importlib.util import find_spec

    with tempfile.TemporaryDirectory() as folder:
        answer, seconds, memory = in_a_process(f"ours({str(path)!r})", folder)
        print(f"warpmatch: {seconds:.1f} s, {memory / 1e9:.2f} GB (target: 2)", flush=True)
        for engine in ["c"] + ["pyarrow"] * bool(find_spec("pyarrow")):
            theirs, slower, memory = in_a_process(
                f"script_for_log({str(path)!r}, {engine!r})", folder
            )
            same_days(answer, theirs)
            print(
                f"the script, with pandas' {engine} parser: {slower:.1f} s, {memory / 1e9:.2f} GB; "
                f"ratio {slower / seconds:.1f}x (target: 3)"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        orders = int(sys.argv[1]) if sys.argv[1:] else 50_000_000
        large_log(write_log(Path(scratch, "orders.csv"), orders))
