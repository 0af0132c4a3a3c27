import itertools
import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from skimage import feature, measure
from sklearn.decomposition import PCA

import warpmatch as wm
from gesture_samples import VICTORY, WALL
from warpmatch.gesture import Projection, crop_hand, features, hog, hu_moments, plot, skin_mask

SHAPE = np.zeros((96, 96), bool)
SHAPE[45:, 30:66] = SHAPE[12:50, 32:41] = SHAPE[18:50, 52:61] = True
PALE, BROWN, DARK = (236, 194, 172), (176, 122, 88), (84, 54, 40)
GREY = 200, 200, 200


def scene(skin, wall, light=1, shape=SHAPE):
    pixels = np.where(shape[..., None], skin, wall) * np.array(light)
    noise = np.random.default_rng(0).normal(0, 1, pixels.shape)
    return (pixels + noise).clip(0, 255).astype(np.uint8)


def overlap(mask, shape=SHAPE):
    return ((mask > 0.5) & shape).sum() / ((mask > 0.5) | shape).sum()


@pytest.mark.parametrize("skin", [PALE, BROWN, DARK])
@pytest.mark.parametrize(
    ("wall", "light"),
    [
        (GREY, 1),
        (GREY, 0.25),
        (GREY, (1, 0.8, 0.6)),
        (GREY, (0.7, 0.85, 1)),
        (GREY, (0.8, 1, 0.8)),
        ((20, 160, 40), 1),
        ((30, 60, 180), 1),
        ((5, 5, 5), 1),
        ((200, 30, 30), 1),
    ],
)
def test_the_hand_is_found_whatever_the_skin_wall_and_light(skin, wall, light):
    assert overlap(skin_mask(scene(skin, wall, light))) > 0.85


def test_the_fixed_ellipse_needs_good_light():
    assert overlap(skin_mask(scene(BROWN, GREY), "fixed")) > 0.85
    assert not skin_mask(scene(BROWN, GREY, 0.1), "fixed").any()


@pytest.mark.parametrize("turns", range(4))
def test_a_bare_forearm_is_cut_off_from_any_side(turns):
    shape = np.pad(SHAPE, ((0, 100), (40, 40)))
    shape[96:, 74:102] = True
    mask = np.rot90(skin_mask(np.rot90(scene(BROWN, GREY, shape=shape), turns)), -turns)
    assert overlap(mask[:90], shape[:90]) > 0.85
    assert not mask[120:].any()


def test_a_finger_that_reaches_an_edge_is_no_arm():
    shape = np.pad(SHAPE, ((0, 20), (0, 0)))
    shape[:12, 32:41] = True
    assert overlap(skin_mask(scene(BROWN, GREY, shape=shape))[:20], shape[:20]) > 0.7


def test_a_small_hand_off_centre_keeps_its_fingers():
    shape = np.pad(SHAPE, ((40, 240), (330, 80)))
    assert overlap(skin_mask(scene(BROWN, GREY, shape=shape)), shape) > 0.85


@pytest.mark.parametrize(
    "photo",
    [WALL, WALL * 0, scene(BROWN, BROWN), scene((40, 90, 200), GREY), scene((40, 160, 60), GREY)],
)
def test_no_hand(photo):
    assert not skin_mask(photo).any()
    assert plot.stages(photo, figure=Figure()).axes[2].get_title() == "No hand"
    with pytest.raises(ValueError, match="no hand"):
        crop_hand(photo, skin_mask(photo))


def test_features_ignore_the_place_size_and_wall():
    def described(wall, shape):
        return features(crop_hand(scene(BROWN, wall, shape=shape), shape))[0, :-7]

    usual = described(GREY, SHAPE)
    assert (
        usual @ described(GREY, np.pad(SHAPE.repeat(3, 0).repeat(3, 1), ((9, 0), (90, 5)))) > 0.95
    )
    assert usual @ described((0, 0, 0), SHAPE) > 0.95
    assert usual @ described(GREY, SHAPE.T) < 0.7


def plain_hog(image, cells, directions):
    height, width = image.shape
    totals = np.zeros((cells, cells, directions))
    for y, x in np.ndindex(height, width):
        dy = image[y + 1, x] - image[y - 1, x] if 0 < y < height - 1 else 0
        dx = image[y, x + 1] - image[y, x - 1] if 0 < x < width - 1 else 0
        turn = math.atan2(dy, dx) / math.tau * directions
        for row, column, k in itertools.product(range(cells), range(cells), range(directions)):
            gaps = (
                abs((y + 0.5) / height * cells - row - 0.5),
                abs((x + 0.5) / width * cells - column - 0.5),
                min((turn - k) % directions, (k - turn) % directions),
            )
            totals[row, column, k] += math.hypot(dx, dy) * math.prod(max(0, 1 - g) for g in gaps)
    return totals / totals.sum()


@pytest.mark.parametrize(("cells", "directions"), [(3, 12), (2, 5), (1, 2)])
def test_hog_follows_its_definition(cells, directions):
    image = np.random.default_rng(0).integers(4, size=(11, 14)).astype(float)
    expected = plain_hog(image, cells, directions)
    np.testing.assert_allclose(hog([image], cells, directions)[0] ** 2, expected, atol=1e-6)


def test_hog_resembles_scikit_images():
    crop = crop_hand(VICTORY, skin_mask(VICTORY))
    theirs = feature.hog(crop[0], 6, (16, 16), (4, 4), "L1", feature_vector=False)[0, 0]
    fine = (hog(crop, 4, 36)[0] ** 2).reshape(4, 4, 2, 6, 3)  # Theirs has no sign.
    assert np.corrcoef(fine.sum(axis=(2, 4)).ravel(), theirs.ravel())[0, 1] > 0.8


def test_hu_moments_match_scikit_image():
    shapes = np.array([SHAPE, SHAPE.T, np.tril(SHAPE)], float)
    expected = [
        measure.moments_hu(measure.moments_normalized(measure.moments_central(s))) for s in shapes
    ]
    np.testing.assert_allclose(hu_moments(shapes), expected, rtol=1e-5)


def test_a_black_image_has_zero_features():
    assert not features(np.zeros((1, 64, 64))).any()


def test_the_plain_projection_is_pca():
    X = np.random.default_rng(0).normal(size=(60, 12))
    ours = Projection(4, weighted=False).fit(X, [0, 1] * 30).transform(X)
    np.testing.assert_allclose(abs(ours), abs(PCA(4).fit_transform(X)), atol=1e-9)


def test_two_classes_opposite_about_their_mean_are_told_apart():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 20)) + 10 * y[:, None]
    rows = Projection().fit(X[:100], y[:100]).transform(X)
    assert wm.SRC("l1").fit(rows[:100], y[:100]).score(rows[100:], y[100:]) == 1
    assert wm.SRC("l1").fit(rows[:100, :-1], y[:100]).score(rows[100:, :-1], y[100:]) < 0.8
