"""Step patterns: the moves by which a path may reach a cell."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self, TypeAlias

from warpmatch import _checks

Step: TypeAlias = tuple[int, int, float]
Move: TypeAlias = tuple[Step, ...]
Normalization: TypeAlias = Literal["n", "m", "n+m"] | None

_MOST_MOVES, _MOST_STEPS, _LONGEST_STEP, _HEAVIEST = 255, 8, 127, 1e6


@dataclass(frozen=True, init=False)
class StepPattern:
    """The moves that a path may make, and what each pays.

    Parameters
    ----------
    moves
        A move is one step, or a list of up to 8. A step `(di, dj)` or `(di, dj, weight)` advances
        `di` points in x and `dj` in y, and pays `weight` (1 unless given) times the local cost of
        the cell where it lands. When moves tie, the path takes the one listed first.
    normalization
        What `normalize="length"` divides by: `"n"` (the length of x), `"m"` or `"n+m"`. It also
        decides where an open end is. Without one, `normalize="length"` divides by n + m.

    Examples
    --------
    >>> import warpmatch as wm
    >>> print(wm.StepPattern([(1, 1, 2), [(1, 1, 2), (0, 1)]], normalization="n+m"))
    D[i,j] = min(
        D[i-1,j-1] + 2*c[i,j],
        D[i-1,j-2] + 2*c[i,j-1] + c[i,j],
    )
    normalised by n+m
    """

    moves: tuple[Move, ...]
    normalization: Normalization

    def __init__(self, moves: Iterable[Sequence[Any]], normalization: Normalization = None) -> None:
        if isinstance(moves, str):
            raise TypeError(f"moves must be a list; for a name, use StepPattern.named({moves!r})")
        checked = tuple(map(_as_move, moves))
        if not 1 <= len(checked) <= _MOST_MOVES:
            raise ValueError(f"a step pattern needs 1 to {_MOST_MOVES} moves, not {len(checked)}")
        _checks.choice("normalization", normalization, (None, "n", "m", "n+m"))
        object.__setattr__(self, "moves", checked)
        object.__setattr__(self, "normalization", normalization)

    @staticmethod
    def names() -> list[str]:
        """The names that `step=` and `named` accept."""
        return list(_catalogue())

    @staticmethod
    def named(name: str) -> "StepPattern":
        """A pattern from the literature, by the name that dtw-python gives it."""
        return _catalogue()[_checks.choice("step", name, _catalogue())]

    @classmethod
    def rabiner_juang(cls, kind: int, weighting: str = "d", smoothed: bool = False) -> Self:
        """Rabiner and Juang's local constraint of a `kind` from 1 to 7.

        A step's weight is `min(di, dj)` with `weighting="a"`, `max(di, dj)` with `"b"`, `di` with
        `"c"` and `di + dj` with `"d"`. If `smoothed`, the steps of a move share its weight evenly.
        """
        kind = _checks.choice("kind", _checks.integer("kind", kind), range(1, 8))
        _checks.choice("weighting", weighting, _WEIGHTINGS)
        return cls(
            *_weighted(_RABINER_JUANG[kind - 1], weighting, _checks.flag("smoothed", smoothed))
        )

    @classmethod
    def off_diagonal(cls, weight: float) -> Self:
        """The default moves, with the cost of those off the diagonal multiplied by `weight`."""
        return cls.warp(1, weight)

    @classmethod
    def warp(cls, cells: int, weight: float = 1) -> Self:
        """The diagonal move, and moves of up to `cells` along either series.

        A long move pays only where it lands, `weight` times the local cost.
        """
        lengths = range(1, min(_checks.integer("cells", cells, at_least=1), _MOST_MOVES) + 1)
        return cls([(1, 1), *(step for k in lengths for step in [(k, 0, weight), (0, k, weight)])])

    @property
    def symmetric(self) -> bool:
        """Whether swapping x and y leaves the moves as they are."""
        swapped = {tuple((dj, di, weight) for di, dj, weight in move) for move in self.moves}
        return swapped == set(self.moves)

    def __str__(self) -> str:
        moves = "".join(f"    {_formula(move)},\n" for move in self.moves)
        note = f"\nnormalised by {self.normalization}" if self.normalization else ""
        return f"D[i,j] = min(\n{moves}){note}"


def _as_move(move: Sequence[Any]) -> Move:
    if not isinstance(move, Sequence) or not move:
        raise TypeError(f"a move must be a step or a list of steps, not {move!r}")
    steps = move if isinstance(move[0], Sequence) else [move]
    if len(steps) > _MOST_STEPS:
        raise ValueError(f"a move may have {_MOST_STEPS} steps at most, not {len(steps)}")
    return tuple(map(_as_step, steps))


def _as_step(step: Sequence[Any]) -> Step:
    if not isinstance(step, Sequence) or len(step) not in (2, 3):
        raise TypeError(f"a step must be (di, dj) or (di, dj, weight), not {step!r}")
    di, dj = (_checks.integer("a step's advance", advance, at_least=0) for advance in step[:2])
    if not 1 <= max(di, dj) <= _LONGEST_STEP:
        raise ValueError(f"a step must advance by 1 to {_LONGEST_STEP} points, not by {di, dj}")
    weight = step[2] if len(step) == 3 else 1
    return di, dj, _checks.number("a step's weight", weight, at_least=0, at_most=_HEAVIEST)


def _formula(move: Move) -> str:
    def cell(rest: Move) -> str:
        di, dj = (sum(step[axis] for step in rest) for axis in (0, 1))
        return f"[i{-di or ''},j{-dj or ''}]"

    factors = ("" if weight == 1 else f"{weight:.4g}*" for _, _, weight in move)
    costs = (f"{factor}c{cell(move[k + 1 :])}" for k, factor in enumerate(factors))
    return " + ".join([f"D{cell(move)}", *costs])


# Shapes: moves apart by spaces, their steps by dashes, and each step as the digits di and dj.
_RABINER_JUANG = (
    "10 11 01",
    "11-10 11 11-01",
    "21 11 12",
    "11-10 12-10 11 12",
    "11-10-10 11-10 11 11-01 11-01-01",
    "11-11-10 11 11-11-01",
    "11-10-10 12-10-10 13-10-10 11-10 12-10 13-10 11 12 13",
)
_SAKOE_CHIBA = {
    "05": "11-01-01 11-01 11 11-10 11-10-10",
    "1": "11-01 11 11-10",
    "2": "11-11-01 11 11-11-10",
}
_WEIGHTINGS: dict[str, tuple[Callable[[int, int], int], Normalization]] = {
    "a": (min, None),
    "b": (max, None),
    "c": (lambda di, dj: di, "n"),
    "d": (lambda di, dj: di + dj, "n+m"),
}


def _weighted(
    shape: str, weighting: str, smoothed: bool = False
) -> tuple[list[Move], Normalization]:
    weigh, normalization = _WEIGHTINGS[weighting]
    moves: list[Move] = []
    for move in shape.split():
        steps = [(int(step[0]), int(step[1])) for step in move.split("-")]
        mean = sum(weigh(*step) for step in steps) / len(steps)
        moves.append(tuple((*step, mean if smoothed else weigh(*step)) for step in steps))
    return moves, normalization


@cache
def _catalogue() -> dict[str, StepPattern]:
    recipes = {
        "symmetric1": _weighted("11 10 01", "b"),
        "symmetric2": _weighted("11 01 10", "d"),
        "asymmetric": _weighted("10 11 12", "c"),
        "symmetricP0": _weighted("11 01 10", "d"),
        "asymmetricP0": _weighted("01 11 10", "c"),
    }
    for slope, shape in _SAKOE_CHIBA.items():
        recipes[f"symmetricP{slope}"] = _weighted(shape, "d")
        recipes[f"asymmetricP{slope}"] = _weighted(shape, "c", smoothed=True)
    for letter in _WEIGHTINGS:
        recipes[f"typeI{letter}"] = _weighted("11-10 11 11-01", letter)
        recipes[f"typeI{letter}s"] = _weighted("11-10 11 11-01", letter, smoothed=True)
        recipes[f"typeII{letter}"] = _weighted("11 12 21", letter)
    recipes["typeIIIc"] = _weighted("12 11 11-10 12-10", "c")
    recipes["typeIVc"] = _weighted("11 12 13 11-10 12-10 13-10 11-10-10 12-10-10 13-10-10", "c")
    recipes["mori2006"] = [((1, 1, 2), (1, 0, 1)), ((1, 1, 3),), ((1, 1, 3), (0, 1, 3))], "m"
    recipes["rigid"] = _weighted("11", "c")
    return {name: StepPattern(*recipe) for name, recipe in recipes.items()}
