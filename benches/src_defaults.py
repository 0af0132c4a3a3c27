"""The SRC figures in the docs. Set WARPMATCH_DATA; run `python -m benches.src_defaults`."""

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import warpmatch as wm
from benches.data import public

TOLERANCES = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5]


def folds(X, y):
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    return [(X[train], y[train], X[test], y[test]) for train, test in splits]


def after_pca(splits, components):
    for X, y, new_X, new_y in splits:
        pca = PCA(components, random_state=0).fit(X)
        yield pca.transform(X), y, pca.transform(new_X), new_y


def edges(path):
    """Histograms of the gradient's direction in 6 x 6 cells of a photo."""
    photo = ImageOps.exif_transpose(Image.open(path)).convert("L").resize((48, 48))
    down, across = np.gradient(np.asarray(photo, float))
    direction = (np.arctan2(down, across) % np.pi * 8 / np.pi).astype(int) % 8
    votes = np.hypot(down, across)[..., None] * (direction[..., None] == np.arange(8))
    return np.sqrt(votes.reshape(6, 8, 6, 8, 8).sum(axis=(1, 3))).ravel()


def data_sets():
    yield "digits", folds(*load_digits(return_X_y=True))
    photos = pd.read_csv(public("gesture_digits/labels.csv"))
    X = np.array([edges(public("gesture_digits") / path) for path in photos.path])
    hands = folds(X, photos.label.to_numpy())
    yield "hand signs", hands
    yield "hand signs, PCA", list(after_pca(hands, 100))
    for name in ("ECG200", "GunPoint", "ItalyPowerDemand"):
        parts = (np.loadtxt(public(f"ucr/{name}/{name}_{part}.tsv")) for part in ("TRAIN", "TEST"))
        yield name, [[column for rows in parts for column in (rows[:, 1:], rows[:, 0])]]


def accuracy(splits, **options):
    return 100 * np.mean([wm.SRC(**options).fit(*split[:2]).score(*split[2:]) for split in splits])


def show(*cells):
    print(
        "|", " | ".join(f"{c:.1f}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def corrupted(splits):
    rng = np.random.default_rng(0)
    for X, y, new_X, new_y in splits:
        noise = rng.uniform(0, 16, new_X.shape)
        yield X, y, np.where(rng.random(new_X.shape) < 0.2, noise, new_X), new_y


def separation(splits, solver, score):
    """The area under the ROC curve for telling the trained digits, 0 to 4, from the others."""
    areas = []
    for X, y, new_X, new_y in splits:
        model = wm.SRC(solver).fit(X[y < 5], y[y < 5])
        areas.append(roc_auc_score(new_y < 5, score(model, new_X)))
    return f"{np.mean(areas):.3f}"


sets = dict(data_sets())
noisy = list(corrupted(sets["digits"]))
for solver in ("maomp", "l1"):
    for name, splits in sets.items():
        show(name, solver, *(accuracy(splits, solver=solver, rtol=rtol) for rtol in TOLERANCES))
    show("occlusion", solver, *(accuracy(noisy, solver=solver, occlusion=o) for o in (False, True)))
    scores = wm.SRC.concentration, wm.SRC.confidence
    show("rejection", solver, *(separation(sets["digits"], solver, score) for score in scores))
