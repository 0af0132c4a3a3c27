"""Photos, from files or arrays, as small upright RGB arrays."""

import math
import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

Photo: TypeAlias = str | os.PathLike[str] | NDArray[Any] | Image.Image
Pixels: TypeAlias = NDArray[np.uint8]

MAX_PIXELS = 80_000_000
_LONGEST_SIDE = 512
_SHORTEST_SIDE = 16
# Pillow knows many more, and hands some of them to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
_HEIC = (b"ftypheic", b"ftypheix", b"ftypmif1")  # as phones save photos, even under another name
_TOO_LARGE = f"it is past the limit of {MAX_PIXELS // 10**6} megapixels"


class PhotoError(ValueError):
    """A photo that cannot be used. `photo` names it, and `cause` says why.

    Examples
    --------
    >>> print(PhotoError("wave.jpg", "the file is empty"))
    wave.jpg: the file is empty
    """

    def __init__(self, photo: str, cause: str) -> None:
        super().__init__(photo, cause)
        self.photo, self.cause = photo, cause

    def __str__(self) -> str:
        return f"{self.photo}: {self.cause}"


def name_of(photo: Photo, otherwise: str = "the photo") -> str:
    return os.fspath(photo) if isinstance(photo, str | os.PathLike) else otherwise


def read_photo(photo: Photo) -> Pixels:
    """A photo as an upright RGB array of shape `(height, width, 3)`, at most 512 pixels a side.

    `photo` is a path, a Pillow image, or an RGB or RGBA array: integers to 255, `uint16` to 65,535
    or floats to 1. Transparent parts become white. What cannot be read raises `PhotoError`.

    Examples
    --------
    >>> read_photo(np.zeros((600, 800, 3))).shape
    (300, 400, 3)
    """
    try:
        if isinstance(photo, str | os.PathLike):
            return _from_file(photo)
        return _shrink(photo.copy() if isinstance(photo, Image.Image) else _from_array(photo))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise PhotoError(name_of(photo), cause[:1].lower() + cause[1:]) from None


def _from_file(path: str | os.PathLike[str]) -> Pixels:
    with open(path, "rb") as file:
        if not (start := file.peek(12)):
            raise ValueError("the file is empty")
        try:
            with Image.open(file, formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                # A JPEG decodes several times faster at a fraction of its size.
                factor = _excess(image)
                image.draft(None, (image.width // factor or 1, image.height // factor or 1))
                image.load()
                return _shrink(image)
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise ValueError(_TOO_LARGE) from None
        except UnidentifiedImageError:
            if start[4:12] in _HEIC:
                raise ValueError("it is HEIC, which cannot be read; convert it to JPEG") from None
            raise ValueError(
                f"it is damaged, or not in a format that can be read ({', '.join(_FORMATS)})"
            ) from None
        except (OSError, SyntaxError, EOFError, TypeError, RuntimeError) as error:  # by decoder
            raise ValueError(f"the file is damaged ({error})") from None


def _from_array(photo: object) -> Image.Image:
    array = np.asarray(photo)
    if array.dtype.kind not in "uif" or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise ValueError(
            "a photo is a path or an array of numbers of shape (height, width, 3), "
            f"not {array.dtype} of shape {array.shape}"
        )
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise ValueError(_TOO_LARGE)
    if array.dtype != np.uint8:
        white = 1 if array.dtype.kind == "f" else 65535 if array.dtype.str[1:] == "u2" else 255
        if not ((array >= 0) & (array <= white)).all():
            raise ValueError(f"values of type {array.dtype} must be from 0 to {white}")
        array = np.rint(array * np.float32(255 / white)).astype(np.uint8)
    return Image.fromarray(array)


def _shrink(image: Image.Image) -> Pixels:
    """The pixels of an image, which is used up."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):  # Pillow's conversion would clip it
        image = _from_array(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if (factor := _excess(image)) > 1:
        image = image.reduce(factor)
    if min(image.size) < _SHORTEST_SIDE:
        raise ValueError("it is too small or too narrow to show a hand")
    return np.asarray(image)


def _excess(image: Image.Image) -> int:
    """The least whole factor that shrinks the image enough. Whole factors are the fastest."""
    return math.ceil(max(image.size) / _LONGEST_SIDE)
