"""k-centres: the k objects that bring the farthest object nearest."""

import numpy as np

from dissim_dask.execution.tasks import Tasks
from dissim_dask.kernels.jit import kernel
from dissim_dask.learning.growth import farthest_first
from dissim_dask.learning.partition import Partition
from dissim_dask.learning.reading import check_not_negative
from dissim_dask.learning.within import WithinLargest, compact
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.source import Source
from dissim_dask.ranges import slices
from dissim_dask.types import Array

STARTS = 50
MAX_ROUNDS = 100
BAND = 1024


def k_centers(D: Matrix, k: int, rng: np.random.Generator, starts: int | None = None) -> Partition:
    """All starts advance together, so a round reads the centres' columns and makes one pass however many there are.

    The first start is farthest-first, which on a metric is within twice the least radius. The others are random.
    """
    D = D.for_many_passes()
    drawn = [rng.choice(len(D), k, replace=False) for _ in range((starts or STARTS) - 1)]
    centers = np.sort([farthest_first(D, k, rng), *drawn])
    inward = D if D.symmetric else D.T  # A centre's row then holds the dissimilarities to it.
    radii, labels, moving = np.empty(len(centers)), np.empty((len(centers), len(D)), np.int32), np.arange(len(centers))
    for round_ in range(MAX_ROUNDS + 1):
        labels[moving], radii[moving] = _assign(inward.source, centers[moving])
        if round_ == MAX_ROUNDS:
            break
        (reach,) = inward.scan(WithinLargest(compact(labels[moving])), name="move_centers")
        moved = np.sort(_minimax(reach, labels[moving], centers[moving]))
        changed = (moved != centers[moving]).any(axis=1)
        centers[moving], moving = moved, moving[changed]
        if not len(moving):
            break
    best = radii.argmin()
    return Partition(labels[best], "radius", float(radii[best]), centers[best])


def _assign(inward: Source, centers: Array) -> tuple[Array, Array]:
    """For each start, every object's cluster and the largest dissimilarity to a centre."""
    distinct, where = np.unique(centers, return_inverse=True)
    bands = slices(inward.shape[1], inward.tile * max(1, BAND // inward.tile))
    inward.ready()
    shared = inward, (distinct, where.reshape(centers.shape))
    parts = Tasks("assign_objects", _assign_band, shared, bands, placement=inward.placement).in_order()
    labels, gaps = (np.concatenate(each, axis=1) for each in zip(*parts))
    starts = np.arange(len(centers))[:, None]
    labels[starts, centers], gaps[starts, centers] = np.arange(centers.shape[1]), 0  # Twins would empty a cluster.
    return labels, gaps.max(axis=1)


def _assign_band(inward: Source, centers: tuple[Array, Array], band: slice) -> tuple[Array, Array]:
    distinct, where = centers
    values = np.ascontiguousarray(inward.finite_block(distinct, band))
    check_not_negative(values)
    return _nearest(values, where)


@kernel
def _nearest(values: Array, where: Array) -> tuple[Array, Array]:
    shape = len(where), values.shape[1]
    labels, gaps = np.zeros(shape, np.int32), np.full(shape, np.inf, values.dtype)
    for start in range(len(where)):
        for cluster in range(where.shape[1]):
            row = where[start, cluster]
            for j in range(values.shape[1]):
                nearer = values[row, j] < gaps[start, j]
                labels[start, j] = cluster if nearer else labels[start, j]
                gaps[start, j] = values[row, j] if nearer else gaps[start, j]
    return labels, gaps


@kernel
def _minimax(reach: Array, labels: Array, centers: Array) -> Array:
    """Each cluster's member of least reach. A centre stays on a tie, so that the rounds end."""
    moved = centers.copy()
    for start in range(len(centers)):
        for i in range(labels.shape[1]):
            if reach[start, i] < reach[start, moved[start, labels[start, i]]]:
                moved[start, labels[start, i]] = i
    return moved
