"""Compare, cluster and classify sequences and gestures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from warpmatch._alignment import Alignment, align, align_costs
from warpmatch._barycenter import barycenter
from warpmatch._core import __version__
from warpmatch._distance import dtw
from warpmatch._nearest import nearest
from warpmatch._pairwise import pairwise
from warpmatch._search import Matches, search
from warpmatch._steps import StepPattern
from warpmatch._windows import Band, Parallelogram, Region

if TYPE_CHECKING:
    from warpmatch._agnes import AGNES
    from warpmatch._kmeans import KMeans
    from warpmatch._knn import KNeighborsClassifier
    from warpmatch._scale.to_file import pairwise_to_file
    from warpmatch._sparse import Dictionary, sparse_encode
    from warpmatch._sparse_codes import SparseCodes, SparseTrace
    from warpmatch._src import SRC

# These need other packages, which take up to a second to import, so they load on first use.
_LAZY: dict[str, str] = {
    "AGNES": "_agnes",
    "KMeans": "_kmeans",
    "KNeighborsClassifier": "_knn",
    "SRC": "_src",
    "Dictionary": "_sparse",
    "SparseCodes": "_sparse_codes",
    "SparseTrace": "_sparse_codes",
    "pairwise_to_file": "_scale.to_file",
    "sparse_encode": "_sparse",
}

__all__ = [
    "AGNES",
    "SRC",
    "Alignment",
    "Band",
    "Dictionary",
    "KMeans",
    "KNeighborsClassifier",
    "Matches",
    "Parallelogram",
    "Region",
    "SparseCodes",
    "SparseTrace",
    "StepPattern",
    "__version__",
    "align",
    "align_costs",
    "barycenter",
    "dtw",
    "nearest",
    "pairwise",
    "pairwise_to_file",
    "search",
    "sparse_encode",
]


def __getattr__(name: str) -> Any:
    if name in ("datasets", "demand", "gesture", "plot"):
        return import_module(f"warpmatch.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'warpmatch' has no attribute {name!r}")
    return getattr(import_module(f"warpmatch.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
