"""The costly criteria, exactly, for a matrix in memory."""

from collections.abc import Callable

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.criteria.facts import Facts
from dissim_dask.criteria.rows import Scores, correlation_from
from dissim_dask.execution.tasks import Placement, Tasks
from dissim_dask.kernels.jit import summing_kernel
from dissim_dask.matrix.build import pairwise
from dissim_dask.spectra.dense import count_for_share, double_center, eigenvalues
from dissim_dask.types import Array, Estimate

TIE = 1e-12
"""Squared distances between rows that agree this closely are equal."""
SHARED_SIZE = 300
"""From this many objects on, the two spectra are worth a thread each."""


class Exact:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.n = facts, len(facts.D)

    def compute(self, names: list[str]) -> dict[str, Estimate]:
        found = {}
        if "mean_relative_rank" in names:
            found["mean_relative_rank"] = float(self._ranks().mean())
        if "correlation" in names:
            found["correlation"] = correlation_from(self._scores.positive.mean(), self._scores.negative.mean(), self.n)
        solvers = {"pca": self._pca, "intrinsic_dimension": self._intrinsic_dimension}
        wanted = [solver for name, solver in solvers.items() if name in names]
        if "pca" in names:
            self._distances  # noqa: B018  Now, while it can use every core.
        if self.n < SHARED_SIZE:
            values = [solver() for solver in wanted]
        else:
            values = list(Tasks("solve_spectra", _run, (), wanted, placement=Placement.DRIVER).in_order())
        found |= zip((name for name in solvers if name in names), values)
        return {name: Estimate(float(value)) for name, value in found.items()}

    @cached_property
    def _entries(self) -> Array:
        entries = self.facts.D.to_numpy()
        entries *= 1 / self.facts.summary.unit
        return entries

    @cached_property
    def _distances(self) -> Array:
        rows = pairwise(self._entries, measure="sqeuclidean")
        rows.source.placement = Placement.DRIVER
        return rows.to_numpy()

    @cached_property
    def _scores(self) -> Scores:
        rows, every = self.facts.rows, np.arange(self.n)
        return Scores(*rows.score(self._distances, every, self._distances[every, rows.nearest], self._slack).T)

    @property
    def _slack(self) -> float:
        return 1e-5 if self.facts.D.dtype == np.float32 else TIE

    def _ranks(self) -> Array:
        """Where float32 can't tell which row is nearer, float64 decides."""
        ranks, unsure = self._scores.nearer.copy(), np.flatnonzero(self._scores.close > 1)
        if self._slack > TIE and unsure.size:
            _settle(self._entries, self._distances, self.facts.rows.nearest, unsure, self._slack, ranks)
        return ranks

    def _pca(self) -> float:
        """It uses up the row distances, so it comes after all else that needs them."""
        double_center(self._distances)
        return count_for_share(np.abs(eigenvalues(self._distances)), self.facts.settings.pca_share) / self.n

    def _intrinsic_dimension(self) -> float:
        values = eigenvalues(self.facts.spectrum.dense(self.facts.D.dtype))
        return count_for_share(np.abs(values), self.facts.settings.intrinsic_share) / self.n


def _run(solver: Callable[[], float]) -> float:
    return solver()


@summing_kernel
def _squared_distance(a: Array, b: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += (np.float64(a[k]) - np.float64(b[k])) ** 2
    return total


@summing_kernel
def _settle(entries: Array, distances: Array, nearest: Array, unsure: Array, slack: float, ranks: Array) -> None:
    for i in unsure:
        rough, reference = np.float64(distances[i, nearest[i]]), _squared_distance(entries[i], entries[nearest[i]])
        for j in range(len(entries) if reference else 0):
            if j != i and rough * (1 - slack) <= distances[i, j] <= rough * (1 + slack):
                ranks[i] += _squared_distance(entries[i], entries[j]) < reference * (1 - TIE)
