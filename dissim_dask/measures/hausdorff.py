"""Hausdorff distances between binary images, and between sets of points."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.kernels.transpose import transposed
from dissim_dask.measures.base import INTERNAL
from dissim_dask.measures.directed import RUN, directed, pack_images, pack_large_images, pack_large_sets
from dissim_dask.measures.images import contours, fit_box
from dissim_dask.measures.objects import count, float_type, take
from dissim_dask.measures.ragged import pack_ragged, points_suit_float32
from dissim_dask.measures.shapes import ShapeMeasure
from dissim_dask.types import Array, Objects

LARGE_CANVAS = 512 * 512
"""Beyond this many pixels, a band's distance transforms are too large to keep."""
LARGE_SET = {False: 300, True: 4096}
"""Beyond this many points a search beats trying all: for the largest distance, and in a few dimensions for the mean."""


@dataclass(frozen=True)
class Hausdorff(ShapeMeasure):
    """The largest distance from a point of either shape to the nearest point of the other.

    An image's ``points`` are "all" its true pixels or its "contour". Images of differing sizes share their top left
    corner, unless ``align="box"`` crops each, scales its long side to ``size`` (by default the longest side of any
    image) and centres it. Grey images need a ``threshold``: pixels above it are true.

    >>> import dissim_dask as dissim
    >>> float(dissim.pairwise([[[0, 0]], [[0, 0], [3, 4]]], measure="hausdorff")[0, 1])
    5.0
    """

    name = "hausdorff"
    takes = "images, point sets"
    averages: ClassVar[bool] = False

    points: str = "all"
    align: str = "none"
    size: int | None = None
    canvas: tuple[int, int] = field(default=(0, 0), metadata=INTERNAL, repr=False)
    large: bool = field(default=False, metadata=INTERNAL, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("points", self.points, ("all", "contour"))
        check_choice("align", self.align, ("none", "box"))
        if self.size is not None:
            check_count("size", self.size, 1, 8192)
            if self.align != "box":
                raise InputError("size is the side that align='box' scales to; give both or neither")

    @property
    def is_costly(self) -> bool:
        return self.kind == "points" and self.large

    def fit(self, *collections: Objects) -> Self:
        fitted = super().fit(*collections)
        listed = [[item.shape for item in each] if isinstance(each, list) else [each.shape[1:]] for each in collections]
        shapes = np.concatenate(listed)
        height, width = map(int, shapes.max(axis=0))
        if fitted.kind == "points":
            if (self.points, self.align) != ("all", "none"):
                raise InputError("points='contour' and align='box' apply to images; these objects are lists of points")
            large = shapes[:, 0].mean() > LARGE_SET[self.averages] and (width <= 8 or not self.averages)
            return replace(fitted, large=bool(large))
        if self.align == "box":
            height = width = self.size or max(height, width)
            fitted = replace(fitted, size=height)
        return replace(fitted, canvas=(height, width), large=height * width > LARGE_CANVAS)

    def working_type(self, result: np.dtype[Any], *collections: Objects) -> np.dtype[Any]:
        if self.kind == "images":
            single = self.canvas[0] * self.canvas[1] <= RUN**2 or not self.averages
        else:
            sets = [item for objects in collections for item in objects]
            short = all(len(item) <= RUN**2 and item.shape[1] <= RUN for item in sets)
            single = short and float_type(*sets) == np.float32 and points_suit_float32(*collections)
        return result if single and not self.large else np.dtype(np.float64)

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        if self.kind == "points":
            return 2 * dtype.itemsize * sum(item.size for item in objects) // len(objects)
        if not self.large:
            return self.canvas[0] * self.canvas[1] * dtype.itemsize
        sample = take(objects, np.unique(np.linspace(0, count(objects) - 1, 16).astype(int)))
        return 4 * sum(int(self._masks([image]).sum()) for image in sample) // len(sample)

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        if self.kind == "points":
            return pack_large_sets(band, self.averages) if self.large else pack_ragged(band, dtype)
        if self.large:
            return pack_large_images((self._masks([image])[0] for image in band), self.canvas)
        return pack_images(self._masks(band), dtype)

    def tile(self, a: Any, b: Any) -> Array:
        there = directed(a, b, self.averages)
        back = there if a is b else directed(b, a, self.averages)
        return np.maximum(there, transposed(back), out=there)

    def _masks(self, band: Objects) -> Array:
        masks = np.zeros((len(band), *self.canvas), bool)
        for image, mask in zip(band, masks):
            if self.align == "box":
                fit_box(np.ascontiguousarray(self.binary(image)), mask)
            else:
                mask[: image.shape[0], : image.shape[1]] = self.binary(image)
        return contours(masks) if self.points == "contour" else masks


@dataclass(frozen=True)
class ModifiedHausdorff(Hausdorff):
    """The larger of the two mean distances from the points of one shape to the nearest points of the other.

    Its parameters are those of ``hausdorff``.
    """

    name = "modified_hausdorff"
    averages = True
