"""Hierarchical clustering, through SciPy."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from dissim_dask.execution.memory import check_memory
from dissim_dask.learning.partition import Partition
from dissim_dask.learning.reading import check_not_negative, read, runs
from dissim_dask.matrix.arrays import condensed_index
from dissim_dask.matrix.core import Matrix
from dissim_dask.ranges import slices
from dissim_dask.types import Array

ROWS_AT_ONCE = 1024


def hierarchical(D: Matrix, k: int, method: str) -> Partition:
    """An asymmetric matrix is averaged with its transpose."""
    n = len(D)
    # The triangle in float64, and SciPy's working copy of it or, for single linkage, its mask of finite values.
    needed = n * (n - 1) // 2 * (9 if method == "single" else 16)
    check_memory(needed, f"{method} linkage of {n:,} objects", "kcenters, kmedoids and em work at any size")
    tree = linkage(_condensed(D if D.symmetric else D.symmetrized()), method)
    check_not_negative(tree[:, 2])
    # Cutting by the order of the merges gives exactly k clusters, which cutting by height can't where heights tie.
    ordered = np.column_stack([tree[:, :2], np.arange(1.0, n), tree[:, 3]])
    labels = fcluster(ordered, n - k, "distance") - 1
    return Partition(labels, "height", float(tree[n - k - 1, 2]) if k < n else 0.0, linkage=tree)


def _condensed(D: Matrix) -> Array:
    n = len(D)
    out = np.empty(n * (n - 1) // 2)
    for band in slices(n - 1, ROWS_AT_ONCE):
        for rows in runs(D, band):
            first = int(rows[0])
            values = read(D, slice(first, first + len(rows)), slice(first, n))
            for at, offset in enumerate(condensed_index(rows, rows + 1, n)):
                out[offset : offset + n - first - at - 1] = values[at, at + 1 :]
    return out
