"""The estimator that joins the stages."""

import copy
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from warpmatch import SRC, _checks
from warpmatch._labels import RejectingClassifier, check_unknown_label, read_labels, with_unknown
from warpmatch._run import Progress, Run
from warpmatch._sparse_settings import Solver
from warpmatch.gesture import _model_file
from warpmatch.gesture._describe import Described, as_photos, describe
from warpmatch.gesture._features import N_FEATURES
from warpmatch.gesture._photos import Photo, PhotoError
from warpmatch.gesture._projection import Floats, Projection
from warpmatch.gesture._skin import SKINS, Skin

NO_HAND = "no hand was found"
# Copies stand in for photos that are missing, so a large set makes fewer of them.
_MOST_VIEWS = 40_000
_CONTROLS = ("n_jobs", "progress", "timeout")
_PAPER: dict[str, Any] = {
    "solver": "maomp",
    "skin": "fixed",
    "copies": 0,
    "n_components": 100,
    "weighted": False,
    "rtol": 0.3,
    "reject_below": 0,
}


class Answer(NamedTuple):
    """What `GestureClassifier.recognise` says of one photo.

    Attributes
    ----------
    label
        The gesture, or `unknown_label`; `None` if there is an `error`.
    confidence
        From 0 to 1. It ranks answers, and is not a probability.
    nearest
        The likeliest gesture, even if it was rejected; `None` if no hand was found.
    error
        The `PhotoError` of a photo that could not be used, or `None`.

    Examples
    --------
    >>> Answer("unknown", 0.1, "fist", None).nearest
    'fist'
    """

    label: Any
    confidence: float
    nearest: Any
    error: PhotoError | None


class Verdicts(NamedTuple):
    labels: NDArray[Any]
    confidence: Floats
    nearest: NDArray[Any]


class GestureClassifier(RejectingClassifier, BaseEstimator):
    """Recognise hand gestures in photos, given as a list of paths, RGB arrays or Pillow images.

    The stages are `skin_mask`, `crop_hand`, `features`, `Projection` and `SRC`.

    Parameters
    ----------
    solver, n_nonzero, rtol, solver_options
        As in `SRC`.
    skin
        How the hand is found; see `skin_mask`. `"none"` suits gloves and grey photos, if the hand
        fills the frame.
    copies
        Slightly turned, stretched and shifted copies to make of each training photo.
    mirror
        Also learn each photo's mirror image, so that either hand will do. Leave it off if two
        gestures mirror each other.
    n_components, weighted
        As in `Projection`.
    max_atoms
        The most samples that SRC keeps, shared equally among the gestures; photos come before
        their copies. SRC may take `8 * max_atoms**2` bytes.
    reject_below
        A photo of less confidence gets `unknown_label`. So does any photo with no hand.
    unknown_label
        It must differ from every class. By default it is -1 for numbers, and else `"unknown"`.
    n_jobs, progress, timeout
        The threads, progress and seconds allowed for each call.

    Attributes
    ----------
    classes_
        Shape `(n_classes,)`: the labels, sorted.
    projection_, src_
        The fitted `Projection` and `SRC`. SRC's labels are indices in `classes_`.
    atoms_
        Shape `(n_atoms, n_columns)`: the samples that SRC keeps.
    left_out_
        A `PhotoError` for each training photo that was not used.

    Examples
    --------
    >>> from warpmatch.gesture import GestureClassifier, make_hands
    >>> photos, labels, people = make_hands(n_people=4)
    >>> model = GestureClassifier().fit(photos[people > 0], labels[people > 0])
    >>> model.predict(photos[:3]).tolist()
    ['fist', 'point', 'victory']
    >>> model.predict([np.full((50, 50, 3), 200)]).tolist()
    ['unknown']
    """

    def __init__(
        self,
        solver: Solver = "l1",
        *,
        n_nonzero: int | None = None,
        rtol: float = 0.35,
        solver_options: Mapping[str, Any] | None = None,
        skin: Skin = "adaptive",
        copies: int = 4,
        mirror: bool = False,
        n_components: int = 150,
        weighted: bool = True,
        max_atoms: int = 5000,
        reject_below: float = 0.3,
        unknown_label: Any = None,
        n_jobs: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> None:
        self.solver = solver
        self.n_nonzero = n_nonzero
        self.rtol = rtol
        self.solver_options = solver_options
        self.skin = skin
        self.copies = copies
        self.mirror = mirror
        self.n_components = n_components
        self.weighted = weighted
        self.max_atoms = max_atoms
        self.reject_below = reject_below
        self.unknown_label = unknown_label
        self.n_jobs = n_jobs
        self.progress = progress
        self.timeout = timeout

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Li et al.'s configuration: a fixed ellipse, no copies, plain PCA to 100, and MAOMP.

        Examples
        --------
        >>> GestureClassifier.paper(solver="omp", n_nonzero=40, rtol=0).skin
        'fixed'
        """
        return cls(**(_PAPER | changes))

    def fit(self, X: Iterable[Photo], y: ArrayLike, *, skip_errors: bool = False) -> Self:
        """Learn the labels `y` of the photos `X`. Those with no hand go in `left_out_`.

        A photo that cannot be used raises `PhotoError`, or with `skip_errors` goes there too.
        """
        photos = as_photos(X)
        labels = self._labels(y, len(photos))
        with self._run() as run:
            return self._learn(self._study(photos, run, strict=not skip_errors), labels, run)

    def predict(self, X: Iterable[Photo]) -> NDArray[Any]:
        """The label of each photo, or `unknown_label`; shape `(n_photos,)`."""
        return self._look_and_judge(X, strict=True)[1].labels

    def recognise(self, X: Iterable[Photo]) -> list[Answer]:
        """An `Answer` for each photo. One that cannot be used does not stop the others."""
        described, columns = self._look_and_judge(X, strict=False)
        rows = zip(
            *(c.tolist() for c in (*columns, described.found, described.errors)), strict=True
        )
        return [
            Answer(None if error else label, confidence, nearest if found else None, error)
            for label, confidence, nearest, found, error in rows
        ]

    def project(self, X: Iterable[Photo]) -> Floats:
        """The photos as SRC sees them, in rows like those of `atoms_`; zeros for no hand."""
        check_is_fitted(self)
        with self._run() as run:
            described = describe(as_photos(X), self._skin, run, strict=True)
        return self.projection_.transform(described.views[:, 0]) * described.found[:, None]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically. It holds no pickle and no photo."""
        check_is_fitted(self)
        every = self.get_params()  # type: ignore[no-untyped-call]
        parameters = {name: every[name] for name in every if name not in _CONTROLS}
        parameters |= {"skin": self._skin, "weighted": self.projection_.weighted}
        header = {"parameters": parameters, "classes": self.classes_, "usual": self._usual_novelty}
        arrays = {
            "mean": self.projection_.mean_,
            "axes": self.projection_.axes_,
            "atoms": self.atoms_,
            "atom_classes": self.src_.atom_classes_,
        }
        _model_file.write(path, header, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The model that `save` wrote. A damaged or newer file raises `ValueError`."""
        with _model_file.read(path) as (header, arrays):
            model, classes = cls(**header["parameters"]), np.array(header["classes"])
            model._check(classes)
            projection = Projection(model.n_components, weighted=model.weighted)
            projection._keep(arrays["mean"], arrays["axes"])
            atoms, index = arrays["atoms"], arrays["atom_classes"]
            probe = projection.transform(np.zeros((1, N_FEATURES)))
            if not np.isfinite(probe).all() or probe.shape[1:] != atoms.shape[1:]:
                raise ValueError("its projection does not fit its atoms")
            if not np.array_equal(np.unique(index), np.arange(len(classes))):
                raise ValueError("its atoms do not fit its gestures")
            model._keep(classes, projection, atoms, index, model._run())
            model._usual_novelty = _checks.number("usual", header["usual"], above=0)
        model.left_out_ = []
        return model

    def _run(self) -> Run:
        return Run(self.n_jobs, self.progress, self.timeout)

    def _labels(self, y: ArrayLike, count: int) -> NDArray[Any]:
        """`y` and the parameters, checked before any photo is read."""
        labels = read_labels(y, count)
        self._check(np.unique(labels))
        return labels

    def _check(self, classes: NDArray[Any]) -> None:
        if len(classes) < 2:
            raise ValueError(f"at least two gestures are needed, not only {classes.tolist()}")
        _checks.choice("skin", self.skin, SKINS)
        _checks.integer("copies", self.copies, at_least=0)
        _checks.integer("n_components", self.n_components, at_least=1)
        _checks.integer("max_atoms", self.max_atoms, at_least=len(classes))
        _checks.flag("mirror", self.mirror)
        _checks.flag("weighted", self.weighted)
        self._rejection(classes)
        self._configure(SRC(), Run()).fit([[1.0]], [0])  # It checks the solver's parameters.

    def _rejection(self, classes: NDArray[Any]) -> tuple[float, Any]:
        unknown = self.unknown_label
        if unknown is None:
            unknown = "unknown" if isinstance(classes[0], str) else -1
        check_unknown_label(unknown, classes, "rejecting")
        return _checks.number("reject_below", self.reject_below, at_least=0, at_most=1), unknown

    def _configure(self, src: SRC, run: Run) -> SRC:
        if _checks.number("rtol", self.rtol, at_least=0) >= 1:
            raise ValueError(f"rtol must be below 1, not {self.rtol}")
        src.solver, src.n_nonzero, src.rtol = self.solver, self.n_nonzero, self.rtol
        src.solver_options, src.n_jobs, src.timeout = (
            self.solver_options,
            run.n_jobs,
            run.seconds_left,
        )
        return src

    def _study(self, photos: list[Photo], run: Run, *, strict: bool) -> Described:
        room = _MOST_VIEWS // (len(photos) * (1 + self.mirror))
        copies = max(0, min(self.copies, room - 1))
        return describe(photos, self.skin, run, strict=strict, copies=copies, mirror=self.mirror)

    def _learn(self, described: Described, labels: NDArray[Any], run: Run) -> Self:
        names, views, found, errors = described
        left_out = [errors[i] or PhotoError(names[i], NO_HAND) for i in np.flatnonzero(~found)]
        classes, index = np.unique(labels, return_inverse=True)
        for lost in np.setdiff1d(index, index[found]):
            first = np.flatnonzero(index == lost)[0]
            raise ValueError(
                f"no photo of the gesture {classes.tolist()[lost]!r} can be used; for example, "
                f"{errors[first] or PhotoError(names[first], NO_HAND)}"
            )
        # All the photos, then all their first copies, and so on.
        rows = views.swapaxes(0, 1)[:, found].reshape(-1, N_FEATURES)
        row_classes = np.tile(index[found], views.shape[1])
        projection = Projection(self.n_components, weighted=self.weighted).fit(rows, row_classes)
        kept = _share_out(index[found], views.shape[1], self.max_atoms // len(classes))
        self._keep(classes, projection, projection.transform(rows[kept]), row_classes[kept], run)
        # The fewer the photos, the more of a new one lies outside their span.
        expected = 0.18 + 0.32 / found.sum() ** 0.5
        self._usual_novelty = float(max(expected, 1.35 * np.median(projection.novelty(rows[kept]))))
        self.left_out_: list[PhotoError] = left_out
        return self

    def _keep(
        self,
        classes: NDArray[Any],
        projection: Projection,
        atoms: Floats,
        atom_classes: NDArray[np.intp],
        run: Run,
    ) -> None:
        self.src_ = self._configure(SRC(), run).fit(atoms, atom_classes)
        self.src_.timeout = None
        self.classes_, self.projection_, self.atoms_ = classes, projection, atoms
        self._skin = self.skin

    def _look_and_judge(self, X: Iterable[Photo], *, strict: bool) -> tuple[Described, Verdicts]:
        check_is_fitted(self)
        with self._run() as run:
            described = describe(as_photos(X), self._skin, run, strict=strict)
            return described, self._judge(described, run)

    def _judge(self, described: Described, run: Run) -> Verdicts:
        bar, unknown = self._rejection(self.classes_)
        rows = described.views[:, 0]
        src = self._configure(copy.copy(self.src_), run)
        residuals = src.residuals(self.projection_.transform(rows))
        explained = np.clip((1 - residuals.min(axis=1)) / (1 - self.rtol), 0, 1)
        familiar = np.clip(2 - self.projection_.novelty(rows) / self._usual_novelty, 0, 1)
        confidence = explained * familiar * described.found
        nearest = self.classes_[residuals.argmin(axis=1)]
        labels = with_unknown(nearest, ~described.found | (confidence < bar), unknown)
        return Verdicts(labels, confidence, nearest)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags


def _share_out(classes: NDArray[np.intp], n_views: int, quota: int) -> NDArray[np.intp]:
    """Up to `quota` rows of each class: whole views first, then evenly from the next view."""
    kept = []
    for k in np.unique(classes):
        photos = np.flatnonzero(classes == k)
        whole, rest = divmod(min(quota, len(photos) * n_views), len(photos))
        kept += [photos + view * len(classes) for view in range(whole)]
        kept.append(photos[np.arange(rest) * len(photos) // max(rest, 1)] + whole * len(classes))
    return np.concatenate(kept)
