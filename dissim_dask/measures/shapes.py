"""Shapes, which arrive as images or as lists of points, and how the two are told apart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from dissim_dask.errors import InputError, check_choice
from dissim_dask.measures.base import Measure
from dissim_dask.measures.checks import check_number
from dissim_dask.measures.objects import as_numbers, flat, take
from dissim_dask.measures.ragged import as_arrays, check_dimensions, point_faults
from dissim_dask.types import Array, Objects


class Points(np.ndarray[Any, Any]):
    """Marks an array as (point, coordinate), so that any band of a collection says what it holds."""


def holds_points(objects: Objects) -> bool:
    return isinstance(objects, list) and isinstance(objects[0], Points)


@dataclass(frozen=True)
class ShapeMeasure(Measure):
    """``kind`` is "images" or "points", and by default follows from the arrays. Grey images need a ``threshold``."""

    needs_extent: ClassVar[bool] = False

    kind: str | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.kind is not None:
            check_choice("kind", self.kind, ("images", "points"))
        if self.threshold is not None:
            check_number("threshold", self.threshold)

    def collect(self, objects: Objects) -> Objects:
        stacked = len(getattr(objects, "shape", ())) == 3
        objects = as_numbers(objects, self.name) if stacked else as_arrays(objects, self.name)
        examples = list(take(objects, slice(0, 16))) if stacked else objects
        if wrong := [item.shape for item in examples if item.ndim != 2]:
            raise InputError(
                f"{self.name} needs images, each (height, width), or lists of points, each (point, coordinate); "
                f"got an object of shape {wrong[0]}"
            )
        if not examples or (self.kind or self._guess_kind(examples)) == "images":
            return objects
        if self.threshold is not None:
            raise InputError("threshold applies to images, and these objects are lists of points")
        points = [item.view(Points) for item in (as_arrays(objects, self.name) if stacked else objects)]
        check_dimensions(self.name, points)
        return points

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        if holds_points(band):
            yield from point_faults(band, self.needs_extent)
            return
        stacks = [image.reshape(1, -1) for image in band] if isinstance(band, list) else [flat(band)]
        broken, grey, empty = np.concatenate([self._image_faults(pixels) for pixels in stacks], axis=1)
        yield "hold NaN or infinite values", broken
        yield "have grey levels (give a threshold, above which a pixel is true, or kind='points')", grey
        yield "are empty images", empty

    def fit(self, *collections: Objects) -> Self:
        kinds = {"points" if holds_points(objects) else "images" for objects in collections}
        if len(kinds) > 1:
            raise InputError(f"{self.name} can't compare images with lists of points")
        if "points" in kinds:
            check_dimensions(self.name, *collections)
        return replace(self, kind=kinds.pop())

    def binary(self, image: Array) -> Array:
        if self.threshold is not None:
            return image > self.threshold
        return image if image.dtype == bool else image > _share(image.max(), 2)

    def _image_faults(self, pixels: Array) -> Array:
        found = np.zeros((3, len(pixels)), bool)
        if pixels.dtype.kind == "f":
            found[0] = ~np.isfinite(pixels).all(axis=1)
        if self.threshold is None and pixels.dtype != bool:
            found[1] = _is_grey(pixels)
        found[2] = ~(pixels.max(axis=1) > (self.threshold or 0)) if pixels.size else True
        return found

    def _guess_kind(self, arrays: list[Array]) -> str:
        """Whatever is in doubt counts as images, where grey levels are refused and no wrong answer can follow."""
        widths, types = {item.shape[1] for item in arrays}, {item.dtype for item in arrays}
        if np.dtype(bool) in types or self.threshold is not None:
            return "images"
        if max(widths) > 3:
            return "images"
        if types == {np.dtype(np.uint8)} and not any(_is_grey(item.reshape(1, -1))[0] for item in arrays):
            raise InputError(
                f"these could be narrow images or lists of points; give {self.name} kind='images' or 'points'"
            )
        return "points"


def _share(brightest: Any, parts: int) -> Any:
    """In the pixels' own type, so that comparing them with it converts nothing."""
    return brightest / parts if brightest.dtype.kind == "f" else brightest // parts


def _is_grey(pixels: Array) -> Any:
    """Stray shades within an eighth of black or of the brightest, as scans and compression leave, are not grey."""
    brightest = pixels.max(axis=1, keepdims=True, initial=0)
    slack = _share(brightest, 8)
    with np.errstate(invalid="ignore"):
        return ((pixels < 0) | ((pixels > slack) & (pixels < brightest - slack))).any(axis=1)
