"""Objects that are runs of points and differ in length: series, curves and point sets."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.kernels.jit import kernel
from dissim_dask.kernels.simd import aligned_empty, lanes
from dissim_dask.measures.objects import as_list, bands, is_sparse, magnitude_faults
from dissim_dask.measures.precision import suits_float32
from dissim_dask.types import Array, Objects


class Ragged(NamedTuple):
    """A band sorted by length, so that the objects which share a panel take about the same work."""

    order: Array
    """Each sorted object's position in the band."""
    keys: Array
    """In increasing order; see ``order_keys``."""
    points: Array
    """(point, coordinate), one object after another."""
    starts: Array
    """Where each object begins in ``points``, and where the last ends."""
    panels: Array
    """(point, coordinate, lane), one panel after another. A shorter object repeats its last point."""
    offsets: Array
    """Where each panel begins in ``panels``, and where the last ends."""


def as_arrays(objects: Objects, measure: str) -> list[Array]:
    """Each object as a real array in memory."""
    if is_sparse(objects):
        raise InputError(f"{measure} can't take a sparse matrix")
    if hasattr(objects, "dtype") and not isinstance(objects, np.ndarray):
        objects = [item for _, band in bands(objects) for item in band]
    arrays = []
    for position, item in enumerate(as_list(objects)):
        try:
            array = np.asarray(item)
        except ValueError:
            raise InputError(f"{measure} needs regular arrays; the rows of object {position} differ in size") from None
        if array.dtype.kind not in "biuf":
            raise InputError(f"{measure} needs real numbers; object {position} has values of type {array.dtype}")
        arrays.append(array)
    return arrays


def check_dimensions(measure: str, *collections: Sequence[Array]) -> None:
    found = sorted({item.shape[1] for objects in collections for item in objects})
    if len(found) > 1 or found == [0]:
        raise InputError(f"{measure} needs points with one number of coordinates, at least 1; got {found}")


def extremes(band: Sequence[Array]) -> tuple[Array, Array]:
    """The least and the largest value of each object, as (object, coordinate). An empty object counts as the origin."""
    filled = [item if item.size else np.zeros((1, item.shape[1])) for item in band]
    points, starts = np.concatenate(filled, dtype=np.float64), starts_of(filled)[:-1]
    return np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)


def point_faults(band: Sequence[Array], spread: bool = False) -> Iterator[tuple[str, Any]]:
    """With ``spread``, an object also needs two different points."""
    yield "are empty", [not item.size for item in band]
    low, high = extremes(band)
    yield from magnitude_faults(low.min(axis=1), high.max(axis=1))
    if spread:
        yield "have all their points in one place", (low == high).all(axis=1)


def points_suit_float32(*collections: Sequence[Array]) -> bool:
    return all(suits_float32(np.concatenate(band)) for objects in collections for _, band in bands(objects))


def starts_of(objects: Sequence[Array]) -> Array:
    return np.cumsum([0, *map(len, objects)])


def order_keys(objects: Sequence[Array]) -> Array:
    """An order by length, then content. Comparing a pair in this order makes its rounding the same both ways."""
    return np.array([len(item) << 32 | zlib.crc32(item.tobytes()) for item in objects])


def pack_ragged(objects: Sequence[Array], dtype: np.dtype[Any]) -> Ragged:
    keys, width = order_keys(objects), lanes(dtype)
    order = np.argsort(keys, kind="stable")
    lengths = keys[order] >> 32
    points = np.ascontiguousarray(np.concatenate([objects[i] for i in order], dtype=dtype))
    starts = np.cumsum(np.append(0, lengths))
    offsets = np.cumsum(np.append(0, np.maximum.reduceat(lengths, np.arange(0, len(lengths), width))))
    panels = aligned_empty((offsets[-1], points.shape[1], width), dtype)
    _fill_panels(points, starts, offsets, panels)
    return Ragged(order, keys[order], points, starts, panels, offsets)


@kernel
def _fill_panels(points: Array, starts: Array, offsets: Array, panels: Array) -> None:
    _, dimensions, width = panels.shape
    for p in range(len(offsets) - 1):
        for step in range(offsets[p + 1] - offsets[p]):
            for lane in range(width):
                i = min(p * width + lane, len(starts) - 2)
                source = max(0, min(starts[i] + step, starts[i + 1] - 1))
                for d in range(dimensions):
                    panels[offsets[p] + step, d, lane] = points[source, d]
