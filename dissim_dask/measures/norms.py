"""Norms of the differences between two packed bands, dense or sparse: what most vector measures come down to."""

from math import inf
from typing import Any

import numpy as np

from dissim_dask.kernels.functions import power
from dissim_dask.kernels.jit import inlined
from dissim_dask.kernels.simd import load, multiply_add
from dissim_dask.measures.elementwise import Band, larger, loop_nest
from dissim_dask.measures.sparse import SparseBand, summed_differences
from dissim_dask.types import Array


@inlined
def _add_square(total: Any, x: Any, y: Any, extra: Any) -> Any:
    difference = x - y
    return multiply_add((difference, difference, total))


@inlined
def _add_magnitude(total: Any, x: Any, y: Any, extra: Any) -> Any:
    return total + abs(x - y)


@inlined
def _keep_largest(total: Any, x: Any, y: Any, extra: Any) -> Any:
    return max(total, abs(x - y))


@inlined
def _add_power(total: Any, x: Any, y: Any, extra: Any) -> Any:
    largest, p = extra[2]
    return total + power(abs(x - y) / largest, p)


@inlined
def _largest_and_order(given: Any, i: int, j: int) -> Any:
    return load(given[0], (i, j)), given[1]


_squares = loop_nest("squares", _add_square)
_magnitudes = loop_nest("magnitudes", _add_magnitude)
_largest = loop_nest("largest", _keep_largest, combine=larger)
_powers = loop_nest("powers", _add_power, context=_largest_and_order)


def squares(a: Any, b: Any, divisor: float = 1.0, root: bool = False) -> Array:
    """The summed squared differences over ``divisor``, or the root of that."""
    return _squares(a, b, divisor, root) if isinstance(a, Band) else summed_differences(a, b, True, divisor, root)


def norm(a: Any, b: Any, p: float) -> Array:
    """The l_p distances. Sparse bands take p = 1 and p = 2."""
    if p == 1:
        return summed_differences(a, b, squared=False) if isinstance(a, SparseBand) else _magnitudes(a, b)
    if p == 2:
        return squares(a, b, root=True)
    largest = _largest(a, b)
    if p == inf:
        return largest
    # Relative to a pair's largest difference, no power overflows and none that matters underflows.
    padded = a.empty_tile(b)
    padded[:] = 0
    padded[: a.size, : b.size] = largest
    with np.errstate(over="ignore"):
        return largest * _powers(a, b, given=(padded, float(p))) ** (1 / float(p))
