"""Spectra of matrices that fit in memory, through LAPACK."""

import ctypes
from contextlib import nullcontext
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg.cython_lapack  # noqa: F401  Loaded now, so that the limit on BLAS threads covers its library.
from numba.extending import get_cython_function_address

from dissim_dask.errors import DissimError
from dissim_dask.execution.blas import serial_blas
from dissim_dask.kernels.jit import summing_kernel
from dissim_dask.kernels.tridiagonal import tridiagonalize
from dissim_dask.types import Array

IN_CACHE = 500
"""Up to this size our own reduction to three diagonals is quicker than LAPACK's, which works in blocks."""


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
def _routine(name: str, arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


def _lapack(name: str, *arguments: Any) -> None:
    """By address, as SciPy's wrappers hold the GIL, and NumPy's do for small matrices and also widen float32."""
    failure = ctypes.c_int()
    plain = [ctypes.byref(ctypes.c_int(each)) if isinstance(each, int) else each for each in arguments]
    pointers = [each.ctypes.data if isinstance(each, np.ndarray) else each for each in plain]
    _routine(name, len(arguments) + 1)(*pointers, ctypes.byref(failure))
    if failure.value:
        raise DissimError(f"LAPACK's eigenvalue solver failed with code {failure.value}")


def eigenvalues(symmetric: Array) -> Array:
    """All eigenvalues of a C-ordered float matrix with entries up to about 1, which is destroyed."""
    assert symmetric.flags.c_contiguous
    n = len(symmetric)
    if n <= IN_CACHE:
        values, beside = np.empty(n), np.empty(n)
        tridiagonalize(symmetric, values, beside)
        _lapack("dsterf", n, values, beside)
        return values
    values, work = np.empty(n, symmetric.dtype), np.empty(66 * n, symmetric.dtype)
    _lapack("ssyev" if symmetric.dtype == np.float32 else "dsyev", b"N", b"U", n, symmetric, n, values, work, len(work))
    return values.astype(np.float64)


def eigenpairs(symmetric: Array) -> tuple[Array, Array]:
    """All eigenvalues, least first, and their vectors. BLAS threads gain nothing on few, and then spin idly."""
    with serial_blas() if len(symmetric) <= IN_CACHE else nullcontext():
        return np.linalg.eigh(symmetric)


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
