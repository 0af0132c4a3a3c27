"""Clusters of series."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from warpmatch import _checks
from warpmatch._input import CollectionLike, Floats, prepare, time_first
from warpmatch._options import parse
from warpmatch._run import Run
from warpmatch.plot._drawing import (
    axes,
    check_fitted,
    colour,
    index,
    legend,
    one_channel,
    outline,
    spread,
)

_MOST_NAMED = 12  # clusters in a legend
_PREPARING = ("time_axis", "missing", "z_normalize")


def clusters(
    model: Any,
    X: CollectionLike,
    *,
    only: int | Iterable[int] | None = None,
    channel: int = 0,
    max_members: int = 30,
    ax: Axes | None = None,
    **preparing: Any,
) -> Axes:
    """Each cluster's members as faint lines, and its medoid or centre as a bold one.

    Parameters
    ----------
    model
        A fitted `AGNES` or `KMeans`.
    X
        `(n, time)`, `(n, time, channels)` or a list: the series that it was fitted on or, with a
        precomputed matrix, that the matrix is of.
    only
        The cluster or clusters to draw; all by default. One on each of several axes makes panels.
    channel
        The channel to draw.
    max_members
        A larger cluster shows this many members, taken evenly. The legend gives the whole number.
    **preparing
        `time_axis`, `missing` and `z_normalize`, as in `dtw`. By default they are the model's.

    Examples
    --------
    >>> import warpmatch as wm
    >>> from warpmatch import plot
    >>> series = [[0, 5, 0, 0], [0, 0, 0, 5, 0], [9, 9, 2], [0, 4, 0], [9, 2, 2, 2]]
    >>> ax = plot.clusters(wm.AGNES(2).fit(series), series)
    >>> [line.get_label() for line in ax.lines]
    ['cluster 0 (3)', 'cluster 1 (2)']
    """
    check_fitted(model, "AGNES or KMeans", "medoid_indices_", "cluster_centers_")
    _checks.known_names("option", preparing, _PREPARING)
    options = {**(getattr(model, "dtw_options", None) or {}), **preparing}
    parsed = parse({name: options[name] for name in _PREPARING if name in options})
    (series,) = prepare(parsed, Run(), X=X)
    if len(series) != len(model.labels_):
        raise ValueError(f"X has {len(series)} series, but the model has {len(model.labels_)}")
    if hasattr(model, "medoid_indices_"):
        centres = [series.series(i) for i in model.medoid_indices_]
    else:
        centres = list(time_first([list(model.cluster_centers_)], parsed.time_axis or 0)[0])
    wanted: Any = range(len(centres)) if only is None else only
    wanted = wanted if isinstance(wanted, Iterable) else [wanted]
    chosen = [index("only", cluster, len(centres)) for cluster in wanted]
    max_members = _checks.integer("max_members", max_members, at_least=0)

    def line(one: Floats) -> Floats:
        return np.column_stack(outline(one_channel(one, channel), stretches=300))

    bold = [line(centres[cluster]) for cluster in chosen]
    ax = axes(ax)
    halo = [withStroke(linewidth=3.5, foreground=ax.get_facecolor())]
    for cluster, centre in zip(chosen, bold, strict=True):
        members = np.flatnonzero(model.labels_ == cluster)
        faint = [line(series.series(i)) for i in members[spread(len(members), max_members)]]
        shade, name = colour(cluster), f"cluster {cluster} ({len(members):,})"
        ax.add_collection(LineCollection(faint, colors=shade, linewidths=0.6, alpha=0.25))
        ax.plot(*centre.T, color=shade, lw=1.8, label=name, path_effects=halo, zorder=3)
    if 0 < len(chosen) <= _MOST_NAMED:
        legend(ax)
    ax.margins(x=0)
    ax.set_xlabel("time")
    return ax
