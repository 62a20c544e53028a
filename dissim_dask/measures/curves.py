"""Curves as (point, coordinate) arrays: tracing them round images, and resampling them."""

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.measures.shapes import Points, ShapeMeasure
from dissim_dask.types import Array


def curve_of(measure: ShapeMeasure, shape: Array) -> Array:
    """A list of points in float64, or an image's outline."""
    if isinstance(shape, Points):
        return np.ascontiguousarray(shape, np.float64)
    return outline(measure.binary(shape))


def outline(mask: Array) -> Array:
    """The boundary that encloses most area, as (x, y) midway between true and false pixels, with y upwards.

    Pixels that touch at a corner belong to one blob. Holes and smaller blobs are left out.
    """
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), bool)
    padded[1:-1, 1:-1] = mask[::-1]
    return _largest_boundary(padded)


@kernel
def _largest_boundary(mask: Array) -> Array:
    seen = np.zeros(mask.shape, np.bool_)
    nowhere = np.empty((0, 2))
    best = (0.0, 0, 0, 0)
    for y in range(1, mask.shape[0] - 1):
        for x in range(1, mask.shape[1] - 1):
            if mask[y, x] > mask[y, x - 1] and not seen[y, x]:
                area, length = _follow(mask, y, x, seen, nowhere)
                if area > best[0]:
                    best = (area, length, y, x)
    points = np.empty((best[1], 2))
    _follow(mask, best[2], best[3], seen, points)
    return points


@kernel
def _follow(mask: Array, top: int, left: int, seen: Array, points: Array) -> tuple[float, int]:
    """Walk anticlockwise along pixel edges from one pixel's left edge. Gives the signed area and the edges passed."""
    y, x, out_y, out_x = top, left, 0, -1
    area, length = 0.0, 0
    while length == 0 or (y, x, out_y, out_x) != (top, left, 0, -1):
        if out_x == -1:
            seen[y, x] = True
        if length < len(points):
            points[length, 0], points[length, 1] = x + out_x / 2 - 1, y + out_y / 2 - 1
        area += out_x * (x + out_x / 2)
        length += 1
        ahead_y, ahead_x = out_x, -out_y
        if mask[y + ahead_y + out_y, x + ahead_x + out_x]:
            y, x, out_y, out_x = y + ahead_y + out_y, x + ahead_x + out_x, -ahead_y, -ahead_x
        elif mask[y + ahead_y, x + ahead_x]:
            y, x = y + ahead_y, x + ahead_x
        else:
            out_y, out_x = ahead_y, ahead_x
    return area, length


def without_repeated_end(curve: Array) -> Array:
    return curve[:-1] if len(curve) > 2 and (curve[0] == curve[-1]).all() else curve


def as_loop(curve: Array) -> Array:
    """A closed curve from its outermost point round to that point again, anticlockwise if it is plane.

    Samples along it then depend neither on where its list of points began nor on the direction it ran.
    """
    curve = without_repeated_end(curve)
    centred = curve - curve.mean(axis=0)
    first = np.einsum("ij,ij->i", centred, centred).argmax()
    loop = np.concatenate([centred[first:], centred[: first + 1]])
    clockwise = loop.shape[1] == 2 and loop[:-1, 0] @ loop[1:, 1] < loop[1:, 0] @ loop[:-1, 1]
    return loop[::-1].copy() if clockwise else loop


@kernel
def _arc_lengths(curve: Array) -> Array:
    arcs = np.zeros(len(curve))
    for i in range(1, len(curve)):
        squared = 0.0
        for d in range(curve.shape[1]):
            squared += (curve[i, d] - curve[i - 1, d]) ** 2
        arcs[i] = arcs[i - 1] + np.sqrt(squared)
    return arcs


@kernel
def resample(curve: Array, steps: int) -> Array:
    """``steps + 1`` points at equal distances along the curve, relative to its first point."""
    arcs, samples, i = _arc_lengths(curve), np.zeros((steps + 1, curve.shape[1])), 1
    for k in range(1, steps + 1):
        arc = arcs[-1] * (k / steps)
        while i < len(curve) - 1 and arcs[i] < arc:
            i += 1
        share = (arc - arcs[i - 1]) / (arcs[i] - arcs[i - 1]) if arcs[i] > arcs[i - 1] else 0.0
        for d in range(curve.shape[1]):
            samples[k, d] = curve[i - 1, d] - curve[0, d] + share * (curve[i, d] - curve[i - 1, d])
    return samples


@kernel
def directions(curve: Array, step: float) -> Array:
    """Unit vectors along the curve, cut into equal arcs as near as can be to ``step`` times its box's long side."""
    side = 0.0
    for d in range(curve.shape[1]):
        low = high = curve[0, d]
        for i in range(len(curve)):
            low, high = min(low, curve[i, d]), max(high, curve[i, d])
        side = max(side, high - low)
    # The slack keeps a length of exactly so many and a half steps from rounding either way.
    samples = resample(curve, max(1, int(_arc_lengths(curve)[-1] / (step * side) + 0.500000001)))
    kept = 0
    for k in range(len(samples) - 1):
        squared = 0.0
        for d in range(curve.shape[1]):
            samples[kept, d] = samples[k + 1, d] - samples[k, d]
            squared += samples[kept, d] ** 2
        if squared > (1e-9 * side) ** 2:  # An arc that doubles back on itself has no direction.
            for d in range(curve.shape[1]):
                samples[kept, d] /= np.sqrt(squared)
            kept += 1
    return samples[:kept]
