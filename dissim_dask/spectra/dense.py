"""Spectra of matrices that fit in memory, through LAPACK."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg.cython_lapack  # noqa: F401  Loaded now, so that the limit on BLAS threads covers its library.
from numba.extending import get_cython_function_address

from dissim_dask.errors import DissimError
from dissim_dask.kernels.jit import summing_kernel
from dissim_dask.types import Array


@summing_kernel
def double_center(squares: Array) -> None:
    """Turn a symmetric matrix of squared distances S into the inner products ``-H S H / 2``, in place."""
    n = len(squares)
    means = np.empty(n)
    for i in range(n):
        total = 0.0
        for j in range(n):
            total += squares[i, j]
        means[i] = total / n
    means -= means.mean() / 2
    for i in range(n):
        for j in range(n):
            squares[i, j] = (means[i] + means[j] - squares[i, j]) / 2


@cache
def _syev(dtype: np.dtype[Any]) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", "ssyev" if dtype == np.float32 else "dsyev")
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 9)(address)


def eigenvalues(symmetric: Array) -> Array:
    """All eigenvalues of a C-ordered float matrix, which is destroyed.

    LAPACK is called by address because SciPy's wrapper holds the GIL, and NumPy's does for small matrices and also
    widens float32.
    """
    assert symmetric.flags.c_contiguous
    n = len(symmetric)
    values, work = np.empty(n, symmetric.dtype), np.empty(66 * n, symmetric.dtype)
    size, room, failure = ctypes.c_int(n), ctypes.c_int(len(work)), ctypes.c_int()
    side, tail = ctypes.byref(size), (work.ctypes.data, ctypes.byref(room), ctypes.byref(failure))
    _syev(symmetric.dtype)(b"N", b"U", side, symmetric.ctypes.data, side, values.ctypes.data, *tail)
    if failure.value:
        raise DissimError(f"LAPACK's eigenvalue solver failed with code {failure.value}")
    return values.astype(np.float64)


def count_for_share(magnitudes: Array, share: float, counts: Array | None = None, total: float | None = None) -> float:
    """How many of the largest values it takes to reach a share of their sum, interpolating within the last one.

    Each value stands for ``counts`` equal ones, and ``total`` is their sum if that is known better than they give it.

    >>> count_for_share(np.array([1.0, 2.0, 1.0]), 0.625)
    1.5
    """
    order = np.argsort(-magnitudes)
    magnitudes, counts = magnitudes[order], np.ones(len(order)) if counts is None else counts[order]
    # Summed from the small end, where a quadrature is accurate in absolute terms.
    tails = np.cumsum((magnitudes * counts)[::-1])[::-1]
    spare = (1 - share) * (tails[0] if total is None else total)
    last = max(0, int(np.count_nonzero(tails > spare)) - 1)
    return float(counts[:last].sum() + (tails[last] - spare) / magnitudes[last])
