"""The loop nest of every measure that folds a term over the features of two vectors.

It is laid out like a matrix product: four objects of one band meet a panel of the other, one lane per object, in
registers. Differences are taken directly, so nothing cancels however far the data lies from the origin.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.kernels.jit import inlined, kernel
from dissim_dask.kernels.simd import aligned_empty, lanes, load, splat, store
from dissim_dask.kernels.transpose import transpose
from dissim_dask.types import Array

DEPTH = 128
"""Features folded at a time: a panel this deep stays in the first cache, and float32 sums this short stay accurate."""


class Band:
    """Objects as the nest takes them: as ``rows`` on its left, and as ``panels`` on its right."""

    def __init__(self, size: int, rows: Array) -> None:
        self.size, self.rows = size, rows
        """(object, feature), padded with zeros to a multiple of four objects."""

    @cached_property
    def panels(self) -> Array:
        """(panel, feature, lane)."""
        width = lanes(self.rows.dtype)
        panels = aligned_empty((-(-self.size // width), self.rows.shape[1], width), self.rows.dtype)
        panels[-1] = 0
        _fill_panels(self.rows, panels)
        return panels

    def negated(self) -> "Band":
        return Band(self.size, -self.rows)

    def empty_tile(self, other: "Band") -> Array:
        """Room for this band against another, padding included."""
        return aligned_empty((len(self.rows), len(other.panels) * other.panels.shape[2]), self.rows.dtype)


@kernel
def _fill_panels(rows: Array, panels: Array) -> None:
    width = panels.shape[2]
    for p in range(len(panels)):
        transpose(rows[p * width : (p + 1) * width], panels[p])


def pack(vectors: Array, dtype: np.dtype[Any]) -> Band:
    """``vectors`` is (object, feature), or (object, feature, 2) for a ``paired`` nest."""
    size, features = len(vectors), vectors[0].size
    if size % 4:
        rows = np.empty((size + -size % 4, features), dtype)
        rows[:size], rows[size:] = vectors.reshape(size, features), 0
    else:  # Often no copy at all. Numba would compile another kernel for a read-only array.
        rows = np.require(vectors.reshape(size, features), dtype, ["C", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])
    return Band(size, rows)


@inlined
def added(a: Any, b: Any) -> Any:
    return a + b


@inlined
def larger(a: Any, b: Any) -> Any:
    return max(a, b)


@inlined
def _nothing(given: Any, i: int, j: int) -> int:
    return 0


def loop_nest(
    name: str, fold: Any, combine: Any = added, context: Any = _nothing, paired: bool = False
) -> Callable[..., Array]:
    """A tile function from ``inlined`` functions of vectors.

    ``fold(total, x, y, extra)`` takes in one feature, and must round alike when x and y swap. ``combine`` joins the
    totals of runs of features, which start at zero. With ``paired`` a feature is two numbers. ``extra`` holds the
    second number of x, that of y, and ``context(given, i, j)`` for the pairs from (i, j) on.

    The tile function takes two bands, a ``divisor`` of the total, whether to take the ``root`` then, and ``given``.
    """
    step = 2 if paired else 1

    def fill(rows: Array, panels: Array, upper: bool, divisor: float, root: bool, given: Any, out: Array) -> None:
        _, features, width = panels.shape
        for p in range(len(panels)):
            j = p * width
            if upper:
                out[j + width :, j : j + width] = 0
            for start in range(0, features, DEPTH):
                stop = min(start + DEPTH, features)
                for i in range(0, min(len(rows), j + width) if upper else len(rows), 4):
                    t0 = t1 = t2 = t3 = splat(out, 0)
                    c0, c1 = context(given, i, j), context(given, i + 1, j)
                    c2, c3 = context(given, i + 2, j), context(given, i + 3, j)
                    # Unsigned, so there is no check for negative indices.
                    for f in range(np.uintp(start), np.uintp(stop), np.uintp(step)):
                        y = load(panels, (p, f, 0))
                        g = f + np.uintp(step - 1)
                        z = load(panels, (p, g, 0))
                        t0 = fold(t0, splat(out, rows[i, f]), y, (rows[i, g], z, c0))
                        t1 = fold(t1, splat(out, rows[i + 1, f]), y, (rows[i + 1, g], z, c1))
                        t2 = fold(t2, splat(out, rows[i + 2, f]), y, (rows[i + 2, g], z, c2))
                        t3 = fold(t3, splat(out, rows[i + 3, f]), y, (rows[i + 3, g], z, c3))
                    for r, total in enumerate((t0, t1, t2, t3)):
                        if start:
                            total = combine(total, load(out, (i + r, j)))
                        if stop == features and divisor != 1:
                            total = total / divisor
                        store(out, (i + r, j), np.sqrt(total) if root and stop == features else total)

    compiled = kernel(fill, name=name)

    def tile(a: Band, b: Band, divisor: float = 1.0, root: bool = False, given: Any = None) -> Array:
        out = a.empty_tile(b)
        compiled(a.rows, b.panels, a is b, float(divisor), root, given, out)
        return out[: a.size, : b.size]

    return tile
