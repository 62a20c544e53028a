"""Choosing the objects that all others are compared with."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.learning.centers import k_centers
from dissim_dask.learning.growth import edit_and_condense, farthest_first, forward
from dissim_dask.learning.medoids import k_medoids
from dissim_dask.learning.reading import nearest
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.classes import Classes, classes_of
from dissim_dask.matrix.core import Matrix
from dissim_dask.types import Array

MAX_MODE_NEIGHBORS = 256


def _modes(D: Matrix, n: int, rng: np.random.Generator) -> Array:
    """The densest objects among their k neighbours, for the largest k that leaves n of them."""
    most = min(len(D) - 1, MAX_MODE_NEIGHBORS, 2 * len(D) // n)
    gaps, neighbors = nearest(D, most)
    for k in np.unique(np.geomspace(1, most, 32).round().astype(int))[::-1]:
        order = np.argsort(gaps[:, k - 1], kind="stable")
        ranks = np.argsort(order)
        is_mode = ranks < ranks[neighbors[:, :k]].min(axis=1)
        if is_mode.sum() >= n:
            break
    return order[np.argsort(~is_mode[order], kind="stable")[:n]]


UNSUPERVISED: dict[str, Callable[[Matrix, int, np.random.Generator], Any]] = {
    "random": lambda D, n, rng: rng.permutation(len(D))[:n],
    "kcenters": lambda D, n, rng: k_centers(D, n, rng).centers,
    "kmedoids": lambda D, n, rng: k_medoids(D, n, rng).centers,
    "farthest": farthest_first,
    "modeseek": _modes,
}
SUPERVISED = ("forward", "editcondense")
METHODS = (*UNSUPERVISED, *SUPERVISED)


def select_prototypes(
    D: Any, n: int | None, method: str = "random", labels: Any = None, seed: int = 0, *, per_class: bool | None = None
) -> Array:
    """The positions of ``n`` distinct objects that stand for all.

    - ``random`` reads nothing, and ``farthest`` (each the farthest from those before it) reads n columns.
    - ``kcenters`` and ``kmedoids`` are the centres that ``find_clusters`` gives.
    - ``modeseek`` takes the peaks of the density, one over the dissimilarity to the k-th neighbour. One pass.
    - ``forward`` adds whichever object most lowers the leave-one-out 1-NN error, reading each row about log n times.
    - ``editcondense`` drops objects that their neighbours outvote, and keeps of the rest those that 1-NN needs. It
      alone takes ``n=None``, for as many as that is.

    ``per_class`` shares the ``n`` evenly among the classes. It is the default when ``labels`` are given, except for the
    last two methods, which weigh the classes themselves.

    >>> import dissim_dask as dissim
    >>> select_prototypes(dissim.pairwise([[0], [1], [2], [10], [11], [12]]), 2, "kcenters")
    array([1, 4])
    """
    check_choice("method", method, METHODS)
    D, rng = as_matrix(D), np.random.default_rng(seed)
    D.check_square("select_prototypes")
    if per_class is None:
        per_class = labels is not None and method not in SUPERVISED
    if n is not None or method != "editcondense" or per_class:
        check_count("the number of prototypes", n)
    count = len(D) if n is None else int(n)
    if count > len(D):
        raise InputError(f"there can't be more prototypes than objects; got {n} for {len(D)} objects")
    if method in SUPERVISED:
        classes = classes_of(D, labels, f"{method} selection")
        quotas = classes.shares(count) if per_class else None
        if method == "forward":
            return forward(D.for_many_passes(), count, classes, quotas)
        return edit_and_condense(D.for_many_passes(), n, classes, quotas, rng)
    if not per_class:
        return _choose(D, count, method, rng)
    if labels is None and D.labels is None:
        raise InputError("prototypes per class need labels, and the matrix has none")
    classes = Classes.of(D.source.rows.match(D.labels if labels is None else labels))
    parts = zip(classes.members(), classes.shares(count), rng.spawn(len(classes.names)))
    return np.concatenate([own[_choose(D[own, own], share, method, r)] for own, share, r in parts if share])


def _choose(D: Matrix, n: int, method: str, rng: np.random.Generator) -> Array:
    return np.arange(n) if n == len(D) else UNSUPERVISED[method](D, n, rng)
