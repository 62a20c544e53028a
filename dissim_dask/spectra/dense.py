"""Spectra of matrices that fit in memory, through LAPACK."""

from contextlib import nullcontext

import numpy as np

from dissim_dask.execution.blas import serial_blas
from dissim_dask.kernels.jit import summing_kernel
from dissim_dask.kernels.tridiagonal import tridiagonalize
from dissim_dask.spectra.routines import blas, lapack
from dissim_dask.types import Array

IN_CACHE = 500
"""Up to this size our own reduction to three diagonals is quicker than LAPACK's, which works in blocks."""
IN_ONE_STAGE = 1800
"""LAPACK reads the whole matrix for each column. Beyond this size it is quicker to make it a band by products first."""
BAND = 40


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


def eigenvalues(symmetric: Array) -> Array:
    """All eigenvalues of a C-ordered float matrix with entries up to about 1, which is destroyed."""
    assert symmetric.flags.c_contiguous
    n = len(symmetric)
    if n <= IN_CACHE:
        values, beside = np.empty(n), np.empty(n)
        tridiagonalize(symmetric, values, beside)
        lapack("sterf", n, values, beside)
        return values
    values, work = np.empty(n, symmetric.dtype), np.empty(66 * n, symmetric.dtype)
    if n <= IN_ONE_STAGE:
        lapack("syev", b"N", b"U", n, symmetric, n, values, work, len(work))
    else:
        lapack("sbev", b"N", b"L", n, BAND, _banded(symmetric.T), BAND + 1, values, work, 1, work)
    return values.astype(np.float64)


def _banded(A: Array) -> Array:
    """Reflect a Fortran-ordered matrix until only ``BAND`` diagonals lie below the main one, and return those."""
    n = len(A)
    for first in range(0, n - BAND - 1, BAND):
        panel, rest = A[first + BAND :, first : first + BAND], A[first + BAND :, first + BAND :]
        m, k = len(rest), min(len(rest), BAND)
        T = np.zeros((k, k), A.dtype, "F")
        lapack("geqrt", m, BAND, k, panel, n, T, k, np.empty(k * BAND, A.dtype))
        # The reflection is I - V T V', and takes V W' + W V' off the rest.
        V = np.array(panel[:, :k], order="F")
        V[:k] = np.tril(V[:k], -1) + np.eye(k)
        VT, W = np.matmul(V, T, order="F"), np.empty_like(V)
        blas("symm", b"L", b"L", m, k, 1.0, rest, n, VT, m, 0.0, W, m)
        W -= V @ (VT.T @ W / 2)
        blas("syr2k", b"L", b"N", m, k, -1.0, V, m, W, m, 1.0, rest, n)
    return np.column_stack([np.pad(A.diagonal(-below), (0, below)) for below in range(BAND + 1)])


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
