"""Reading bands out of any collection of objects."""

from collections.abc import Iterator, Mapping, Set
from math import prod
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.ranges import slices
from dissim_dask.types import Array, Index, Objects

BAND_VALUES = 1 << 22
"""A walk over an array holds about this many values at once."""


def count(objects: Objects) -> int:
    return int(objects.shape[0]) if hasattr(objects, "shape") else len(objects)


def is_sparse(objects: Objects) -> bool:
    return hasattr(objects, "tocsr")


def take(objects: Objects, index: Index) -> Objects:
    """Some of the objects, in memory. An array on disk need only support slices and increasing indices."""
    if isinstance(objects, list):
        return objects[index] if isinstance(index, slice) else [objects[i] for i in index]
    if isinstance(objects, np.ndarray) or is_sparse(objects):
        return objects[index]
    if isinstance(index, slice):
        return np.asarray(objects[index])
    distinct, repeats = np.unique(index, return_inverse=True)
    return np.asarray(objects[distinct])[repeats]


def bands(objects: Objects, stop: int | None = None) -> Iterator[tuple[slice, Objects]]:
    """Walk over the objects, or the first ``stop`` of them, in bounded memory."""
    stop = count(objects) if stop is None else stop
    dense = hasattr(objects, "shape") and not is_sparse(objects)
    step = max(1, BAND_VALUES // max(1, prod(objects.shape[1:]))) if dense else 4096
    return ((index, take(objects, index)) for index in slices(stop, step))


def as_list(objects: Objects) -> list[Any]:
    if isinstance(objects, Mapping | Set):  # Only a mapping's keys would be compared, and a set has no order.
        raise InputError(f"give the objects as a list, and any names as ids; got a {type(objects).__name__}")
    return list(objects)


def as_numbers(objects: Objects, measure: str) -> Objects:
    """A real array with one object per row. One that is sparse or on disk stays so."""
    if is_sparse(objects):
        objects = objects.tocsr() if objects.ndim == 2 else objects.reshape((objects.shape[0], -1)).tocsr()
    elif isinstance(objects, np.ma.MaskedArray) and np.ma.is_masked(objects) and objects.dtype.kind in "biuf":
        objects = np.ma.filled(objects.astype(float_type(objects)), np.nan)
    elif isinstance(objects, np.ndarray) or not hasattr(objects, "dtype"):
        objects = objects if hasattr(objects, "__array__") else as_list(objects)
        try:
            objects = np.asarray(objects)
            if objects.dtype == object:
                objects = np.array(objects.tolist())
        except ValueError:
            raise InputError(f"{measure} needs objects of one size; these differ in size") from None
    if objects.dtype.kind not in "biuf":
        raise InputError(f"{measure} needs real numbers; got values of type {objects.dtype}")
    if not objects.shape or 0 in objects.shape[1:]:
        raise InputError(f"{measure} needs one object per row, each with at least one value; got shape {objects.shape}")
    return objects


def flat(band: Array) -> Array:
    """One row per object."""
    return band.reshape(len(band), -1)


def float_type(*arrays: Any) -> np.dtype[Any]:
    """The type that NumPy gives a calculation on these arrays, kept between float32 and float64."""
    return min(np.result_type(np.float32, *{array.dtype for array in arrays}), np.dtype(np.float64))


def magnitude_faults(low: Array, high: Array) -> Iterator[tuple[str, Any]]:
    """From each object's least and largest value, in float64."""
    largest = np.maximum(-low, high)
    yield "hold NaN or infinite values", ~np.isfinite(largest)
    yield "hold values beyond 1e150, whose squares overflow", largest > 1e150
