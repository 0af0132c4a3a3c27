"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module_name: str, extra: str) -> ModuleType:
    """Import a module that `extra` installs, or say in one line how to get it."""
    package = module_name.partition(".")[0]
    try:
        return import_module(module_name)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise  # It is installed but broken, and its own error says how.
        raise ImportError(
            f"this needs {package}: pip install 'warpmatch[{extra}]'", name=package
        ) from None
