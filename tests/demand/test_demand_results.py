import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import warpmatch as wm
from demand_tables import COUNTS, orders, slots
from warpmatch.datasets import make_demand
from warpmatch.demand import Days, cluster

MADE = make_demand(28, random_state=1)
DAYS = Days(MADE.dates, MADE.counts)


def bumps(*hours):
    """One day for each hour, with a single peak at it."""
    clock = np.arange(144) / 6
    values = [10 + 100 * np.exp(-((clock - hour) ** 2)) for hour in hours]
    return Days(MADE.dates[: len(hours)], values)


def test_the_tables_describe_the_simulated_kinds():
    result = cluster(DAYS)
    days, clusters = result.days, result.clusters
    assert adjusted_rand_score(MADE.kinds, days.cluster) == 1
    assert list(days.weekday) == list(days.date.dt.strftime("%a"))
    assert list(days.unusual) == list(MADE.kinds == "storm")
    assert MADE.kinds[MADE.dates == days.nearest_usual[16]] == "working"
    assert list(clusters.loc[0, "Mon":"Sun"]) == [1, 0, 0, 0, 0, 4, 4]
    assert [peak[:2] for peak in clusters.peak_times[1]] in (["08", "17"], ["08", "18"])
    profile = result.profiles.query("cluster == 1")
    assert_allclose(profile["mean"], MADE.counts[MADE.kinds == "working"].mean(axis=0))
    assert_array_equal([profile.typical], MADE.counts[MADE.dates == clusters.typical_date[1]])


@pytest.mark.parametrize(
    ("window", "meant"), [("parallelogram", wm.Parallelogram()), ("1h", 6), ("none", None), (2, 2)]
)
@pytest.mark.parametrize("shape", [False, True])
def test_the_score_is_the_mean_raw_distance_to_five_days(window, meant, shape):
    distances = [[wm.dtw(x, y, window=meant) for y in MADE.counts] for x in MADE.counts]
    scores = cluster(DAYS, window=window, shape=shape).days.outlier_score
    assert_allclose(scores, np.sort(distances)[:, 1:6].mean(axis=1))


def test_a_weekend_is_not_unusual_in_a_fortnight():
    assert not cluster(Days(MADE.dates[1:15], MADE.counts[1:15])).days.unusual.any()


def test_clusters_of_noise_are_called_weak():
    noise = np.random.default_rng(0).poisson(5, (28, 144))
    assert "weakly separated" in cluster(Days(MADE.dates, noise)).summary()
    assert "weakly separated" not in cluster(DAYS).summary()


def test_shape_sees_through_growth():
    calm = MADE.kinds != "storm"
    grown = Days(MADE.dates[calm], (MADE.counts * np.geomspace(1, 20, 28)[:, None])[calm])
    assert adjusted_rand_score(MADE.kinds[calm], cluster(grown, 2, shape=True).days.cluster) == 1
    assert adjusted_rand_score(MADE.kinds[calm], cluster(grown, 2).days.cluster) < 0.5


def test_an_early_day_leads_and_a_busy_day_does_not():
    days = bumps(*[12] * 20, 11, 12.5, 12)
    days.values[-1] *= 2
    assert_allclose(cluster(days, 1).days.lead_minutes[-4:], [0, 60, -30, 0], atol=6)


def test_a_peak_across_midnight_is_one_peak():
    days = bumps(12, 12, 12)
    rolled = Days(days.dates, np.roll(days.values, 71, axis=1))
    assert cluster(rolled).clusters.peak_times[0] == ["23:50"]


@pytest.mark.parametrize("shape", [False, True])
def test_days_with_nothing_in_them(shape):
    result = cluster(Days(MADE.dates, np.zeros((28, 24))), shape=shape)
    assert not result.days[["cluster", "outlier_score", "unusual", "lead_minutes"]].any(axis=None)
    assert "no peak" in result.summary()


@pytest.mark.parametrize("shape", [False, True])
def test_new_days_join_their_kind(shape):
    made = make_demand(42, slot_minutes=60, random_state=5)
    known = cluster(slots(), 3, shape=shape)
    new = known.assign(slots(made.counts[21:], "2024-01-22")[:-5]).assigned
    assert list(new.cluster[:-1]) == [
        {"rest": 0, "working": 1, "storm": 2}[k] for k in made.kinds[21:-1]
    ]
    assert list(new.date[new.unusual.fillna(False)].astype(str)) == ["2024-02-07"]
    assert new.reason.iloc[-1].startswith("partial day")
    assert known.assigned.empty


def test_one_new_day_is_read_like_the_known_ones():
    known, today = cluster(orders(COUNTS // 5)), orders(COUNTS[1:2] // 20, "2024-02-06")
    assert known.assign(today).assigned.reason.isna().all()
    morning = today[today.time < "2024-02-06 12:00"]
    assert known.assign(morning).assigned.reason[0].startswith("partial day")
    with pytest.raises(ValueError, match="144 slots"):
        cluster(slots()).assign(DAYS)


def test_what_a_new_day_lacks_is_not_taken_for_zero():
    today = slots(COUNTS[1:2], "2024-02-06").astype(str)
    today.loc[7:9, "orders"] = "offline"
    result = cluster(slots()).assign(today, skip_bad_rows=True)
    assert result.assigned.reason[0].startswith("partial day")
    assert "New days: Skipped 3 unreadable" in result.summary()


def test_a_group_with_too_few_days_is_listed():
    table = pd.concat(
        [slots().assign(zone=10), slots().assign(zone=9), slots()[:48].assign(zone=1)]
    )
    result = cluster(table, by="zone")
    assert list(result.days.group.unique()) == ["9", "10"]
    assert list(result.left_out.group) == ["1", "1"]
    new = result.assign(table).assigned
    assert list(new.cluster[2:]) == list(result.days.cluster)
    assert list(new.reason[:2]) == ["its group has no known days"] * 2


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"n_clusters": 29}, ValueError, "only 28"),
        ({"n_clusters": 0}, ValueError, "at least 1"),
        ({"window": "wide"}, ValueError, "window"),
        ({"window": "5min"}, ValueError, "shorter than a slot"),
        ({"bin": "1h"}, TypeError, "already read"),
        ({"day_strat": "4"}, TypeError, "day_start"),
        ({"timeout": 1e-9}, TimeoutError, "timeout"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        cluster(DAYS, **arguments)


def test_progress_covers_the_reading_and_can_stop_it(monkeypatch):
    monkeypatch.setattr("warpmatch.demand._reading.tally._LONG", 100)
    reports, log = [], orders()
    cluster(log, progress=lambda *report: reports.append(report))
    assert (len(log), len(log)) in reports

    def stop(done, total):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        cluster(log, progress=stop)


def purity(days, is_working):
    table = pd.crosstab(days.cluster, np.asarray(is_working))
    return table.max(axis=1).sum() / len(days)


def test_the_papers_clusters(data):
    result = cluster(data / "didi2016/demand.csv", 4, where={"district": 8}, compare=True)
    found = sorted(sorted(days.date.dt.day) for _, days in result.days.groupby("cluster"))
    working = [4, 5, 6, 7, 8, 11, 12, 13, 14, 15, 18, 19, 21]
    assert found == [[1, 2, 3, 9, 10, 17], working, [16], [20]]
    assert result.days.lead_minutes.idxmax() == 0  # New Year's Day runs early, as the paper says
    agreement = result.comparison.groupby("method").agreement.first()
    assert agreement["DTW"] < agreement["Euclidean"] < agreement["parallelogram DTW"] == 1
    days = cluster(data / "didi2016/demand.csv", where={"district": 8}).days
    assert purity(days, np.is_busday(days.date.to_numpy("M8[D]"), holidays=["2016-01-01"])) == 1


def test_the_taxi_anomalies(data):
    days = cluster(data / "nyc_taxi_nab/nyc_taxi.csv").days
    labels = json.loads((data / "nyc_taxi_nab/anomalies.json").read_text())["labels"]
    assert {label[:10] for label in labels} <= set(
        days.nlargest(10, "outlier_score").date.astype(str)
    )
    holidays = "2014-07-04 2014-09-01 2014-11-27 2014-12-25 2015-01-01 2015-01-19"
    assert (
        purity(days, np.is_busday(days.date.to_numpy("M8[D]"), holidays=holidays.split())) >= 0.94
    )


def test_bicycles_by_shape(data):
    days = cluster(data / "bike_sharing/hour.csv", value="cnt", shape=True).days
    working = pd.read_csv(data / "bike_sharing/day.csv", index_col="dteday").workingday
    assert purity(days, working[days.date.astype(str)]) >= 0.94


def test_a_log_of_trips_as_it_is(data):
    result = cluster(data / "nyc_trips/trips.csv")
    assert (len(result.days), result.days.total.sum()) == (31, 6432)
    assert list(result.left_out.date.astype(str)) == ["2019-02-28"]
