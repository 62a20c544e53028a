"""Checks of a measure's parameters and of its results."""

from math import inf
from numbers import Real
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, PairError
from dissim_dask.types import Array


def check_flag(parameter: str, value: object, optional: bool = False) -> None:
    if not isinstance(value, bool | np.bool_) and not (optional and value is None):
        raise InputError(f"{parameter} must be true or false; got {value!r}")


def check_number(parameter: str, value: Any, least: float = -inf, most: float = inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        allowed = f" from {least:g} to {most:g}" if most < inf else f" of at least {least:g}" if least > -inf else ""
        raise InputError(f"{parameter} must be a number{allowed}; got {value!r}")


def checked_array(parameter: str, value: Any, dimensions: int) -> Array:
    """A float64 copy of a parameter that is a list or a matrix of finite numbers."""
    try:
        array = np.array(value, np.float64)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if array.ndim != dimensions or not array.size or not np.isfinite(array).all():
        raise InputError(f"{parameter} must be a {'list' if dimensions == 1 else 'matrix'} of finite numbers")
    return array


def finite(values: Array, reason: str = "is beyond the range of floating-point numbers") -> Array:
    """The tile itself, or a PairError for its first entry that is NaN or infinite."""
    good = np.isfinite(values)
    if not good.all():
        raise PairError(*map(int, np.argwhere(~good)[0]), reason)
    return values
