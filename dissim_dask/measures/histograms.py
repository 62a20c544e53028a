"""Divergences between histograms. Each object is divided by its sum first, so counts and frequencies give the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np

from dissim_dask.kernels.functions import approximation
from dissim_dask.kernels.jit import inlined
from dissim_dask.kernels.simd import if_less, multiply_add
from dissim_dask.measures.checks import check_number, finite
from dissim_dask.measures.elementwise import Band, loop_nest, pack
from dissim_dask.measures.norms import squares
from dissim_dask.measures.precision import RESOLUTION
from dissim_dask.measures.vectors import TransformedVectors, as_doubles, zero_faults
from dissim_dask.types import Array, Objects


def histogram_faults(low: Array, high: Array) -> Iterator[tuple[str, Any]]:
    yield "hold negative values", low < 0
    yield from zero_faults(low, high)


def shares(vectors: Array) -> Array:
    return vectors / vectors.sum(axis=1, keepdims=True)


def _with_logarithms(frequencies: Array, at_zero: float) -> Array:
    """As (object, bin, 2). Only differences of logarithms count, so they are kept near zero, where they round least."""
    logarithms = np.log(frequencies * frequencies.shape[1], np.full_like(frequencies, at_zero), where=frequencies > 0)
    return np.stack([frequencies, logarithms], axis=2)


@dataclass(frozen=True)
class HistogramMeasure(TransformedVectors):
    takes = "histograms"

    def range_faults(self, low: Array, high: Array) -> Iterator[tuple[str, Any]]:
        return histogram_faults(low, high)

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        return 2 * super().prepared_bytes(objects, dtype)


_near = approximation(lambda v: (np.sqrt(v) * np.arctanh(np.sqrt(v)) + np.log1p(-v) / 2) / v, 0, 0.25)
_log1p = approximation(np.log1p, 0.5, 1)


@inlined
def _add_divergences(total: Any, p: Any, q: Any, extra: Any) -> Any:
    """``p log(p / m) + q log(q / m)`` for the mean m, in two forms of which neither cancels where it is used."""
    both = p + q
    gap = abs(p - q) / both
    square = gap * gap
    near = multiply_add((both * square, _near((square,)), total))
    far = multiply_add((both, _log1p((gap,)), total - min(p, q) * abs(extra[0] - extra[1])))
    return if_less((0, gap, if_less((gap, 0.5, near, far)), total))


def _ratio_to_hellinger(gap: Array) -> Array:
    """The same sum over ``(√p - √q)²``, from ``gap = (√p - √q)² / ((√p - √q)² + 8 √p √q)``."""
    mean = 1 + 4 * gap / (1 - gap)
    root = 1 / (mean + np.sqrt(mean**2 - 1))
    return ((1 + root**2) * np.log(2 / (1 + root**2)) + 2 * root**2 * np.log(root)) / (1 - root) ** 2


_ratio = approximation(_ratio_to_hellinger, 0, 1, tolerance=6e-6)


@inlined
def _add_divergences_from_roots(total: Any, x: Any, y: Any, extra: Any) -> Any:
    """Half the work, and enough for float32: the ratio is so flat that a polynomial of degree 7 gives it."""
    difference = (x - y) + (extra[0] - extra[1])
    square = difference * difference
    return multiply_add((square, _ratio((square / multiply_add((x * 8, y, square)),)), total))


_jensen_shannon = loop_nest("jensen_shannon", _add_divergences, paired=True)
_jensen_shannon_from_roots = loop_nest("jensen_shannon_from_roots", _add_divergences_from_roots, paired=True)


def _split_roots(frequencies: Array) -> Array:
    """As (object, bin, 2): each root in float32, and what that rounds off, so that near-duplicates keep their gap."""
    roots, pairs = np.sqrt(frequencies), np.empty((*frequencies.shape, 2), np.float32)
    np.maximum(roots, 1e-18, out=roots)  # Two empty bins would give 0 / 0.
    pairs[..., 0] = roots
    pairs[..., 1] = roots - pairs[..., 0]
    return pairs


@dataclass(frozen=True)
class JensenShannon(HistogramMeasure):
    """The root of the mean Kullback-Leibler divergence from each histogram to the mean of the two.

    Logarithms are natural unless a ``base`` is given.
    """

    name = "jensenshannon"

    base: float | None = None

    def __post_init__(self) -> None:
        if self.base is not None:
            check_number("base", self.base, 1.001, 1e300)

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Any, float]:
        if dtype == np.float32:
            return pack(_split_roots(shares(as_doubles(band))), dtype), 1e-7 * RESOLUTION / self._divisor**0.5
        return pack(_with_logarithms(shares(as_doubles(band)), 0), dtype), 0

    def compare(self, a: Band, b: Band) -> Array:
        nest = _jensen_shannon_from_roots if a.rows.dtype == np.float32 else _jensen_shannon
        return nest(a, b, self._divisor, root=True)

    @property
    def _divisor(self) -> float:
        return 2 * log(self.base) if self.base else 2


@inlined
def _add_log_ratio(total: Any, p: Any, q: Any, extra: Any) -> Any:
    # A bin that is empty in both gives NaN, which this maximum drops.
    return total + max((p - q) * (extra[0] - extra[1]), 0)


_symmetric_kl = loop_nest("symmetric_kl", _add_log_ratio, paired=True)


@dataclass(frozen=True)
class SymmetricKl(HistogramMeasure):
    """The sum of the Kullback-Leibler divergences in both directions.

    It is infinite, and refused, where a bin is empty in one histogram only. ``smoothing`` is added to every bin first.
    """

    name = "symmetric_kl"
    why_infinite = "is infinite: a bin is empty in only one of them; give smoothing"

    smoothing: float = 0.0

    def __post_init__(self) -> None:
        check_number("smoothing", self.smoothing, 0, 1e150)

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Band, Array]:
        pairs = _with_logarithms(shares(as_doubles(band) + self.smoothing), -np.inf)
        mean_square = (pairs[..., 0] * np.maximum(pairs[..., 1], -1e3) ** 2).sum(axis=1)
        return pack(pairs, dtype), RESOLUTION**2 * (1 + mean_square)

    def compare(self, a: Band, b: Band) -> Array:
        return _symmetric_kl(a, b)

    def tile(self, a: Any, b: Any) -> Array:
        return finite(super().tile(a, b), self.why_infinite)


@inlined
def _add_weighted_square(total: Any, p: Any, q: Any, extra: Any) -> Any:
    difference = p - q
    return total + max(difference * (difference / (p + q)), 0)  # As above.


_chi_square = loop_nest("chi_square", _add_weighted_square)


@dataclass(frozen=True)
class ChiSquare(HistogramMeasure):
    """The sum over the bins of the squared difference over the sum."""

    name = "chisquare"

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Band, float]:
        return pack(shares(as_doubles(band)), dtype), RESOLUTION**2

    def compare(self, a: Band, b: Band) -> Array:
        return _chi_square(a, b)


@dataclass(frozen=True)
class Hellinger(HistogramMeasure):
    """The Euclidean distance between the roots of the frequencies, scaled to at most 1."""

    name = "hellinger"

    def encode(self, band: Objects, dtype: np.dtype[Any]) -> tuple[Band, float]:
        return pack(np.sqrt(shares(as_doubles(band))), dtype), RESOLUTION / 2**0.5

    def compare(self, a: Band, b: Band) -> Array:
        return squares(a, b, 2, root=True)
