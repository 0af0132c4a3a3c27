"""For every entry point that can run long, a call that would take far longer than any test."""

import tempfile

import numpy as np

import warpmatch as wm

RANDOM = np.random.default_rng(0)
LONG = RANDOM.normal(size=(2, 1_000_000))
MANY = RANDOM.normal(size=(3000, 700))
ELASTIC = {"z_normalize": False, "open_begin": True, "open_end": True}


def to_file(**controls):
    with tempfile.TemporaryDirectory() as folder:
        wm.pairwise_to_file(MANY, f"{folder}/matrix.npy", **controls)


def classify(model):
    return model.fit(MANY, np.arange(len(MANY)) % 3).predict(MANY[::-1] ** 2)


ENDLESS = {
    "dtw": lambda **controls: wm.dtw(*LONG, **controls),
    "dtw, a pattern": lambda **controls: wm.dtw(*LONG[:, :200_000], step="symmetric2", **controls),
    "dtw, many moves in long rows": lambda **controls: wm.dtw(
        LONG[0, :300], LONG[1], step=wm.StepPattern.warp(127), **controls
    ),
    "dtw, a callable": lambda **controls: wm.dtw(
        LONG[0, :999], LONG[1, :99_999], cost=max, **controls
    ),
    "align": lambda **controls: wm.align(*LONG, **controls),
    "pairwise": lambda **controls: wm.pairwise(MANY, **controls),
    "pairwise, one huge pair": lambda **controls: wm.pairwise(LONG, **controls),
    "pairwise_to_file": to_file,
    "nearest": lambda **controls: wm.nearest(MANY + 0.1, MANY**2, **controls),
    "search": lambda **controls: wm.search(LONG[0, :3000], LONG[1], **controls),
    "search, any length": lambda **controls: wm.search(
        LONG[0, :200_000], LONG[1], **ELASTIC, **controls
    ),
    "barycenter": lambda **controls: wm.barycenter(LONG, init=LONG[0], **controls),
    "AGNES": lambda **controls: wm.AGNES(**controls).fit(MANY),
    "KMeans": lambda **controls: wm.KMeans(500, **controls).fit(MANY),
    "KNeighborsClassifier": lambda **controls: classify(
        wm.KNeighborsClassifier(window="auto", **controls)
    ),
    "sparse_encode": lambda **controls: wm.sparse_encode(MANY**2, MANY, "l1", **controls),
    "SRC": lambda **controls: classify(wm.SRC("l1", rtol=0, **controls)),
}

SMALL = RANDOM.normal(size=(60, 100))


def quick_to_file(X):
    with tempfile.TemporaryDirectory() as folder:
        return np.array(wm.pairwise_to_file(X, f"{folder}/matrix.npy"))


# The same entry points, just large enough for threads.
QUICK = {
    "dtw": lambda X: wm.dtw(X.ravel()[:3000], X.ravel()[3000:]),
    "align": lambda X: wm.align(X.ravel()[:3000], X.ravel()[3000:]).path,
    "pairwise": wm.pairwise,
    "pairwise_to_file": quick_to_file,
    "nearest": lambda X: wm.nearest(X[:20], X[20:], 3)[1],
    "search": lambda X: wm.search(X[0], X[1:].ravel(), 3).start,
    "barycenter": lambda X: wm.barycenter(X, max_iter=2),
    "AGNES": lambda X: wm.AGNES(3).fit_predict(X),
    "KMeans": lambda X: wm.KMeans(4, max_iter=2, random_state=0).fit_predict(X),
    "KNeighborsClassifier": lambda X: (
        wm.KNeighborsClassifier().fit(X[:30], np.arange(30) % 2).predict(X)
    ),
    "sparse_encode": lambda X: wm.sparse_encode(np.tile(X**2, (9, 1)), X).coef.toarray(),
    "SRC": lambda X: wm.SRC().fit(X, np.arange(60) % 2).predict(np.tile(X**2, (9, 1))),
}


def quick_results(_=None):
    return {name: np.asarray(call(SMALL)).tolist() for name, call in QUICK.items()}
