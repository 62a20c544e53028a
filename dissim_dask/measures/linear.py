"""Norms of the difference between vectors after a linear map: of spectra, their running sums or their slopes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.measures.base import INTERNAL
from dissim_dask.measures.checks import check_flag, check_number
from dissim_dask.measures.elementwise import Band, pack
from dissim_dask.measures.histograms import histogram_faults, shares
from dissim_dask.measures.norms import norm
from dissim_dask.measures.objects import count, take
from dissim_dask.measures.precision import RESOLUTION
from dissim_dask.measures.vectors import TransformedVectors, as_doubles, width
from dissim_dask.types import Array, Objects

_LEAST_MARGIN = 1e-15
"""Below this, squared differences underflow in float32."""


@dataclass(frozen=True)
class Mapped(TransformedVectors):
    """A shift changes no distance, so objects are taken relative to a typical one, where they round least."""

    centre: Any = field(default=0.0, metadata=INTERNAL, kw_only=True, repr=False, compare=False)

    @property
    def order(self) -> float:
        """The p of the norm."""
        return 2

    def vectors(self, band: Objects) -> Array:
        return as_doubles(band)

    def map(self, vectors: Array) -> Array:
        raise NotImplementedError

    def fit(self, *collections: Objects) -> Self:
        # The first column objects stay the same when objects are appended, or new ones meet the prototypes.
        first = self.vectors(take(collections[-1], slice(0, min(15, count(collections[-1])))))
        return replace(super().fit(*collections), centre=np.median(first, axis=0))

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Band, Any]:
        mapped = self.map(self.vectors(band) - self.centre)
        if dtype == np.float64:
            return pack(mapped, dtype), 0
        # The norm of order 1 or 2 bounds every higher one.
        sizes = np.linalg.norm(mapped, 1 if self.order < 2 else 2, axis=1)
        return pack(mapped, dtype), RESOLUTION * sizes + _LEAST_MARGIN

    def compare(self, a: Band, b: Band) -> Array:
        return norm(a, b, self.order)


@dataclass(frozen=True)
class SpectrumMeasure(Mapped):
    takes = "spectra"

    p: float = 1.0
    normalize: bool = False

    def __post_init__(self) -> None:
        check_number("p", self.p, 1)
        check_flag("normalize", self.normalize)

    @property
    def order(self) -> float:
        return self.p

    def range_faults(self, low: Array, high: Array) -> Iterator[tuple[str, Any]]:
        if self.normalize:
            yield from histogram_faults(low, high)

    def vectors(self, band: Objects) -> Array:
        return shares(as_doubles(band)) if self.normalize else as_doubles(band)


@dataclass(frozen=True)
class Cumulative(SpectrumMeasure):
    """The l_p distance between the cumulative sums.

    ``normalize`` divides each object by its sum first. With ``p = 1`` that is the earth mover's distance, in bins.

    >>> import dissim_dask as dissim
    >>> float(dissim.pairwise([[1, 0, 0], [0, 0, 1]], measure="cumulative")[0, 1])
    2.0
    """

    name = "cumulative"

    def map(self, vectors: Array) -> Array:
        return np.cumsum(vectors, axis=1)


@dataclass(frozen=True)
class Derivative(SpectrumMeasure):
    """The l_p distance between the smoothed first derivatives, which ignores a baseline's offset.

    The smoothing is Gaussian, ``sigma`` bins wide, with the end values repeated. ``sigma=0`` takes plain differences.
    ``normalize`` divides each object by its sum first.
    """

    name = "derivative"

    sigma: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("sigma", self.sigma, 0, 1e4)
        if 0 < self.sigma < 0.5:
            raise InputError(f"sigma must be 0 or at least 0.5, as bins can't sample a narrower bell; got {self.sigma}")

    def fit(self, *collections: Objects) -> Self:
        if width(collections[0]) < 2:
            raise InputError("derivative needs at least two values in each object")
        return super().fit(*collections)

    def map(self, vectors: Array) -> Array:
        from scipy.ndimage import gaussian_filter1d

        return gaussian_filter1d(vectors, self.sigma, order=1, mode="nearest") if self.sigma else np.diff(vectors)
