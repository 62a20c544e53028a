"""The loop nest of every dynamic programme that aligns two sequences.

A cell depends on its left neighbour, so one table can't be vectorised. Instead one sequence meets a panel of others,
one lane per pair, and every lane fills its own table in step.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.kernels.simd import aligned_empty, if_less, load, multiply_add, splat, store
from dissim_dask.measures.ragged import Ragged
from dissim_dask.types import Array


class Costs(NamedTuple):
    """The table's first row grows by ``insertion`` and its first column by ``deletion``."""

    insertion: float
    deletion: float
    substitution: float = 1.0


def alignment_nest(name: str, cell: Any) -> Callable[..., Array]:
    """A tile function from the ``inlined`` function ``cell(diagonal, above, left, squared_distance, costs)``.

    It takes two bands, the costs, ``window`` (how far a path may stray from the diagonals through the table's two
    corners) and ``cyclic`` (the least value over all rotations).
    """

    def fill(
        a: Ragged, b: Ragged, stops: Array, costs: Costs, window: Any, cyclic: bool, row: Array, out: Array
    ) -> None:
        points, starts, panels = a.points, a.starts, b.panels
        _, dimensions, width = panels.shape
        lengths = np.zeros((1, width), out.dtype)
        for p in range(len(stops)):
            offset, n, used = b.offsets[p], b.offsets[p + 1] - b.offsets[p], min(width, len(b.order) - p * width)
            for lane in range(used):
                lengths[0, lane] = b.starts[p * width + lane + 1] - b.starts[p * width + lane]
            for i in range(stops[p]):
                m = starts[i + 1] - starts[i]
                excess = load(lengths, (0, 0)) - m
                for turn in range(max(1, m) if cyclic else 1):
                    for j in range(n + 1):
                        store(row, (j, 0), splat(out, j * costs.insertion if j else 0.0))
                    for r in range(m):
                        x = np.uintp(starts[i] + (r + turn if r + turn < m else r + turn - m))
                        first, last = 0, n
                        if window is not None:
                            first = max(0, r - window - max(0, m - int(lengths[0, 0])))
                            last = min(n, r + window + max(0, n - m) + 1)
                        diagonal, left = load(row, (first, 0)), splat(out, (r + 1) * costs.deletion)
                        store(row, (first, 0), left)
                        for j in range(first, last):
                            difference = load(panels, (offset + j, 0, 0)) - points[x, 0]
                            squared = difference * difference
                            for d in range(1, dimensions):
                                difference = load(panels, (offset + j, d, 0)) - points[x, np.uintp(d)]
                                squared = multiply_add((difference, difference, squared))
                            if window is not None:
                                squared = if_less((j - r + window, min(excess, 0), np.inf, squared))
                                squared = if_less((max(excess, 0), j - r - window, np.inf, squared))
                            above = load(row, (j + 1, 0))
                            left = cell(diagonal, above, left, squared, costs)
                            store(row, (j + 1, 0), left)
                            diagonal = above
                    for lane in range(used):
                        k = p * width + lane
                        where = a.order[i], b.order[k]
                        value = row[b.starts[k + 1] - b.starts[k], lane]
                        out[where] = min(value, out[where]) if turn else value

    compiled = kernel(fill, name=name)

    def directed(a: Ragged, b: Ragged, costs: Costs, window: int | None, cyclic: bool, ordered: bool) -> Array:
        """With ``ordered``, only the pairs whose key in ``a`` is not above their key in ``b``."""
        dtype, width = a.points.dtype, b.panels.shape[2]
        largest = np.maximum.reduceat(b.keys, np.arange(0, len(b.keys), width))
        stops = np.searchsorted(a.keys, largest, "right") if ordered else np.full(len(largest), len(a.keys))
        out = np.empty((len(a.keys), len(b.keys)), dtype)
        compiled(a, b, stops, costs, window, cyclic, aligned_empty(((b.keys[-1] >> 32) + 1, width), dtype), out)
        return out

    def tile(a: Ragged, b: Ragged, costs: Costs, window: int | None = None, cyclic: bool = False) -> Array:
        costs = Costs(*map(float, costs))
        # Rotating the shorter of a pair is cheaper, and rounds alike whichever of the two is the row.
        ordered = costs.insertion == costs.deletion and (cyclic or a is b)
        there = directed(a, b, costs, window, cyclic, ordered)
        if ordered:
            back = there.copy() if a is b else directed(b, a, costs, window, cyclic, ordered)
            np.copyto(there, back.T, where=a.keys[np.argsort(a.order), None] > b.keys[np.argsort(b.order)])
        return there

    return tile
