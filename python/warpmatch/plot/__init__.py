"""Pictures of alignments, clusters and sparse codes. They need the `plot` extra.

Each function draws on `ax`, or on a new figure without one, and returns the axes.
"""

from warpmatch._extras import require

require("matplotlib", "plot")

from warpmatch.plot._alignments import costs, lag, matches, warped  # noqa: E402
from warpmatch.plot._clusters import clusters  # noqa: E402
from warpmatch.plot._dendrogram import dendrogram  # noqa: E402
from warpmatch.plot._sparse import class_residuals, sparse_code  # noqa: E402

__all__ = [
    "class_residuals",
    "clusters",
    "costs",
    "dendrogram",
    "lag",
    "matches",
    "sparse_code",
    "warped",
]
