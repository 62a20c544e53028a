"""Sources over values that already exist: square or condensed arrays, in memory, mapped from disk, or in Dask."""

from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.execution.grid import Grid
from dissim_dask.execution.tasks import Placement, Tasks
from dissim_dask.kernels.transpose import transposed
from dissim_dask.matrix.axis import Axis, positions
from dissim_dask.matrix.source import Source, subblock
from dissim_dask.measures.fingerprint import fingerprint
from dissim_dask.types import Array, Index

WORTH_SENDING = 1 << 26
"""A larger array stays where it is: sending it to workers costs more than any scan of it."""


class ArraySource(Source):
    """A two-dimensional NumPy array. ``clean`` vouches that it is finite, and says whether it is symmetric."""

    def __init__(self, values: Any, rows: Axis, columns: Axis, tile: int, clean: bool | None = None) -> None:
        self.values, self.rows, self.columns, self.tile = values, rows, columns, tile
        self.dtype = min(np.result_type(values.dtype, np.float32), np.dtype(np.float64))
        if not isinstance(values, np.ndarray) or values.nbytes > WORTH_SENDING:
            self.placement = Placement.DRIVER
        if clean is not None:
            self._inspection = clean, True

    @property
    def symmetric(self) -> bool:
        return self._inspection[0]

    @property
    def finite(self) -> bool:
        return self._inspection[1]

    def ready(self) -> None:
        self._inspection  # noqa: B018

    @cached_property
    def _inspection(self) -> tuple[bool, bool]:
        grid = Grid(self.shape, self.tile, self.same_objects)
        tasks = Tasks("inspect_tiles", _inspect, (self, grid), grid.groups(), placement=Placement.DRIVER)
        symmetric, finite = zip(*tasks.in_order())
        return all(symmetric), all(finite)

    def block(self, rows: Index, columns: Index) -> Array:
        return np.asarray(self._read(rows, columns), self.dtype)

    def _read(self, rows: Index, columns: Index) -> Array:
        return subblock(self.values, rows, columns)

    def identity(self) -> dict[str, Any]:
        return {"measure": None, "parameters": {}, "fingerprint": fingerprint(self.values)}

    def describe(self) -> str:
        return "an array in memory" if type(self.values) is np.ndarray else "an array, read a tile at a time"


def _inspect(source: ArraySource, grid: Grid, group: Any) -> tuple[bool, bool]:
    symmetric, finite = source.same_objects, True
    for i, j in group:
        rows, columns = grid.slices(i, j)
        values = source.block(rows, columns)
        finite = finite and bool(np.isfinite(values).all())
        if source.same_objects:
            mirror = values if i == j else source.block(columns, rows)
            if not (symmetric and np.array_equal(values, transposed(mirror))):
                symmetric, finite = False, finite and bool(np.isfinite(mirror).all())
    return symmetric, finite


class DaskSource(ArraySource):
    def _read(self, rows: Index, columns: Index) -> Array:
        from dissim_dask.execution.arrays import read_block

        return read_block(self.values, rows, columns)


class CondensedSource(ArraySource):
    """The upper triangle, row after row, as SciPy's ``pdist`` gives it."""

    def _read(self, rows: Index, columns: Index) -> Array:
        n = self.rows.size
        if isinstance(rows, slice) and isinstance(columns, slice):
            if rows.start >= columns.stop:
                return transposed(self._read(columns, rows))
            if rows.stop <= columns.start:
                runs = np.lib.stride_tricks.sliding_window_view(self.values, columns.stop - columns.start)
                return runs[condensed_index(positions(rows), columns.start, n)]
        i, j = positions(rows)[:, None], positions(columns)
        return np.where(i == j, 0, self.values[condensed_index(np.minimum(i, j), np.maximum(i, j), n)])


def condensed_index(i: Any, j: Any, n: int) -> Any:
    """Where the pair i < j of n objects lies in the condensed form.

    >>> int(condensed_index(69998, 69999, 70000))
    2449964999
    """
    i = np.asarray(i, np.int64)
    return i * (2 * n - i - 3) // 2 + j - 1
