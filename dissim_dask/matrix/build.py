"""Making a matrix from objects, or from an array of dissimilarities."""

from math import isqrt
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.execution.grid import default_tile
from dissim_dask.matrix.arrays import ArraySource, CondensedSource, DaskSource
from dissim_dask.matrix.axis import Axis
from dissim_dask.matrix.computed import ComputedSource
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.views import View
from dissim_dask.measures.objects import count, is_sparse
from dissim_dask.measures.table import make_measure
from dissim_dask.types import Objects

MAX_TILE = 16_384


def pairwise(
    X: Objects,
    Y: Objects | None = None,
    measure: Any = "euclidean",
    ids: Any = None,
    labels: Any = None,
    dtype: Any = None,
    tile: int | None = None,
    *,
    column_ids: Any = None,
    column_labels: Any = None,
    **params: Any,
) -> Matrix:
    """The lazy matrix from each object of ``X`` to each of ``Y``, or of ``X`` itself.

    ``measure`` is a name (see ``dissim measures``), a function ``f(a, b)`` or a ``Measure``, and ``params`` are its
    parameters. The objects are checked now, in one pass over them; pairs are computed when they are asked for.

    >>> pairwise([[0, 0], [3, 4]]).to_numpy()
    array([[0., 5.],
           [5., 0.]])
    """
    measure = make_measure(measure, params)
    sides = [(X, ids, labels)] if Y is None else [(X, ids, labels), (Y, column_ids, column_labels)]
    collections, axes = [], []
    for objects, names, classes in sides:
        if isinstance(objects, str | bytes | Matrix) or not (hasattr(objects, "__iter__") or hasattr(objects, "shape")):
            raise InputError(f"pairwise needs a collection of objects; got a {type(objects).__name__}")
        if hasattr(objects, "iloc"):
            objects, names = objects.to_numpy(), objects.index if names is None else names
        collections.append(measure.collect(objects))
        if not count(collections[-1]):
            raise InputError("there are no objects to compare")
        axes.append(Axis.checked(count(collections[-1]), names, classes))
    return Matrix(ComputedSource(measure, collections, axes, _float_type(dtype), _checked_tile(tile)))


def as_matrix(array: Any, ids: Any = None, labels: Any = None, tile: int | None = None) -> Matrix:
    """Wrap dissimilarities that already exist: NumPy (square, rectangular or condensed), Dask, xarray or pandas.

    Nothing is copied. A square array has the same objects on both axes, unless it names its rows and columns
    differently. Columns that carry the rows' ids in another order are put in the rows' order.

    >>> float(as_matrix([1, 2, 3], ids="a b c".split())["b", "c"])
    3.0
    """
    if isinstance(array, Matrix):
        if ids is None and tile is None:
            return array if labels is None else array.with_labels(labels)
        axis = Axis.checked(len(array), array.ids if ids is None else ids, array.labels if labels is None else labels)
        view = View(array.source, axis, axis if array.same_objects else None)
        view.tile = _checked_tile(tile) or view.tile
        return Matrix(view)
    values, row_ids, column_ids, own_labels = _unwrap(array)
    if values.dtype.kind not in "biuf":
        raise InputError(f"dissimilarities must be real numbers; got values of type {values.dtype}")
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"a matrix must be two-dimensional or condensed, and not empty; got shape {values.shape}")
    height, width = values.shape if values.ndim == 2 else (_condensed_side(len(values)),) * 2
    rows = Axis.checked(height, row_ids if ids is None else ids, own_labels if labels is None else labels)
    named = [Axis.checked(size, names) for size, names in ((height, row_ids), (width, column_ids))]
    columns = named[1]
    if height == width and (row_ids is None or column_ids is None or set(named[0].ids) == set(named[1].ids)):
        if row_ids is not None and column_ids is not None and (named[0].ids != named[1].ids).any():
            values = values[:, named[1].locate(named[0].ids)]
        columns = rows
    tile = _checked_tile(tile)
    if hasattr(values, "dask") and values.ndim == 2:
        return Matrix(DaskSource(values, rows, columns, tile or min(max(*values.chunksize, 256), 4096)))
    kind = ArraySource if values.ndim == 2 else CondensedSource
    return Matrix(kind(np.asanyarray(values), rows, columns, tile or default_tile(max(height, width))))


def _unwrap(array: Any) -> tuple[Any, Any, Any, Any]:
    """The values, and the row ids, column ids and labels that come with them."""
    if hasattr(array, "data_vars"):
        if "dissimilarity" not in array:
            raise InputError(f"the Dataset has no variable 'dissimilarity'; it has {', '.join(array.data_vars)}")
        array = array["dissimilarity"]
    if hasattr(array, "dims") and array.ndim == 2:
        rows, columns, labels = (
            array[name].values if name in array.coords else None for name in (*array.dims, "label")
        )
        return array.data, rows, columns, labels
    if hasattr(array, "iloc") and array.ndim == 2:
        rows, columns = (None if type(names).__name__ == "RangeIndex" else names for names in array.axes)
        return array.to_numpy(), columns if rows is None and len(array) == array.shape[1] else rows, columns, None
    if hasattr(array, "ids") and hasattr(array, "data"):  # As scikit-bio's matrices are.
        return np.asarray(array.data), array.ids, array.ids, None
    if is_sparse(array):
        raise InputError("a sparse matrix leaves pairs out, and an absent pair is not a dissimilarity of zero")
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(np.result_type(array.dtype, np.float32)), np.nan)
    try:
        return array if hasattr(array, "dask") or isinstance(array, np.memmap) else np.asarray(array), None, None, None
    except ValueError:
        raise InputError("the rows of a matrix must have one length; these differ") from None


def _condensed_side(entries: int) -> int:
    n = (1 + isqrt(1 + 8 * entries)) // 2
    if n * (n - 1) // 2 != entries:
        raise InputError(f"a condensed matrix has n (n - 1) / 2 entries, and no n gives {entries}")
    return n


def _float_type(dtype: Any) -> np.dtype[Any] | None:
    if dtype is None:
        return None
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = dtype
    check_choice("dtype", name, ("float32", "float64"))
    return np.dtype(name)


def _checked_tile(tile: int | None) -> int | None:
    if tile is None:
        return None
    check_count("tile", tile, 1, MAX_TILE)
    return int(tile)
