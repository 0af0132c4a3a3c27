"""Cuts the hand out of a photo, at a standard place and size."""

import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from scipy import ndimage

from warpmatch import _checks
from warpmatch.gesture._photos import Photo, Pixels, read_photo
from warpmatch.gesture._skin import Singles

SIDE = 64
# The most that a copy differs by: the angle, the log of each axis's scale, and the shift.
_JITTER = np.array([np.radians(12), 0.1, 0.1, 0.05, 0.05])


def crop_hand(photo: Photo, mask: ArrayLike, copies: int = 0) -> Singles:
    """The hand in grey on black, centred and scaled; shape `(1 + copies, 64, 64)`.

    `mask` is from `skin_mask`. Each copy is slightly turned, stretched and shifted, at random but
    alike for the same photo.

    Examples
    --------
    >>> photo, mask = np.full((90, 120, 3), 0.5), np.zeros((90, 120))
    >>> mask[10:40, 20:40] = 1
    >>> crop_hand(photo, mask, copies=2).shape
    (3, 64, 64)
    """
    pixels, shares = read_photo(photo), np.asarray(mask, np.float32)
    if shares.shape != pixels.shape[:2]:
        raise ValueError(f"mask must have shape {pixels.shape[:2]}, not {shares.shape}")
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("the mask's values must be from 0 to 1")
    if not (shares > 0.5).any():
        raise ValueError("the mask shows no hand")
    return crops_of(pixels, shares, _checks.integer("copies", copies, at_least=0))


def crops_of(pixels: Pixels, mask: Singles, copies: int) -> Singles:
    centre, side = _place(mask)
    grey, shares = Image.fromarray(pixels).convert("L"), Image.fromarray(mask)
    if (factor := round(side / SIDE - 0.25)) > 1:  # or sampling would skip pixels
        grey, shares = grey.reduce(factor), shares.reduce(factor)
        centre, side = centre / factor, side / factor
    # Lift the doubtful parts of the mask and blur its steps. A wider mask would let in a halo of
    # the wall, and the features would then depend on the wall's brightness.
    soft = ndimage.uniform_filter(np.sqrt(np.asarray(shares)), 3)
    image = Image.fromarray(np.asarray(grey) * soft)
    changes = np.zeros((1 + copies, 5))
    if copies:
        changes[1:] = (
            np.random.default_rng(zlib.crc32(pixels.data)).uniform(-1, 1, (copies, 5)) * _JITTER
        )
    crops = np.empty((1 + copies, SIDE, SIDE), np.float32)
    for crop, change in zip(crops, changes, strict=True):
        cos, sin = np.cos(change[0]), np.sin(change[0])
        matrix = np.array([[cos, -sin], [sin, cos]]) * np.exp(change[1:3]) * side / SIDE
        x, y = centre + change[3:] * side - matrix.sum(axis=1) * SIDE / 2
        affine = (*matrix[0], x, *matrix[1], y)
        crop[:] = np.asarray(
            image.transform(crop.shape, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        )
    return crops


def _place(mask: Singles) -> tuple[NDArray[np.float64], float]:
    """The centre (x, y) and side of a square around the hand.

    It is midway between the bounding box, which one stray pixel moves, and a box from the moments,
    which can cut off a lone finger.
    """
    hand = mask > 0.5
    centre, extent, variance = [], 0, 0.0
    for axis in (0, 1):
        counts = hand.sum(axis=axis)
        shares, places = counts / counts.sum(), np.arange(len(counts)) + 0.5
        first, last = places[counts > 0][[0, -1]]
        mean = shares @ places
        centre.append((mean + (first + last) / 2) / 2)
        extent = max(extent, last - first + 1)
        variance += shares @ (places - mean) ** 2
    return np.array(centre), float(1.12 * extent + 3.8 * variance**0.5) / 2
