"""Transposing tiles at memory speed: NumPy's strided copy is several times slower."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dissim_dask.kernels.jit import kernel
from dissim_dask.kernels.simd import address
from dissim_dask.types import Array

_SIDE = 16


@intrinsic
def _transpose_square(_: Any, source: Any, target: Any, row: Any, column: Any) -> Any:
    """Transpose one small square in registers, by interleaving its upper and lower rows log2(side) times."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line = ir.VectorType(context.get_value_type(source.dtype), _SIDE)

        def at(kind: Any, array: Any, i: Any, offset: int, j: Any) -> Any:
            return address(context, builder, kind, array, [builder.add(i, i.type(offset)), j], line)

        half = _SIDE // 2
        picks = [[start + i // 2 + i % 2 * _SIDE for i in range(_SIDE)] for start in (0, half)]
        masks = [ir.Constant(ir.VectorType(cgutils.int32_t, _SIDE), pick) for pick in picks]
        rows = [builder.load(at(source, args[0], args[2], i, args[3]), align=1) for i in range(_SIDE)]
        for _ in range(half.bit_length()):
            rows = [builder.shuffle_vector(rows[i // 2], rows[i // 2 + half], masks[i % 2]) for i in range(_SIDE)]
        for i, values in enumerate(rows):
            builder.store(values, at(target, args[1], args[3], i, args[2]), align=1)

    return types.void(source, target, types.intp, types.intp), generate


@kernel
def transpose(source: Array, target: Array) -> None:
    """For kernels. Both arrays have one type and contiguous rows."""
    height, width = source.shape
    rows, columns = height - height % _SIDE, width - width % _SIDE
    for j in range(0, columns, _SIDE):
        for i in range(0, rows, _SIDE):
            _transpose_square(source, target, i, j)
    for j in range(width):
        for i in range(rows if j < columns else 0, height):
            target[j, i] = source[i, j]


def transposed(values: Array, out: Array | None = None) -> Array:
    """``values.T`` with contiguous rows, written into ``out`` if that is given."""
    if out is None:
        out = np.empty(values.shape[::-1], values.dtype)
    if values.size > 4096 and values.dtype == out.dtype and values.strides[1] == out.strides[1] == values.itemsize:
        transpose(values, out)
    else:
        out[...] = values.T
    return out


@kernel
def mirror(square: Array) -> None:
    """Copy the upper triangle onto the lower, in place. The rows must be contiguous."""
    n = len(square)
    whole = n - n % _SIDE
    for j in range(0, whole, _SIDE):
        for i in range(0, j, _SIDE):
            _transpose_square(square, square, i, j)
    for j in range(n):
        for i in range(j - j % _SIDE if j < whole else 0, j):
            square[j, i] = square[i, j]
