"""Whatever users call a series or a collection, as float64 arrays with time first.

Values are judged later, by the core, on its own copy.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpmatch import _core
from warpmatch._options import Parsed
from warpmatch._run import Run

Floats: TypeAlias = NDArray[np.float64]
CollectionLike: TypeAlias = ArrayLike | Iterable[ArrayLike]
Collection: TypeAlias = Floats | list[Floats]

_FLOAT64 = np.dtype(np.float64)


def as_floats(values: Any, name: str) -> Floats:
    """An aligned float64 array of any shape, with NaN for whatever is missing."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.aligned:
        return values
    if type(values) is list and (plain := _core.from_plain_list(values)) is not None:
        return plain
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, as_floats(values.filled(0), name))
    if isinstance(values, list | tuple) and _holds_masks(values):
        values = [as_floats(item, f"{name}[{index}]") for index, item in enumerate(values)]
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows differ in length") from None
    if array.dtype == object:
        array = _objects_as_floats(array, name)
    elif array.dtype.kind not in "biuf":
        kind = {"c": "complex values", "U": "text", "S": "text"}.get(array.dtype.kind, array.dtype)
        raise TypeError(f"{name} must hold real numbers, not {kind}{_first_offender(values)}")
    if array.dtype.itemsize > 8:  # A long double beyond float64 becomes infinite, and is refused.
        with np.errstate(over="ignore"):
            return array.astype(np.float64)
    return array if array.dtype == _FLOAT64 and array.flags.aligned else array.astype(np.float64)


def _holds_masks(items: Sequence[Any]) -> bool:
    return any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, items)))


def _first_offender(values: Any) -> str:
    for position, value in np.ndenumerate(np.asarray(values, dtype=object)):
        if not isinstance(value, Real):
            return f" ({value!r} at position {', '.join(map(str, position or [0]))})"
    return ""


def _objects_as_floats(objects: NDArray[Any], name: str) -> Floats:
    floats = np.empty(objects.shape)
    for position, value in np.ndenumerate(objects):
        try:
            if value is None or type(value).__name__ == "NAType":  # pandas' missing value
                floats[position] = np.nan
            elif isinstance(value, str | bytes | complex | np.complexfloating | np.ndarray):
                raise TypeError
            else:
                floats[position] = float(value)
        except (TypeError, OverflowError):
            where = f" at position {', '.join(map(str, position))}" if position else ""
            found = f"a {type(value).__name__}{where}: {value!r:.60}"
            raise TypeError(f"{name} must hold real numbers, but has {found}") from None
    return floats


def as_series(values: ArrayLike, name: str) -> Floats:
    series = as_floats(values, name)
    if not 1 <= series.ndim <= 2:
        raise ValueError(
            f"{name} must have the shape (time,) or (time, channels), not {series.shape}"
        )
    return series


def as_collection(values: Any, name: str) -> Collection:
    """An array `(n, time)` or `(n, time, channels)`, or a list of series. Nothing is transposed."""
    is_array = hasattr(values, "__array__") or hasattr(values, "toarray")
    if isinstance(values, Mapping | Set) and not is_array:
        raise TypeError(
            f"{name} must be an array or a list of series, not a {type(values).__name__}"
        )
    nested = getattr(values, "dtype", None) == np.dtype(object) and getattr(values, "ndim", 0) == 1
    collection: Collection
    if nested or (isinstance(values, Iterable) and not is_array and not isinstance(values, str)):
        items = list(values)
        if items and isinstance(items[0], Real):
            raise ValueError(
                f"{name} must be a collection of series; for one series, pass [{name}]"
            )
        collection = [
            item if _core.are_plain(item, item) else as_series(item, f"{name}[{index}]")
            for index, item in enumerate(items)
        ]
    else:
        collection = as_floats(values, name)
        if not 2 <= collection.ndim <= 3:
            hint = f"; for one series, pass [{name}]" if collection.ndim == 1 else ""
            raise ValueError(
                f"{name} must have the shape (n, time) or (n, time, channels), "
                f"not {collection.shape}{hint}"
            )
    if len(collection) == 0:
        raise ValueError(f"{name} holds no series")
    return collection


def private_copy(series: Collection) -> Collection:
    """A collection that later changes to the caller's arrays cannot reach."""
    return [one.copy() for one in series] if isinstance(series, list) else series.copy()


def time_first(collections: Sequence[Collection], time_axis: int | None) -> Sequence[Collection]:
    """Apply `time_axis`; without one, refuse input that looks as if it needed it."""
    if time_axis == 1:
        return [
            [series.T for series in group] if isinstance(group, list) else group.swapaxes(1, -1)
            for group in collections
        ]
    if time_axis is None:
        samples = (group if isinstance(group, list) else group[:1] for group in collections)
        if all(s.ndim == 2 and 0 < s.shape[0] < s.shape[1] for group in samples for s in group):
            raise ValueError(
                "every series has more channels than time steps, such as "
                f"{collections[0][0].shape}; pass time_axis=1 if they are (channels, time), "
                "or time_axis=0 if time is first"
            )
    return collections


def as_pair(x: ArrayLike, y: ArrayLike, time_axis: int | None) -> tuple[Floats, Floats]:
    if _core.are_plain(x, y):
        return x, y  # type: ignore[return-value]
    x, y = as_series(x, "x"), as_series(y, "y")
    if x.ndim == 2 or y.ndim == 2:
        x, y = time_first([[x, y]], time_axis)[0]
    return x, y


def prepare(parsed: Parsed, run: Run, **named: Any) -> list[_core.Collection]:
    """The core's checked copies of some collections, which must agree in their channels."""
    collections = [as_collection(values, name) for name, values in named.items()]
    prepared: list[_core.Collection] = []
    for name, collection in zip(named, time_first(collections, parsed.time_axis), strict=True):
        channels = prepared[0].channels if prepared else 0
        prepared.append(_core.Collection(parsed.core, collection, name + "[{}]", channels, run))
    return prepared
