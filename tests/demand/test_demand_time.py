"""Zones, changes of the clocks, gaps and partial days."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from demand_tables import COUNTS, left_out, orders, slots, wide
from warpmatch.datasets import make_demand
from warpmatch.demand import cluster, read_days

FEW = COUNTS // 20


def steady(first, zone, frequency):
    """Five local days at one rate."""
    start = pd.Timestamp(first)
    times = pd.date_range(start, start + pd.Timedelta("5D"), freq=frequency, tz=zone)[:-1]
    return pd.DataFrame({"time": times, "orders": 6})


CHANGES = [
    ("Europe/Berlin", "2024-03-29", 23),
    ("Europe/Berlin", "2024-10-25", 25),
    ("America/Santiago", "2024-04-04", 25),  # at midnight
    ("Asia/Kathmandu", "2024-04-04", 24),
]


@pytest.mark.parametrize(("zone", "first", "hours"), CHANGES)
@pytest.mark.parametrize("form", ["typed", "offsets", "utc", "bare utc", "bare local"])
@pytest.mark.parametrize("is_log", [False, True])
def test_a_day_of_23_or_25_hours_is_like_the_others(zone, first, hours, form, is_log):
    table = steady(first, zone, "144s" if is_log else "30min")
    time, options = table.time.dt, {"tz": zone}
    if form in ("typed", "offsets"):
        table["time"], options = table.time if form == "typed" else table.time.astype(str), {}
    elif form == "utc":
        table["time"] = time.tz_convert("UTC").dt.strftime("%FT%TZ")
    elif form == "bare utc":
        table["time"], options["utc"] = time.tz_convert(None), True
    else:
        table["time"] = time.tz_localize(None)
    days = read_days(table, value="orders", bin="1h", **options)
    hourly = 150 if is_log else 12
    assert_array_equal(days.values, np.full((5, 24), hourly))
    assert_array_equal(days.totals, np.array([24, 24, hours, 24, 24]) * hourly)
    assert (str(days.dates[0]), days.left_out) == (first, ())


@pytest.mark.parametrize("first", ["2024-03-29", "2024-10-25"])
def test_a_table_on_the_local_clock_needs_no_zone(first):
    table = steady(first, "Europe/Berlin", "30min")
    days = read_days(table.assign(time=table.time.dt.tz_localize(None)))
    assert_array_equal(days.values, np.full((5, 48), 6))


def test_mixed_zones_need_a_choice_and_utc_is_pointed_out():
    table = slots()
    instants = table.time.dt.tz_localize("UTC")
    assert "are in UTC" in read_days(table.assign(time=instants)).notes[-1]
    texts = instants.astype(str).where(
        table.index % 2 == 0, instants.dt.tz_convert("+08:00").astype(str)
    )
    with pytest.raises(ValueError, match=r"rows 1 and 2 .* --tz"):
        read_days(table.assign(time=texts))
    assert_array_equal(read_days(table.assign(time=texts), tz="UTC").values, COUNTS)


@pytest.mark.parametrize(("table", "counts"), [(slots(), COUNTS), (orders(), FEW)])
def test_a_day_that_starts_at_four(table, counts):
    days = read_days(table, day_start="04:00", bin="1h")
    assert_array_equal(days.values, counts.ravel()[4:-20].reshape(20, 24))
    assert (days.times[0], days.times[-1]) == ("04:00", "03:00")
    assert [first for first, _, _ in left_out(days)] == ["2023-12-31", "2024-01-21"]


@pytest.mark.parametrize("minutes", [":00", ""])
def test_columns_that_run_past_midnight(minutes):
    table = wide([f"{(h + 6) % 24}{minutes}" for h in range(24)])
    assert_array_equal(read_days(table, day_start="6").values, COUNTS)


def test_an_empty_slot_of_a_log_is_zero():
    counts = FEW.copy()
    counts[4, 6:20] = counts[9] = 0
    days = read_days(orders(counts), bin="1h")
    assert_array_equal(days.values, counts)


def test_a_missing_slot_of_a_table_is_filled_with_its_peak():
    table = slots().astype({"orders": float})
    table.loc[3 * 24 + 8, "orders"] = np.nan
    days = read_days(table.drop(index=[3 * 24 + 7]))
    assert_allclose(days.values[3, 7:9].sum(), COUNTS[3, 7:9].sum(), rtol=0.25)
    assert days.totals[3] == COUNTS[3].sum() - COUNTS[3, 7:9].sum()
    assert_array_equal(np.delete(days.values, 3, 0), np.delete(COUNTS, 3, 0))


def test_partial_and_gappy_days_are_listed_and_not_unusual():
    table = slots().drop(index=[*range(9), *range(56, 62), *range(96, 144), 503])
    result = cluster(table)
    assert left_out(result.groups[0].days) == [
        ("2024-01-01", "2024-01-01", "partial day: 9 of 24 slots are missing"),
        ("2024-01-03", "2024-01-03", "6 of 24 slots are missing"),
        ("2024-01-05", "2024-01-06", "no rows"),
        ("2024-01-21", "2024-01-21", "partial day: 1 of 24 slots are missing"),
    ]
    assert len(result.days) == 16
    assert len(read_days(table, max_gaps=0.25).dates) == 17


def test_a_log_that_starts_late_stops_early_and_has_a_stray_date():
    log = orders()
    log = log[log.time.between("2024-01-01 09:00", "2024-01-21 15:00")]
    days = read_days(
        pd.concat([log, pd.DataFrame({"time": [pd.Timestamp("2009-01-01 00:02")]})]), bin="1h"
    )
    assert_array_equal(days.values, FEW[1:-1])
    assert left_out(days) == [
        ("2009-01-01", "2009-01-01", "only stray orders"),
        ("2009-01-02", "2023-12-31", "no rows"),
        ("2024-01-01", "2024-01-01", "partial day: no orders before 09:00"),
        ("2024-01-21", "2024-01-21", "partial day: no orders from 15:00"),
    ]


def test_a_few_orders_just_outside_a_log_add_no_days():
    strays = pd.to_datetime(["2023-12-28 00:10", "2023-12-28 23:10", "2024-01-22 08:00"])
    log = orders().query("time >= '2024-01-01 09:00'")
    days = read_days(pd.concat([log, pd.DataFrame({"time": strays})]), bin="1h")
    assert_array_equal(days.values, FEW[1:])
    assert left_out(days) == [
        ("2023-12-28", "2023-12-28", "only stray orders"),
        ("2023-12-29", "2023-12-31", "no rows"),
        ("2024-01-01", "2024-01-01", "partial day: no orders before 09:00"),
        ("2024-01-22", "2024-01-22", "only stray orders"),
    ]


def test_a_table_that_omits_its_zeros():
    counts = COUNTS // 300
    table = slots(counts).query("orders > 0")
    assert any("--zero-gaps" in note for note in read_days(table).notes)
    assert_array_equal(read_days(table, zero_gaps=True).values, counts)
    blanks = slots(np.where(counts > 0, counts, np.nan))
    assert_array_equal(read_days(blanks, zero_gaps=True).values, counts)


def test_opening_hours_are_not_gaps():
    counts = FEW * np.isin(np.arange(24), range(9, 17))
    assert_array_equal(read_days(orders(counts), bin="1h").values, counts)
    counts[5, 20] = 4  # one late evening
    assert_array_equal(read_days(slots(counts).query("orders > 0")).values, counts)


def test_a_sum_of_districts_lacks_a_slot_that_one_lacks():
    table = pd.concat(
        [slots().assign(zone="a"), slots().assign(zone="b").drop(index=range(30, 40))]
    )
    assert left_out(read_days(table)) == [
        ("2024-01-02", "2024-01-02", "10 of 24 slots are missing")
    ]


@pytest.mark.parametrize(("share", "minutes"), [(1, 10), (10, 20), (60, 60)])
def test_the_slot_of_a_log_suits_its_volume(share, minutes):
    counts = make_demand(4, random_state=0).counts // share
    assert read_days(orders(counts)).slot == minutes * 60
