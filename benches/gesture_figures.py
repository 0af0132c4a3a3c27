"""The figures and pictures of docs/gestures.md.

Set WARPMATCH_DATA, and run `python -m benches.gesture_figures [PART ...]`.
"""

import sys
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from skimage import data
from sklearn.base import clone
from sklearn.datasets import load_sample_images
from sklearn.svm import SVC

from benches.data import public
from benches.harness import ROOT
from warpmatch import gesture
from warpmatch._run import Run
from warpmatch.gesture import GestureClassifier, _report, plot

TUNING_SIGNERS = ["user_3", "user_4", "user_5", "user_6"]


@cache
def photos(name):
    """The pixels, labels and people of a set, and which photos the defaults were tuned on."""
    folder = public({"digits": "gesture_digits", "letters": "gesture_asl_7users"}[name])
    paths, labels = gesture.read_folder(folder)
    pixels, labels = [gesture.read_photo(path) for path in paths], np.array(labels)
    if name == "letters":
        people = np.array(gesture.read_groups(folder / "labels.csv", paths))
        return pixels, labels, people, np.isin(people, TUNING_SIGNERS)
    # Files are numbered person by person, so every other run of ten is roughly half the people.
    ranks = np.concatenate([np.arange(n) for n in np.unique(labels, return_counts=True)[1]])
    return pixels, labels, None, ranks // 10 % 2 == 0


def splits(name):
    """The training photos of each split; the rest are for testing."""
    _, labels, people, _ = photos(name)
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
    print("Accuracy on all test photos / on those that took no part in tuning")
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
        _, labels, _, tuned = photos(name)
        right = {}
        for title, settings in models.items():
            for train in splits(name):
                model, studied = trained(name, settings, train)
                new = studied.take(~train)
                verdicts = model._judge(new, Run())
                answers = {title: verdicts.labels}
                if title == "defaults":
                    svm = SVC(C=10).fit(model.atoms_, model.classes_[model.src_.atom_classes_])
                    answers["never unknown"] = verdicts.nearest
                    answers["RBF SVM"] = svm.predict(model.projection_.transform(new.views[:, 0]))
                for key, answer in answers.items():
                    right.setdefault(key, []).append(answer == labels[~train])
        fresh = np.concatenate([~tuned[~train] for train in splits(name)])
        for key, each in right.items():
            pooled, means = np.concatenate(each), [f"{part.mean():.1%}" for part in each]
            print(f"{name}, {key}: {pooled.mean():.1%} / {pooled[fresh].mean():.1%}", *means)


def transfer():
    alike = {"O": "0", "D": "1", "V": "2", "W": "6", "F": "9"}
    model = trained("digits", GestureClassifier(), splits("digits")[0])[0]
    pixels, labels, *_ = photos("letters")
    for letter, digit in alike.items():
        answers = model.predict([pixels[i] for i in np.flatnonzero(labels == letter)])
        print(f"{letter} read as {digit} by a model of digits: {np.mean(answers == digit):.1%}")


def lighting():
    print("Digits, first split, with only the test photos changed: accuracy, overlap of masks")
    pixels, labels, _, tuned = photos("digits")
    train = splits("digits")[0]
    test = np.flatnonzero(~train & ~tuned)[::2]
    hands = [gesture.skin_mask(pixels[i])[..., None] for i in test]
    changes = {
        "none": lambda p, hand: p,
        "a quarter as bright": lambda p, hand: p * 0.25,
        "warm": lambda p, hand: p * [1, 0.8, 0.6],
        "cool": lambda p, hand: p * [0.7, 0.85, 1],
        "green": lambda p, hand: p * [0.8, 1, 0.8],
        "darker skin": lambda p, hand: p * (1 - hand * [0.5, 0.6, 0.62]),
        "dark wall": lambda p, hand: p * hand + (1 - hand) * [15, 15, 25],
        "wood-coloured wall": lambda p, hand: p * hand + (1 - hand) * [190, 150, 100],
    }
    for skin in ("adaptive", "fixed"):
        model = trained("digits", GestureClassifier(skin=skin), train)[0]
        before = [gesture.skin_mask(pixels[i], skin) > 0.5 for i in test]
        for title, change in changes.items():
            new = [np.uint8(change(pixels[i], hand)) for i, hand in zip(test, hands, strict=True)]
            after = [gesture.skin_mask(photo, skin) > 0.5 for photo in new]
            pairs = zip(before, after, strict=True)
            overlap = np.mean([(a & b).sum() / max((a | b).sum(), 1) for a, b in pairs])
            print(f"{skin}, {title}: {model.score(new, labels[test]):.1%}, {overlap:.2f}")


def rejection():
    print("Unknown, among known gestures / gestures left out of training / scraps of other photos")
    rng, scraps = np.random.default_rng(1), []
    for scene in data.astronaut(), data.chelsea(), data.coffee(), *load_sample_images().images:
        for side in rng.integers(100, 300, 40):
            top, left = rng.integers(np.array(scene.shape[:2]) - side)
            scraps.append(scene[top : top + side, left : left + side])
    for name in ("digits", "letters"):
        _, labels, _, tuned = photos(name)
        known = np.isin(labels, np.delete(np.unique(labels), np.s_[1::3]))
        parts = [], [], []
        for train in splits(name):
            if (test := ~train & ~tuned).any():
                model, studied = trained(name, GestureClassifier(), train & known)
                for part, which in zip(parts[:2], (known, ~known), strict=True):
                    part.extend(model._judge(studied.take(test & which), Run()).confidence)
                parts[2].extend(a.confidence for a in model.recognise(scraps) if not a.error)
        for bar in (0.3, 0.6, 0.8):
            print(f"{name}, {bar}:", " / ".join(f"{np.mean(np.less(p, bar)):.1%}" for p in parts))


def claims():
    for name in ("digits", "letters"):
        for rtol in (0.05, 0.3):
            result = gesture.compare(*photos(name)[:3], rtol=rtol)
            print(f"\n{name}, rtol {rtol}", *_report.comparison_lines(result), sep="\n")
        if name == "digits":
            save(plot.comparison(result, figure=figure(11, 7)), "gesture-solvers")


def stages():
    save(plot.stages(gesture.make_hands()[0][2], figure=figure(9, 2.6)), "gesture-stages")


def figure(*size):
    return Figure(figsize=size, layout="constrained")


def save(picture, name):
    picture.savefig(ROOT / f"docs/figures/{name}.png", dpi=80)


if __name__ == "__main__":
    for part in (accuracy, transfer, lighting, rejection, claims, stages):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
