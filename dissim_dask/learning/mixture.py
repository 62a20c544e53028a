"""EM clustering: a Gaussian mixture on the principal axes of the dissimilarity space."""

import numpy as np
from sklearn.mixture import GaussianMixture

from dissim_dask.errors import InputError
from dissim_dask.execution.tasks import Placement, Tasks
from dissim_dask.learning.axes import on_axes, principal_axes
from dissim_dask.learning.partition import Partition
from dissim_dask.learning.reading import check_not_negative, read
from dissim_dask.learning.within import WithinSums, compact
from dissim_dask.matrix.core import Matrix
from dissim_dask.types import Array

STARTS = 50
MAX_PROTOTYPES = 500
MAX_FITTED = 3000
"""The mixture is fitted to a sample of this many objects, or of 100 a cluster if that is more, and labels all."""
VARIANCE_KEPT, MAX_DIMS, OBJECTS_PER_DIM = 0.95, 20, 4


def em(D: Matrix, k: int, rng: np.random.Generator, starts: int | None = None, dims: int | None = None) -> Partition:
    """Reads the prototypes' columns, then judges all starts by J in one pass."""
    D, n = D.for_many_passes(), len(D)
    features = read(D, columns=_sample(n, max(MAX_PROTOTYPES, dims or 0), rng))
    check_not_negative(features)
    mean, axes, shares = principal_axes(features, dims or min(MAX_DIMS, max(1, n // (k * OBJECTS_PER_DIM))))
    if dims is None:
        axes = axes[:, : np.searchsorted(np.cumsum(shares), VARIANCE_KEPT) + 1]
    points = on_axes(features, mean, axes).astype(np.float64)
    points /= points.std() or 1  # The mixture's floor under variances is absolute.
    shared = points, _sample(n, max(MAX_FITTED, 100 * k), rng), k
    seeds = rng.integers(2**31, size=starts or STARTS).tolist()
    placement = Placement.PROCESSES if n < 1000 else Placement.ANYWHERE  # A small fit spends its time in Python.
    found = Tasks("fit_mixtures", _fit, shared, seeds, placement=placement).in_order()
    complete = [labels for labels in found if len(np.unique(labels)) == k]
    if not complete:
        raise InputError(f"no start of EM filled {k} clusters; ask for fewer, or use another method")
    scores = separation(D, np.array(complete))
    return Partition(complete[scores.argmax()], "J", float(scores.max()))


def _sample(n: int, most: int, rng: np.random.Generator) -> Array:
    return np.sort(rng.choice(n, min(n, most), replace=False))


def _fit(points: Array, fitted: Array, k: int, seed: int) -> Array:
    mixture = GaussianMixture(k, init_params="k-means++", max_iter=1000, random_state=seed)
    return mixture.fit(points[fitted]).predict(points)


def separation(D: Matrix, labelings: Array) -> Array:
    """Pekalska and Duin's J for each row of ``labelings``, whose clusters count from 0. One pass.

    ``J = sum_i [n_i / (n - n_i) sum_{j != i} n_j A_ij] / (2 sum_i n_i A_ii)``, with A the mean dissimilarity between
    different objects of clusters i and j.
    """
    (sums,) = D.scan(WithinSums(compact(np.vstack([np.zeros_like(labelings[0]), labelings]))), name="judge_clusters")
    scores = []
    for labels, within in zip(labelings, sums[1:]):
        sizes = np.bincount(labels)
        outward = (np.bincount(labels, sums[0] - within) / np.maximum(len(D) - sizes, 1)).sum()
        inward = 2 * (np.bincount(labels, within) / np.maximum(sizes - 1, 1)).sum()
        scores.append(outward / inward if inward else np.inf)
    return np.array(scores)
