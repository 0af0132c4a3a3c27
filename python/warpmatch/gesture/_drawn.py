"""Drawn hands, for examples and tests."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from warpmatch import _checks

# The raised fingers, from the thumb.
_GESTURES = {"fist": (), "point": (1,), "victory": (1, 2), "open": (0, 1, 2, 3, 4), "horns": (1, 4)}
# Each finger's base (x, y) from the palm's centre, its angle from upright and its length.
_FINGERS = [
    (-11, 6, -55, 24),
    (-10, -12, -14, 29),
    (-3, -14, 2, 32),
    (4, -13, 13, 29),
    (11, -9, 27, 23),
]
_PALE, _DARK = np.array([238, 192, 168]), np.array([96, 60, 42])
_SIDE, _FINE = 112, 3


def make_hands(
    n_people: int = 6, n_takes: int = 3, *, random_state: int | None = 0
) -> tuple[NDArray[np.uint8], NDArray[np.str_], NDArray[np.intp]]:
    """Cartoon photos of five gestures, with their labels and the number of the person in each.

    The photos have shape `(5 * n_people * n_takes, 112, 112, 3)`. People differ in skin, build and
    wall, and takes in pose. They are far easier than real photos.

    Examples
    --------
    >>> photos, labels, people = make_hands(2, 1)
    >>> photos.shape, labels[:2].tolist(), people[-1].item()
    ((10, 112, 112, 3), ['fist', 'point'], 1)
    """
    n_people = _checks.integer("n_people", n_people, at_least=1)
    n_takes = _checks.integer("n_takes", n_takes, at_least=1)
    rng = np.random.default_rng(random_state)
    photos = []
    for _ in range(n_people):
        skin = _PALE + rng.uniform() * (_DARK - _PALE)
        wall = rng.uniform(110, 210) + rng.uniform(0, 1) * np.array([-20, 0, 20])
        build = rng.uniform(0.9, 1.1)
        for raised in list(_GESTURES.values()) * n_takes:
            photos.append(_draw(raised, skin, wall, build, rng))
    labels = np.array(list(_GESTURES) * n_takes * n_people)
    return np.array(photos), labels, np.arange(n_people).repeat(len(_GESTURES) * n_takes)


def _draw(
    raised: tuple[int, ...],
    skin: NDArray[np.float64],
    wall: NDArray[np.float64],
    build: float,
    rng: np.random.Generator,
) -> NDArray[np.uint8]:
    image = Image.new("RGB", (_SIDE * _FINE,) * 2, tuple(wall.astype(int)))
    pen = ImageDraw.Draw(image)
    # Points are complex numbers, so one product turns and scales the hand.
    pose = _FINE * rng.uniform(0.9, 1.1) * np.exp(1j * rng.normal(0, 0.1))
    centre = _FINE * complex(56 + rng.normal(0, 4), 66 + rng.normal(0, 3))

    def limb(start: complex, end: complex, radius: float, shade: float) -> None:
        for point in centre + pose * np.linspace(start, end, 24):
            pen.circle(
                (point.real, point.imag), radius * abs(pose), tuple((skin * shade).astype(int))
            )

    limb(10j, 26j, 10 * build, 0.9)
    limb(-2j, 5j, 15 * build, 0.95)
    for finger, (x, y, angle, length) in enumerate(_FINGERS):
        base = complex(x * build, y)
        if finger in raised:
            reach = -1j * length * np.exp(1j * np.radians(angle + rng.normal(0, 3)))
            limb(base, base + reach, 3.4 * build, 1)
        else:
            limb(base - 2j, base * 0.7 + 6j, 3.2 * build, 0.78)
    pixels = np.asarray(image.reduce(_FINE)) + rng.normal(0, 2, (_SIDE, _SIDE, 3))
    return np.asarray(pixels.clip(0, 255), np.uint8)
