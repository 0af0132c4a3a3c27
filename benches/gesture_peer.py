"""The gesture pipeline as a plain script of scikit-image and scikit-learn's OMP.

Its sizes, ellipses and copies are `GestureClassifier`'s. Its HOG is scikit-image's, which does not
share a gradient among cells and directions, so the two agree on most labels and not on features.
"""

import numpy as np
from imageio.v3 import imread
from scipy import ndimage
from scipy.stats import multivariate_normal
from skimage import color, feature, filters, measure, morphology, transform
from sklearn.linear_model import orthogonal_mp, orthogonal_mp_gram
from sklearn.preprocessing import normalize

from warpmatch.gesture import Projection

SKIN = multivariate_normal([-15, 22], [[73, -34], [-34, 97]])


def largest(region):
    parts = measure.label(region, connectivity=1)
    return region & (parts == np.bincount(parts.ravel(), region.ravel()).argmax())


def likeness(colours):
    return SKIN.pdf(colours) / SKIN.pdf(SKIN.mean)


def grow(region, width):
    return morphology.dilation(region, morphology.footprint_rectangle((width, width)))


def fixed(luma, chroma):
    return largest(likeness(chroma) > np.exp(-2)).astype(float)


def adaptive(luma, chroma):
    colours = chroma * 160 / (luma + luma.mean() / 4)[..., None]
    cb, cr = np.clip(colours / 2.5 + 24, 0, 47).astype(int).transpose(2, 0, 1)

    def density(weights):
        counts = np.bincount((48 * cb + cr).ravel(), weights.ravel(), 48 * 48).reshape(48, 48)
        return filters.gaussian(counts / counts.sum())[cb, cr] / 2.5**2

    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in luma.shape), indexing="ij")
    middle = np.exp(-2 * (x**2 + y**2))
    rim = (np.maximum(abs(y), abs(x)) > 0.88) * (1 - middle) ** 32
    cast = np.median(colours[rim > 0.3], axis=0)
    cast *= 25 / max(25, np.linalg.norm(cast))
    within, around = density(middle), density(rim)
    seed = np.maximum(likeness(colours), likeness(colours - cast))
    seed *= (np.maximum(within - around, 0) / (within + around)) ** 2
    hand = largest(seed > 0.3 * np.sort(seed, axis=None)[-12])
    for _ in range(3):
        own = colours[hand]
        skin = multivariate_normal(own.mean(0), np.cov(own.T) + 4 * np.eye(2)).pdf(colours)
        share = skin / (skin + density((1 - middle) ** 4 * ~grow(hand, 5)) + 1e-5)
        hand = largest(share > 0.5)
    return without_arm(share * grow(hand, 3))


def without_arm(mask):
    skin = ndimage.binary_fill_holes(mask > 0.15)
    points, (height, width) = np.argwhere(skin), mask.shape
    edges = (0, height - 1), (1, 0), (1, width - 1), (0, 0)
    entry = max((points[points[:, axis] == place] for axis, place in edges), key=len)
    depth = ndimage.distance_transform_edt(np.pad(skin, 1))[1:-1, 1:-1][skin]
    if not len(entry) or len(entry) < depth.max():
        return mask
    thick = points[depth >= 0.9 * depth.max()]
    arms = entry.mean(0) - thick
    furthest = np.linalg.norm(arms, axis=1).argmax()
    length, wrist = np.linalg.norm(arms[furthest]), 2.1 * depth.max()
    behind = (np.indices(mask.shape).transpose(1, 2, 0) - thick[furthest]) @ arms[furthest]
    return mask * (behind < wrist * length) if length >= wrist else mask


def describe(path, segment, copies, rng):
    photo = imread(path)
    if (step := max(photo.shape) // 384) > 1:
        photo = photo[::step, ::step]
    small = transform.resize(photo, (64, 64), anti_aliasing=False)
    ycbcr = color.rgb2ycbcr(small) - [16, 128, 128]
    mask = segment(ycbcr[..., 0] * 255 / 219, ycbcr[..., 1:] * 255 / 224)
    mask = transform.resize(mask, photo.shape[:2])
    cutout = color.rgb2gray(photo) * np.sqrt(mask)
    points = np.argwhere((mask > 0.5) | (mask == mask.max()))[:, ::-1]
    centre = (points.mean(0) + (points.min(0) + points.max(0)) / 2) / 2
    side = (1.12 * np.ptp(points, axis=0).max() + 3.8 * np.sqrt(points.var(0).sum())) / 2
    for copy in range(1 + copies):
        change = rng.uniform(-1, 1, 5) * [0.21, 0.1, 0.1, 0.05, 0.05] * (copy > 0)
        to_photo = transform.AffineTransform(translation=(-32, -32)) + transform.AffineTransform(
            rotation=change[0],
            scale=np.exp(change[1:3]) * side / 64,
            translation=centre + change[3:] * side,
        )
        crop = transform.warp(cutout, to_photo, output_shape=(64, 64))
        hog = feature.hog(crop, 12, (8, 8), (8, 8), block_norm="L1-sqrt")
        moments = measure.moments_central((crop > 0.1 * crop.max()).astype(float))
        hu = measure.moments_hu(measure.moments_normalized(moments))
        yield np.r_[hog, np.sign(hu) * abs(hu) ** (1 / np.array([1, 2, 2, 2, 4, 3, 4]))]


class Script:
    def __init__(self, like, paths, labels):
        """Train with the settings of the `GestureClassifier` `like`."""
        self.segment = {"adaptive": adaptive, "fixed": fixed}[like.skin]
        self.stop = {"tol": like.rtol**2} if like.rtol else {"n_nonzero_coefs": like.n_nonzero}
        self.rng = np.random.default_rng(0)
        rows, self.labels = self.features(paths, like.copies), np.repeat(labels, 1 + like.copies)
        self.pca = Projection(like.n_components, weighted=like.weighted).fit(rows, self.labels)
        self.atoms = normalize(self.pca.transform(rows))
        self.gram = self.atoms @ self.atoms.T

    def features(self, paths, copies=0):
        return [row for path in paths for row in describe(path, self.segment, copies, self.rng)]

    def predict(self, paths, gram):
        new = normalize(self.pca.transform(self.features(paths)))
        if gram:
            norms = np.ones(len(new))
            codes = orthogonal_mp_gram(
                self.gram, self.atoms @ new.T, norms_squared=norms, **self.stop
            )
        else:
            codes = orthogonal_mp(self.atoms.T, new.T, **self.stop)
        codes, classes = codes.reshape(len(self.atoms), -1), np.unique(self.labels)
        rebuilt = [codes[self.labels == c].T @ self.atoms[self.labels == c] for c in classes]
        return classes[np.linalg.norm(new - rebuilt, axis=2).argmin(axis=0)]
