"""The tree of an agglomerative clustering."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from warpmatch import _checks
from warpmatch.plot._drawing import NEUTRAL, axes, check_fitted, colour, name_ticks

if TYPE_CHECKING:
    from warpmatch import AGNES

_MOST_NAMED = 200  # leaves


def dendrogram(
    model: "AGNES",
    labels: Iterable[object] | None = None,
    *,
    max_leaves: int = 50,
    ax: Axes | None = None,
) -> Axes:
    """The tree of a fitted `AGNES`, with a colour for each cluster and a dashed line at the cut.

    Parameters
    ----------
    labels
        `(n,)`: a name for each series. By default they are numbered.
    max_leaves
        A larger tree shows only its last merges. A leaf that stands for several series is
        labelled with their number, in brackets. More than 200 leaves get no labels.

    Examples
    --------
    >>> import warpmatch as wm
    >>> from warpmatch import plot
    >>> ax = plot.dendrogram(wm.AGNES(2).fit([[0, 1], [9, 9], [0, 2]]), ["a", "b", "c"])
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['b', 'a', 'c']
    """
    check_fitted(model, "AGNES", "linkage_matrix_")
    tree, n = model.linkage_matrix_, len(model.labels_)
    names = list(range(n) if labels is None else labels)
    if len(names) != n:
        raise ValueError(f"labels has {len(names)} names, but the tree has {n} series")
    # Nodes are numbered as in SciPy: the series, then the merges from lowest to highest.
    first_drawn = 2 * n - min(n, _checks.integer("max_leaves", max_leaves, at_least=2))
    first_cut = 2 * n - model.n_clusters_
    children = tree[:, :2].astype(np.intp).tolist()
    clusters = model.labels_.tolist()
    for left, _ in children:
        clusters.append(clusters[left])
    colours = [colour(c) if node < first_cut else NEUTRAL for node, c in enumerate(clusters)]

    leaves = _leaves(children, first_drawn)
    places = {leaf: (float(position), 0.0) for position, leaf in enumerate(leaves)}
    lines, line_colours = [], []
    for node in range(first_drawn, 2 * n - 1):
        pair, height = children[node - n], tree[node - n, 2]
        middle = (places[pair[0]][0] + places[pair[1]][0]) / 2
        places[node] = middle, height
        lines += [[places[child], (places[child][0], height), places[node]] for child in pair]
        line_colours += [colours[child] for child in pair]

    ax = axes(ax)
    ax.add_collection(LineCollection(lines, colors=line_colours, linewidths=1.3))
    if model.n_clusters_ > 1:
        ax.axhline(_cut_height(model), color=NEUTRAL, ls="--", lw=0.8)
    named = leaves if len(leaves) <= _MOST_NAMED else []
    texts = [names[leaf] if leaf < n else f"({tree[leaf - n, 3]:,.0f})" for leaf in named]
    name_ticks(ax.xaxis, range(len(named)), texts)
    for text, leaf in zip(ax.get_xticklabels(), named, strict=True):
        text.set_color(colours[leaf])
    ax.set(xlim=(-0.7, len(leaves) - 0.3), ylim=(0, 1.05 * tree[-1, 2] or 1), ylabel="distance")
    ax.tick_params(axis="x", length=0)
    return ax


def _leaves(children: list[list[int]], first_drawn: int) -> list[int]:
    """The nodes below `first_drawn` that hang from it or above, from left to right.

    SciPy's `dendrogram` recurses, and so fails on the deep trees that single linkage makes.
    """
    n = len(children) + 1
    leaves, waiting = [], [2 * n - 2]
    while waiting:
        if (node := waiting.pop()) < first_drawn:
            leaves.append(node)
        else:
            waiting += reversed(children[node - n])
    return leaves


def _cut_height(model: "AGNES") -> float:
    """The threshold, or else halfway between the last merge kept and the first undone."""
    if model.distance_threshold is not None:
        return model.distance_threshold
    heights, count = np.append(0, model.linkage_matrix_[:, 2]), model.n_clusters_
    return float(heights[-count] + heights[1 - count]) / 2
