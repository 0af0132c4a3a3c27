"""Drawn photos and a model, made once for all the gesture tests."""

from functools import cache

import numpy as np
from PIL import Image

from warpmatch.gesture import GestureClassifier, make_hands

PHOTOS, LABELS, PEOPLE = make_hands(5, 2)
NEW = PEOPLE == 0
VICTORY = PHOTOS[2]
WALL = np.full((80, 80, 3), (190, 195, 205), np.uint8)


@cache
def model():
    return GestureClassifier().fit(PHOTOS[~NEW], LABELS[~NEW])


def write_folder(folder, names=None):
    """Save the photos by gesture, and return the rows (photo, gesture, person)."""
    rows = []
    for i, (photo, label, person) in enumerate(zip(PHOTOS, LABELS, PEOPLE, strict=True)):
        name = (names or {}).get(label, str(label))
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(photo).save(folder / name / f"{i}.JPG", quality=92)
        rows.append((f"{name}/{i}.JPG", name, f"P{person}"))
    return rows
