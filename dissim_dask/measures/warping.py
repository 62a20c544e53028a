"""Dynamic time warping."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dissim_dask.errors import InputError, check_count
from dissim_dask.kernels.jit import inlined
from dissim_dask.measures.alignment import Costs, alignment_nest
from dissim_dask.measures.base import Measure
from dissim_dask.measures.objects import float_type
from dissim_dask.measures.ragged import (
    Ragged,
    as_arrays,
    check_dimensions,
    pack_ragged,
    point_faults,
    points_suit_float32,
)
from dissim_dask.types import Array, Objects

FLOAT32_LENGTH = 256
"""The root of a sum along any path through two series this long is within 1e-5 in float32."""


@inlined
def _warp(diagonal: Any, above: Any, left: Any, squared: Any, costs: Costs) -> Any:
    return min(min(diagonal, above), left) + squared


_warping = alignment_nest("dtw", _warp)


@dataclass(frozen=True)
class Dtw(Measure):
    """The root of the least summed squared differences over all warpings of two series.

    A series is (time,) or (time, channel), of any length. A ``window`` matches times at most that far apart, plus the
    difference in length on the side that needs it.

    >>> import dissim_dask as dissim
    >>> float(dissim.pairwise([[0, 1, 2], [0, 0, 1, 1, 4]], measure="dtw")[0, 1])
    2.0
    """

    name = "dtw"
    takes = "series"

    window: int | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            check_count("window", self.window, 0)

    @property
    def is_costly(self) -> bool:
        return True

    def collect(self, objects: Objects) -> Objects:
        series = as_arrays(objects, self.name)
        if wrong := [item.shape for item in series if item.ndim not in (1, 2)]:
            raise InputError(f"dtw needs series, each (time,) or (time, channel); got an object of shape {wrong[0]}")
        series = [item[:, None] if item.ndim == 1 else item for item in series]
        check_dimensions(self.name, series)
        return series

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        return point_faults(band)

    def fit(self, *collections: Objects) -> Self:
        check_dimensions(self.name, *collections)
        return self

    def result_type(self, *collections: Objects) -> np.dtype[Any]:
        return float_type(*(item for objects in collections for item in objects))

    def working_type(self, result: np.dtype[Any], *collections: Objects) -> np.dtype[Any]:
        short = all(sum(item.shape) <= FLOAT32_LENGTH for objects in collections for item in objects)
        single = short and result == self.result_type(*collections) == np.float32 and points_suit_float32(*collections)
        return np.dtype(np.float32 if single else np.float64)

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        return 2 * dtype.itemsize * sum(item.size for item in objects) // len(objects)

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Ragged:
        return pack_ragged(band, dtype)

    def tile(self, a: Ragged, b: Ragged) -> Array:
        window = None if self.window is None else int(min(self.window, len(a.points) + len(b.points)))
        return np.sqrt(_warping(a, b, Costs(np.inf, np.inf), window))
