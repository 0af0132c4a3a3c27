"""A private copy of some series, and a digest that identifies them."""

import hashlib

import numpy as np

from warpmatch._input import Collection, Floats
from warpmatch._run import Run, allocate

_BLOCK = 1 << 16  # values between two looks at the deadline


def snapshot(series: Collection, setting: str, run: Run) -> tuple[Collection, str]:
    """The copy, and the digest of it with `setting`.

    Records hold the digest, so it must stay the same for the same values, however they are held.
    """
    arrays = series if isinstance(series, list) else [series]
    if isinstance(series, list):
        shapes = np.array([(len(one), one.size) for one in series], "<i8")
    else:
        shapes = np.full((len(series), 2), (len(series[0]), series[0].size), "<i8")
    digest = hashlib.sha256(f"{setting} {len(series)} ".encode() + shapes.tobytes())
    values = allocate((int(shapes[:, 1].sum()),), np.float64, "use fewer or shorter series")
    copies: list[Floats] = []
    end = 0
    for array in arrays:
        copies.append(values[end : end + array.size].reshape(array.shape))
        for block in np.nditer(
            array, ["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=_BLOCK
        ):
            _ = run.seconds_left
            start, end = end, end + len(block)
            values[start:end] = block
    for start in range(0, end, _BLOCK):
        _ = run.seconds_left
        part = values[start : start + _BLOCK]
        # One NaN and one zero stand for all.
        digest.update((np.where(np.isnan(part), np.nan, part) + 0.0).astype("<f8", copy=False).data)
    return copies if isinstance(series, list) else copies[0], digest.hexdigest()
