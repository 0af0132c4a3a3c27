"""Simulated data for examples and tests. Nothing here is a measurement."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warpmatch import _checks

__all__ = ["Demand", "make_demand"]

_FIRST_DAY = np.datetime64("2024-01-01")  # a Monday, and a holiday
_MINUTES = 24 * 60
# For each kind of day, its peaks: the hour, the width in hours, and the orders an hour at the top.
_PEAKS = {
    "working": [(8.3, 0.8, 1900), (13.0, 2.5, 550), (18.0, 1.1, 1500), (21.5, 1.2, 650)],
    "rest": [(11.0, 2.0, 600), (16.5, 2.6, 850), (21.5, 1.4, 500)],
    "storm": [(8.3, 0.9, 2300), (13.0, 2.5, 800), (17.8, 1.9, 3600), (21.5, 1.2, 900)],
}
_QUIET_RATE = 60  # orders an hour, between the peaks


@dataclass(frozen=True, eq=False)
class Demand:
    """What `make_demand` returns.

    Attributes
    ----------
    counts : ndarray of shape (days, slots)
        The orders in each slot of each day.
    dates : ndarray of shape (days,), of datetime64[D]
    kinds : ndarray of shape (days,), of str
        What each day was simulated as: "working", "rest" or "storm".

    Examples
    --------
    >>> demand = make_demand(2, random_state=0)
    >>> print(demand.dates, demand.kinds)
    ['2024-01-01' '2024-01-02'] ['rest' 'working']
    """

    counts: NDArray[np.int64]
    dates: NDArray[np.datetime64]
    kinds: NDArray[np.str_]


def make_demand(
    n_days: int = 21,
    *,
    slot_minutes: int = 10,
    random_state: int | np.random.Generator | None = None,
) -> Demand:
    """Simulate a district's ride-hailing orders, from Monday 1 January 2024.

    Working days have two rush hours. Weekends and each 1 January have one broad afternoon peak.
    On the third Wednesday of every three weeks, a storm swells the evening rush. Each day's peaks
    come a little early or late, which is what DTW forgives, and the counts have Poisson noise.

    Parameters
    ----------
    n_days : int
    slot_minutes : int
        The length of a slot. It must divide the day's 1,440 minutes.
    random_state : int or numpy.random.Generator, optional
        The same seed gives the same data.

    Examples
    --------
    >>> from warpmatch.datasets import make_demand
    >>> make_demand(random_state=0).counts.shape
    (21, 144)
    """
    n_days = _checks.integer("n_days", n_days, at_least=1)
    slot_minutes = _checks.integer("slot_minutes", slot_minutes, at_least=1)
    if _MINUTES % slot_minutes:
        raise ValueError(f"slot_minutes must divide {_MINUTES}, which {slot_minutes} does not")
    if not isinstance(random_state, np.random.Generator | None):
        random_state = _checks.integer("random_state", random_state, at_least=0)
    random = np.random.default_rng(random_state)

    dates = _FIRST_DAY + np.arange(n_days).astype("timedelta64[D]")
    kinds = np.where(np.arange(n_days) % 21 == 16, "storm", "working")
    kinds[~np.is_busday(dates) | (dates == dates.astype("datetime64[Y]"))] = "rest"

    counts = np.empty((n_days, _MINUTES // slot_minutes), np.int64)
    hours = (np.arange(_MINUTES) + 0.5) / 60
    for day, kind in enumerate(kinds):
        centres, widths, tops = np.array(_PEAKS[kind]).T[:, :, None]
        centres = centres + random.normal(0, 0.3, centres.shape)
        hourly = _QUIET_RATE + (tops * np.exp(-0.5 * ((hours - centres) / widths) ** 2)).sum(axis=0)
        expected = hourly.reshape(-1, slot_minutes).sum(axis=1) / 60
        counts[day] = random.poisson(expected * random.lognormal(0, 0.04))
    return Demand(counts, dates, kinds)
