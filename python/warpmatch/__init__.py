"""Compare, cluster and classify sequences and gestures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from warpmatch._core import __version__

if TYPE_CHECKING:
    pass

# These need SciPy or scikit-learn, which take a second to import, so they load on first use.
_LAZY: dict[str, str] = {}

__all__ = ["__version__"]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'warpmatch' has no attribute {name!r}")
    return getattr(import_module(f"warpmatch.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
