"""Directed distances: the largest or the mean distance from the points of one shape to the nearest of another.

The distance from a pixel to the nearest point of an image is one entry of that image's distance transform. With the
transforms of a panel of images stored pixel by pixel, a directed distance to all of them is a fold over a few rows of
one table, and no pair needs a search. Sets of points meet a panel of other sets point by point. Shapes too large for
either are taken one at a time.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dissim_dask.kernels.jit import inlined, kernel
from dissim_dask.kernels.simd import aligned_empty, at_most, lanes, load, multiply_add, splat, store
from dissim_dask.kernels.transpose import transposed
from dissim_dask.measures.images import distance_transform
from dissim_dask.measures.objects import flat
from dissim_dask.measures.ragged import Ragged
from dissim_dask.types import Array

RUN = 128
"""Points summed at a time. Two levels of float32 sums this short stay within 1e-5."""

_LANES = lanes(np.float64)


class Images(NamedTuple):
    pixels: Array
    """The points of all images, as positions on the flattened canvas."""
    starts: Array
    """Where each image's points begin in ``pixels``, and where the last ends."""
    tables: Array
    """Distance transforms as (panel, pixel, lane)."""


class Large(NamedTuple):
    shapes: list[Array]
    searcher: Callable[[Array], Callable[[Array], Array]]
    """From one shape, a function that gives the distances to it from the points of another, or their largest."""


def pack_images(masks: Array, dtype: np.dtype[Any]) -> Images:
    area, width = masks[0].size, lanes(dtype)
    tables = aligned_empty((-(-len(masks) // width), area, width), dtype)
    transforms = np.zeros((width, *masks.shape[1:]), dtype)
    for p, table in enumerate(tables):
        for mask, transform in zip(masks[p * width : (p + 1) * width], transforms):
            distance_transform(mask, transform)
        transposed(flat(transforms), table)
    positions = np.flatnonzero(masks)
    starts = np.searchsorted(positions, np.arange(len(masks) + 1) * area)
    return Images((positions % area).astype(np.uint32), starts, tables)


def pack_large_images(masks: Iterable[Array], canvas: tuple[int, int]) -> Large:
    return Large([np.flatnonzero(mask).astype(np.uint32) for mask in masks], partial(_transform_searcher, canvas))


def pack_large_sets(sets: Sequence[Array], mean: bool) -> Large:
    if mean:
        return Large([np.asarray(points, np.float64) for points in sets], _tree_searcher)
    rng = np.random.default_rng(0)
    orders = (np.resize(rng.permutation(len(points)), len(points) + -len(points) % _LANES) for points in sets)
    shuffled = [np.array(points[order].T, np.float64, order="C") for points, order in zip(sets, orders)]
    return Large(shuffled, partial(partial, _farthest))


def _transform_searcher(canvas: tuple[int, int], pixels: Array) -> Callable[[Array], Array]:
    mask, transform = np.zeros(canvas, bool), np.empty(canvas)
    mask.put(pixels, True)
    distance_transform(mask, transform)
    return transform.take


def _tree_searcher(points: Array) -> Callable[[Array], Array]:
    from scipy.spatial import KDTree

    tree = KDTree(points)
    return lambda others: tree.query(others)[0]


def directed(a: Any, b: Any, mean: bool) -> Array:
    """From each shape of one packed band to each of another."""
    if isinstance(a, Large):
        searchers = map(b.searcher, b.shapes)
        columns = [
            [(np.mean if mean else np.maximum.reduce)(nearest(shape)) for shape in a.shapes] for nearest in searchers
        ]
        return transposed(np.array(columns))
    if isinstance(a, Images):
        out = aligned_empty((len(a.starts) - 1, len(b.tables) * b.tables.shape[2]), b.tables.dtype)
        _between_images(a.pixels, a.starts, b.tables, mean, out)
        return out[:, : len(b.starts) - 1]
    out = aligned_empty((len(a.order), (len(b.offsets) - 1) * b.panels.shape[2]), b.panels.dtype)
    _between_sets(a, b, mean, out)
    return out.take(np.argsort(b.order), axis=1)


@kernel
def _farthest(targets: Array, points: Array) -> Array:
    """The largest directed distance between shuffled sets, each (coordinate, point) and a whole number of vectors long.

    A point is dropped at the first target nearer than the largest distance so far, which mostly comes within a few
    vectors.
    """
    largest, least = 0.0, np.empty((1, _LANES))
    for i in range(points.shape[1]):
        nearest = splat(points, np.inf)
        for j in range(0, targets.shape[1], _LANES):
            squared = splat(points, 0)
            for d in range(len(points)):
                difference = load(targets, (d, j)) - points[d, i]
                squared = multiply_add((difference, difference, squared))
            nearest = min(nearest, squared)
            if at_most(squared, largest):
                break
        else:
            store(least, (0, 0), nearest)
            largest = np.inf
            for lane in range(_LANES):
                largest = min(largest, least[0, lane])
    return np.full(1, np.sqrt(largest))


@inlined
def _fold(total: Any, distance: Any, mean: bool) -> Any:
    return total + distance if mean else max(total, distance)


@kernel
def _between_images(pixels: Array, starts: Array, tables: Array, mean: bool, out: Array) -> None:
    for p in range(len(tables)):
        for i in range(len(out)):
            total = splat(out, 0)
            for start in range(starts[i], starts[i + 1], RUN):
                run = splat(out, 0)
                for k in range(np.uintp(start), np.uintp(min(start + RUN, starts[i + 1]))):
                    run = _fold(run, load(tables, (p, pixels[k], 0)), mean)
                total = _fold(total, run, mean)
            store(out, (i, p * tables.shape[2]), total / (starts[i + 1] - starts[i]) if mean else total)


@kernel
def _between_sets(a: Ragged, b: Ragged, mean: bool, out: Array) -> None:
    """Columns come out in the order of ``b``'s panels. Two points of a set go at once, to share the loads."""
    points, starts, panels = a.points, a.starts, b.panels
    _, dimensions, width = panels.shape
    for p in range(len(b.offsets) - 1):
        for i in range(len(out)):
            total = splat(out, 0)
            for start in range(starts[i], starts[i + 1], RUN):
                run, stop = splat(out, 0), min(start + RUN, starts[i + 1])
                for k in range(start, stop, 2):
                    x, y = np.uintp(k), np.uintp(min(k + 1, stop - 1))
                    first = second = splat(out, np.inf)
                    for j in range(b.offsets[p], b.offsets[p + 1]):
                        to_first = to_second = splat(out, 0)
                        for d in range(np.uintp(dimensions)):
                            other = load(panels, (j, d, 0))
                            u, v = other - points[x, d], other - points[y, d]
                            to_first, to_second = multiply_add((u, u, to_first)), multiply_add((v, v, to_second))
                        first, second = min(first, to_first), min(second, to_second)
                    run = _fold(run, np.sqrt(first), mean)
                    if y > x:
                        run = _fold(run, np.sqrt(second), mean)
                total = _fold(total, run, mean)
            store(out, (a.order[i], p * width), total / (starts[i + 1] - starts[i]) if mean else total)
