"""The costly criteria for a matrix of any size, as estimates that ride on the same passes."""

import numpy as np

from dissim_dask.criteria.facts import Facts
from dissim_dask.criteria.sampled import RowDistances, predict_scores, sample_rows
from dissim_dask.matrix.reductions import RowSums
from dissim_dask.matrix.scan import Rider, ride
from dissim_dask.spectra.dense import count_for_share
from dissim_dask.spectra.inner import STEPS
from dissim_dask.spectra.krylov import Krylov
from dissim_dask.spectra.operators import RowScatter, tile_scale
from dissim_dask.spectra.quadrature import PROBES, estimate_spectrum
from dissim_dask.types import Array, Estimate

SKETCH_BLOCKS = 6
CROWDED = 20_000
"""With more objects, eigenvalues crowd so near zero that a wider block must take more of the large ones away."""


class Estimated:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.n = facts, len(facts.D)
        self.scatter = RowScatter(facts.D, facts.summary.unit, SKETCH_BLOCKS)
        self.from_mean = np.empty(0)
        self.sketched = False

    def compute(self, names: list[str]) -> dict[str, Estimate]:
        scatter_rng, rows_rng = np.random.default_rng(self.facts.seed).spawn(2)
        by_rows = [name for name in names if name in ("mean_relative_rank", "correlation")]
        riders = [self._intrinsic_dimension()] if "intrinsic_dimension" in names else []
        if by_rows or "pca" in names:
            riders += [self._from_mean(), self._pca(scatter_rng) if "pca" in names else self._sketch(scatter_rng)]
        if by_rows:
            riders.append(self._rows(by_rows, rows_rng))
        found = ride(self.facts.D.source, *riders, name="estimate_criteria")
        return {name: estimate for each in found for name, estimate in each.items()}

    def _intrinsic_dimension(self) -> Rider:
        settings = self.facts.settings

        def statistic(values: Array, counts: Array) -> float:
            return count_for_share(np.abs(values), settings.intrinsic_share, counts) / self.n

        probes = PROBES * (1 if self.n <= CROWDED else 2)
        found = yield from self.facts.spectrum.estimate(statistic, settings.tolerance, probes=probes)
        return {"intrinsic_dimension": found}

    def _from_mean(self) -> Rider:
        """Each row's squared distance from the mean row. Their sum is the scatter's trace."""
        D, unit = self.facts.D, self.facts.summary.unit
        mean = self.facts.rows.mean * unit if D.symmetric else D.T.scan(RowSums(), name="sum_columns")[0] / self.n
        (distances,) = yield [RowDistances(mean[None].astype(D.dtype), tile_scale(unit))]
        self.from_mean = distances[:, 0] / (tile_scale(unit) * unit) ** 2
        return {}

    def _pca(self, rng: np.random.Generator) -> Rider:
        settings = self.facts.settings

        def statistic(values: Array, counts: Array) -> float:
            return count_for_share(np.abs(values), settings.pca_share, counts, self.from_mean.sum()) / self.n

        estimate = yield from estimate_spectrum(
            self.scatter,
            self.n,
            statistic,
            steps=STEPS // 2,
            tolerance=settings.tolerance,
            dtype=self.facts.D.dtype,
            rng=rng,
        )
        self.sketched = True
        return {"pca": estimate}

    def _sketch(self, rng: np.random.Generator) -> Rider:
        """The first steps of ``_pca``, for when only their sketch is wanted."""
        space = Krylov(self.n, PROBES, SKETCH_BLOCKS, self.facts.D.dtype, rng)
        while space.has_room:
            yield from space.step(self.scatter)
        self.sketched = True
        return {}

    def _rows(self, names: list[str], rng: np.random.Generator) -> Rider:
        while not self.sketched and len(self.scatter.sketch) < SKETCH_BLOCKS:
            yield []
        predicted = predict_scores(self.facts.rows, np.hstack(self.scatter.sketch), self.from_mean)
        return (yield from sample_rows(self.facts, names, predicted, rng))
