"""Reading parts of a matrix again and again, as the iterative methods do."""

import numpy as np

from dissim_dask.matrix.arrays import ArraySource
from dissim_dask.matrix.axis import positions
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.source import subblock
from dissim_dask.types import Array, Index

WORTH_HOLDING = 1 << 29
"""A matrix of up to this many bytes is computed or read once for a method of many passes."""
BLOCK_BYTES = 1 << 27


def held(D: Matrix) -> Matrix:
    """The matrix in memory if it is small, and otherwise as it is."""
    return D.load() if D.shape[0] * D.shape[1] * D.dtype.itemsize <= WORTH_HOLDING else D


def in_memory(D: Matrix) -> Array | None:
    """The entries themselves, if they are an array of floats in this process."""
    source = D.source
    if type(source) is ArraySource and type(source.values) is np.ndarray and source.values.dtype == source.dtype:
        return source.values
    return None


def read(D: Matrix, rows: Index | None = None, columns: Index | None = None) -> Array:
    """The finite entries of some rows and columns, by default all. The caller must not write to them."""
    rows = slice(0, D.shape[0]) if rows is None else rows
    columns = slice(0, D.shape[1]) if columns is None else columns
    array = in_memory(D)
    values = D.block(rows, columns) if array is None else subblock(array, rows, columns)
    D.source.refuse(~np.isfinite(values), rows, columns, "is NaN or infinite")
    return values


def toward(D: Matrix, target: int) -> Array:
    """The dissimilarity from every object to one."""
    index = np.array([target])
    return read(D, rows=index)[0] if in_memory(D) is not None and D.symmetric else read(D, columns=index)[:, 0]


def runs(D: Matrix, index: Index) -> list[Array]:
    """Positions cut into runs whose whole rows or columns fit in a bounded block."""
    chosen, step = positions(index), max(1, BLOCK_BYTES // (max(D.shape) * D.dtype.itemsize))
    return [chosen[start : start + step] for start in range(0, len(chosen), step)]
