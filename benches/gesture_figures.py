"""The figures and pictures of docs/gestures.md.

Set WARPMATCH_DATA, and run `python -m benches.gesture_figures [PART ...]`.
"""

import sys
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage
from skimage import data
from sklearn.base import clone
from sklearn.datasets import load_sample_images
from sklearn.svm import SVC

from benches.data import public
from benches.harness import ROOT
from warpmatch import gesture
from warpmatch._run import Run
from warpmatch.gesture import GestureClassifier, _summary, plot


@cache
def photos(name):
    """The pixels, labels and people of a set."""
    folder = public({"digits": "gesture_digits", "letters": "gesture_asl_7users"}[name])
    paths, labels = gesture.read_folder(folder)
    pixels, labels = [gesture.read_photo(path) for path in paths], np.array(labels)
    if name == "digits":
        return pixels, labels, None
    return pixels, labels, np.array(gesture.read_groups(folder / "labels.csv", paths))


@cache
def scraps():
    """Squares of photos with no hand: a face, a cat, a cup on a table, a temple and a flower."""
    rng, squares = np.random.default_rng(1), []
    for scene in data.astronaut(), data.chelsea(), data.coffee(), *load_sample_images().images:
        for side in rng.integers(100, 300, 40):
            top, left = rng.integers(np.array(scene.shape[:2]) - side)
            squares.append(scene[top : top + side, left : left + side])
    return squares


def splits(name):
    """The training photos of each split; the rest are for testing."""
    _, labels, people = photos(name)
    if people is not None:
        return [people != person for person in np.unique(people)]
    each = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    rngs = map(np.random.default_rng, range(100, 105))
    chosen = ([rng.permutation(indices)[:50] for indices in each] for rng in rngs)
    return [np.isin(np.arange(len(labels)), indices) for indices in chosen]


@cache
def described(name, skin, copies):
    """Features do not depend on the split, so they are made once."""
    return GestureClassifier(skin=skin, copies=copies)._study(photos(name)[0], Run(), strict=True)


def trained(name, model, train):
    studied = described(name, model.skin, model.copies)
    return clone(model)._learn(studied.take(train), photos(name)[1][train], Run()), studied


def accuracy():
    models = {
        "defaults": GestureClassifier(),
        "maomp": GestureClassifier("maomp"),
        "no copies": GestureClassifier(copies=0),
        "plain PCA": GestureClassifier(weighted=False),
        "fixed ellipse": GestureClassifier(skin="fixed"),
        "no segmentation": GestureClassifier(skin="none"),
        "paper": GestureClassifier.paper(),
    }
    for name in ("digits", "letters"):
        labels, right = photos(name)[1], {}
        for title, settings in models.items():
            for train in splits(name):
                model, studied = trained(name, settings, train)
                new = studied.take(~train)
                verdicts = model._judge(new, Run())
                answers = {title: verdicts.labels}
                if title == "defaults":
                    svm = SVC(C=10).fit(model.atoms_, model.classes_[model.src_.atom_classes_])
                    answers["RBF SVM"] = svm.predict(model.projection_.transform(new.views[:, 0]))
                for key, answer in answers.items():
                    right.setdefault(key, []).append(answer == labels[~train])
        for key, each in right.items():
            means = [part.mean() for part in each]
            print(f"{name}, {key}: {np.mean(means):.1%}, {min(means):.1%} to {max(means):.1%}")


def walled(photo, hand, wall):
    return photo * hand + (1 - hand) * wall


def cluttered(photo, hand, rng):
    scrap = Image.fromarray(scraps()[rng.integers(len(scraps()))])
    return walled(photo, hand, np.asarray(scrap.resize(photo.shape[1::-1])))


def off_centre(photo, hand, rng):
    """The photo and its mask, somewhere in a frame three times as wide."""
    room = 2 * len(photo)
    margins = [*((before, room - before) for before in rng.integers(room, size=2)), (0, 0)]
    return np.pad(photo, margins), np.pad(hand, margins)


def with_forearm(photo, rng):
    """The bottom row drawn out by up to the photo's height."""
    return np.pad(photo, [(0, rng.integers(len(photo))), (0, 0), (0, 0)], "edge")


def conditions():
    print("Digits, first split, with only the test photos changed: accuracy")
    pixels, labels, _ = photos("digits")
    train = splits("digits")[0]
    test, rng = np.flatnonzero(~train)[::4], np.random.default_rng(0)
    hands = [gesture.skin_mask(pixels[i])[..., None] for i in test]
    changes = {
        "none": lambda p, hand: p,
        "a quarter as bright": lambda p, hand: p * 0.25,
        "warm": lambda p, hand: p * [1, 0.8, 0.6],
        "cool": lambda p, hand: p * [0.7, 0.85, 1],
        "green": lambda p, hand: p * [0.8, 1, 0.8],
        "darker skin": lambda p, hand: p * (1 - hand * [0.5, 0.6, 0.62]),
        "dark wall": lambda p, hand: walled(p, hand, [15, 15, 25]),
        "wood-coloured wall": lambda p, hand: walled(p, hand, [190, 150, 100]),
        "tight crop": lambda p, hand: p[ndimage.find_objects(np.intp(hand[..., 0] > 0.5))[0]],
        "small and off-centre": lambda p, hand: walled(*off_centre(p, hand, rng), 190),
        "bare forearm": lambda p, hand: with_forearm(p, rng),
        "clutter": lambda p, hand: cluttered(p, hand, rng),
        "small in clutter": lambda p, hand: cluttered(*off_centre(p, hand, rng), rng),
    }
    models = [trained("digits", GestureClassifier(skin=s), train)[0] for s in ("adaptive", "fixed")]
    for title, change in changes.items():
        new = [np.uint8(change(pixels[i], hand)) for i, hand in zip(test, hands, strict=True)]
        print(title, *(f"{m.skin} {m.score(new, labels[test]):.1%}" for m in models), sep=", ")


def rejection():
    print("Unknown, among known gestures / gestures left out of training / scraps of other photos")
    for name in ("digits", "letters"):
        labels, parts = photos(name)[1], ([], [], [])
        known = np.isin(labels, np.delete(np.unique(labels), np.s_[1::3]))
        for train in splits(name):
            model, studied = trained(name, GestureClassifier(), train & known)
            for part, which in zip(parts[:2], (known, ~known), strict=True):
                part.extend(model._judge(studied.take(~train & which), Run()).confidence)
            parts[2].extend(a.confidence for a in model.recognise(scraps()) if not a.error)
        for bar in (0.3, 0.4, 0.6, 0.8):
            print(f"{name}, {bar}:", " / ".join(f"{np.mean(np.less(p, bar)):.1%}" for p in parts))


def claims():
    for name in ("digits", "letters"):
        result = gesture.compare(*photos(name))
        print(f"\n{name}", *_summary.comparison_lines(result), sep="\n")
        if name == "digits":
            save(plot.comparison(result, figure=figure(11, 7)), "gesture-solvers")


def stages():
    save(plot.stages(gesture.make_hands()[0][2], figure=figure(9, 2.6)), "gesture-stages")


def figure(*size):
    return Figure(figsize=size, layout="constrained")


def save(picture, name):
    picture.savefig(ROOT / f"docs/figures/{name}.png", dpi=80)


if __name__ == "__main__":
    for part in (accuracy, conditions, rejection, claims, stages):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
