"""The spectrum of a matrix's inner products ``B = -H D² H / 2``: by LAPACK when small, by passes when not."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.execution.memory import check_memory
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.scan import Rider, ride
from dissim_dask.matrix.summary import Summary
from dissim_dask.spectra.dense import double_center, eigenpairs, eigenvalues
from dissim_dask.spectra.krylov import extreme_pairs, ranked
from dissim_dask.spectra.operators import InnerProducts
from dissim_dask.spectra.quadrature import USUAL_TOLERANCE, Statistic, estimate_spectrum
from dissim_dask.types import Array, Estimate

DENSE_PAIRS = 400
"""Up to this many objects LAPACK finds even a few eigenpairs sooner than the block solver."""
DENSE_VALUES = 3000
"""Up to this many objects the whole spectrum's mass is exact."""
STEPS = 52
"""The most passes that a statistic of the spectrum takes, at the usual tolerance."""


@dataclass(frozen=True)
class InnerSpectrum:
    """``D`` must be symmetric with a zero diagonal, up to round-off. Values are in ``summary.unit`` squared."""

    D: Matrix
    summary: Summary
    seed: int | np.random.Generator = 0
    shift: float = 0.0

    @property
    def trace(self) -> float:
        n = len(self.D)
        return float(self.summary.squares.sum() / self.summary.unit**2 / (2 * n) + self.shift * (n - 1))

    def zero(self, largest: float) -> float:
        """Eigenvalues up to this size are round-off."""
        return largest * (1e-6 if self.D.dtype == np.float32 else 1e-11)

    def dense(self, dtype: Any) -> Array:
        n = len(self.D)
        check_memory(4 * n * n * np.dtype(dtype).itemsize, f"the whole spectrum of {n} objects", "ask for less of it")
        B = self.D.to_numpy().astype(dtype, copy=False)
        B *= 1 / self.summary.unit
        np.square(B, out=B)
        if not self.D.symmetric:
            B = (B + B.T) / 2
        if self.shift:
            B += 2 * self.shift
        np.fill_diagonal(B, 0)
        double_center(B)
        return B

    @cached_property
    def _all_pairs(self) -> tuple[Array, Array]:
        return eigenpairs(self.dense(np.float64))

    @cached_property
    def values(self) -> Array:
        """All eigenvalues."""
        return self._all_pairs[0] if self.is_solved() else eigenvalues(self.dense(np.float64))

    def is_solved(self) -> bool:
        return len(self.D) <= DENSE_PAIRS or "_all_pairs" in vars(self)

    def is_exact(self) -> bool:
        return len(self.D) <= DENSE_VALUES or self.is_solved()

    def pairs(self, count: int, which: str) -> tuple[Array, Array]:
        """Up to ``count`` eigenvalues that aren't zero, as ``ranked`` by ``which``, and their vectors as columns."""
        n = len(self.D)
        if self.is_solved() or count > n / 20:
            values, vectors = self._all_pairs
            largest = np.abs(values).max()
        else:
            solver = extreme_pairs(self._operator(), n, count, which, self.D.dtype, np.random.default_rng(self.seed))
            ((values, vectors, largest),) = ride(self.D.source, solver, name="find_axes")
        sizes = {"magnitude": np.abs(values), "positive": values, "negative": -values}[which]
        kept = ranked(values, which)[: min(count, np.count_nonzero(sizes > self.zero(largest)))]
        return values[kept], vectors[:, kept]

    def corrected(self) -> "InnerSpectrum":
        """With Lingoes' correction: the least shift that leaves no eigenvalue negative."""
        return replace(self, shift=-float(self.pairs(1, "negative")[0].sum()))

    def _operator(self) -> InnerProducts:
        return InnerProducts(self.summary.unit, self.shift)

    def estimate(self, statistic: Statistic, tolerance: float = USUAL_TOLERANCE, **options: Any) -> Rider:
        options |= {"steps": STEPS, "dtype": self.D.dtype, "rng": np.random.default_rng(self.seed)}
        return estimate_spectrum(self._operator(), len(self.D), statistic, tolerance=tolerance, **options)

    def statistic(self, statistic: Statistic, **options: Any) -> Estimate:
        """A statistic of the whole spectrum: exact if that is cheap."""
        if not self.is_exact():
            return ride(self.D.source, self.estimate(statistic, **options), name="estimate_spectrum")[0]
        values = np.where(np.abs(self.values) > self.zero(np.abs(self.values).max()), self.values, 0)
        return Estimate(statistic(values, np.ones(len(values))))

    def negative_fraction(self) -> Estimate:
        """The sum of the negative eigenvalues' magnitudes over the sum of all magnitudes."""
        if not self.trace:
            return Estimate.undefined("all dissimilarities are zero")

        def fraction(values: Array, counts: Array) -> float:
            negative = float(np.maximum(-values, 0) @ counts)
            return negative / (self.trace + 2 * negative)

        return self.statistic(fraction, floor=0.05)
