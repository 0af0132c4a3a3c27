"""Tables whose right reading is known, because they are written from it."""

import numpy as np
import pandas as pd

from warpmatch.datasets import make_demand

COUNTS = make_demand(21, slot_minutes=60, random_state=0).counts


def slots(counts=COUNTS, start="2024-01-01"):
    times = pd.date_range(start, periods=counts.size, freq=pd.Timedelta("1D") / counts.shape[1])
    return pd.DataFrame({"time": times, "orders": counts.ravel()})


def orders(counts=COUNTS // 20, start="2024-01-01"):
    """One row an order, shuffled."""
    random, table = np.random.default_rng(0), slots(counts, start)
    times = table.time.repeat(table.orders).to_numpy()
    times = times + random.integers(0, 86400 // counts.shape[1], len(times)).astype("m8[s]")
    return pd.DataFrame({"time": random.permutation(times)})


def wide(names):
    table = pd.DataFrame(COUNTS, columns=names)
    table.insert(0, "date", pd.date_range("2024-01-01", periods=len(COUNTS)))
    return table


def left_out(days):
    return [(str(first), str(last), reason) for first, last, reason in days.left_out]
