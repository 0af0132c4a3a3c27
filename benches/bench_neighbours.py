"""Nearest neighbours, subsequence search, averages and k-means."""

import numpy as np
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
from aeon.clustering import TimeSeriesKMeans as AeonKMeans
from aeon.clustering.averaging import petitjean_barycenter_average
from dtaidistance import dtw_barycenter
from dtaidistance.subsequence.dtw import subsequence_alignment
from sklearn.base import clone
from tslearn.barycenters import dtw_barycenter_averaging
from tslearn.clustering import TimeSeriesKMeans
from tslearn.metrics import dtw_subsequence_path
from tslearn.neighbors import KNeighborsTimeSeries

import warpmatch as wm
from benches.data import public, walks
from benches.harness import InWildboar, Row

ROUNDS = 10


def ucr(name):
    return [
        np.loadtxt(public(f"ucr/{name}/{name}_{part}.tsv"))[:, 1:].copy()
        for part in ("TEST", "TRAIN")
    ]


def nearest_rows(name, queries, X, threads):
    n = X.shape[1]
    for label, radius in [("10% band", -(-n // 10)), ("no window", None)]:

        def wildboar(radius=radius):
            from wildboar.distance import argmin_distance

            share = 1.0 if radius is None else (radius + 1.5) / n
            found = argmin_distance(
                queries, X, metric="dtw", metric_params={"r": share}, n_jobs=threads
            )
            return found.ravel()

        def aeon(radius=radius):
            window = {"window": None if radius is None else (radius + 0.5) / n}
            model = KNeighborsTimeSeriesClassifier(distance_params=window, n_jobs=threads)
            return model.fit(X, np.arange(len(X)) % 2).kneighbors(queries)[1].ravel()

        def tslearn(radius=radius):
            model = KNeighborsTimeSeries(
                1, metric_params={"sakoe_chiba_radius": radius}, n_jobs=threads
            )
            return model.fit(X).kneighbors(queries)[1].ravel()

        def ours(radius=radius):
            return wm.nearest(queries, X, window=radius)[1].ravel()

        peers = {"wildboar": InWildboar(wildboar), "aeon": aeon, "tslearn": tslearn}
        yield Row(f"1-NN, {name}, {label}", ours, peers, 6)
        matrix = {
            "own pairwise": lambda radius=radius: wm.pairwise(queries, X, window=radius).argmin(1)
        }
        yield Row(f"1-NN, {name}, {label}, against the matrix", ours, matrix, 1)


def classifier_rows(threads):
    X, queries = walks(400, 97), walks(50, 97, seed=1)
    y = (X[:, 40] > 0).astype(int)
    ours = wm.KNeighborsClassifier(3, window=9).fit(X, y)
    theirs = KNeighborsTimeSeriesClassifier(
        n_neighbors=3, distance_params={"window": 0.1}, n_jobs=threads
    ).fit(X, y)
    for asked in (queries[:1], queries):
        yield Row(
            f"3-NN classifier, {len(asked)} in 400 x 97, fitted",
            lambda asked=asked: ours.predict(asked),
            {"aeon": lambda asked=asked: theirs.predict(asked)},
            2,
        )
    yield Row(
        '3-NN classifier, window="auto" on 400 x 97',
        lambda: wm.KNeighborsClassifier(3, window="auto").fit(X, y),
    )


def search_row(name, series, n):
    query, series, radius = series[-n - 900 : -900].copy(), series[:600_000], -(-n // 10)

    def wildboar():
        from wildboar.distance import pairwise_subsequence_distance as distance

        band = {"r": (radius + 0.5) / n}
        return distance(query, series, metric="scaled_dtw", metric_params=band, return_index=True)[
            1
        ]

    return Row(
        f"search, {name}, query of {n}",
        lambda: wm.search(query, series, window=radius).start[0],
        {"wildboar": InWildboar(wildboar)},
        5,
    )


def elastic_row(series):
    query, series = series[150_000:150_256:2] + walks(128, seed=1) / 9, series[:200_000]
    return Row(
        "search of any length, 200,000 points",
        lambda: (
            wm.search(query, series, z_normalize=False, open_begin=True, open_end=True).stop[0] - 1
        ),
        {
            "dtaidistance": lambda: (
                subsequence_alignment(query, series, penalty=0, use_c=True).best_match().segment[1]
            ),
            "tslearn": lambda: dtw_subsequence_path(query, series)[0][-1][1],
        },
    )


def average_rows(name, X, threads):
    start, centres = X[0].copy(), X[:4].copy()

    def as_good(ours, theirs):
        # Ties break differently, and aeon keeps a round only if it gains.
        sums = np.square(wm.pairwise([ours, np.ravel(theirs)], X)).sum(axis=1)
        assert sums[0] <= 1.02 * sums[1], sums

    yield Row(
        f"barycenter, {name}, {ROUNDS} rounds",
        lambda: wm.barycenter(X, init=start, max_iter=ROUNDS, tol=0),
        {
            "tslearn": lambda: dtw_barycenter_averaging(
                X, init_barycenter=start[:, None], max_iter=ROUNDS, tol=0, n_jobs=threads
            ),
            "aeon": lambda: petitjean_barycenter_average(
                X[:, None], init_barycenter=start[None], max_iters=ROUNDS, tol=0, n_jobs=threads
            ),
            "dtaidistance": lambda: dtw_barycenter.dba_loop(
                X, start.copy(), ROUNDS, thr=None, use_c=True
            ),
        },
        8,
        as_good,
    )

    def no_worse(ours, theirs):
        sums = [np.square(wm.nearest(X, np.squeeze(found))[0]).sum() for found in (ours, theirs)]
        assert sums[0] <= 1.05 * sums[1], sums

    shared = {"max_iter": 4, "tol": 0, "n_jobs": threads}
    peers = {
        "aeon": (
            3,
            AeonKMeans(
                4,
                init=centres[:, None].copy(),
                distance="dtw",
                n_init=1,
                average_params={"max_iters": 3},
                **shared,
            ),
        ),
        # With DTW it ignores max_iter_barycenter, and takes up to 30 rounds.
        "tslearn": (30, TimeSeriesKMeans(4, init=centres[..., None], metric="dtw", **shared)),
    }
    for peer, (rounds, theirs) in peers.items():
        ours = wm.KMeans(4, init=centres, averaging_rounds=rounds, **shared)
        yield Row(
            f"k-means, {name}, 4 iterations of {rounds} rounds",
            lambda ours=ours: ours.fit(X).cluster_centers_,
            {peer: lambda theirs=theirs: clone(theirs).fit(X).cluster_centers_},
            8,
            no_worse,
        )


def rows(threads):
    walk = walks(650_000)
    yield from nearest_rows(
        "100 walks in 1,000 x 144", walks(100, 144, seed=1), walks(1000, 144), threads
    )
    yield from nearest_rows(
        "1 walk in 20,000 x 144", walks(1, 144, seed=1), walks(20_000, 144), threads
    )
    noise = np.diff(walks(540, 101))
    yield from nearest_rows("noise, 40 in 500 x 100", noise[:40], noise[40:], threads)
    yield from (search_row("600,000-point walk", walk, n) for n in (128, 360))
    yield elastic_row(walk)
    yield from classifier_rows(threads)
    yield from average_rows("200 walks of 144", walks(200, 144), threads)
    if public(""):
        for name in ("ItalyPowerDemand", "SyntheticControl", "GunPoint", "Lightning7"):
            yield from nearest_rows(name, *ucr(name), threads)
        ecg = np.load(public("ecg_mitdb100/mlii.npy")).astype(float)
        yield from (search_row("600,000 ECG points", ecg, n) for n in (128, 360))
        yield from average_rows("CBF", ucr("CBF")[0][:300], threads)
    recording = (
        np.random.default_rng(0).integers(-9, 10, 100_000_000, np.int16).cumsum(dtype=np.int32)
    )
    yield Row(
        "search, 100 million int32 points", lambda: wm.search(walk[:128], recording, 10, window=0.1)
    )
