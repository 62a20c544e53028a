"""Reductions over the pairs that share a group, for many groupings in one pass.

``codes`` has one row per grouping and one column per object. Comparing codes costs the same for any number of
groups, which a product with indicator columns doesn't.
"""

from dataclasses import dataclass

import numpy as np

from dissim_dask.kernels.jit import kernel, summing_kernel
from dissim_dask.matrix.scan import Reduction, Tile
from dissim_dask.types import Array

_TOGETHER = 64
"""Groupings whose codes stay in the nearest cache while the rows of a tile go by."""


def compact(codes: Array) -> Array:
    """Codes in the narrowest type that the kernels are compiled for."""
    return np.ascontiguousarray(codes, np.uint8 if codes.max() < 256 else np.int32)


def _codes(codes: Array, tile: Tile) -> tuple[Array, Array]:
    return np.ascontiguousarray(codes[:, tile.rows]), np.ascontiguousarray(codes[:, tile.columns])


@dataclass
class WithinSums(Reduction):
    """For each grouping and object, the sum of its dissimilarities to the others of its group."""

    codes: Array

    def map(self, tile: Tile) -> Array:
        values = np.array(tile.values, np.float64)
        if tile.diagonal:
            np.fill_diagonal(values, 0)
        return _sums(values, *_codes(self.codes, tile), False)

    def finish(self, bands: list[Array]) -> Array:
        return np.concatenate(bands, axis=1)


@dataclass
class WithinSquares(Reduction):
    """For each grouping, the sum over pairs i < j of one group of ``d(i, j)²`` times that group's weight."""

    codes: Array
    weights: Array

    def map(self, tile: Tile) -> Array:
        if tile.columns.start < tile.rows.start:
            return np.zeros(len(self.codes))
        rows, columns = _codes(self.codes, tile)
        sums = _sums(np.square(tile.values, dtype=np.float64), rows, columns, tile.diagonal)
        return _weighted(sums, rows, self.weights)

    def finish(self, bands: list[Array]) -> Array:
        return np.sum(bands, axis=0)


@dataclass
class WithinLargest(Reduction):
    """For each grouping and object, its largest dissimilarity to a member of its group, and at least zero."""

    codes: Array

    def map(self, tile: Tile) -> Array:
        # Floats above zero order as their bits do, and a maximum of integers vectorises.
        bits = tile.values.view(f"i{tile.values.itemsize}")
        return _largest(bits, *_codes(self.codes, tile)).view(tile.values.dtype)

    def merge(self, left: Array, right: Array) -> Array:
        return np.maximum(left, right, out=left)

    def finish(self, bands: list[Array]) -> Array:
        return np.concatenate(bands, axis=1)


@summing_kernel
def _sums(values: Array, rows: Array, columns: Array, upper: bool) -> Array:
    out = np.empty(rows.shape)
    for first in range(0, len(rows), _TOGETHER):
        for i in range(len(values)):
            if upper:
                values[i, : i + 1] = 0
            start = np.uintp(i & -64 if upper else 0)
            for g in range(first, min(first + _TOGETHER, len(rows))):
                own, total = rows[g, i], 0.0
                for j in range(start, np.uintp(values.shape[1])):
                    value = values[i, j]
                    total += value if columns[g, j] == own else 0.0
                out[g, i] = total
    return out


@summing_kernel
def _weighted(sums: Array, codes: Array, weights: Array) -> Array:
    out = np.zeros(len(sums))
    for g in range(len(sums)):
        total = 0.0
        for i in range(sums.shape[1]):
            total += sums[g, i] * weights[codes[g, i]]
        out[g] = total
    return out


@kernel
def _largest(bits: Array, rows: Array, columns: Array) -> Array:
    out = np.zeros(rows.shape, bits.dtype)
    for i in range(len(bits)):
        for g in range(len(rows)):
            own, zero = rows[g, i], out[g, i]
            most = zero
            for j in range(bits.shape[1]):
                value = bits[i, j]
                most = max(most, value if columns[g, j] == own else zero)
            out[g, i] = most
    return out
