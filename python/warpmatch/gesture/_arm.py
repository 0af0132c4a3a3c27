"""Cuts a bare forearm off the hand, whose crop would otherwise depend on the sleeve."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

NEIGHBOURS = ndimage.generate_binary_structure(2, 1)  # SciPy's default, which is slow to remake
_WRIST = 2.1  # how far it is behind the palm's centre, in radii of the palm


def without_arm(mask: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mask up to the wrist. The arm is the widest part that reaches an edge, if any."""
    skin = mask > 0.15  # Highlights are doubtful or missing, and would make the palm seem thin.
    places = np.arange(mask.shape[1]) + 1j * np.arange(mask.shape[0])[:, None]
    edges = np.s_[-1, :], np.s_[:, 0], np.s_[:, -1], np.s_[0, :]
    entry = max((places[edge][skin[edge]] for edge in edges), key=len)
    if not len(entry):
        return mask
    framed = np.ones(np.add(mask.shape, 2), bool)
    framed[1:-1, 1:-1] = ~skin
    outside = ndimage.label(framed, NEIGHBOURS)[0] == 1
    depth = ndimage.distance_transform_edt(~outside)[1:-1, 1:-1]
    radius = depth.max()
    # An arm can be as thick as the palm, so take the furthest of the thick places.
    thick = places[depth >= 0.9 * radius]
    palm = thick[abs(thick - entry.mean()).argmax()]
    arm = entry.mean() - palm
    if len(entry) < radius or abs(arm) < _WRIST * radius:  # a fingertip, or a short wrist
        return mask
    kept: NDArray[np.float32] = mask * (((places - palm) / arm).real * abs(arm) < _WRIST * radius)
    return kept
