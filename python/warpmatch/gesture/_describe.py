"""From a batch of photos to their features."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warpmatch import _core
from warpmatch._run import Run, allocate
from warpmatch.gesture._crop import crops_of
from warpmatch.gesture._features import N_FEATURES, features
from warpmatch.gesture._photos import Photo, PhotoError, name_of, read_photo
from warpmatch.gesture._skin import Singles, Skin, mask_of

# Smaller photos spend their time holding the GIL, and threads would only slow them.
_THREADED_BYTES = 100_000


class Described(NamedTuple):
    """Photos as features. Those with no hand or with an error have zeros."""

    names: NDArray[Any]
    views: Singles  # (n_photos, n_views, n_features); view 0 is the photo as it is
    found: NDArray[np.bool_]
    errors: NDArray[Any]  # a PhotoError or None

    def take(self, which: NDArray[Any]) -> "Described":
        return Described(*(column[which] for column in self))

    @property
    def readable(self) -> NDArray[np.bool_]:
        return np.array([error is None for error in self.errors], bool)


def as_photos(X: Iterable[Photo]) -> list[Photo]:
    one_array = isinstance(X, np.ndarray) and X.ndim == 3 and X.shape[2] in (3, 4)
    if one_array or isinstance(X, str | os.PathLike | Image.Image) or not isinstance(X, Iterable):
        raise TypeError("X must be a list of photos; put a single one in a list")
    if getattr(X, "ndim", None) == 2:
        raise TypeError("X must be a list of photos, not a table; pass its column of paths")
    if not (photos := list(X)):
        raise ValueError("X holds no photos")
    return photos


def describe(
    photos: list[Photo],
    skin: Skin,
    run: Run,
    *,
    strict: bool,
    copies: int = 0,
    mirror: bool = False,
) -> Described:
    """If `strict`, the first photo that cannot be used raises its error."""
    count = len(photos)
    names = np.array([name_of(photo, f"X[{i}]") for i, photo in enumerate(photos)], object)
    shape = count, (1 + copies) * (1 + mirror), N_FEATURES
    views = allocate(shape, np.float32, "use fewer photos or copies")
    found, errors = np.zeros(count, bool), np.full(count, None)

    def work(i: int) -> None:
        views[i] = 0
        try:
            pixels = read_photo(photos[i])
            mask = mask_of(pixels, skin, names[i])
        except PhotoError as error:
            errors[i] = PhotoError(names[i], error.cause)
            return
        if (mask > 0.5).any():
            crops = crops_of(pixels, mask, copies)
            if mirror:
                crops = np.stack([crops, crops[:, :, ::-1]], axis=1).reshape(-1, *crops.shape[1:])
            views[i], found[i] = features(crops), True

    pool = ThreadPoolExecutor(_core.thread_count(run.n_jobs))
    try:
        started = {i: pool.submit(work, i) for i in range(count) if _is_large(photos[i])}
        for i in range(count):
            started[i].result() if i in started else work(i)
            if strict and errors[i] is not None:
                raise errors[i]
            run.advance(i + 1, count)
    finally:
        pool.shutdown(cancel_futures=True)
    return Described(names, views, found, errors)


def _is_large(photo: Photo) -> bool:
    if isinstance(photo, str | os.PathLike):
        return os.path.isfile(photo) and os.path.getsize(photo) > _THREADED_BYTES
    return isinstance(photo, np.ndarray) and photo.nbytes > 10 * _THREADED_BYTES
