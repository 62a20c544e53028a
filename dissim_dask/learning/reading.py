"""Reading parts of a matrix again and again, as the iterative methods do."""

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.matrix.arrays import ArraySource
from dissim_dask.matrix.axis import positions
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.reductions import Nearest
from dissim_dask.matrix.source import subblock
from dissim_dask.types import Array, Index

BLOCK_BYTES = 1 << 27


def in_memory(D: Matrix) -> Array | None:
    """The entries themselves, if they are an array of floats in this process."""
    source = D.source
    if type(source) is ArraySource and type(source.values) is np.ndarray and source.values.dtype == source.dtype:
        return source.values
    return None


def read(D: Matrix, rows: Index | None = None, columns: Index | None = None) -> Array:
    """The finite entries of some rows and columns, by default all. The caller must not write to them."""
    whole, array = rows is None and columns is None, in_memory(D)
    rows = slice(0, D.shape[0]) if rows is None else rows
    columns = slice(0, D.shape[1]) if columns is None else columns
    if array is not None:
        values = subblock(array, rows, columns)
    elif whole:
        values = D.to_numpy()
    else:
        values = D.block(rows, columns)
    if not np.isfinite(values).all():
        D.source.refuse(~np.isfinite(values), rows, columns, "is NaN or infinite")
    return values


def check_not_negative(values: Array) -> None:
    """Refuse entries of a matrix, or sums of them, that lie below zero by more than round-off."""
    if values.min() < -1e-6 * values.max():
        raise InputError("the matrix has negative entries; if it holds similarities, turn them into dissimilarities")


def nearest(D: Matrix, k: int) -> tuple[Array, Array]:
    """Each row's ``k`` least entries and their columns, in one pass."""
    return D.scan(Nearest(k), name="find_neighbors")[0]


def toward(D: Matrix, target: int) -> Array:
    """The dissimilarity from every object to one."""
    index = np.array([target])
    return read(D, rows=index)[0] if in_memory(D) is not None and D.symmetric else read(D, columns=index)[:, 0]


def runs(D: Matrix, index: Index) -> list[Array]:
    """Positions cut into runs whose whole rows or columns fit in a bounded block."""
    chosen, step = positions(index), max(1, BLOCK_BYTES // (max(D.shape) * D.dtype.itemsize))
    return [chosen[start : start + step] for start in range(0, len(chosen), step)]
