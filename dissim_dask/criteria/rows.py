"""Comparing whole rows of a matrix with each other.

The squared Euclidean distances between rows stand in for their Gram matrix: they hold the same information, and taking
differences directly means that nothing cancels, so ties stay ties. They give the ranks as they are, the correlations
with each row's mean and spread, and the covariance's eigenvalues once double-centred.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dissim_dask.kernels.jit import summing_kernel
from dissim_dask.matrix.summary import Summary
from dissim_dask.types import Array


class Scores(NamedTuple):
    """For each of some rows, over all other rows."""

    nearer: Array
    """Those surely nearer to it than its nearest neighbour's row."""
    close: Array
    """Those as near as that row, to within round-off; that row itself is one."""
    positive: Array
    negative: Array
    """The sums of positive and of absolute negative correlations."""


@dataclass(frozen=True)
class RowFacts:
    """What scoring needs to know of every row, in units of ``Summary.unit``."""

    nearest: Array
    mean: Array
    spread: Array
    """The sum of central squares."""

    @classmethod
    def of(cls, summary: Summary, nearest: Array) -> "RowFacts":
        mean, spread = summary.whole_rows()
        return cls(nearest, mean / summary.unit, spread / summary.unit**2)

    def constant(self) -> Array:
        """The rows that have no correlation with any other."""
        return np.flatnonzero(self.spread <= len(self.mean) * (4e-16 * self.mean) ** 2)

    def score(self, distances: Array, rows: Array, reference: Array, slack: float, first: int = 0) -> Array:
        """``Scores`` as columns, from the squared distances of ``rows`` to the rows from ``first`` on.

        ``reference`` is each one's squared distance to its neighbour's row, and ``slack`` the relative round-off.
        """
        scores, bounds = np.empty((len(rows), 4)), reference.astype(np.float64)[:, None] * (1 - slack, 1 + slack)
        with np.errstate(divide="ignore"):
            _score(distances, rows, first, bounds, self.mean, self.spread, self.spread**-0.5, scores)
        return scores


@summing_kernel
def _score(
    distances: Array, rows: Array, first: int, bounds: Array, mean: Array, spread: Array, inverse: Array, out: Array
) -> None:
    n, others = len(mean), slice(first, first + distances.shape[1])
    means, spreads, inverses = mean[others], spread[others], inverse[others]
    for at, i in enumerate(rows):
        row, low, high, own, own_mean, own_spread = (
            distances[at],
            bounds[at, 0],
            bounds[at, 1],
            i - first,
            mean[i],
            spread[i],
        )
        nearer = within = 0
        total = size = 0.0
        for j in range(len(row)):
            other, distance, gap = j != own, np.float64(row[j]), own_mean - means[j]
            nearer += other & (distance < low)
            within += other & (distance <= high)
            product = (own_spread + spreads[j] + n * gap * gap - distance) * inverses[j]
            product = product if other else 0.0
            total += product
            size += abs(product)
        out[at, 0], out[at, 1] = nearer, within - nearer
        out[at, 2], out[at, 3] = (size + total) * inverse[i] / 4, (size - total) * inverse[i] / 4


def correlation_from(positive: float, negative: float, n: int) -> float:
    """``P / (1 + N)`` from the mean over rows of their sums."""
    return positive / (n - 1 + negative)
