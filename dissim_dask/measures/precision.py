"""Measures that transform their objects first, and so lose the difference between near-duplicates to rounding.

Rounding a transformed object moves a dissimilarity by a small absolute amount, which matters only to small
dissimilarities. Each object therefore has a margin, and a pair that comes out below the sum of its two margins is
computed again with more digits. That choice depends on the pair alone, so values don't depend on the tile.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.measures.base import Measure
from dissim_dask.measures.objects import take
from dissim_dask.types import Array, Objects


class Precision(Enum):
    """Each value bounds the relative error of a transformed object. In float64 the transform's own errors count."""

    SINGLE = 1.2e-7
    DOUBLE = 1e-15
    EXTENDED = 0.0
    """Transformed in long double, and held as the sum of two float64 numbers."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self is Precision.SINGLE else np.float64)


class Encoded(NamedTuple):
    objects: Objects
    form: Any
    margins: Array
    precision: Precision
    tolerance: float


@dataclass(frozen=True)
class Refining(Measure):
    """Subclasses give ``encode`` and ``compare`` in place of ``prepare`` and ``tile``."""

    finest: ClassVar[Precision] = Precision.EXTENDED

    def encode(self, band: Objects, precision: Precision, resolution: float) -> tuple[Any, Array]:
        """What ``compare`` needs, and the margins. A relative difference below ``resolution`` is not to be trusted."""
        raise NotImplementedError

    def compare(self, a: Any, b: Any) -> Array:
        raise NotImplementedError

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        if dtype == np.float32:
            return self._encoded(band, Precision.SINGLE, 1e-5)
        return self._encoded(band, Precision.DOUBLE, 1e-10)

    def tile(self, a: Any, b: Any) -> Array:
        values = self.compare(a.form, b.form)
        if a.precision is self.finest:
            return values
        single = a.precision is Precision.SINGLE
        doubtful, rows, columns = _doubtful(
            values, a.margins.astype(values.dtype), b.margins.astype(values.dtype), a is b, single
        )
        if len(rows):
            finer = Precision.DOUBLE if single else Precision.EXTENDED
            again = self._encoded(take(a.objects, rows), finer, a.tolerance)
            other = again if a is b else self._encoded(take(b.objects, columns), finer, a.tolerance)
            _replace(values, doubtful, rows, columns, Refining.tile(self, again, other))
        return values

    def _encoded(self, band: Objects, precision: Precision, tolerance: float) -> Encoded:
        with np.errstate(over="ignore"):  # What overflows in float32 is doubtful too.
            form, margins = self.encode(band, precision, precision.value / tolerance)
        return Encoded(band, form, np.minimum(margins, np.finfo(precision.dtype).max), precision, tolerance)


@kernel
def _doubtful(values: Array, a: Array, b: Array, same: bool, doubt_zero: bool) -> tuple[Array, Array, Array]:
    """A mask of the entries below their margins or not finite, and the rows and columns that hold them."""
    mask = np.empty(values.shape, np.bool_)
    rows, columns = np.zeros(len(a), np.bool_), np.zeros(len(b), np.bool_)
    for i in range(len(a)):
        line, marks, margin = values[i], mask[i], a[i]
        for j in range(len(b)):
            marks[j] = ((line[j] < margin + b[j]) & (doubt_zero | (line[j] > 0))) | (line[j] - line[j] != 0)
        if same and line[i] == 0:
            marks[i] = False
        found = False
        for j in range(len(b)):
            found |= marks[j]
            columns[j] |= marks[j]
        rows[i] = found
    if same:
        rows = columns = rows | columns
    return mask, np.flatnonzero(rows), np.flatnonzero(columns)


@kernel
def _replace(values: Array, mask: Array, rows: Array, columns: Array, better: Array) -> None:
    for r, i in enumerate(rows):
        for c, j in enumerate(columns):
            values[i, j] = better[r, c] if mask[i, j] else values[i, j]
