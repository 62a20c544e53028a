"""The loop nest of every measure that folds a term over the features of two vectors.

It is laid out like a matrix product: four objects of one band meet a panel of the other, one lane per object, in
registers. Differences are taken directly, so nothing cancels however far the data lies from the origin.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.kernels.simd import aligned_empty, lanes, load, splat, store
from dissim_dask.kernels.transpose import transposed
from dissim_dask.types import Array

DEPTH = 128
"""Features folded at a time: a panel this deep stays in the first cache, and float32 sums this short stay accurate."""


class Band(NamedTuple):
    size: int
    rows: Array
    """(object, feature), padded with zeros to whole panels."""
    panels: Array
    """(panel, feature, lane)."""


def pack(vectors: Array, dtype: np.dtype[Any]) -> Band:
    (size, features), width = vectors.shape, lanes(dtype)
    panels = aligned_empty((-(-size // width), features, width), dtype)
    rows = np.zeros((len(panels) * width, features), dtype)
    rows[:size] = vectors
    for p, panel in enumerate(panels):
        transposed(rows[p * width : (p + 1) * width], panel)
    return Band(size, rows, panels)


def loop_nest(name: str, fold: Any, combine: Any, finish: Any) -> Callable[[Band, Band], Array]:
    """A tile function from three ``inlined`` functions of vectors.

    ``fold(total, x, y)`` takes in one feature, ``combine(total, total)`` joins runs of features, and ``finish(total)``
    gives the dissimilarity. Totals start at zero.
    """

    def fill(rows: Array, size: int, panels: Array, upper: bool, out: Array) -> None:
        _, features, width = panels.shape
        for p in range(len(panels)):
            j = p * width
            for start in range(0, features, DEPTH):
                stop = min(start + DEPTH, features)
                for i in range(0, min(size, j + width) if upper else size, 4):
                    t0 = t1 = t2 = t3 = splat(out, 0)
                    for f in range(np.uintp(start), np.uintp(stop)):  # Unsigned, so no check for negatives.
                        y = load(panels, (p, f, 0))
                        t0 = fold(t0, splat(out, rows[i, f]), y)
                        t1 = fold(t1, splat(out, rows[i + 1, f]), y)
                        t2 = fold(t2, splat(out, rows[i + 2, f]), y)
                        t3 = fold(t3, splat(out, rows[i + 3, f]), y)
                    if start:
                        t0, t1 = combine(t0, load(out, (i, j))), combine(t1, load(out, (i + 1, j)))
                        t2, t3 = combine(t2, load(out, (i + 2, j))), combine(t3, load(out, (i + 3, j)))
                    if stop == features:
                        t0, t1, t2, t3 = finish(t0), finish(t1), finish(t2), finish(t3)
                    store(out, (i, j), t0)
                    store(out, (i + 1, j), t1)
                    store(out, (i + 2, j), t2)
                    store(out, (i + 3, j), t3)

    compiled = kernel(fill, name=name)

    def tile(a: Band, b: Band) -> Array:
        out = aligned_empty((len(a.rows), len(b.rows)), a.rows.dtype)
        compiled(a.rows, a.size, b.panels, a is b, out)
        return out[: a.size, : b.size]

    return tile
