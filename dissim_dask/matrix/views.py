"""Lazy views of a source: selections, powers, normalisation, symmetrisation."""

from copy import copy
from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError
from dissim_dask.execution.tasks import Placement
from dissim_dask.kernels.transpose import transposed
from dissim_dask.matrix.axis import Axis, length, positions, same
from dissim_dask.matrix.gather import gather
from dissim_dask.matrix.reductions import RowSums
from dissim_dask.matrix.scan import scan
from dissim_dask.matrix.source import Source, subblock
from dissim_dask.measures.fingerprint import fingerprint
from dissim_dask.types import Array, Index


class View(Source):
    """By default its parent's values, under the given ids and labels."""

    def __init__(self, parent: Source, rows: Axis | None = None, columns: Axis | None = None) -> None:
        self.parent, self.rows, self.columns = parent, rows or parent.rows, columns or parent.columns
        self.dtype, self.tile, self.placement = parent.dtype, parent.tile, parent.placement
        self.quick = parent.quick

    @property
    def symmetric(self) -> bool:
        return self.same_objects and self.parent.symmetric

    @property
    def finite(self) -> bool:
        return self.parent.finite

    def step(self) -> str:
        """What this view does to the values, in a few words."""
        return ""

    def block(self, rows: Index, columns: Index) -> Array:
        return self.parent.block(rows, columns)

    def identity(self) -> dict[str, Any]:
        identity = self.parent.identity()
        return identity | {"steps": [*identity.get("steps", []), self.step()]} if self.step() else identity

    def describe(self) -> str:
        return ", ".join(filter(None, (self.parent.describe(), self.step())))

    def memory(self) -> int:
        return self.parent.memory()

    def ready(self) -> None:
        self.parent.ready()


class Selected(View):
    def __init__(self, parent: Source, rows: Index, columns: Index) -> None:
        whole = isinstance(rows, slice) and length(rows) == parent.rows.size
        axis = copy(parent.rows) if whole else parent.rows.take(rows)
        square = parent.same_objects and same(rows, columns)
        super().__init__(parent, axis, axis if square else parent.columns.take(columns))
        self.chosen = rows, columns

    def step(self) -> str:
        return "selected"

    def identity(self) -> dict[str, Any]:
        identity, digest = super().identity(), fingerprint([positions(index) for index in self.chosen])
        return identity | {"selections": [*identity.get("selections", []), digest]}

    def block(self, rows: Index, columns: Index) -> Array:
        return self.parent.block(_within(self.chosen[0], rows), _within(self.chosen[1], columns))


class HeldColumns(View):
    """Its parent, with some ``columns`` (in increasing order) in memory. Reading them from a store takes a pass."""

    def __init__(self, parent: Source, columns: Array) -> None:
        super().__init__(parent)
        self.held, self.placement = columns, Placement.DRIVER
        self.values = gather(Selected(parent, slice(0, parent.rows.size), self.held))

    def block(self, rows: Index, columns: Index) -> Array:
        if np.isin(positions(columns), self.held).all():
            return subblock(self.values, rows, np.searchsorted(self.held, positions(columns)))
        return self.parent.block(rows, columns)


def _within(outer: Index, inner: Index) -> Index:
    if not isinstance(outer, slice):
        return outer[inner]
    return (
        slice(outer.start + inner.start, outer.start + inner.stop) if isinstance(inner, slice) else outer.start + inner
    )


class Powered(View):
    def __init__(self, parent: Source, power: float) -> None:
        if not isinstance(power, int | float | np.number) or not 0 < power < np.inf:
            raise InputError(f"a power must be a positive number; got {power!r}")
        super().__init__(parent)
        self.power = float(power)

    def step(self) -> str:
        return f"to the power {self.power!r}"

    def block(self, rows: Index, columns: Index) -> Array:
        values = self.parent.block(rows, columns)
        with np.errstate(all="ignore"):
            result = np.ascontiguousarray(values) ** self.power
        if not np.isfinite(result.max()):
            self.refuse(values < 0, rows, columns, f"is negative, so it has no power {self.power:g}")
            overflow = np.isfinite(values) & ~np.isfinite(result)
            self.refuse(overflow, rows, columns, f"{self.step()} is beyond the range of {self.dtype}")
        return result


class Transposed(View):
    def __init__(self, parent: Source) -> None:
        super().__init__(parent, parent.columns, parent.rows)

    def step(self) -> str:
        return "transposed"

    def block(self, rows: Index, columns: Index) -> Array:
        return transposed(self.parent.block(columns, rows))


class Normalized(View):
    def step(self) -> str:
        return "normalised"

    @cached_property
    def _sums(self) -> tuple[Array, Array]:
        (rows,) = scan(self.parent, RowSums(), name="sum_rows")
        return rows, rows if self.symmetric else scan(Transposed(self.parent), RowSums(), name="sum_columns")[0]

    def ready(self) -> None:
        self._sums  # noqa: B018

    def block(self, rows: Index, columns: Index) -> Array:
        values, across, down = self.parent.block(rows, columns), self._sums[0][rows], self._sums[1][columns]
        plain = 1e-30 < min(across.min(), down.min()) <= max(across.max(), down.max()) < 1e30
        totals = np.add(across[:, None], down, dtype=self.dtype if plain else None)
        if not plain:
            self.refuse((totals == 0) & (values != 0), rows, columns, "has a row and a column that sum to zero")
            totals[totals == 0] = 1
        return np.divide(values, totals, out=totals).astype(self.dtype, copy=False)


class Symmetrized(View):
    def __init__(self, parent: Source, zero_diagonal: bool) -> None:
        super().__init__(parent)
        self.zero_diagonal = zero_diagonal

    @property
    def symmetric(self) -> bool:
        return True

    def step(self) -> str:
        return "symmetrised" + " with a zero diagonal" * self.zero_diagonal

    def block(self, rows: Index, columns: Index) -> Array:
        there = self.parent.block(rows, columns)
        back = there if same(rows, columns) else self.parent.block(columns, rows)
        values = there / 2 + transposed(back) / 2
        if self.zero_diagonal:
            values[positions(rows)[:, None] == positions(columns)] = 0
        return values


class Asymmetry(View):
    """``|d(i, j) - d(j, i)|``."""

    @property
    def symmetric(self) -> bool:
        return True

    def block(self, rows: Index, columns: Index) -> Array:
        with np.errstate(invalid="ignore"):
            return np.abs(self.parent.block(rows, columns) - transposed(self.parent.block(columns, rows)))
