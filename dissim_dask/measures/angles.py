"""Measures of the angle between two vectors.

They come from the chord between the unit vectors, which keeps the small angles that ``1 - cos`` would lose.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dissim_dask.kernels.jit import summing_kernel
from dissim_dask.measures.elementwise import pack
from dissim_dask.measures.norms import squares
from dissim_dask.measures.objects import float_type
from dissim_dask.measures.precision import RESOLUTION
from dissim_dask.measures.sparse import by_row, canonical, pack_sparse
from dissim_dask.measures.vectors import TransformedVectors, as_doubles, dense
from dissim_dask.types import Array, Objects


def _unit(vectors: Array, dtype: np.dtype[Any]) -> Array:
    """Rows of length one, scaled in float64 and then rounded to ``dtype``."""
    out = np.empty(vectors.shape, dtype)
    _scale(np.ascontiguousarray(vectors, float_type(vectors)), out)
    return out


@summing_kernel
def _scale(vectors: Array, out: Array) -> None:
    for i in range(len(vectors)):
        row, total = vectors[i], 0.0
        for j in range(len(row)):
            total += np.float64(row[j]) ** 2
        if total < 1e-280:  # The squares underflow.
            largest = total = 0.0
            for value in row:
                largest = max(largest, abs(value))
            for j in range(len(row)):
                out[i, j] = row[j] / largest
                total += np.float64(out[i, j]) ** 2
            for j in range(len(row)):
                out[i, j] /= np.sqrt(total)
        else:
            factor = 1 / np.sqrt(total)
            for j in range(len(row)):
                out[i, j] = row[j] * factor


@dataclass(frozen=True)
class Cosine(TransformedVectors):
    """One minus the cosine of the angle."""

    name = "cosine"
    stays_sparse = refuses_zero = True

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Any, float]:
        if not self.sparse:
            return pack(_unit(dense(band), dtype), dtype), RESOLUTION**2
        rows = canonical(band)
        rows.data /= np.repeat(by_row(np.maximum, rows, np.abs(rows.data)), np.diff(rows.indptr))
        rows.data /= np.repeat(np.sqrt(by_row(np.add, rows, rows.data**2)), np.diff(rows.indptr))
        return pack_sparse(rows), 0

    def compare(self, a: Any, b: Any) -> Array:
        return squares(a, b, 2)


@dataclass(frozen=True)
class Correlation(Cosine):
    """One minus Pearson's correlation."""

    name = "correlation"
    stays_sparse = False

    def range_faults(self, low: Array, high: Array) -> Iterator[tuple[str, Any]]:
        yield "are constant", low == high

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Any, float]:
        vectors = as_doubles(band)
        vectors -= vectors[:, :1].copy()  # Exact for values far from zero, whose mean would be rounded.
        return super().encode(vectors - vectors.mean(axis=1, keepdims=True), dtype)


@dataclass(frozen=True)
class SpectralAngle(Cosine):
    """The angle in radians."""

    name = "spectral_angle"
    stays_sparse = False

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Any, float]:
        return super().encode(band, dtype)[0], RESOLUTION

    def compare(self, a: Any, b: Any) -> Array:
        sines = squares(a, b, 4, root=True)
        if sines.max() <= 0.9:
            return np.multiply(np.arcsin(sines, out=sines), 2, out=sines)
        # Near a straight angle the chord hardly changes, so measure from the opposite vector.
        opposite = np.arccos(np.minimum(squares(a, b.negated(), 4, root=True), 1))
        return 2 * np.where(sines <= 0.9, np.arcsin(np.minimum(sines, 1)), opposite)
