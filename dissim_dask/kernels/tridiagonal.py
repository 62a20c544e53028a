"""Householder's reduction of a small symmetric matrix to three diagonals."""

import numpy as np

from dissim_dask.kernels.jit import summing_kernel
from dissim_dask.types import Array

ROUND_OFF = 1e-13
"""Relative to the matrix's norm."""


@summing_kernel
def _squares(A: Array, size: int) -> float:
    """Summed over the lower triangle of the first rows."""
    total = 0.0
    for i in range(size):
        for j in range(i + 1):
            total += np.float64(A[i, j]) ** 2
    return total


@summing_kernel
def tridiagonalize(A: Array, diagonal: Array, beside: Array) -> None:
    """From the last row up, destroying the lower triangle.

    One sweep applies the last reflection, ``A -= u w' + w u'``, and multiplies by the next, ``y = A v``. It stops once
    only round-off is left, which for objects in k dimensions takes little more than k sweeps.
    """
    negligible = ROUND_OFF**2 * _squares(A, len(A))
    u, w, v, y = np.zeros_like(A[0]), np.zeros_like(A[0]), np.zeros_like(A[0]), np.zeros_like(A[0])
    for k in range(len(A) - 1, -1, -1):
        last, squares = A[k], 0.0
        for j in range(k + 1):
            last[j] -= u[k] * w[j] + w[k] * u[j]
        diagonal[k] = last[k]
        if not k:
            break
        for j in range(k):
            squares += np.float64(last[j]) ** 2
        if squares <= negligible and _squares(A, k + 1) + (w[: k + 1] ** 2).sum() <= negligible:
            diagonal[:k] = beside[:k] = 0
            break
        beside[k - 1] = -np.copysign(np.sqrt(squares), last[k - 1])
        scale = (squares - last[k - 1] * beside[k - 1]) ** -0.5 if squares > 1e-70 else 0.0
        for j in range(k):
            v[j] = last[j] * scale
        v[k - 1] -= beside[k - 1] * scale
        for i in range(k):
            row, ui, wi, vi, total = A[i], u[i], w[i], v[i], A.dtype.type(0)
            for j in range(i):
                entry = row[j] - ui * w[j] - wi * u[j]
                row[j] = entry
                total += entry * v[j]
                y[j] += entry * vi
            row[i] -= 2 * ui * wi
            y[i] = total + row[i] * vi
        half = 0.0
        for j in range(k):
            half += y[j] * v[j] / 2
        for j in range(k):
            u[j], w[j] = v[j], y[j] - half * v[j]
