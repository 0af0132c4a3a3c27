"""The DTW options: declared, checked and handed to the core in this one place."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypedDict

from warpmatch import _checks, _core
from warpmatch._steps import StepPattern
from warpmatch._windows import Region, Window, as_window

LARGEST_COST = 1e280


class Options(TypedDict, total=False):
    """The keywords that every DTW function takes. `warpmatch.dtw` describes them."""

    cost: Literal["sqeuclidean", "euclidean", "manhattan", "cosine"] | Callable[[Any, Any], float]
    root: bool | None
    normalize: Literal["path", "length", "path_after_root"] | None
    window: Window
    step: str | StepPattern
    penalty: float
    open_begin: bool
    open_end: bool
    derivative: bool
    phase_weight: float | None
    soft: float | None
    channels: Literal["dependent", "independent"]
    z_normalize: bool
    time_axis: Literal[0, 1] | None
    missing: Literal["raise", "drop", "interpolate"]
    max_distance: float | None


@dataclass(frozen=True, slots=True)
class Parsed:
    """Options that were checked."""

    core: _core.Measure
    time_axis: int | None
    #: The options that differ from their defaults, each as it should be named in an error.
    in_use: Mapping[str, str]
    #: The options, if any, that make `dtw(x, y)` differ from `dtw(y, x)`.
    asymmetries: tuple[str, ...]
    #: The checked value of each option that differs from its default.
    values: Mapping[str, Any]

    @property
    def symmetric(self) -> bool:
        return not self.asymmetries

    @property
    def identity(self) -> str:
        """The same text for every spelling of one measure. Stored files depend on it."""
        import json

        values = {name: value for name, value in self.values.items() if name != "time_axis"}
        return json.dumps(values, sort_keys=True, default=vars)

    def refuse(self, where: str, *names: str) -> None:
        """Raise if any of these options is in use. `"function"` stands for a callable cost."""
        for name in names:
            if name in self.in_use:
                raise ValueError(f"{self.in_use[name]} has no meaning {where}")


def parse(options: Mapping[str, Any], *, signed: bool = False) -> Parsed:
    """`signed` says that the local costs are the caller's own, and so may be negative."""
    if not options:
        return DEFAULT
    # The cache would keep a callable or a region alive, and either may be large.
    if not callable(options.get("cost")) and not isinstance(options.get("window"), Region):
        try:
            return _parse_once(signed, **options)
        except TypeError:
            pass  # The cache's own complaint, about a list say, would not name the option.
    return _parse(options, signed)


@lru_cache(maxsize=64, typed=True)
def _parse_once(signed: bool, /, **options: Any) -> Parsed:
    return _parse(options, signed)


_DEFAULTS: Mapping[str, Any] = Options(
    cost="sqeuclidean",
    root=None,
    normalize=None,
    window=None,
    step="symmetric1",
    penalty=0,
    open_begin=False,
    open_end=False,
    derivative=False,
    phase_weight=None,
    soft=None,
    channels="dependent",
    z_normalize=False,
    time_axis=None,
    missing="raise",
    max_distance=None,
)
_SYMMETRIC1 = StepPattern([(1, 1), (1, 0), (0, 1)])


def _parse(options: Mapping[str, Any], signed: bool) -> Parsed:
    _checks.known_names("option", options, _DEFAULTS)
    signed = signed or callable(options.get("cost"))
    given = _check_each({**_DEFAULTS, **options}, signed)
    pattern: StepPattern = given["step"]
    defaults = {**_DEFAULTS, "step": _SYMMETRIC1}
    in_use = {
        name: name
        if isinstance(options[name], StepPattern | Region)
        else f"{name}={options[name]!r}"
        for name in options
        if given[name] != defaults[name]
    }
    function = given["cost"] if callable(given["cost"]) else None
    if function:
        in_use["function"] = "a callable cost"
    if given["root"] is None:
        given["root"] = given["cost"] == "sqeuclidean" and given["soft"] is None
    _check_combinations(given, in_use)

    lopsided = given["normalize"] == "length" and pattern.normalization in ("n", "m")
    causes = {
        "window": isinstance(given["window"], Region),
        "step": lopsided or not pattern.symmetric,
        "open_begin": given["open_begin"],
        "open_end": given["open_end"],
    }
    asymmetries = tuple(in_use[name] for name, applies in causes.items() if applies)
    shares = {"n": (1, 0), "m": (0, 1), "n+m": (1, 1), None: None}
    settings = given | {
        "cost": "sqeuclidean" if function else given["cost"],
        "function": function,
        "moves": pattern.moves if "step" in in_use else None,
        "length_shares": shares[pattern.normalization],
        "independent": "channels" in in_use,
        "max_distance": given["max_distance"] if "max_distance" in in_use else math.inf,
        "symmetric": not asymmetries,
        "signed": signed,
    }
    values = {name: given[name] for name in (*in_use, "root") if name in given}
    return Parsed(_core.Measure(settings), given["time_axis"], in_use, asymmetries, values)


def _check_each(given: dict[str, Any], signed: bool) -> dict[str, Any]:
    def check(name: str, how: Callable[..., object], *choices: Any, **limits: Any) -> None:
        if given[name] is not None or _DEFAULTS[name] is not None:
            given[name] = how(name, given[name], *choices, **limits)

    if not callable(given["cost"]):
        check("cost", _checks.choice, ("sqeuclidean", "euclidean", "manhattan", "cosine"))
    check("normalize", _checks.choice, ("path", "length", "path_after_root"))
    check("channels", _checks.choice, ("dependent", "independent"))
    check("missing", _checks.choice, ("raise", "drop", "interpolate"))
    for name in ("root", "open_begin", "open_end", "derivative", "z_normalize"):
        check(name, _checks.flag)
    check("time_axis", _checks.integer)
    check("time_axis", _checks.choice, (0, 1))
    check("penalty", _checks.number, at_least=0, at_most=LARGEST_COST)
    check("phase_weight", _checks.number, at_least=0)
    check("soft", _checks.number, above=0, at_most=LARGEST_COST)
    least = -math.inf if signed or given["soft"] else 0
    check("max_distance", _checks.number, at_least=least, finite=False)
    given["window"] = as_window(given["window"])
    if not isinstance(step := given["step"], StepPattern):
        is_default = isinstance(step, str) and step == "symmetric1"
        given["step"] = _SYMMETRIC1 if is_default else StepPattern.named(step)
    return given


def _check_combinations(given: Mapping[str, Any], in_use: Mapping[str, str]) -> None:
    by_path = given["normalize"] in ("path", "path_after_root")
    by_matched_length = given["step"].normalization in ("m", "n+m")
    by_length = by_matched_length and given["normalize"] == "length"
    foreign_window = not isinstance(given["window"], Region)
    no_path = "soft-DTW sums over all the paths of the default pattern, from corner to corner"
    many_paths = "each channel has a path of its own"
    unknown_start = (
        "this pattern is normalised by the length of the match, which an open beginning leaves "
        'unknown; use a pattern that is normalised by n, such as "asymmetric"'
    )
    no_diagonal = "an open match has no fixed diagonal; use a Region"
    conflicts = [
        ("soft", "root", given["root"], "soft-DTW can be negative"),
        ("soft", "normalize", by_path, no_path),
        ("soft", "step", True, no_path),
        ("soft", "open_begin", True, no_path),
        ("soft", "open_end", True, no_path),
        ("channels", "normalize", by_path or (by_length and given["open_end"]), many_paths),
        ("channels", "cost", given["cost"] == "cosine", "one channel has no direction"),
        ("channels", "function", True, "a callable sees whole points"),
        ("open_begin", "window", foreign_window, no_diagonal),
        ("open_end", "window", foreign_window, no_diagonal),
        (
            "open_begin",
            "step",
            by_length or (by_matched_length and given["open_end"]),
            unknown_start,
        ),
    ]
    for first, second, applies, reason in conflicts:
        if applies and first in in_use and second in in_use:
            raise ValueError(f"{in_use[first]} cannot go with {in_use[second]}: {reason}")
    if given["normalize"] == "path_after_root" and not given["root"]:
        raise ValueError("normalize='path_after_root' needs root=True; without a root, use 'path'")


DEFAULT = _parse({}, False)
