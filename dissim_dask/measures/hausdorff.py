"""Hausdorff distances between binary images.

The distance from a point to the nearest point of an image is one entry of that image's distance transform. With the
transforms of a panel of images stored pixel by pixel, a directed distance to all of them is a fold over a few rows of
one table, and no pair needs a search.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.kernels.jit import inlined, kernel
from dissim_dask.kernels.simd import aligned_empty, lanes, load, splat, store
from dissim_dask.kernels.transpose import transposed
from dissim_dask.measures.base import INTERNAL, Measure
from dissim_dask.measures.images import contours, distance_transform, fit_box
from dissim_dask.measures.objects import as_numbers, flat
from dissim_dask.types import Array, Objects

RUN = 128
"""Points summed at a time. Two levels of float32 sums this short stay within 1e-5."""


class Shapes(NamedTuple):
    pixels: Array
    """The points of all images, as positions on the flattened canvas."""
    starts: Array
    """Where each image's points begin in ``pixels``, and where the last ends."""
    tables: Array
    """Distance transforms as (panel, pixel, lane)."""


def _directed(name: str, fold: Any, finish: Any) -> Callable[[Shapes, Shapes], Array]:
    def fill(pixels: Array, starts: Array, tables: Array, out: Array) -> None:
        for p in range(len(tables)):
            for i in range(len(out)):
                total = splat(out, 0)
                for start in range(starts[i], starts[i + 1], RUN):
                    run = splat(out, 0)
                    for pixel in pixels[start : min(start + RUN, starts[i + 1])]:
                        run = fold(run, load(tables, (p, pixel, 0)))
                    total = fold(total, run)
                store(out, (i, p * tables.shape[2]), finish(total, starts[i + 1] - starts[i]))

    compiled = kernel(fill, name=name)

    def directed(a: Shapes, b: Shapes) -> Array:
        out = aligned_empty((len(a.starts) - 1, len(b.tables) * b.tables.shape[2]), b.tables.dtype)
        compiled(a.pixels, a.starts, b.tables, out)
        return out[:, : len(b.starts) - 1]

    return directed


@inlined
def _larger(a: Any, b: Any) -> Any:
    return max(a, b)


@inlined
def _sum(a: Any, b: Any) -> Any:
    return a + b


@inlined
def _total(total: Any, points: int) -> Any:
    return total


@inlined
def _mean(total: Any, points: int) -> Any:
    return total / points


_directed_maximum = _directed("directed_maximum", _larger, _total)
_directed_mean = _directed("directed_mean", _sum, _mean)


@dataclass(frozen=True)
class Hausdorff(Measure):
    """The largest distance, in pixels, from a point of either image to the nearest point of the other.

    ``points`` is "all" true pixels or the "contour". ``align="box"`` crops each image, scales its long side to ``size``
    (by default the images' own long side) and centres it. Grey images need a ``threshold``: pixels above it are true.
    """

    name = "hausdorff"

    points: str = "all"
    align: str = "none"
    size: int | None = None
    threshold: float | None = None
    canvas: tuple[int, int] = field(default=(0, 0), metadata=INTERNAL)

    def __post_init__(self) -> None:
        check_choice("points", self.points, ("all", "contour"))
        check_choice("align", self.align, ("none", "box"))
        if self.size is not None:
            check_count("size", self.size, 2, 4096)
            if self.align != "box":
                raise InputError("size is the side that align='box' scales to; give both or neither")
        if not isinstance(self.threshold, int | float | np.number | None):
            raise InputError(f"threshold must be a number; got {self.threshold!r}")

    def collect(self, objects: Objects) -> Objects:
        images = as_numbers(objects, self.name)
        if len(images.shape) != 3:
            raise InputError(f"{self.name} needs images, as (object, height, width); got shape {images.shape}")
        return images

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        pixels = flat(band)
        if band.dtype.kind == "f":
            yield "hold NaN or infinite values", ~np.isfinite(pixels).all(axis=1)
        if self.threshold is None and band.dtype != bool:
            grey = (pixels != 0) & (pixels != pixels.max(axis=1, keepdims=True))
            yield "have grey levels (give a threshold, above which a pixel is true)", grey.any(axis=1)
        yield "are empty images", ~self._binary(pixels).any(axis=1)

    def fit(self, *collections: Objects) -> Self:
        height, width = (max(images.shape[axis] for images in collections) for axis in (1, 2))
        if self.align == "none":
            return replace(self, canvas=(height, width))
        size = self.size or max(height, width)
        return replace(self, size=size, canvas=(size, size))

    def working_type(self, result: np.dtype[Any], *collections: Objects) -> np.dtype[Any]:
        return result if self.canvas[0] * self.canvas[1] <= RUN**2 else np.dtype(np.float64)

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        return self.canvas[0] * self.canvas[1] * dtype.itemsize

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Shapes:
        masks, width = self._masks(band), lanes(dtype)
        area = masks[0].size
        tables = aligned_empty((-(-len(masks) // width), area, width), dtype)
        transforms = np.zeros((width, *self.canvas), dtype)
        for p, table in enumerate(tables):
            for mask, transform in zip(masks[p * width : (p + 1) * width], transforms):
                distance_transform(mask, transform)
            transposed(flat(transforms), table)
        positions = np.flatnonzero(masks)
        starts = np.searchsorted(positions, np.arange(len(masks) + 1) * area)
        return Shapes((positions % area).astype(np.uint32), starts, tables)

    def tile(self, a: Shapes, b: Shapes) -> Array:
        there = self._directed(a, b)
        back = there if a is b else self._directed(b, a)
        return np.maximum(there, transposed(back), out=there)

    def _directed(self, a: Shapes, b: Shapes) -> Array:
        return _directed_maximum(a, b)

    def _binary(self, pixels: Array) -> Array:
        return pixels.astype(bool, copy=False) if self.threshold is None else pixels > self.threshold

    def _masks(self, band: Objects) -> Array:
        masks = np.zeros((len(band), *self.canvas), bool)
        for image, mask in zip(self._binary(band), masks):
            if self.align == "box":
                fit_box(image, mask)
            else:
                mask[: image.shape[0], : image.shape[1]] = image
        return contours(masks) if self.points == "contour" else masks


@dataclass(frozen=True)
class ModifiedHausdorff(Hausdorff):
    """The larger of the two mean distances from the points of one image to the nearest points of the other."""

    name = "modified_hausdorff"

    def _directed(self, a: Shapes, b: Shapes) -> Array:
        return _directed_mean(a, b)
