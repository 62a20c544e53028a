"""The least and the largest value of each row, at memory speed: NumPy spends 200 ns on starting each row."""

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.types import Array


def row_extremes(rows: Array) -> tuple[Array, Array]:
    """In float64. In a row that holds NaN, at least one of the two is NaN."""
    if len(rows) < 1000 or rows.dtype not in (np.float32, np.float64) or not rows.flags.c_contiguous:
        return rows.min(axis=1).astype(np.float64), rows.max(axis=1).astype(np.float64)
    bits = rows.view(f"i{rows.itemsize}")
    out = np.empty((2, len(rows)), bits.dtype)
    _extremes(bits, bits.dtype.type(np.iinfo(bits.dtype).max), out)
    low, high = out.view(rows.dtype).astype(np.float64)
    return low, high


@kernel
def _extremes(bits: Array, magnitude: int, out: Array) -> None:
    """Floats order as integers once negative ones have their magnitude's bits flipped, and integer minima vectorise."""
    whole = bits.dtype.type
    for i in range(len(bits)):
        low, high = magnitude, whole(~magnitude)
        for j in range(bits.shape[1]):
            key = whole(bits[i, j] ^ magnitude) if bits[i, j] < 0 else bits[i, j]
            low, high = min(low, key), max(high, key)
        out[0, i], out[1, i] = low ^ magnitude if low < 0 else low, high ^ magnitude if high < 0 else high
