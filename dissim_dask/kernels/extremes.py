"""Least and largest values in one pass, at memory speed: NumPy takes several, and 200 ns to start each row."""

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


def magnitude_range(values: Array) -> tuple[float, float]:
    """The least magnitude that isn't zero, or else infinity, and the largest. The floats must be finite."""
    flat = np.ravel(values).astype(np.result_type(values.dtype, np.float32), copy=False)
    if flat.size < 100_000 or flat.itemsize > 8:
        sizes = np.abs(flat)
        return float(np.where(sizes, sizes, np.inf).min(initial=np.inf)), float(sizes.max(initial=0))
    out = np.array([np.inf, 0], flat.dtype)
    _magnitudes(flat.view(f"u{flat.itemsize}"), out.view(f"u{flat.itemsize}"))
    return float(out[0]), float(out[1])


@kernel
def _magnitudes(bits: Array, out: Array) -> None:
    whole = bits.dtype.type
    one = whole(1)
    low, high = whole(out[0] - one), out[1]
    for i in range(len(bits)):
        size = whole(whole(bits[i] << one) >> one)
        low, high = min(low, whole(size - one)), max(high, size)  # Zero wraps round, and so is never the least.
    out[0], out[1] = low + one, high
