"""Clustering a matrix by any of the methods."""

from dataclasses import replace
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.learning.centers import k_centers
from dissim_dask.learning.medoids import k_medoids
from dissim_dask.learning.partition import Partition
from dissim_dask.matrix.build import as_matrix

LINKAGES = ("complete", "average", "single")
METHODS = ("kcenters", "kmedoids", "em", *LINKAGES)


def find_clusters(
    D: Any, k: int, method: str = "kcenters", seed: int = 0, *, starts: int | None = None, dims: int | None = None
) -> Partition:
    """Split the objects into ``k`` clusters, numbered in order of their first members.

    - ``kcenters`` makes the largest dissimilarity to a centre small: the best of 50 starts, in two passes a round.
    - ``kmedoids`` makes the summed dissimilarity to a medoid small, in a few passes for each start.
    - ``em`` fits Gaussian mixtures on ``dims`` principal axes of the dissimilarity space, and keeps the best of 50
      starts by J, the ratio of between-cluster to within-cluster dissimilarity. One pass.
    - ``complete``, ``average`` and ``single`` are linkages. They alone need a triangle of the matrix in memory.

    >>> import dissim_dask as dissim
    >>> find_clusters(dissim.pairwise([[0], [1], [2], [10], [11]]), 2).labels
    array([0, 0, 0, 1, 1])
    """
    check_choice("method", method, METHODS)
    D = as_matrix(D)
    D.check_square("find_clusters", 2)
    check_count("k", k)
    if k > len(D):
        raise InputError(f"there can't be more clusters than objects; got k = {k} for {len(D)} objects")
    for name, value, takers in (("starts", starts, METHODS[:3]), ("dims", dims, ("em",))):
        if value is not None:
            check_count(name, value)
            if method not in takers:
                raise InputError(f"{name} applies to {', '.join(takers)}; got method {method!r}")
    rng = np.random.default_rng(seed)
    if method in LINKAGES:
        from dissim_dask.learning.hierarchy import hierarchical

        found = hierarchical(D, k, method)
    elif method == "em":
        from dissim_dask.learning.mixture import em

        found = em(D, k, rng, starts, dims)
    else:
        found = (k_centers if method == "kcenters" else k_medoids)(D, k, rng, starts)
    order = np.argsort(np.unique(found.labels, return_index=True)[1])
    centers = None if found.centers is None else found.centers[order]
    return replace(found, labels=np.argsort(order)[found.labels], centers=centers, method=method, ids=D.ids)
