"""Photos from file to label, beside a plain script. The real photos need WARPMATCH_DATA."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from benches.data import public
from benches.gesture_peer import Script
from benches.harness import Row
from warpmatch.gesture import GestureClassifier, make_hands, read_folder


@cache
def scratch():
    return tempfile.TemporaryDirectory()


def saved(photos, name, size=None):
    paths = [Path(scratch().name, f"{name}-{i}.jpg") for i in range(len(photos))]
    for photo, path in zip(photos, paths, strict=True):
        Image.fromarray(photo).resize(size or photo.shape[:2]).save(path, quality=90)
    return paths


@cache
def drawn():
    photos, labels, _ = make_hands(10, 4)
    return saved(photos, "known"), labels


@cache
def drawn_large(count, size):
    return *drawn(), saved(make_hands(count // 5, 1, random_state=1)[0], size[0], size)


@cache
def digits():
    paths, labels = map(np.array, read_folder(public("gesture_digits")))
    order = np.random.default_rng(0).permutation(len(paths))
    order = [i for i in order if paths[i].stat().st_size < 100_000]  # All but three are small.
    return paths[order[:500]], labels[order[:500]], paths[order[500:600]]


def mostly_agree(ours, theirs):
    assert np.mean(ours == theirs) >= 0.7, f"only {np.mean(ours == theirs):.0%} agree"


def row(name, data, model):
    ours = cache(lambda: model.fit(*data()[:2]))
    script = cache(lambda: Script(model, *data()[:2]))
    peers = {
        "scikit-image and OMP": lambda: script().predict(data()[2], gram=False),
        "scikit-image and Gram OMP": lambda: script().predict(data()[2], gram=True),
    }
    return Row(name, lambda: ours().predict(data()[2]), peers, target=2, check=mostly_agree)


def rows(threads):
    if public("gesture_digits"):
        yield row("100 photos of 100 x 100, defaults", digits, GestureClassifier())
        paper = GestureClassifier.paper(solver="omp", n_nonzero=40, rtol=0)
        yield row("100 photos of 100 x 100, the paper's OMP", digits, paper)
    for count, size in (50, (640, 480)), (5, (4000, 3000)):
        name = f"{count} drawn photos of {size[0]} x {size[1]}, defaults"
        yield row(name, lambda c=count, s=size: drawn_large(c, s), GestureClassifier())
