import pickle
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from gesture_samples import VICTORY, model
from warpmatch.gesture import PhotoError, read_photo, skin_mask

IMAGE = Image.fromarray(VICTORY)


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def png(width, height, depth, rows):
    """An RGB PNG written by hand, as Pillow writes neither 16 bits nor a false size."""
    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(b"\0" + r for r in rows)), b"IEND"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.JPG", "RGB"),
        ("a.jpg", "CMYK"),
        ("a.tif", "CMYK"),
        ("a.png", "P"),
        ("手.png", "RGBA"),
        ("a.gif", "P"),
        ("a.webp", "RGB"),
        ("a.bmp", "RGB"),
    ],
)
def test_every_kind_of_file_gives_the_same_photo(tmp_path, name, mode):
    (IMAGE.quantize() if mode == "P" else IMAGE.convert(mode)).save(tmp_path / name)
    assert difference(read_photo(tmp_path / name), VICTORY) < 3
    assert model().predict([tmp_path / name]) == ["victory"]


def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path):
    deep = VICTORY.astype(np.uint16) * 257
    (tmp_path / "rgb.png").write_bytes(png(112, 112, 16, [r.astype(">u2").tobytes() for r in deep]))
    assert np.array_equal(read_photo(tmp_path / "rgb.png"), VICTORY)
    Image.fromarray(deep[..., 0]).save(tmp_path / "grey.png")
    assert np.array_equal(read_photo(tmp_path / "grey.png")[..., 1], VICTORY[..., 0])


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(VICTORY[:, 8:], turns)).save(tmp_path / f"a.{suffix}", exif=exif)
    assert difference(read_photo(tmp_path / f"a.{suffix}"), VICTORY[:, 8:]) < 3


def test_twelve_megapixels(tmp_path):
    ImageOps.pad(IMAGE, (4000, 3000), 0, tuple(VICTORY[0, 0])).save(tmp_path / "big.jpg")
    assert read_photo(tmp_path / "big.jpg").shape == (375, 500, 3)
    assert model().predict([tmp_path / "big.jpg", VICTORY] * 2).tolist() == ["victory"] * 4


def test_what_lies_under_transparency_is_not_seen():
    rgba = np.dstack([VICTORY, np.full(VICTORY.shape[:2], 255, np.uint8)])
    rgba[:10] = 200, 150, 120, 0
    assert (read_photo(rgba)[:10] == 255).all()
    assert np.array_equal(read_photo(rgba)[10:], VICTORY[10:])


@pytest.mark.parametrize(
    "same",
    [
        VICTORY / 255,
        VICTORY.astype(int),
        VICTORY.astype(np.uint16) * 257,
        np.asfortranarray(VICTORY),
        VICTORY.tolist(),
        IMAGE,
    ],
    ids=["float", "int", "uint16", "fortran", "list", "pillow"],
)
def test_arrays_of_any_type(same):
    assert np.array_equal(read_photo(same), VICTORY)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (VICTORY * 1.0, "from 0 to 1"),
        (VICTORY * np.nan, "from 0 to 1"),
        (VICTORY.transpose(2, 0, 1), r"shape \(3, 112, 112\)"),
        (VICTORY[:5], "too small"),
        (VICTORY[:0], "too small"),
        (None, "a photo is a path"),
        (np.broadcast_to(np.uint8(0), (9000, 9000, 3)), "80 megapixels"),
    ],
)
def test_bad_arrays_are_named_by_position(array, cause):
    with pytest.raises(PhotoError, match=rf"X\[1\]: .*{cause}"):
        model().predict([VICTORY, array])


def test_bad_files_are_named_with_their_cause(tmp_path):
    IMAGE.save(tmp_path / "whole.jpg")
    IMAGE.convert("L").save(tmp_path / "grey.jpg")
    IMAGE.convert("L").convert("RGB").save(tmp_path / "grey-rgb.png")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-500])
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "phone.jpg").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(100))
    for side in (9000, 10_000, 50_000):  # Pillow passes the first, warns, and then refuses.
        (tmp_path / f"{side}.png").write_bytes(png(side, side, 8, []))
    causes = {
        "grey.jpg": "it is grey",
        "grey-rgb.png": "it is grey",
        "cut.jpg": "damaged",
        "text.jpg": "not in a format",
        "empty.jpg": "is empty",
        "phone.jpg": "it is HEIC",
        "missing.jpg": "no such file",
        **dict.fromkeys(["9000.png", "10000.png", "50000.png"], "80 megapixels"),
    }
    *failed, last = model().recognise([tmp_path / name for name in [*causes, "whole.jpg"]])
    assert (last.label, last.error) == ("victory", None)
    for answer, (name, cause) in zip(failed, causes.items(), strict=True):
        assert (answer.label, answer.error.photo) == (None, str(tmp_path / name))
        assert cause in answer.error.cause
    assert str(pickle.loads(pickle.dumps(failed[0].error))) == str(failed[0].error)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "gif", "webp", "bmp"])
def test_damage_raises_only_photo_errors(tmp_path, suffix):
    path, rng, refused = tmp_path / f"a.{suffix}", np.random.default_rng(0), 0
    IMAGE.save(path)
    whole = np.fromfile(path, np.uint8)
    for _ in range(40):
        damaged = whole.copy()
        damaged[rng.integers(200, size=4)] = rng.integers(256, size=4)
        damaged.tofile(path)
        try:
            read_photo(path)
        except PhotoError:
            refused += 1
    assert refused


def test_grey_photos_serve_without_segmentation():
    assert skin_mask(VICTORY[..., 0], "none").all()
