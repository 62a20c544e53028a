"""Nearest neighbours in one pass, on a matrix that is stored or never is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dissim_dask.errors import InputError, check_count
from dissim_dask.execution.memory import check_memory
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.reductions import Nearest
from dissim_dask.matrix.scan import Reduction, Tile
from dissim_dask.types import Array, Estimate

if TYPE_CHECKING:
    import xarray

_BYTES_PER_NEIGHBOR = 48


def neighbors(D: Any, k: int | None = None, *, radius: float | None = None) -> "xarray.Dataset":
    """Each row's ``k`` nearest columns (5 by default), or all within ``radius``, or the nearest ``k`` of those.

    ``index`` and ``dissimilarity`` run over (row, neighbor), nearest first, and ``count`` says how many a row has;
    the rest is padded with -1 and NaN. An object is not its own neighbour, and ties go to the lowest index. One pass.

    >>> import dissim_dask as dissim
    >>> neighbors(dissim.pairwise([[0], [0], [0], [5]]), k=1)["index"].values.ravel()
    array([1, 0, 0, 0])
    """
    import xarray

    D = as_matrix(D)
    least, index = search(D, k, radius)
    dims = ("row", "neighbor")
    variables = {"index": (dims, index), "dissimilarity": (dims, least), "count": ("row", (index >= 0).sum(axis=1))}
    return xarray.Dataset(variables, {"row": D.ids})


def search(D: Matrix, k: int | None, radius: float | None) -> tuple[Array, Array]:
    """The dissimilarities and the positions that ``neighbors`` labels."""
    if radius is not None and not (isinstance(radius, int | float | np.number) and radius >= 0):
        raise InputError(f"radius must be a number of at least 0; got {radius!r}")
    if radius is not None and k is None:
        ((least, index),) = D.scan(Within(radius), name="find_neighbors")
    else:
        most = D.shape[1] - D.same_objects
        k = min(5, most) if k is None else k
        check_count("k", k, 1, most)
        check_memory(len(D) * k * _BYTES_PER_NEIGHBOR, f"{k} neighbours of {len(D)} objects", "ask for fewer")
        ((least, index),) = D.scan(Nearest(k), name="find_neighbors")
        if radius is not None:
            beyond = least > np.float64(radius)
            least[beyond], index[beyond] = np.nan, -1
    return least, index


def leave_one_out_error(D: Any, labels: Any = None) -> Estimate:
    """The share of objects whose nearest neighbour has another label, with its binomial standard error. One pass.

    >>> import dissim_dask as dissim
    >>> leave_one_out_error(dissim.pairwise([[0], [1], [3], [9]]), list("aabb")).value
    0.25
    """
    D = as_matrix(D, labels=labels)
    D.check_square("the leave-one-out error", least=2)
    if D.labels is None:
        raise InputError("the leave-one-out error needs labels, and the matrix has none")
    ((_, index),) = D.scan(Nearest(1), name="find_neighbors")
    return error_rate(D.labels, D.labels[index[:, 0]])


def error_rate(truth: Array, predicted: Array) -> Estimate:
    """With its binomial standard error, taken as if one object differed when none does: zero would claim certainty."""
    n, error = len(truth), float(np.mean(truth != predicted))
    least = 1 / max(n, 2)
    bounded = min(max(error, least), 1 - least)
    return Estimate(error, (bounded * (1 - bounded) / n) ** 0.5)


@dataclass
class Within(Reduction):
    radius: float
    found: int = 0

    def map(self, tile: Tile) -> list[Any]:
        near = tile.values <= np.float64(self.radius)
        if tile.diagonal:
            np.fill_diagonal(near, False)
        rows, columns = np.divmod(np.flatnonzero(near), near.shape[1])
        return [(rows + tile.rows.start, columns + tile.columns.start, tile.values[rows, columns], tile.rows.stop)]

    def merge(self, left: list[Any], right: list[Any]) -> list[Any]:
        """Gives up as soon as the pairs found so far show that the answer won't fit."""
        before, self.found = self.found, self.found + sum(len(part[0]) for part in right)
        if before >> 22 != self.found >> 22:
            check_memory(self.found * _BYTES_PER_NEIGHBOR / 2, "the neighbours found so far", "use a smaller radius")
        return left + right

    def finish(self, bands: list[Any]) -> tuple[Array, Array]:
        *parts, stops = zip(*(part for band in bands for part in band))
        rows, columns, values = map(np.concatenate, parts)
        counts = np.bincount(rows, minlength=max(stops))
        shape = len(counts), counts.max()
        check_memory(shape[0] * shape[1] * 16, f"up to {shape[1]} neighbours a row", "use a smaller radius, or give k")
        least, index = np.full(shape, np.nan, values.dtype), np.full(shape, -1)
        filled, order = np.arange(shape[1]) < counts[:, None], np.lexsort((columns, values, rows))
        least[filled], index[filled] = values[order], columns[order]
        return least, index
