"""When float32 is enough, and computing again the pairs for which it isn't.

Measures that transform their objects first lose the difference between near-duplicates in float32.
Rounding a transformed object moves a dissimilarity by a small absolute amount, which matters only to small
dissimilarities. Each object therefore has a margin, and a pair that comes out below the sum of its two margins is
computed again in float64. That choice depends on the pair alone, so values don't depend on the tile.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dissim_dask.kernels.extremes import magnitude_range
from dissim_dask.kernels.jit import kernel
from dissim_dask.measures.base import Measure
from dissim_dask.measures.checks import finite
from dissim_dask.measures.objects import take
from dissim_dask.types import Array, Objects

RESOLUTION = 0.012
"""Objects that differ by this share of their size keep their difference to 1e-5 when both are rounded to float32."""

_DOUBLE = np.dtype(np.float64)


def suits_float32(values: Array, headroom: float = 1.0) -> bool:
    """Whether squared differences stay clear of overflow and underflow, with a factor of ``headroom`` to spare."""
    if values.dtype.kind != "f":
        return headroom < 1e6
    least, largest = magnitude_range(values)
    return headroom < 1e12 and least >= min(1e-11 * headroom, 1.0) and largest <= 1e15 / headroom


@dataclass
class Encoded:
    objects: Objects
    form: Any
    margins: Array | None
    """None in float64."""
    finer: Any = None
    """The whole band in float64, once most of it has been needed."""


@dataclass(frozen=True)
class Refining(Measure):
    """Subclasses give ``encode`` and ``compare`` in place of ``prepare`` and ``tile``."""

    why_infinite: ClassVar[str] = "is beyond the range of float32; ask for float64"

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Any, Any]:
        """What ``compare`` needs, and the margins that hold in float32: one for each object, or one for all."""
        raise NotImplementedError

    def compare(self, a: Any, b: Any) -> Array:
        raise NotImplementedError

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        if dtype == _DOUBLE:
            return Encoded(None, self.encode(band, dtype)[0], None)
        with np.errstate(over="ignore"):  # What overflows in float32 is doubtful too.
            form, margins = self.encode(band, dtype)
            return Encoded(band, form, np.full(len(band), margins, dtype))

    def tile(self, a: Any, b: Any) -> Array:
        values = self.compare(a.form, b.form)
        if a.margins is None:
            return values
        rows, columns = np.zeros(len(a.margins), bool), np.zeros(len(b.margins), bool)
        doubtful = np.empty(values.shape, bool)
        if _mark(values, a.margins, b.margins, a is b and self.is_symmetric, doubtful, rows, columns):
            left, rows = self._finer(a, rows | columns if a is b else rows)
            right, columns = (left, rows) if a is b else self._finer(b, columns)
            _replace(values, doubtful, rows, columns, self.compare(left, right))
            finite(values, self.why_infinite)
        return values

    def _finer(self, band: Encoded, needed: Array) -> tuple[Any, Array]:
        """At least the needed objects in float64, and their positions."""
        if needed.mean() < 0.75:
            positions = np.flatnonzero(needed)
            return self.encode(take(band.objects, positions), _DOUBLE)[0], positions
        if band.finer is None:
            band.finer = self.encode(band.objects, _DOUBLE)[0]
        return band.finer, np.arange(len(needed))


@kernel
def _mark(values: Array, a: Array, b: Array, upper: bool, mask: Array, rows: Array, columns: Array) -> bool:
    """Mark the entries below their margins or not finite, and the rows and columns that hold them.

    With ``upper``, what lies below the diagonal is cleared instead.
    """
    any_found = False
    for i in range(len(a)):
        margin, found = a[i], False
        for j in range(len(b)):
            mask[i, j] = (values[i, j] < margin + b[j]) | (values[i, j] - values[i, j] != 0)
        if upper:
            values[i, :i] = 0
            mask[i, : i + (values[i, i] == 0)] = False
        for j in range(len(b)):
            found |= mask[i, j]
            columns[j] |= mask[i, j]
        rows[i] = found
        any_found |= found
    return any_found


@kernel
def _replace(values: Array, mask: Array, rows: Array, columns: Array, better: Array) -> None:
    for r, i in enumerate(rows):
        for c, j in enumerate(columns):
            values[i, j] = better[r, c] if mask[i, j] else values[i, j]
