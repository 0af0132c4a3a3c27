"""Recognise hand gestures in photos. It needs the `gesture` extra.

`GestureClassifier` joins the stages, and `warpmatch.gesture.plot` draws them.
"""

from warpmatch._extras import require

require("PIL", "gesture")

# ruff: noqa: E402
from warpmatch.gesture._classifier import Answer, GestureClassifier
from warpmatch.gesture._compare import Comparison, compare
from warpmatch.gesture._crop import crop_hand
from warpmatch.gesture._drawn import make_hands
from warpmatch.gesture._evaluate import Evaluation, evaluate
from warpmatch.gesture._features import features, hog, hu_moments
from warpmatch.gesture._folders import read_folder, read_groups
from warpmatch.gesture._photos import PhotoError, read_photo
from warpmatch.gesture._projection import Projection
from warpmatch.gesture._skin import skin_mask

__all__ = [
    "Answer",
    "Comparison",
    "Evaluation",
    "GestureClassifier",
    "PhotoError",
    "Projection",
    "compare",
    "crop_hand",
    "evaluate",
    "features",
    "hog",
    "hu_moments",
    "make_hands",
    "read_folder",
    "read_groups",
    "read_photo",
    "skin_mask",
]
