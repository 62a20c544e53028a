"""Measures that compare two vectors feature by feature. They keep SciPy's names and definitions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf, prod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.kernels.extremes import row_extremes
from dissim_dask.kernels.jit import inlined
from dissim_dask.kernels.simd import if_less
from dissim_dask.measures.base import INTERNAL, Measure
from dissim_dask.measures.checks import check_number, finite
from dissim_dask.measures.elementwise import DEPTH, loop_nest, pack
from dissim_dask.measures.norms import norm, squares
from dissim_dask.measures.objects import as_numbers, bands, flat, float_type, is_sparse, magnitude_faults
from dissim_dask.measures.precision import Refining, suits_float32
from dissim_dask.measures.sparse import by_row, canonical, pack_sparse
from dissim_dask.types import Array, Objects

DENSE_FEATURES = 1 << 18
"""Measures with no sparse form expand sparse rows a band at a time, up to this width."""


@dataclass(frozen=True)
class VectorMeasure(Measure):
    """Objects are the rows of an array; further axes, as of images, are flattened."""

    takes: ClassVar[str] = "vectors"
    stays_sparse: ClassVar[bool] = False
    refuses_zero: ClassVar[bool] = False

    sparse: bool = field(default=False, metadata=INTERNAL, kw_only=True, repr=False)

    def collect(self, objects: Objects) -> Objects:
        objects = as_numbers(objects, self.name)
        if is_sparse(objects) and not self.stays_sparse and width(objects) > DENSE_FEATURES:
            raise InputError(
                f"{self.name} would have to expand sparse rows of {width(objects):,} columns; "
                "euclidean, sqeuclidean, cityblock, cosine, braycurtis and jaccard keep them sparse"
            )
        return objects

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        low, high = value_range(band)
        yield from magnitude_faults(low, high)
        yield from self.range_faults(low, high)

    def range_faults(self, low: Array, high: Array) -> Iterator[tuple[str, Any]]:
        """The measure's own faults, from each object's least and largest value."""
        if self.refuses_zero:
            yield from zero_faults(low, high)

    def fit(self, *collections: Objects) -> Self:
        widths = [width(objects) for objects in collections]
        if len(set(widths)) > 1:
            raise InputError(f"{self.name} needs vectors of one length; got {widths[0]} and {widths[1]} features")
        sparse = self.stays_sparse and any(map(is_sparse, collections))
        return self if sparse == self.sparse else replace(self, sparse=sparse)

    def result_type(self, *collections: Objects) -> np.dtype[Any]:
        return float_type(*collections)

    def working_type(self, result: np.dtype[Any], *collections: Objects) -> np.dtype[Any]:
        single = result == float_type(*collections) == np.float32 and width(collections[0]) <= 2 * DEPTH**2
        single = single and not self.sparse and all(map(self.fits_float32, collections))
        return np.dtype(np.float32 if single else np.float64)

    def fits_float32(self, objects: Objects, headroom: float = 1.0) -> bool:
        return all(suits_float32(band.data if is_sparse(band) else band, headroom) for _, band in bands(objects))

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        if self.sparse and is_sparse(objects):
            return 52 * objects.nnz // objects.shape[0]
        return 2 * width(objects) * dtype.itemsize

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        return pack_sparse(canonical(band)) if self.sparse else pack(dense(band), dtype)


@dataclass(frozen=True)
class TransformedVectors(Refining, VectorMeasure):
    """Vectors are transformed in float64 before they are compared."""

    def fits_float32(self, objects: Objects, headroom: float = 1.0) -> bool:
        return True  # What is out of range comes out doubtful, and is computed again.

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        return super().prepare(band if self.sparse else dense(band), dtype)


def width(objects: Objects) -> int:
    return prod(objects.shape[1:])


def dense(band: Objects) -> Array:
    return band.toarray() if is_sparse(band) else flat(band)


def as_doubles(band: Objects) -> Array:
    """A float64 copy in row order, so that an object's sums round alike in every band."""
    return np.array(dense(band), np.float64, order="C")


def value_range(band: Objects) -> tuple[Array, Array]:
    """The least and the largest value of each object, in float64."""
    if not is_sparse(band):
        return row_extremes(flat(band))
    rows = canonical(band)
    low, high = by_row(np.minimum, rows, rows.data), by_row(np.maximum, rows, rows.data)
    full = np.diff(rows.indptr) == rows.shape[1]
    return np.where(full, low, np.minimum(low, 0)), np.where(full, high, np.maximum(high, 0))


def zero_faults(low: Array, high: Array) -> Iterator[tuple[str, Any]]:
    yield "are all zero", (low == 0) & (high == 0)


@dataclass(frozen=True)
class Euclidean(VectorMeasure):
    """The root of the summed squared differences."""

    name = "euclidean"
    stays_sparse = True

    def tile(self, a: Any, b: Any) -> Array:
        return squares(a, b, root=True)


@dataclass(frozen=True)
class SquaredEuclidean(VectorMeasure):
    """The summed squared differences."""

    name = "sqeuclidean"
    stays_sparse = True

    def tile(self, a: Any, b: Any) -> Array:
        return squares(a, b)


@dataclass(frozen=True)
class Cityblock(VectorMeasure):
    """The summed absolute differences."""

    name = "cityblock"
    stays_sparse = True

    def tile(self, a: Any, b: Any) -> Array:
        return norm(a, b, 1)


@dataclass(frozen=True)
class Chebyshev(VectorMeasure):
    """The largest absolute difference."""

    name = "chebyshev"

    def tile(self, a: Any, b: Any) -> Array:
        return norm(a, b, inf)


@dataclass(frozen=True)
class Minkowski(VectorMeasure):
    """The p-th root of the summed p-th powers of the absolute differences.

    Below ``p = 1`` it is not a metric.
    """

    name = "minkowski"

    p: float = 2.0

    def __post_init__(self) -> None:
        check_number("p", self.p, 0.001)

    def fits_float32(self, objects: Objects, headroom: float = 1.0) -> bool:
        return self.p >= 0.5 and super().fits_float32(objects)  # The root multiplies relative errors by 1 / p.

    def tile(self, a: Any, b: Any) -> Array:
        values = norm(a, b, self.p if self.p < 1e30 else inf)
        return finite(values) if self.p < 1 else values


class Weighed(NamedTuple):
    band: Any
    sums: Array
    signed: Array
    """Which objects hold a negative value."""


@dataclass(frozen=True)
class BrayCurtis(VectorMeasure):
    """The summed absolute differences over the summed absolute sums."""

    name = "braycurtis"
    stays_sparse = refuses_zero = True

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Weighed:
        rows = canonical(band) if self.sparse else as_doubles(band)
        return Weighed(super().prepare(band, dtype), rows.sum(axis=1).astype(dtype), value_range(rows)[0] < 0)

    def tile(self, a: Weighed, b: Weighed) -> Array:
        values, totals = norm(a.band, b.band, 1), a.sums[:, None] + b.sums
        if not (a.signed.any() or b.signed.any()):
            return np.divide(values, totals, out=values)
        np.copyto(totals, norm(a.band, b.band.negated(), 1), where=a.signed[:, None] | b.signed)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return finite(values / totals, "is undefined: one is the other's negative")


@inlined
def _add_relative_difference(total: Any, x: Any, y: Any, extra: Any) -> Any:
    size = abs(x) + abs(y)
    return if_less((0, size, total + abs(x - y) / size, total))


_canberra = loop_nest("canberra", _add_relative_difference)


@dataclass(frozen=True)
class Canberra(VectorMeasure):
    """The sum of each absolute difference over the two absolute values.

    A feature that is zero in both adds nothing.
    """

    name = "canberra"

    def tile(self, a: Any, b: Any) -> Array:
        return _canberra(a, b)
