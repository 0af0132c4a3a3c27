import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import cases
import warpmatch as wm

ELASTIC = {"z_normalize": False, "open_begin": True, "open_end": True}


def greedy(candidates, k):
    """The best `(distance, start, stop)` that overlap no better one; ties end first."""
    taken = []
    for found in sorted(candidates, key=lambda found: (found[0], found[2], -found[1])):
        free = all(found[2] <= start or stop <= found[1] for _, start, stop in taken)
        if free and found[0] < np.inf:
            taken.append(found)
            if len(taken) == k:
                break
    return taken


def listed(matches):
    return list(zip(matches.distance, matches.start, matches.stop, strict=True))


def every_window(query, series, **options):
    n = len(query)
    windows = [series[start : start + n] for start in range(len(series) - n + 1)]
    distances = wm.pairwise([query], windows, **{"z_normalize": True, **options})[0]
    return [(distance, start, start + n) for start, distance in enumerate(distances)]


@st.composite
def recordings(draw, longest):
    query, *parts = draw(cases.collections(st.integers(3, longest), shortest=3))
    return query, np.concatenate([*parts, query[::-1]])


@pytest.mark.usefixtures("vector_level")
@settings(max_examples=120)
@given(
    recordings(20),
    st.sampled_from([1, 2, 5, 1000]),
    cases.options() | cases.options(variants=False) | cases.options(steps=cases.PATTERNS),
    st.booleans(),
)
def test_sliding_equals_brute_force(given, k, options, z_normalize):
    options = {
        **options,
        "z_normalize": z_normalize,
        "open_begin": False,
        "open_end": False,
        "time_axis": 0,
    }
    try:
        expected = greedy(every_window(*given, **options), k)
    except ValueError as error:
        assume("no warping path" not in str(error))
        raise
    assert listed(wm.search(*given, k, **options)) == expected


@pytest.mark.parametrize("k", [1, 7])
@pytest.mark.parametrize("trouble", ["none", "offset", "flat", "spike", "tiny"])
def test_running_statistics_survive_a_long_troubled_recording(trouble, k):
    series = cases.walks(30_000)
    query = series[20_000:20_040] + cases.walks(40, seed=1) / 9
    series = {
        "none": series,
        "offset": series / 1000 + 1e9,
        "flat": np.where(np.arange(30_000) % 5000 < 2500, 1e9, series),
        "spike": np.where(np.arange(30_000) % 997 == 0, 1e15, series),
        "tiny": series * 1e-170,
    }[trouble]
    assert listed(wm.search(query, series, k, window=4)) == greedy(
        every_window(query, series, window=4), k
    )


def test_a_flat_query_finds_the_flat_stretches_in_order():
    series = np.r_[np.arange(5), np.full(10, 1e9 + 0.1), np.arange(5)]
    assert listed(wm.search([2] * 4, series, None, max_distance=0)) == [(0, 5, 9), (0, 9, 13)]


@pytest.mark.usefixtures("vector_level")
@settings(max_examples=40)
@given(
    st.integers(0, 2**32),
    st.integers(1, 5),
    st.sampled_from([1, 3, 99]),
    cases.COSTS,
    st.sampled_from([0, 0.5]),
    st.booleans(),
)
def test_elastic_equals_brute_force(seed, n, k, cost, penalty, tied):
    rng = np.random.default_rng(seed)
    query, series = (
        rng.integers(0, 3, (size, 2)) if tied else rng.normal(size=(size, 2)) for size in (n, 25)
    )
    options = {"cost": "manhattan" if tied else cost, "penalty": penalty, "time_axis": 0}
    stretches = [(start, stop) for stop in range(1, 26) for start in range(stop)]
    distances = wm.pairwise([query], [series[a:b] for a, b in stretches], **options)[0]
    expected = greedy([(d, *stretch) for d, stretch in zip(distances, stretches, strict=True)], k)
    assert listed(wm.search(query, series, k, **options, **ELASTIC)) == expected


def one_by_one(query, series, k):
    """Each match by aligning the query with every stretch that is still free."""
    free, taken = [(0, len(series))], []
    for _ in range(k):
        aligned = [
            (wm.align(query, series[a:b], open_begin=True, open_end=True), a, b)
            for a, b in free
            if a < b
        ]
        if not aligned:
            break
        best, a, b = min(aligned, key=lambda found: (found[0].distance, found[1]))
        taken.append((best.distance, a + best.path[0, 1], a + best.path[-1, 1] + 1))
        free = [gap for gap in free if gap != (a, b)] + [(a, taken[-1][1]), (taken[-1][2], b)]
    return taken


def test_elastic_over_many_chunks_and_with_a_match_longer_than_one():
    query, series = cases.walks(20, seed=1), np.random.default_rng(0).normal(size=200_000) * 2
    series[30_000:110_019] = np.r_[query[:10], np.full(80_000, query[10]), query[11:]]
    found = listed(wm.search(query, series, 12, **ELASTIC))
    assert found[0] == (0, 30_000, 110_019)
    assert found == one_by_one(query, series, 12)


@pytest.mark.parametrize("seed", range(4))
def test_elastic_on_plateaus_where_many_matches_share_a_start(seed):
    rng = np.random.default_rng(seed)
    parts = [np.r_[5, rng.normal(size=size) * 1e-3, 3] for size in rng.integers(5, 3000, 5)]
    query, series = [5, 0, 0, 3 * (seed % 2)], np.concatenate(parts)
    assert listed(wm.search(query, series, 30, **ELASTIC)) == one_by_one(query, series, 30)


def test_elastic_goes_on_after_the_start_of_a_huge_plateau():
    found = wm.search([5, 0, 0], np.r_[5, np.zeros(2_000_000)], 3, **ELASTIC)
    assert listed(found) == [(0, 0, 2), (5, 2, 3), (5, 3, 4)]


def test_indices_are_the_callers_own():
    series = [9, np.nan, 9, 1, 2, np.nan, 4, 7, 9, 9]
    assert listed(wm.search([1, 2, 4], series, missing="drop")) == [(0, 3, 7)]
    assert listed(wm.search([1, 2, 3, 4], series, missing="interpolate")) == [(0, 3, 7)]
    slopes = wm.search([11, 12, 14, 17], series, missing="drop", derivative=True, **ELASTIC)
    assert listed(slopes) == [(0, 4, 7)]


@pytest.mark.parametrize(
    ("query", "series", "options", "message"),
    [
        ([1, 2, 3], [1, 2], {}, "query has 3 points, more than the series' 2"),
        ([1], [], {}, "series is empty"),
        ([], [1], {}, "query is empty"),
        ([1, 2], np.ones((5, 2)), {}, "query has 1 channels where 2"),
        ([1, 2], np.r_[np.ones(50_000), np.nan], {}, "series .*NaN. at position 50000"),
        ([1], [1], {"k": None}, "max_distance"),
        ([1], [1], {"k": 0}, "k must be"),
        ([1], [1], {"open_end": True}, "together"),
        ([1], [1], {"open_begin": True, "open_end": True}, "z_normalize=False"),
        ([1], [1], {**ELASTIC, "normalize": "path"}, "normalize='path' has no meaning"),
    ],
)
def test_bad_input(query, series, options, message):
    with pytest.raises(ValueError, match=message):
        wm.search(query, series, **options)


def test_heartbeats_are_found_in_a_real_ecg(data):
    ecg = np.load(data / "ecg_mitdb100/mlii.npy")
    beats = pd.read_csv(data / "ecg_mitdb100/beats.csv").iloc[:, 0].to_numpy()
    matches = wm.search(ecg[beats[10] - 50 : beats[10] + 78], ecg, k=len(beats), window=0.1)
    peaks = np.sort(matches.start + 50)
    misses = np.abs(beats[:, None] - peaks).min(axis=1) > 18  # 50 ms
    assert misses.mean() < 0.005
