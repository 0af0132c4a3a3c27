"""`cluster` and `read_days`."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any, Unpack

import warpmatch as wm
from warpmatch import _checks
from warpmatch._run import Progress, Run
from warpmatch.demand import _kinds
from warpmatch.demand._days import MOST_DAYS, Days, without_all
from warpmatch.demand._input import as_groups
from warpmatch.demand._options import ReadOptions, seconds, show_length
from warpmatch.demand._result import Result


def read_days(
    source: Any,
    *,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[ReadOptions],
) -> Days:
    """Read a table of demand as one series a day.

    Parameters
    ----------
    source
        A pandas or Polars DataFrame, or the path of a CSV, TSV, Parquet or Excel file. A row is an
        order, a time slot or a day.
    time, hour, value
        The columns of the time (or date), of the time of day and of the amount. Each is found
        unaided where only one can be meant. In a log with no `value`, rows are counted.
    where
        Keep the rows that have these values, as `{"district": 8}` or `{"district": [8, 9]}`.
    rows : {"orders", "slots"}
        What a row is, where the times do not show it.
    bin
        The slot length, as "10min" or "1h". By default a table keeps its own, and a log gets one
        that suits its volume.
    day_start
        When a day begins, as "04:00".
    tz, utc
        The zone whose days are wanted, and whether times that name no zone are in UTC.
    max_gaps
        The share of its slots that a day may lack, 0.1 by default. Beyond it, the day is left out.
    zero_gaps
        In a table of counts, take an absent or blank slot as zero, not as missing.
    time_format
        A format of `strptime`, for times in an unusual spelling.
    date_order : {"dmy", "mdy", "ymd"}
    decimal : {".", ","}
        These settle ambiguous dates and numbers.
    encoding, separator, header_row, sheet
        For files that need them. Rows count from 1.
    skip_bad_rows
        Leave unreadable rows out, with a note, instead of raising `ValueError`.

    Examples
    --------
    >>> import pandas as pd
    >>> from warpmatch import demand
    >>> times = pd.date_range("2024-01-01", periods=8, freq="6h")
    >>> demand.read_days(pd.DataFrame({"time": times, "orders": range(8)})).values
    array([[0., 1., 2., 3.],
           [4., 5., 6., 7.]])
    """
    with Run(None, progress, timeout) as run:
        return as_groups(source, None, options, run)[0]


def cluster(
    source: Any,
    n_clusters: int | None = None,
    *,
    by: str | None = None,
    window: Any = "parallelogram",
    shape: bool = False,
    compare: bool = False,
    n_jobs: int | None = None,
    progress: Progress = None,
    timeout: float | None = None,
    **options: Unpack[ReadOptions],
) -> Result:
    """Find the kinds of days, by average linkage on DTW distances, and the unusual days.

    Parameters
    ----------
    source
        `Days`, or anything that `read_days` takes, with its options.
    n_clusters
        By default `AGNES` chooses.
    by
        A column. Each of its values, such as a district, is clustered on its own.
    window
        "parallelogram", "none", the furthest shift as a time such as "1h", or a window of `dtw`.
    shape
        Group the days after dividing each by its mean. Outlier scores stay on the raw values.
    compare
        Also cluster by Euclidean distance, plain DTW and parallelogram DTW, and time each.

    Examples
    --------
    >>> import pandas as pd
    >>> from warpmatch import datasets, demand
    >>> counts = datasets.make_demand(random_state=0).counts.ravel()
    >>> times = pd.date_range("2024-01-01", periods=len(counts), freq="10min")
    >>> days = demand.cluster(pd.DataFrame({"time": times, "orders": counts})).days
    >>> days.loc[days.unusual, ["date", "weekday", "cluster"]]
             date weekday  cluster
    16 2024-01-17     Wed        2
    """
    if n_clusters is not None:
        n_clusters = _checks.integer("the number of clusters", n_clusters, at_least=1)
    shape, compare = _checks.flag("shape", shape), _checks.flag("compare", compare)
    _window(window, 1)  # to refuse a bad one before a long read
    fewest = max(_kinds.FEWEST_DAYS, n_clusters or 0)
    with Run(n_jobs, progress, timeout) as run:
        every = as_groups(source, by, options, run)
        enough = [days for days in every if len(days.dates) >= fewest]
        _check_days(max(every, key=lambda days: len(days.dates)), fewest)
        window = _window(window, enough[0].slot)
        groups = []
        for days in enough:
            # With several groups, progress counts groups, not the pairs of each.
            stage = run if len(enough) == 1 else Run(**run.controls(progress=False))
            groups.append(_kinds.fit(days, n_clusters, window, shape, compare, stage))
            if stage is not run:
                run.advance(len(groups), len(enough))
    reason = f"its group has fewer than {fewest} whole days"
    skipped = (without_all(days, reason) for days in every if len(days.dates) < fewest)
    title = "Kinds of days" + (
        f" in {Path(source).name}" if isinstance(source, str | os.PathLike) else ""
    )
    return Result(tuple(groups), tuple(skipped), by, options, title)


def _check_days(days: Days, fewest: int) -> None:
    count = len(days.dates)
    if count > MOST_DAYS:
        raise ValueError(f"there are {count:,} days, and the limit is {MOST_DAYS:,}")
    if count < fewest:
        task = f"{fewest} clusters need" if fewest > _kinds.FEWEST_DAYS else "clustering needs"
        why = "".join(f"; {run.date} was left out ({run.reason})" for run in days.left_out[:2])
        raise ValueError(f"{task} at least {fewest} whole days, but there are only {count}{why}")


def _window(window: Any, slot: int) -> Any:
    if not isinstance(window, str | timedelta):
        wm.dtw([0], [0], window=None if isinstance(window, wm.Region) else window)
        return window
    named = {"parallelogram": wm.Parallelogram(), "none": None}
    if (name := str(window).lower()) in named:
        return named[name]
    length = seconds("a window other than parallelogram or none", window)
    if 0 < length < slot:
        raise ValueError(f"the window is shorter than a slot of {show_length(slot)}")
    return length // slot
