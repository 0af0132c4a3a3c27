"""Finds the hand by its colour: an ellipse in the CbCr plane."""

from functools import lru_cache
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from warpmatch import _checks
from warpmatch.gesture._arm import NEIGHBOURS, without_arm
from warpmatch.gesture._photos import Photo, PhotoError, Pixels, name_of, read_photo

Skin: TypeAlias = Literal["adaptive", "fixed", "none"]
Singles: TypeAlias = NDArray[np.float32]
Region: TypeAlias = NDArray[np.bool_]

SKINS: tuple[Skin, ...] = get_args(Skin)
_SIDE = 64  # of the copy that is segmented
# ITU-R BT.601, with Cb and Cr about zero.
_YCBCR = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)
_BINS, _BIN_WIDTH = 48, 2.5  # of histograms over the CbCr plane
_BLUR = (
    np.exp(-0.5 * np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) ** 2) / (2 * np.pi) ** 0.5
)
_BLUR = np.where(_BLUR > 1e-6, _BLUR, 0).astype(np.float32)
_STRONGEST_CAST = 25.0
_LEAST_SEED = 0.01
_LEAST_AREA = 12  # pixels of the segmented copy


class _Ellipse(NamedTuple):
    """A Gaussian over (Cb, Cr), whose contours are ellipses."""

    centre: Singles
    covariance: Singles

    @classmethod
    def around(cls, colours: Singles) -> Self:
        centre = colours.mean(axis=1, keepdims=True)
        offsets = colours - centre
        return cls(centre, offsets @ offsets.T / offsets.shape[1] + 4 * np.eye(2, dtype=np.float32))

    def squared_radius(self, colours: Singles) -> Singles:
        (a, b), (_, d) = self.covariance.tolist()
        cb, cr = colours - self.centre
        radius: Singles = ((d * cb - 2 * b * cr) * cb + a * cr * cr) / (a * d - b * b)
        return radius

    def density(self, colours: Singles) -> Singles:
        (a, b), (_, d) = self.covariance.tolist()
        density: Singles = np.exp(-0.5 * np.minimum(self.squared_radius(colours), 100))
        return density / float(2 * np.pi * np.sqrt(a * d - b * b))


# Skin of any tone in white light: deviations of 11 away from grey, and 7 across.
_SKIN = _Ellipse(np.array([[-15], [22]], np.float32), np.array([[73, -34], [-34, 97]], np.float32))


def skin_mask(photo: Photo, skin: Skin = "adaptive") -> Singles:
    """How surely each pixel of `read_photo(photo)` is the hand's; shape `(height, width)`.

    Values run from 0 to 1, and all are 0 if there is no hand. `"adaptive"` fits the ellipse to this
    photo and cuts off a bare forearm, `"fixed"` uses one ellipse for all photos, and `"none"` takes
    the whole photo. The first two raise `PhotoError` for a grey photo.

    Examples
    --------
    >>> photo = np.full((64, 64, 3), 200, np.uint8)
    >>> photo[20:50, 25:40] = 190, 140, 110
    >>> int((skin_mask(photo) > 0.5).sum())
    450
    """
    _checks.choice("skin", skin, SKINS)
    return mask_of(read_photo(photo), skin, name_of(photo))


def mask_of(pixels: Pixels, skin: Skin, name: str) -> Singles:
    if skin == "none":
        return np.ones(pixels.shape[:2], np.float32)
    image = Image.fromarray(pixels)
    whole = (0, 0, *image.size)
    planes = _planes(image, whole)
    if np.abs(planes[1:]).max() < 1.5 and np.ptp(planes[0]) > 32:  # A blank photo has no hand.
        raise PhotoError(name, "it is grey, and only the skin setting 'none' needs no colour")
    segment = _adaptive if skin == "adaptive" else _fixed
    mask = _enlarge(segment(planes), whole)
    # A small hand has too few pixels in the copy, so look again, closer.
    if mask.any() and (window := _window(mask > 0.5)) is not None:
        closer = segment(_planes(image, window))
        if closer.any():
            left, top, right, bottom = window
            mask = np.zeros_like(mask)
            mask[top:bottom, left:right] = _enlarge(closer, window)
    return mask


Box: TypeAlias = tuple[int, int, int, int]  # left, top, right, bottom


def _planes(image: Image.Image, box: Box) -> Singles:
    """Y, Cb and Cr of a small copy of the box; shape `(3, height, width)`."""
    width, height = box[2] - box[0], box[3] - box[1]
    scale = min(1, _SIDE / (width * height) ** 0.5)
    size = round(width * scale), round(height * scale)
    small = np.asarray(image.resize(size, Image.Resampling.BOX, box), np.float32)
    return (_YCBCR @ small.reshape(-1, 3).T).reshape(3, *small.shape[:2])


def _enlarge(mask: Singles, box: Box) -> Singles:
    size = box[2] - box[0], box[3] - box[1]
    large = np.array(Image.fromarray(mask).resize(size, Image.Resampling.BILINEAR), np.float32)
    return large.clip(0, 1, out=large)


def _window(hand: Region) -> Box | None:
    """A box with room around the hand, if that is much less than the photo."""
    rows, columns = np.flatnonzero(hand.any(axis=1)), np.flatnonzero(hand.any(axis=0))
    if not len(rows):
        return None
    room = max(len(rows), len(columns)) // 2
    top, bottom = max(rows[0] - room, 0), min(rows[-1] + 1 + room, hand.shape[0])
    left, right = max(columns[0] - room, 0), min(columns[-1] + 1 + room, hand.shape[1])
    if (bottom - top) * (right - left) > hand.size / 2:
        return None
    return int(left), int(top), int(right), int(bottom)


def _fixed(planes: Singles) -> Singles:
    inside = _SKIN.squared_radius(planes[1:].reshape(2, -1)) < 4
    hand = _largest(inside.reshape(planes.shape[1:]), _frame(*planes.shape[1:]).middle)
    return hand.astype(np.float32)


def _adaptive(planes: Singles) -> Singles:
    shape = planes.shape[1:]
    rim, middle, outer = _frame(*shape)
    luma, chroma = planes[0].ravel(), planes[1:].reshape(2, -1)
    # Chroma grows with the light. Over luma it is the same in a dim room and in shadow.
    colours = chroma * (160 / (luma + 0.25 * luma.mean() + 1e-3))
    cb, cr = np.clip(colours / _BIN_WIDTH + _BINS / 2, 0, _BINS - 1).astype(np.intp)
    bins = cb * _BINS + cr

    def density(weights: Singles) -> Singles:
        """How common each pixel's colour is among the weighted pixels."""
        counts = np.bincount(bins, weights, _BINS**2).astype(np.float32).reshape(_BINS, _BINS)
        area = counts.sum() * _BIN_WIDTH**2 + 1e-9
        shares: Singles = (_BLUR @ counts @ _BLUR / area).take(bins)
        return shares

    # The rim's colour is either the wall's own or the lamp's; in the second case it tints the skin.
    cast = np.median(colours[:, rim > 0.3], axis=1, keepdims=True)
    cast *= _STRONGEST_CAST / max(_STRONGEST_CAST, float(np.linalg.norm(cast)))
    radius = np.minimum(_SKIN.squared_radius(colours), _SKIN.squared_radius(colours - cast))
    # Start from the colours that could be skin, and are commoner in the middle than on the rim.
    within, around = density(middle), density(rim)
    seed = np.exp(-0.5 * np.minimum(radius, 100))
    seed *= (np.maximum(within - around, 0) / (within + around)) ** 2
    strong = float(np.partition(seed, -_LEAST_AREA)[-_LEAST_AREA])
    hand = _largest(seed.reshape(shape) > max(0.3 * strong, _LEAST_SEED), seed * middle)

    # Then set an ellipse around the hand's colours against the colours of the rest, and repeat.
    share = np.zeros(shape, np.float32)
    for _ in range(3):
        if hand.any():
            skin = _Ellipse.around(colours.compress(hand.ravel(), axis=1)).density(colours)
            rest = density(outer * ~_grow(hand, 2).ravel())
            share[:] = (skin / (skin + rest + 1e-5)).reshape(shape)
            hand = _largest(share > 0.5, middle)
    return without_arm(share * _grow(hand, 1))


class _Frame(NamedTuple):
    """Weights of the pixels by their place, flattened."""

    rim: Singles
    middle: Singles
    outer: Singles


@lru_cache(maxsize=16)
def _frame(height: int, width: int) -> _Frame:
    down, across = np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width)
    middle = np.exp(-2 * (down**2 + across**2))
    # The corners count most: in a tight crop the hand touches every side.
    rim = (np.maximum(abs(down), abs(across)) > 0.88) * (1 - middle) ** 32
    return _Frame(*(w.astype(np.float32).ravel() for w in (rim, middle, (1 - middle) ** 4)))


def _largest(region: Region, weights: Singles) -> Region:
    """The connected part of most weight, or nothing if that is a speck."""
    parts, count = ndimage.label(region, NEIGHBOURS)
    if count > 1:
        region = region & (parts == np.bincount(parts.ravel(), weights * region.ravel()).argmax())
    return region if np.count_nonzero(region) >= _LEAST_AREA else np.zeros_like(region)


def _grow(region: Region, reach: int) -> Region:
    grown: Region = ndimage.maximum_filter(region, 2 * reach + 1)
    return grown
