"""Checks of single parameters, with errors that name them."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

T = TypeVar("T")
_FLAGS = (bool, np.bool_)


def integer(name: str, value: object, *, at_least: float = -math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < at_least:
        raise ValueError(f"{name} must be at least {at_least}, not {value}")
    return int(value)


def number(
    name: str,
    value: object,
    *,
    at_least: float = -math.inf,
    above: float | None = None,
    at_most: float = math.inf,
    finite: bool = True,
) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    real = float(value)
    if math.isnan(real) or (finite and math.isinf(real)):
        raise ValueError(f"{name} must be {'finite' if finite else 'a number'}, not {real}")
    if real < at_least:
        raise ValueError(f"{name} must be at least {at_least:g}, not {value}")
    if above is not None and real <= above:
        raise ValueError(f"{name} must be above {above:g}, not {value}")
    if real > at_most:
        raise ValueError(f"{name} must be at most {at_most:g}, not {value}")
    return real


def flag(name: str, value: object) -> bool:
    if not isinstance(value, _FLAGS):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, choices: Collection[T]) -> T:
    for candidate in choices:
        if isinstance(value, type(candidate)) and value == candidate:
            return candidate
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; not {value!r}")


def known_names(kind: str, names: Collection[str], known: Collection[str]) -> None:
    """Refuse the first name that is not known, and suggest the nearest one that is."""
    for name in names:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(str(name), known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(known)}"
            raise TypeError(f"unknown {kind} {name!r}; {hint}")
