from collections.abc import Mapping
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from warpmatch._run import Run
from warpmatch._sparse_settings import Settings

__all__ = [
    "Collection",
    "Measure",
    "SparseDictionary",
    "__version__",
    "align",
    "are_plain",
    "distance",
    "fill_matrix",
    "fill_table",
    "from_plain_list",
    "improve_centre",
    "nearest",
    "pair_effort",
    "require_memory",
    "search",
    "set_vector_level",
    "thread_count",
    "vector_levels",
    "window_rows",
]

_Floats: TypeAlias = NDArray[np.float64]
_Counts: TypeAlias = NDArray[np.intp]

__version__: str

def thread_count(n_jobs: int) -> int: ...
def require_memory(size: int) -> None: ...
def vector_levels() -> list[str]: ...
def set_vector_level(name: str) -> None: ...

@final
class Measure:
    def __new__(cls, settings: Mapping[str, Any]) -> Self: ...

@final
class Collection:
    def __new__(
        cls,
        measure: Measure,
        series: _Floats | list[_Floats],
        name: str,
        channels: int,
        run: Run | None,
    ) -> Self: ...
    def __len__(self) -> int: ...
    @property
    def channels(self) -> int: ...
    def lengths(self) -> NDArray[np.intp]: ...
    def series(self, index: int) -> _Floats: ...

def from_plain_list(list: list[Any]) -> _Floats | None: ...
def are_plain(x: object, y: object) -> bool: ...
def distance(measure: Measure, x: _Floats, y: _Floats | None, run: Run | None) -> float: ...
def align(
    measure: Measure, x: _Floats, y: _Floats | None, run: Run | None
) -> tuple[float, NDArray[np.intp]]: ...
def window_rows(measure: Measure, n: int, m: int) -> NDArray[np.intp]: ...
def fill_table(
    measure: Measure,
    x: _Floats,
    y: _Floats | None,
    cells: tuple[NDArray[np.uintp], NDArray[np.uintp]] | None,
    out: _Floats,
    run: Run | None,
) -> None: ...
def fill_matrix(
    measure: Measure,
    series: Collection,
    others: Collection | None,
    rows: tuple[int, int] | None,
    single: bool,
    out: NDArray[Any],
    run: Run | None,
) -> None: ...
def pair_effort(measure: Measure, xs: Collection, ys: Collection) -> int: ...
def nearest(
    measure: Measure, queries: Collection, series: Collection, k: int, run: Run | None
) -> tuple[_Floats, NDArray[np.intp]]: ...
def search(
    measure: Measure, query: Collection, series: NDArray[Any], k: int, run: Run | None
) -> tuple[NDArray[np.intp], NDArray[np.intp], _Floats]: ...
def improve_centre(
    measure: Measure,
    centre: Collection,
    series: Collection,
    members: NDArray[np.intp],
    run: Run | None,
) -> tuple[_Floats, float]: ...

@final
class SparseDictionary:
    def __new__(
        cls, atoms: _Floats, occlusion: bool, gram: bool | None, reused: bool, run: Run
    ) -> Self: ...
    @property
    def n_atoms(self) -> int: ...
    @property
    def has_gram(self) -> bool: ...
    def encode(
        self, signals: _Floats, settings: Settings, run: Run | None
    ) -> tuple[
        tuple[_Floats, NDArray[np.int32], NDArray[np.int32]],
        tuple[_Floats, _Counts, _Counts],
        tuple[_Counts, _Counts, _Floats] | None,
    ]: ...
    def weigh_classes(
        self,
        signals: _Floats,
        labels: NDArray[np.uintp],
        n_classes: int,
        settings: Settings,
        run: Run,
    ) -> tuple[_Floats, _Floats]: ...
