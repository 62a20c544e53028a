"""What scikit-learn hands an estimator, as this package's labels, ids and errors."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from dissim_dask.errors import InputError
from dissim_dask.matrix.axis import Axis
from dissim_dask.matrix.build import as_matrix
from dissim_dask.types import Array

FLOATS = (np.float64, np.float32)


def class_labels(X: Any, y: Any, required: bool) -> Array | None:
    """The classes in ``y`` or in a labelled matrix, or None where classes are optional and there are none.

    A mapping joins by id, and so does a Series of string ids when ``X`` has such ids too.
    """
    axis = _rows_of(X)
    y = axis.labels if y is None and axis else y
    if y is None:
        if required:
            raise InputError("a classifier requires y to be passed, but the target y is None and X has no labels")
        return None
    by_id = hasattr(y, "iloc") and y.ndim == 1 and y.index.dtype.kind not in "iu"
    if axis and (isinstance(y, Mapping) or (by_id and own_ids(axis) is not None)):
        y = axis.match(y)
    elif isinstance(y, Mapping):
        raise InputError("labels in a mapping join by id, and these objects have no ids")
    with as_input_error():
        if not required and not _are_classes(np.asarray(y)):
            return None
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        (axis or Axis(len(y))).match(y)
        assert_all_finite(y, input_name="y")
        if required:
            check_classification_targets(y)
    return y


def _are_classes(y: Array) -> bool:
    """Whether a transformer's target names classes, as opposed to quantities to regress on."""
    return y.ndim == 1 and (y.dtype.kind != "f" or bool((y == np.round(y)).all()))


def is_matrix(X: Any) -> bool:
    """Whether ``X`` has ids or is to be read a block at a time, and so is not to be turned into an array."""
    if hasattr(X, "iloc"):
        return X.ndim == 2 and X.columns.dtype.kind not in "iu"
    return hasattr(X, "dims") or hasattr(X, "ids") or hasattr(X, "dask")


def _rows_of(X: Any) -> Axis | None:
    if hasattr(X, "iloc"):
        return Axis.checked(len(X), X.index) if X.index.is_unique else None
    return as_matrix(X).source.rows if hasattr(X, "ids") or (hasattr(X, "dims") and X.ndim == 2) else None


@contextmanager
def as_input_error() -> Iterator[None]:
    """scikit-learn's complaints about data, as this package's."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def own_ids(axis: Axis) -> Array | None:
    """The ids, unless they only count the positions."""
    ids = axis.given_ids
    return None if ids is None or all(name == str(i) for i, name in enumerate(ids)) else ids
