"""The reductions that several analyses share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dissim_dask.kernels.jit import inlined, kernel
from dissim_dask.kernels.simd import VECTOR_BYTES, at_most, load, lowest_bit
from dissim_dask.matrix.scan import Reduction, Tile
from dissim_dask.types import Array


class RowSums(Reduction):
    def map(self, tile: Tile) -> Array:
        return tile.view.sum(axis=1, dtype=np.float64)


@dataclass
class Product(Reduction):
    """``(D * scale) ** power @ vectors``, the power elementwise and 1 or 2.

    A task works in the precision of ``vectors``, which halves what it sends, and the tasks' results are summed in
    float64. ``scale`` keeps squares within range.
    """

    vectors: Array
    power: int = 1
    scale: float = 1.0

    def map(self, tile: Tile) -> Array:
        return tile.derived(_raised, self.power, self.scale, self.vectors.dtype) @ self.vectors[tile.columns]

    def fold(self, partial: Array, tile: Tile) -> Array:
        return super().merge(partial, self.map(tile))

    def merge(self, left: Array, right: Array) -> Array:
        return super().merge(left.astype(np.float64, copy=False), right)

    def finish(self, bands: list[Array]) -> Array:
        return np.concatenate(bands, dtype=np.float64)


def _raised(values: Array, power: int, scale: float, dtype: np.dtype[Any]) -> Array:
    values = values if scale == 1 else values * scale
    return values.astype(dtype, copy=False) if power == 1 else np.square(values, dtype=dtype)


@dataclass
class Nearest(Reduction):
    """Each row's ``k`` least entries and their columns, least first. Self is left out; ties go to the lowest column."""

    k: int

    def map(self, tile: Tile) -> tuple[Array, Array]:
        shape = len(tile.view), self.k
        return self.fold((np.full(shape, np.inf, tile.view.dtype), np.full(shape, -1)), tile)

    def fold(self, partial: tuple[Array, Array], tile: Tile) -> tuple[Array, Array]:
        if self.k <= _INSERTED:
            _keep_least(tile.values, tile.columns.start, tile.diagonal, *partial)
            return partial
        values = np.where(np.eye(len(tile.view), dtype=bool), np.inf, tile.values) if tile.diagonal else tile.values
        columns = np.broadcast_to(np.arange(tile.columns.start, tile.columns.stop), values.shape)
        return self.merge(partial, (values, columns))

    def merge(self, left: tuple[Array, Array], right: tuple[Array, Array]) -> tuple[Array, Array]:
        if self.k <= _INSERTED:
            _merge_least(*right, *left)
            return left
        both = np.hstack([left[0], right[0]])
        both.partition(self.k - 1)
        _keep_within(both[:, self.k - 1], *right, *left)
        return left

    def finish(self, bands: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        least, columns = map(np.concatenate, zip(*bands))
        if self.k <= _INSERTED:
            return least, columns
        order = np.argsort(least, kind="stable")
        return np.take_along_axis(least, order, 1), np.take_along_axis(columns, order, 1)


_INSERTED = 40
"""Up to this many neighbours are kept in order by insertion. More stay in the columns' order until the end."""


@inlined
def _insert(least: Array, columns: Array, i: int, value: float, column: int) -> None:
    at, one = np.uintp(least.shape[1] - 1), np.uintp(1)  # Unsigned, so there is no check for negative indices.
    while at and least[i, at - one] > value:
        least[i, at], columns[i, at] = least[i, at - one], columns[i, at - one]
        at -= one
    least[i, at], columns[i, at] = value, column


@inlined
def _hits(values: Array, i: int, start: int, bound: float) -> int:
    """A bit for each entry of one vector that is within a bound, or for every entry at a row's ragged end."""
    left = values.shape[1] - start
    return at_most(load(values, (i, start)), bound) if left * values.itemsize >= VECTOR_BYTES else ~(-1 << left)


@kernel
def _keep_least(values: Array, first: int, diagonal: bool, least: Array, columns: Array) -> None:
    """A vector of entries is tested at once against a row's worst so far. Most hold nothing better."""
    last, width, run = least.shape[1] - 1, values.shape[1], VECTOR_BYTES // values.itemsize
    for i in range(len(values)):
        worst = least[i, last]
        for start in range(0, width, run):
            hits = _hits(values, i, start, worst)
            while hits:
                j, hits = start + lowest_bit(hits), hits & hits - 1
                if values[i, j] < worst and not (diagonal and i == j):
                    _insert(least, columns, i, values[i, j], first + j)
                    worst = least[i, last]


@kernel
def _merge_least(values: Array, sources: Array, least: Array, columns: Array) -> None:
    for i in range(len(values)):
        for j in range(values.shape[1]):
            if not values[i, j] < least[i, -1]:
                break
            _insert(least, columns, i, values[i, j], sources[i, j])


@kernel
def _keep_within(bounds: Array, values: Array, sources: Array, least: Array, columns: Array) -> None:
    """Of each row's old entries and then its new ones, those below its bound and the first that equal it."""
    k = least.shape[1]
    found, places = np.empty(k + values.shape[1], least.dtype), np.empty(k + values.shape[1], columns.dtype)
    for i, bound in enumerate(bounds):
        count = np.uintp(0)
        for j in range(k):  # With no branch inside, which would be a toss-up.
            found[count], places[count] = least[i, j], columns[i, j]
            count += np.uintp(least[i, j] <= bound)
        for start in range(0, values.shape[1], VECTOR_BYTES // values.itemsize):
            hits = _hits(values, i, start, bound)
            while hits:
                j, hits = start + lowest_bit(hits), hits & hits - 1
                found[count], places[count] = values[i, j], sources[i, j]
                count += np.uintp(values[i, j] <= bound)
        at, spare = k, np.intp(count) - k
        for j in range(np.intp(count) - 1, -1, -1):
            if spare and found[j] == bound:
                spare -= 1
            else:
                at -= 1
                least[i, at], columns[i, at] = found[j], places[j]
