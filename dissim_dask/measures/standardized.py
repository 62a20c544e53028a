"""Euclidean distances in units of the data's own spread, which is fitted once to all objects, as in SciPy."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError, some
from dissim_dask.kernels.jit import inlined
from dissim_dask.kernels.simd import multiply_add
from dissim_dask.measures.checks import checked_array, finite
from dissim_dask.measures.elementwise import Band, loop_nest, pack
from dissim_dask.measures.linear import Mapped
from dissim_dask.measures.objects import BAND_VALUES, count, take
from dissim_dask.measures.vectors import VectorMeasure, as_doubles, dense, width
from dissim_dask.ranges import slices
from dissim_dask.types import Array, Objects


def _deviations(collections: tuple[Objects, ...]) -> Iterator[Array]:
    """Bands of all objects less their mean. A constant feature gives exact zeros."""
    step, first = max(1, BAND_VALUES // width(collections[0])), as_doubles(take(collections[0], slice(0, 1)))

    def shifted() -> Iterator[Array]:
        for objects in collections:
            yield from (as_doubles(take(objects, band)) - first for band in slices(count(objects), step))

    mean = sum(band.sum(axis=0) for band in shifted()) / sum(map(count, collections))
    return (band - mean for band in shifted())


def _check_spread(measure: str, parameter: str, variances: Array) -> None:
    if len(constant := np.flatnonzero(variances == 0)):
        raise InputError(
            f"{measure} can't scale features that are constant: {some(constant)} (counting from 0). "
            f"Drop them, or give {parameter}"
        )


def _check_width(parameter: str, values: Any, objects: Objects) -> None:
    if len(values) != width(objects):
        raise InputError(f"{parameter} is for {len(values)} features, and the objects have {width(objects)}")


@inlined
def _add_scaled_square(total: Any, x: Any, y: Any, extra: Any) -> Any:
    difference = (x - y) * extra[0]
    return multiply_add((difference, difference, total))


@inlined
def _add_product(total: Any, x: Any, y: Any, extra: Any) -> Any:
    return multiply_add((x, y, total))


_scaled_squares = loop_nest("scaled_squares", _add_scaled_square, paired=True)
_products = loop_nest("products", _add_product)


@dataclass(frozen=True)
class StandardizedEuclidean(VectorMeasure):
    """The Euclidean distance with each feature divided by its standard deviation.

    ``V`` gives the variances. By default they come from all objects, rows and columns together.
    """

    name = "seuclidean"

    V: Any = None

    def __post_init__(self) -> None:
        if self.V is not None:
            variances = checked_array("V", self.V, 1)
            if variances.min() <= 0:
                raise InputError(f"V must hold positive variances; got {variances.min()}")
            object.__setattr__(self, "V", variances.tolist())

    def fit(self, *collections: Objects) -> Self:
        fitted = super().fit(*collections)
        if self.V is not None:
            _check_width("V", self.V, collections[0])
            return fitted
        squares = np.sum([np.einsum("ij,ij->j", band, band) for band in _deviations(collections)], axis=0)
        _check_spread(self.name, "V", squares)
        return replace(fitted, V=squares / (sum(map(count, collections)) - 1))

    def fits_float32(self, objects: Objects, headroom: float = 1.0) -> bool:
        return super().fits_float32(objects, max(max(self.V), 1 / min(self.V)) ** 0.5)

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        return 2 * super().prepared_bytes(objects, dtype)

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Band:
        pairs = np.empty((count(band), len(self.V), 2), dtype)
        pairs[..., 0], pairs[..., 1] = dense(band), 1 / np.sqrt(self.V)
        return pack(pairs, dtype)

    def tile(self, a: Band, b: Band) -> Array:
        return finite(_scaled_squares(a, b, root=True))


@dataclass(frozen=True)
class Mahalanobis(Mapped):
    """The Euclidean distance after the data is made uncorrelated, with unit variances.

    ``VI`` gives the inverse of the covariance. By default it comes from all objects, rows and columns together.
    """

    name = "mahalanobis"

    VI: Any = None

    def __post_init__(self) -> None:
        if self.VI is not None:
            inverse = checked_array("VI", self.VI, 2)
            if inverse.shape[0] != inverse.shape[1]:
                raise InputError(f"VI must be square; got shape {inverse.shape}")
            object.__setattr__(self, "VI", inverse.tolist())

    def fit(self, *collections: Objects) -> Self:
        fitted = super().fit(*collections)
        if self.VI is None:
            fitted = replace(fitted, VI=self._inverse_covariance(collections))
        _check_width("VI", fitted.VI, collections[0])
        _ = fitted._whitening  # Refuses a bad VI now, and goes to the workers with the measure.
        return fitted

    def map(self, vectors: Array) -> Array:
        # Unlike BLAS, the nest rounds an object alike wherever it lies in a band.
        return _products(pack(vectors, vectors.dtype), pack(self._whitening, vectors.dtype))

    def tile(self, a: Any, b: Any) -> Array:
        return finite(super().tile(a, b))

    @cached_property
    def _whitening(self) -> Array:
        inverse = np.array(self.VI)
        values, vectors, scales = _balanced_spectrum((inverse + inverse.T) / 2)
        if values[0] < -1e-10 * abs(values[-1]):
            raise InputError("VI must be positive semi-definite, and this one has a negative eigenvalue")
        return (vectors * scales[:, None] * np.sqrt(np.maximum(values, 0))).T

    def _inverse_covariance(self, collections: tuple[Objects, ...]) -> Array:
        n, features = sum(map(count, collections)), width(collections[0])
        if n <= features:
            raise InputError(f"mahalanobis needs more objects than features, or VI; got {n} objects of {features}")
        scatter = np.zeros((features, features))
        for band in _deviations(collections):
            columns = pack(band.T, band.dtype)
            scatter += _products(columns, columns)
        scatter = np.triu(scatter) + np.triu(scatter, 1).T
        _check_spread(self.name, "VI", np.diag(scatter))
        values, vectors, scales = _balanced_spectrum(scatter / (n - 1))
        if values[0] <= 1e-14 * values[-1]:
            raise InputError("the covariance has no inverse, as some features follow from others; drop them or give VI")
        factor = pack(vectors / scales[:, None] / np.sqrt(values), values.dtype)
        return _products(factor, copy(factor))  # Against a copy, or only one triangle is filled.


def _balanced_spectrum(matrix: Array) -> tuple[Array, Array, Array]:
    """Eigenvalues and eigenvectors after scaling to a unit diagonal, so that units don't matter; and the scales."""
    from threadpoolctl import threadpool_limits

    scales = np.sqrt(np.abs(np.diag(matrix)))
    scales[scales == 0] = 1
    with threadpool_limits(1):  # A store records the result, which must not depend on the number of cores.
        values, vectors = np.linalg.eigh(matrix / scales / scales[:, None])
    return values, vectors, scales
