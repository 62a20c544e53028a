"""Measures of the angle between two vectors.

They come from the chord between the unit vectors, which keeps the small angles that ``1 - cos`` would lose.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dissim_dask.measures.elementwise import pack
from dissim_dask.measures.norms import squares
from dissim_dask.measures.precision import RESOLUTION
from dissim_dask.measures.sparse import by_row, canonical, pack_sparse
from dissim_dask.measures.vectors import TransformedVectors, as_doubles
from dissim_dask.types import Array, Objects


def _unit(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if (tiny := lengths < 1e-140).any():  # Their squares underflow.
        vectors[tiny] = _unit(vectors[tiny] / np.abs(vectors[tiny]).max(axis=1, keepdims=True))
        lengths[tiny] = 1
    return np.divide(vectors, lengths[:, None], out=vectors)


@dataclass(frozen=True)
class Cosine(TransformedVectors):
    """One minus the cosine of the angle."""

    name = "cosine"
    stays_sparse = refuses_zero = True

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Any, float]:
        if not self.sparse:
            return pack(_unit(as_doubles(band)), dtype), RESOLUTION**2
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
