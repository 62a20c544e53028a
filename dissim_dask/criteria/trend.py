"""One criterion's curve, on the scale where enough objects make it flat."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from dissim_dask.criteria.curves import UNION, sampling_curves
from dissim_dask.criteria.facts import CRITERIA
from dissim_dask.errors import InputError
from dissim_dask.types import Array

if TYPE_CHECKING:
    import xarray

ALL_CLASSES = "all classes"
SHARES = ("pca", "intrinsic_dimension")
"""Criteria that are a count over n. It is the count that levels off."""


@dataclass(frozen=True)
class Trend:
    """At each size that has values: their mean, its standard error, and their standard deviation."""

    sizes: Array
    means: Array
    errors: Array
    spreads: Array
    """NaN where there is one sample, as there is of the whole set."""

    @classmethod
    def of(cls, curves: "xarray.Dataset", name: str) -> "Trend":
        sizes = curves["sample_size"].values
        values, errors = (along(curves[key]) * scale(name, sizes)[:, None] for key in (name, f"{name}_error"))
        rows = []
        for size, own, error in sorted(zip(sizes, values, errors), key=lambda row: row[0]):
            if (known := np.isfinite(own)).any():
                spread = own[known].std(ddof=1) if known.sum() > 1 else np.nan
                sampling = 0 if np.isnan(spread) else spread / known.sum() ** 0.5
                rows.append((size, own[known].mean(), np.hypot(sampling, error[known].mean()), spread))
        return cls(*np.array(rows, float).reshape(-1, 4).T)

    def up_to(self, size: float) -> "Trend":
        kept = self.sizes <= size
        return Trend(self.sizes[kept], self.means[kept], self.errors[kept], self.spreads[kept])

    def nearest(self, size: float) -> int:
        return int(np.abs(np.log(self.sizes / size)).argmin())


def scale(name: str, sizes: Any) -> Array:
    """What a criterion is multiplied by in a ``Trend``."""
    return np.asarray(sizes, float) if name in SHARES else np.ones(np.shape(sizes))


def along(variable: "xarray.DataArray", dim: str = "sample_size") -> Array:
    """A row of values for each position along a dimension."""
    return variable.transpose(dim, ...).values.reshape(variable.sizes[dim], -1)


def as_curves(given: Any) -> "xarray.Dataset":
    """The result of ``sampling_curves`` or of a sweep as it is; the default curves of a matrix."""
    if not hasattr(given, "data_vars") or "dissimilarity" in given:
        return sampling_curves(given)
    if "sample_size" not in given.dims or not any(name in given for name in CRITERIA):
        raise InputError("curves need a criterion over the dimension sample_size, as sampling_curves gives")
    return given


def each_curve(curves: "xarray.Dataset") -> Iterator[tuple[str, "xarray.Dataset"]]:
    """The curves for each class, power and so on, with a name such as "class 3, power 0.2"."""
    first = next(name for name in CRITERIA if name in curves)
    dims = [dim for dim in curves[first].dims if dim not in ("sample_size", "repeat")]
    for where in product(*(range(curves.sizes[dim]) for dim in dims)):
        yield place(curves, dict(zip(dims, where))), curves.isel(dict(zip(dims, where)))


def one_curve(given: Any, function: str) -> "xarray.Dataset":
    (name, curves), *others = each_curve(as_curves(given))
    if others:
        raise InputError(f"{function} takes one curve, and these are {len(others) + 1} ({name} first); use .sel")
    return curves


def place(results: "xarray.Dataset", where: dict[Any, int]) -> str:
    """A name for positions along some dimensions."""
    words = (f"{dim.replace('_', ' ')} {in_words(results[dim].values[i])}" for dim, i in where.items())
    return ", ".join(ALL_CLASSES if word == f"class {UNION}" else word for word in words)


def in_words(coordinate: Any) -> str:
    return f"{coordinate:g}" if isinstance(coordinate, float | np.floating) else str(coordinate)
