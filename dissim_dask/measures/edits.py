"""Edit distances: between strings, and between curves read as strings of directions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.kernels.jit import inlined
from dissim_dask.kernels.simd import multiply_add
from dissim_dask.measures.alignment import Costs, alignment_nest
from dissim_dask.measures.base import INTERNAL, Measure
from dissim_dask.measures.checks import check_flag, check_number
from dissim_dask.measures.curves import as_loop, curve_of, directions
from dissim_dask.measures.objects import as_list
from dissim_dask.measures.precision import RESOLUTION, Refining
from dissim_dask.measures.ragged import Ragged, as_arrays, pack_ragged
from dissim_dask.measures.shapes import ShapeMeasure, holds_points
from dissim_dask.types import Array, Objects

FLOAT32_STEPS = 100
"""A path through two strings no longer than this sums to within 1e-5 in float32."""


@dataclass(frozen=True)
class Levenshtein(Measure):
    """The least cost of the insertions, deletions and substitutions that turn one string into the other.

    Lists of tokens count as strings. The three costs are whole numbers.

    >>> import dissim_dask as dissim
    >>> float(dissim.pairwise(["kitten", "sitting"], measure="levenshtein")[0, 1])
    3.0
    """

    name = "levenshtein"
    takes = "strings"

    insertion: int = 1
    deletion: int = 1
    substitution: int = 1
    long: bool = field(default=False, metadata=INTERNAL, repr=False)

    def __post_init__(self) -> None:
        for name in self.parameter_names():
            check_count(name, getattr(self, name), 0, 1_000_000)

    @property
    def is_symmetric(self) -> bool:
        return self.insertion == self.deletion

    @property
    def is_costly(self) -> bool:
        return self.long

    def fit(self, *collections: Objects) -> Self:
        return replace(self, long=all(sum(map(len, strings)) > 64 * len(strings) for strings in collections))

    def collect(self, objects: Objects) -> Objects:
        return [item.tolist() if isinstance(item, np.ndarray | np.generic) else item for item in as_list(objects)]

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        yield "are neither strings nor lists of strings or whole numbers", [not _is_string(item) for item in band]

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> tuple[list[Any], np.dtype[Any]]:
        return [item if isinstance(item, str | bytes) else list(map(_symbol, item)) for item in band], dtype

    def tile(self, a: Any, b: Any) -> Array:
        from rapidfuzz.distance.Levenshtein import distance
        from rapidfuzz.process import cdist

        weights = int(self.insertion), int(self.deletion), int(self.substitution)
        return cdist(a[0], b[0], scorer=distance, dtype=a[1].type, scorer_kwargs={"weights": weights})


def _is_string(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return all(isinstance(token, str | int | np.integer) for token in item)
    return isinstance(item, str | bytes)


def _symbol(token: Any) -> Any:
    """rapidfuzz compares hashes and code points, which would make -1 equal -2, and 97 equal "a"."""
    return token if isinstance(token, str) else f"\0{token}"


@inlined
def _edit(diagonal: Any, above: Any, left: Any, change: Any, costs: Costs) -> Any:
    substituted = multiply_add((change, costs.substitution, diagonal))
    return min(min(substituted, above + costs.deletion), left + costs.insertion)


@inlined
def _edit_vector(diagonal: Any, above: Any, left: Any, squared: Any, costs: Costs) -> Any:
    return _edit(diagonal, above, left, np.sqrt(squared), costs)


@inlined
def _edit_angle(diagonal: Any, above: Any, left: Any, squared: Any, costs: Costs) -> Any:
    turn = np.sqrt(squared)
    return _edit(diagonal, above, left, min(turn, abs(2 * np.pi - turn)), costs)


_NESTS = {"euclidean": alignment_nest("edit_vector", _edit_vector), "angle": alignment_nest("edit_angle", _edit_angle)}


@dataclass(frozen=True)
class VectorEdit(Refining, ShapeMeasure):
    """The edit distance between curves, each read as a string of unit direction vectors.

    A curve is cut into equal arcs of about ``step`` times the long side of its bounding box. A substitution costs
    ``substitution`` times the distance between the two vectors, or with ``cost="angle"`` times their angle. ``cyclic``
    closes the curves and minimises over all starting points; it is the default for images. Strings of digits and
    lists of whole numbers are chain codes with so many ``directions``.

    >>> import dissim_dask as dissim
    >>> round(float(dissim.pairwise(["0022", "002"], ["0024"], measure="vector_edit")[0, 0]), 3)
    1.414
    """

    name = "vector_edit"
    takes = "curves, images, chain codes"
    needs_extent = True

    step: float = 0.1
    insertion: float = 1.0
    deletion: float = 1.0
    substitution: float = 1.0
    cost: str = "euclidean"
    cyclic: bool | None = None
    directions: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("step", self.step, 1e-4, 1e4)
        for name in ("insertion", "deletion", "substitution"):
            check_number(name, getattr(self, name), 0, 1e12)
        check_choice("cost", self.cost, _NESTS)
        check_flag("cyclic", self.cyclic, optional=True)
        check_count("directions", self.directions, 2)

    @property
    def is_symmetric(self) -> bool:
        return self.insertion == self.deletion

    @property
    def is_costly(self) -> bool:
        return bool(self.cyclic)

    def collect(self, objects: Objects) -> Objects:
        if len(getattr(objects, "shape", ())) == 3:
            return super().collect(objects)
        digits = ([ord(c) - ord("0") for c in item] if isinstance(item, str) else item for item in as_list(objects))
        arrays = as_arrays(digits, self.name)
        return arrays if all(item.ndim == 1 for item in arrays) else super().collect(arrays)

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        if _holds_codes(band):
            wrong = [not ((code >= 0) & (code < self.directions) & (code == np.round(code))).all() for code in band]
            yield f"are neither curves nor chain codes from 0 to {self.directions - 1}", wrong
        else:
            yield from super().faults(band)

    def fit(self, *collections: Objects) -> Self:
        shapes = [objects for objects in collections if not _holds_codes(objects)]
        fitted = super().fit(*shapes) if shapes else self
        needs_plane = self.cost == "angle" or len(shapes) < len(collections)
        if needs_plane and any(holds_points(objects) and objects[0].shape[1] != 2 for objects in shapes):
            raise InputError("angles and chain codes need plane curves, with two coordinates")
        return replace(fitted, cyclic=fitted.kind == "images" if self.cyclic is None else self.cyclic)

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        steps = sum(map(len, objects)) / len(objects) if _holds_codes(objects) else 4 / self.step
        return int(4 * steps * dtype.itemsize)

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Ragged, Array]:
        strings = [self._vectors(item) for item in band]
        if self.cost == "angle":
            strings = [np.arctan2(vectors[:, 1:], vectors[:, :1]) for vectors in strings]
        steps = np.array([len(vectors) for vectors in strings])
        margins = steps * self.substitution * RESOLUTION * (2 if self.cost == "angle" else 0.4)
        return pack_ragged(strings, dtype), np.where(steps > FLOAT32_STEPS, np.inf, margins)

    def compare(self, a: Ragged, b: Ragged) -> Array:
        return _NESTS[self.cost](
            a, b, Costs(self.insertion, self.deletion, self.substitution), cyclic=bool(self.cyclic)
        )

    def _vectors(self, item: Array) -> Array:
        if item.ndim == 1:
            angles = item.astype(np.float64) * (2 * np.pi / self.directions)
            return np.column_stack([np.cos(angles), np.sin(angles)])
        curve = curve_of(self, item)
        return directions(as_loop(curve) if self.cyclic else curve, float(self.step))


def _holds_codes(objects: Objects) -> bool:
    return isinstance(objects, list) and objects[0].ndim == 1
