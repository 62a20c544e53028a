"""Sources over a file's values: arrays that stay on disk, and similarities seen as dissimilarities."""

import os
from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError
from dissim_dask.formats.disk import row_bands
from dissim_dask.matrix.arrays import ArraySource, CondensedSource
from dissim_dask.matrix.axis import length, positions
from dissim_dask.matrix.source import Source, subblock
from dissim_dask.matrix.views import View
from dissim_dask.measures.objects import take
from dissim_dask.types import Array, Index


class DiskSource(ArraySource):
    """``values`` is a ``DiskArray``. If it is condensed, it must be a mapped file."""

    def _read(self, rows: Index, columns: Index) -> Array:
        array = self.values.open()
        if self.values.ndim == 1:
            return CondensedSource(array, self.rows, self.columns, self.tile).block(rows, columns)
        if (
            isinstance(array, np.memmap)
            and array.flags.c_contiguous
            and os.name == "posix"
            and isinstance(columns, slice)
        ):
            return _read_rows(array, positions(rows), columns)
        if isinstance(array, np.ndarray):
            return np.array(subblock(array, rows, columns))
        if isinstance(rows, slice) and isinstance(columns, slice):
            return self.values[rows, columns]
        # HDF5 takes one list of indices at most.
        rows = positions(rows)
        parts = row_bands(np.broadcast_to(0, (len(rows), self.shape[1])))
        return np.concatenate([take(self.values, rows[part])[:, columns] for part in parts])


def _read_rows(array: Any, rows: Array, columns: slice) -> Array:
    """Part of a mapped file, by plain reads: a page fault for each short row takes several times as long."""
    out = np.empty((len(rows), length(columns)), array.dtype)
    starts = array.offset + (rows * array.shape[1] + columns.start) * array.itemsize
    with open(array.filename, "rb", buffering=0) as file:
        for start, row in zip(starts.tolist(), out):
            if os.preadv(file.fileno(), [row], start) < row.nbytes:
                raise InputError(f"{array.filename} was cut short while it was being read")
    return out


class Mirrored(View):
    """A matrix of which one triangle holds zeros in place of the other's values."""

    @property
    def symmetric(self) -> bool:
        return self.same_objects

    def step(self) -> str:
        return "mirrored"

    def block(self, rows: Index, columns: Index) -> Array:
        there, back = self.parent.block(rows, columns), self.parent.block(columns, rows).T
        self.refuse((there != 0) & (back != 0) & (there != back), rows, columns, "differs from the way back")
        return np.where(there == 0, back, there)


class Converted(View):
    """Dissimilarities from similarities. ``hollow`` says that the file has no diagonal."""

    def __init__(self, parent: Source, rule: str, hollow: bool) -> None:
        super().__init__(parent)
        if rule == "gram" and (hollow or not parent.same_objects):
            raise InputError("the similarity 'gram' needs each object's similarity to itself, which the file lacks")
        self.rule, self.hollow = rule, hollow

    def step(self) -> str:
        return f"from similarities by {self.rule}"

    def ready(self) -> None:
        super().ready()
        self._reference  # noqa: B018

    @cached_property
    def _reference(self) -> Any:
        """The diagonal for gram, and the largest value for max-minus."""
        grid = self.parent.grid()
        if self.rule == "gram":
            return np.concatenate([self.parent.block(*grid.slices(i, i)).diagonal() for i in range(grid.counts[0])])
        if self.rule == "max-minus":
            tiles = (grid.slices(i, j) for group in grid.groups() for i, j in group)
            return max(np.where(self._unset(*at), -np.inf, self.parent.finite_block(*at)).max() for at in tiles)
        return None

    def _unset(self, rows: Index, columns: Index) -> Array:
        return (positions(rows)[:, None] == positions(columns)) & self.hollow

    def block(self, rows: Index, columns: Index) -> Array:
        values, unset = self.parent.block(rows, columns), self._unset(rows, columns)
        if self.rule == "gram":
            scale = self._reference[rows, None] + self._reference[columns]
            result, tolerance = scale - 2 * values, 1e-6 * np.abs(scale)
        elif self.rule == "neg-log":
            self.refuse((values <= 0) & ~unset, rows, columns, "is infinite by neg-log: its similarity isn't positive")
            result, tolerance = 0 - np.log(np.where(unset, 1, values)), 1e-6
        else:
            result, tolerance = (1 if self.rule == "one-minus" else self._reference) - values, 1e-6
        result[unset] = 0
        self.refuse(result < -tolerance, rows, columns, f"is negative by {self.rule}; try max-minus")
        result = np.maximum(result, 0)
        return np.sqrt(result) if self.rule == "gram" else result
