"""Measures between vectors of numbers. Those that SciPy has keep its names and definitions."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.kernels.jit import inlined
from dissim_dask.kernels.simd import multiply_add
from dissim_dask.measures.base import Measure
from dissim_dask.measures.elementwise import DEPTH, Band, loop_nest, pack
from dissim_dask.measures.objects import as_numbers, bands, flat
from dissim_dask.types import Array, Objects


@dataclass(frozen=True)
class VectorMeasure(Measure):
    """Objects are the rows of an array; further axes, as of images, are flattened."""

    def collect(self, objects: Objects) -> Objects:
        return as_numbers(objects, self.name)

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        if band.dtype.kind == "f":
            largest = np.abs(flat(band)).max(axis=1).astype(np.float64)
            yield "hold NaN or infinite values", ~np.isfinite(largest)
            yield "hold values beyond 1e150, whose squares overflow", largest > 1e150

    def fit(self, *collections: Objects) -> Self:
        widths = [prod(objects.shape[1:]) for objects in collections]
        if len(set(widths)) > 1:
            raise InputError(f"{self.name} needs vectors of one length; got {widths[0]} and {widths[1]} features")
        return self

    def result_type(self, *collections: Objects) -> np.dtype[Any]:
        widest = np.result_type(np.float32, *(objects.dtype for objects in collections))
        return min(widest, np.dtype(np.float64))

    def working_type(self, result: np.dtype[Any], *collections: Objects) -> np.dtype[Any]:
        single = result == self.result_type(*collections) == np.float32 and all(map(_suits_float32, collections))
        return np.dtype(np.float32 if single else np.float64)

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        return 2 * prod(objects.shape[1:]) * dtype.itemsize

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        return pack(flat(band), dtype)


def _suits_float32(objects: Objects) -> bool:
    """Whether sums are short enough, and squared differences far enough from overflow and underflow."""
    if prod(objects.shape[1:]) > DEPTH**2:
        return False
    magnitudes = (np.abs(band) for _, band in bands(objects)) if objects.dtype == np.float32 else ()
    return not any(((values > 1e15) | ((values < 1e-11) & (values > 0))).any() for values in magnitudes)


@inlined
def _add_squared_difference(total: Any, x: Any, y: Any) -> Any:
    difference = x - y
    return multiply_add((difference, difference, total))


@inlined
def _add(a: Any, b: Any) -> Any:
    return a + b


@inlined
def _unchanged(total: Any) -> Any:
    return total


@inlined
def _root(total: Any) -> Any:
    return np.sqrt(total)


_euclidean = loop_nest("euclidean", _add_squared_difference, _add, _root)
_sqeuclidean = loop_nest("sqeuclidean", _add_squared_difference, _add, _unchanged)


@dataclass(frozen=True)
class Euclidean(VectorMeasure):
    """The root of the summed squared differences."""

    name = "euclidean"

    def tile(self, a: Band, b: Band) -> Array:
        return _euclidean(a, b)


@dataclass(frozen=True)
class SquaredEuclidean(VectorMeasure):
    """The summed squared differences."""

    name = "sqeuclidean"

    def tile(self, a: Band, b: Band) -> Array:
        return _sqeuclidean(a, b)
