"""Anything that can hand over a tile."""

from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.execution.grid import Grid
from dissim_dask.execution.tasks import Placement
from dissim_dask.matrix.axis import Axis, positions
from dissim_dask.types import Array, Index


class Source:
    """Where a matrix's values come from. The same objects are on both axes when ``columns is rows``."""

    rows: Axis
    columns: Axis
    dtype: np.dtype[Any]
    tile: int
    placement = Placement.ANYWHERE
    stays_on_workers = True
    quick = True
    """Whether tiles are only read, and not computed."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.size, self.columns.size

    @property
    def same_objects(self) -> bool:
        return self.columns is self.rows

    @property
    def symmetric(self) -> bool:
        """Whether the matrix equals its transpose bit for bit, so that one triangle is enough to read."""
        raise NotImplementedError

    @property
    def finite(self) -> bool:
        """Whether it is known that no entry is NaN or infinite."""
        return True

    def block(self, rows: Index, columns: Index) -> Array:
        """The entries of some rows and columns. The caller must not write to them."""
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        """JSON values that tell these entries from any others: the measure, its parameters, a fingerprint."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def memory(self) -> int:
        """Bytes that a process holds to serve tiles, beyond the tiles themselves."""
        return 0

    def ready(self) -> None:
        """Do on the driver, once, whatever every tile depends on."""

    def grid(self) -> Grid:
        self.ready()
        return Grid(self.shape, self.tile, self.symmetric)

    def finite_block(self, rows: Index, columns: Index) -> Array:
        values = self.block(rows, columns)
        if not self.finite:
            self.refuse(~np.isfinite(values), rows, columns, "is NaN or infinite")
        return values

    def refuse(self, bad: Array, rows: Index, columns: Index, reason: str) -> None:
        """Raise an error that names the first pair marked in a block's mask, if there is one."""
        if bad.any():
            i, j = np.argwhere(bad)[0]
            raise self.pair_error(positions(rows)[i], positions(columns)[j], reason)

    def pair_error(self, row: int, column: int, reason: str) -> InputError:
        return InputError(f"the dissimilarity from {self.rows.id(row)!r} to {self.columns.id(column)!r} {reason}")


def subblock(values: Any, rows: Index, columns: Index) -> Array:
    """``values[rows, columns]``, with two index arrays selecting a submatrix."""
    if isinstance(rows, slice) or isinstance(columns, slice):
        return values[rows, columns]
    if values.flags.c_contiguous:
        return values.ravel().take(rows[:, None] * values.shape[1] + columns)
    return values[rows[:, None], columns]
