"""The Procrustes distance between plane curves.

With points as complex numbers, the best rotation and scale leave a residual of ``1 - |<z, w>|²``. The inner products
for all starting points of a closed curve are one Fourier transform, done here for a panel of pairs at once.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from dissim_dask.errors import InputError, check_count
from dissim_dask.kernels.jit import kernel
from dissim_dask.kernels.simd import aligned_empty, if_less, lanes, load, multiply_add, splat, store
from dissim_dask.measures.checks import check_flag, finite
from dissim_dask.measures.curves import as_loop, curve_of, resample, without_repeated_end
from dissim_dask.measures.elementwise import Band, pack
from dissim_dask.measures.ragged import order_keys
from dissim_dask.measures.shapes import ShapeMeasure, holds_points
from dissim_dask.types import Array, Objects

DEFAULT_POINTS = 64


class Contours(NamedTuple):
    points: Array
    """(object, point), complex, centred and of unit norm."""
    keys: Array
    terms: Band
    """The points, or for closed curves their spectrum, as real and imaginary parts; then the object's key."""
    dtype: np.dtype[Any]


class Network(NamedTuple):
    """Weighted sums of complex slots, to be made in order. The first slots hold the input."""

    targets: Array
    starts: Array
    """Where each sum's terms begin, and where the last ends. A sum's first term has weight 1."""
    sources: Array
    weights: Array
    outputs: int
    """How many of the last sums are results."""


@cache
def _network(size: int, closed: bool) -> Network:
    """The stages of Stockham's Fourier transform of any size, or for an open curve only the sum of the input."""
    if not closed:
        return Network(np.array([size]), np.array([0, size]), np.arange(size), np.ones(size, complex), 1)
    targets, counts, sources, weights = [], [], [], []
    done, side, slots = 1, 0, np.arange(size)[:, None]
    while done < size:
        radix = next(r for r in (4, *range(2, size + 1)) if size // done % r == 0)
        stride, terms = size // (done * radix), np.arange(radix)
        frequency, residue = np.divmod(slots, stride)
        sources.append(side + (frequency % done * radix + terms) * stride + residue)
        weights.append(np.exp(-2j * np.pi * (frequency * terms % (done * radix)) / (done * radix)))
        done, side = done * radix, size - side
        targets.append(side + slots)
        counts += [radix] * size
    joined = [np.concatenate(parts, axis=None) for parts in (targets, sources, weights)]
    return Network(joined[0], np.cumsum([0, *counts]), joined[1], joined[2], size)


@kernel
def _agreement(
    rows: Array, panels: Array, network: Network, mirror: bool, upper: bool, work: Array, out: Array
) -> None:
    """Raise ``out`` to the largest ``|<z, w>|²`` over the network's results."""
    size, width = rows.shape[1] // 2, panels.shape[2]
    targets, starts, sources, weights, outputs = network
    for p in range(len(panels)):
        for i in range(min(len(out), (p + 1) * width) if upper else len(out)):
            # Swapping a pair conjugates its products. Undoing that by key makes both orders round alike.
            sign = if_less((rows[i, 2 * size], load(panels, (p, 2 * size, 0)), -1, 1))
            for k in range(size):
                a, b = rows[i, 2 * k], rows[i, 2 * k + 1]
                c, d = load(panels, (p, 2 * k, 0)), load(panels, (p, 2 * k + 1, 0))
                store(work, (k, 0, 0), a * c - b * d if mirror else a * c + b * d)
                store(work, (k, 1, 0), b * c + a * d if mirror else (b * c - a * d) * sign)
            best = load(out, (i, p * width))
            for s in range(len(targets)):
                real, imaginary = load(work, (sources[starts[s]], 0, 0)), load(work, (sources[starts[s]], 1, 0))
                for t in range(np.uintp(starts[s] + 1), np.uintp(starts[s + 1])):
                    x, y = load(work, (sources[t], 0, 0)), load(work, (sources[t], 1, 0))
                    cosine, sine = splat(out, weights[t].real), weights[t].imag
                    real = multiply_add((x, cosine, multiply_add((y, -sine, real))))
                    imaginary = multiply_add((y, cosine, multiply_add((x, sine, imaginary))))
                if s < len(targets) - outputs:
                    store(work, (targets[s], 0, 0), real)
                    store(work, (targets[s], 1, 0), imaginary)
                else:
                    best = max(best, multiply_add((real, real, imaginary * imaginary)))
            store(out, (i, p * width), best)


@kernel
def _least_residual(z: Array, w: Array, closed: bool, reflection: bool) -> float:
    """The summed squared distance itself, which doesn't cancel when it is small."""
    size, least, norm = len(z), 1.0, 0.0
    for k in range(size):
        norm += (z[k] * z[k].conjugate()).real
    twice = np.empty(2 * size, np.complex128)
    for mirror in range(1 + reflection):
        for k in range(size):
            twice[k] = twice[size + k] = w[size - 1 - k if closed else k].conjugate() if mirror else w[k]
        for start in range(size if closed else 1):
            product, residual = 0j, 0.0
            for k in range(size):
                product += twice[start + k] * z[k].conjugate()
            if 1 - abs(product) ** 2 < least + 1e-12:
                factor = complex(product.real / norm, product.imag / norm)
                for k in range(size):
                    gap = twice[start + k] - factor * z[k]
                    residual += gap.real**2 + gap.imag**2
                least = min(least, residual)
            if least == 0:
                return 0.0
    return least


@kernel
def _finish(a: Any, b: Any, closed: bool, reflection: bool, upper: bool, floor: float, out: Array) -> None:
    (rows, row_keys), (columns, column_keys) = a, b
    for i in range(len(rows)):
        for j in range(i if upper else 0, len(columns)):
            residual = 1 - out[i, j]
            if residual < floor:
                z, w = (rows[i], columns[j]) if row_keys[i] <= column_keys[j] else (columns[j], rows[i])
                residual = _least_residual(z, w, closed, reflection)
            out[i, j] = np.sqrt(residual)


@dataclass(frozen=True)
class Procrustes(ShapeMeasure):
    """What is left between two outlines after the best shift, rotation and scale.

    For centred complex vectors of unit norm that is ``sqrt(1 - |<z, w>|²)``. ``closed`` also minimises over the
    starting point, and is the default for images and for curves that all end where they start. Curves are resampled
    to ``points`` equally spaced points, unless they all have one length and so are landmarks; ``resample`` overrides
    that. ``reflection`` lets a shape match its mirror image.

    >>> import dissim_dask as dissim
    >>> triangles = [[[0, 0], [1, 0], [0, 1]], [[5, 5], [5, 7], [3, 5]], [[0, 0], [2, 0], [0, 1]]]
    >>> dissim.pairwise(triangles, measure="procrustes").to_numpy()[0].round(3)
    array([0.   , 0.   , 0.274], dtype=float32)
    """

    name = "procrustes"
    takes = "curves, images"
    needs_extent = True

    closed: bool | None = None
    points: int | None = None
    resample: bool | None = None
    reflection: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_flag("closed", self.closed, optional=True)
        check_flag("resample", self.resample, optional=True)
        check_flag("reflection", self.reflection)
        if self.points is not None:
            check_count("points", self.points, 2, 65_536)

    def fit(self, *collections: Objects) -> Self:
        fitted, closed, lengths = super().fit(*collections), self.closed is not False, set()
        if holds_points(collections[0]):
            curves = [curve for objects in collections for curve in objects]
            if curves[0].shape[1] != 2:
                raise InputError(f"procrustes needs plane curves; these points have {curves[0].shape[1]} coordinates")
            if self.closed is None:
                closed = all(len(without_repeated_end(curve)) < len(curve) for curve in curves)
            lengths = {len(without_repeated_end(curve) if closed else curve) for curve in curves}
        landmarks = len(lengths) == 1 and self.points in (None, *lengths)
        if self.resample or (self.resample is None and not landmarks):
            return replace(fitted, closed=closed, resample=True, points=self.points or DEFAULT_POINTS)
        if not landmarks:
            raise InputError(
                f"without resampling, procrustes needs {self.points or 'equally many'} points in each curve"
            )
        return replace(fitted, closed=closed, resample=False, points=lengths.pop())

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        return 48 * (self.points or DEFAULT_POINTS)

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Contours:
        points = np.array([self._sampled(curve_of(self, shape)) for shape in band]).view(complex)[..., 0]
        points = points - points[:, :1]
        points -= points.mean(axis=1, keepdims=True)
        with np.errstate(invalid="ignore", divide="ignore"):
            points /= np.linalg.norm(points, axis=1, keepdims=True)
        terms = np.fft.fft(points, norm="ortho") if self.closed else points
        keys = order_keys(list(points))
        return Contours(points, keys, pack(np.column_stack([terms.view(float), keys]), np.dtype(float)), dtype)

    def tile(self, a: Contours, b: Contours) -> Array:
        closed, reflection, size = bool(self.closed), bool(self.reflection), a.points.shape[1]
        if np.isnan(a.points[:, 0]).any() or np.isnan(b.points[:, 0]).any():
            finite(a.points[:, :1] + b.points[:, 0], "is undefined: all samples of a curve coincide; use more points")
        out, work = a.terms.empty_tile(b.terms)[: len(a.keys)], aligned_empty((2 * size, 2, lanes(float)), float)
        out[:] = 0
        for mirror in (False, True)[: 1 + reflection]:
            _agreement(a.terms.rows, b.terms.panels, _network(size, closed), mirror, a is b, work, out)
        floor = 1e-8 if a.dtype == np.float32 else 1e-4  # 1 - |<z, w>|² is good to a few times 1e-15.
        _finish((a.points, a.keys), (b.points, b.keys), closed, reflection, a is b, floor, out)
        return out[:, : len(b.keys)].astype(a.dtype)

    def _sampled(self, curve: Array) -> Array:
        size = self.points or DEFAULT_POINTS
        if not self.resample:
            return curve[:size]
        return resample(as_loop(curve), size)[:-1] if self.closed else resample(curve, size - 1)
