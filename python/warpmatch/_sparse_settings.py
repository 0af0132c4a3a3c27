"""The solvers' names and options, checked once for every entry point."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal, NamedTuple, TypeAlias, TypedDict

from warpmatch import _checks

Solver: TypeAlias = Literal[
    "omp", "gomp", "romp", "swomp", "stomp", "sp", "cosamp", "samp", "maomp", "l1"
]


class SolverOptions(TypedDict, total=False):
    """The options of the solvers. Each but `max_iter` belongs to one of them."""

    max_iter: int | None
    per_step: int
    alpha: float
    threshold: float
    step: int
    delta: float
    beta: float


class Settings(NamedTuple):
    """What the core reads. `None` stands for the solver's default."""

    solver: str
    n_nonzero: int | None
    rtol: float | None
    max_iter: int | None
    options: dict[str, float]
    trace: bool
    #: An atom that would make the support this near singular is passed over.
    dependent: float = 1e-9


def _count(name: str, value: object) -> int:
    if type(value) is int and 1 <= value <= sys.maxsize:  # The full check takes a microsecond.
        return value
    return min(_checks.integer(name, value, at_least=1), sys.maxsize)


def _below_one(name: str, value: object) -> float:
    share = _checks.number(name, value, at_least=0)
    if share >= 1:
        raise ValueError(f"{name} is a share and must be below 1, not {value}")
    return share


_up_to_one = partial(_checks.number, above=0, at_most=1)

# Each solver's options, with their defaults and checks.
_OPTIONS: dict[str, dict[str, tuple[float, Callable[[str, object], float]]]] = {
    "omp": {},
    "gomp": {"per_step": (3, _count)},
    "romp": {},
    "swomp": {"alpha": (0.5, _up_to_one)},
    "stomp": {"threshold": (2.5, partial(_checks.number, above=0))},
    "sp": {},
    "cosamp": {},
    "samp": {"step": (5, _count)},
    "maomp": {"delta": (0.2, _below_one), "beta": (0.4, _up_to_one)},
    "l1": {},
}


def _check_names(solver: str, options: Mapping[str, object]) -> None:
    for key in options:
        if key in ("n_nonzero", "rtol"):
            raise TypeError(f"{key} is a parameter of its own, not one of the solver_options")
        for other, theirs in _OPTIONS.items():
            if key in theirs and other != solver:
                raise TypeError(f"{key} is an option of the solver {other!r}, not of {solver!r}")
    known = ["n_nonzero", "rtol", "max_iter", *_OPTIONS[solver]]
    _checks.known_names(f"{solver} option", options, known)


def check_settings(
    solver: object, n_nonzero: object, rtol: object, options: Mapping[str, object], trace: object
) -> Settings:
    name = _checks.choice("solver", solver, _OPTIONS)
    own = _OPTIONS[name]
    if options:
        _check_names(name, options)
    max_iter = options.get("max_iter")
    return Settings(
        name,
        None if n_nonzero is None else _count("n_nonzero", n_nonzero),
        None if rtol is None else _checks.number("rtol", rtol, at_least=0, at_most=1),
        None if max_iter is None else _count("max_iter", max_iter),
        {key: check(key, options.get(key, default)) for key, (default, check) in own.items()},
        _checks.flag("trace", trace),
    )
