"""The mean relative rank and the correlation, from exact scores of sampled rows.

Ranks are heavy-tailed, so a plain sample misses the few rows that matter. A low-rank sketch of the rows predicts every
row's scores; rows are drawn in strata of predicted rank, more densely where it is high, and the sample only has to
estimate the prediction's error. A poor sketch widens the standard error and biases nothing.
"""

from dataclasses import dataclass

import numpy as np

from dissim_dask.criteria.facts import Facts
from dissim_dask.criteria.rows import RowFacts, correlation_from
from dissim_dask.matrix.build import pairwise
from dissim_dask.matrix.scan import Reduction, Rider, Tile
from dissim_dask.measures.table import make_measure
from dissim_dask.spectra.operators import tile_scale
from dissim_dask.spectra.quadrature import MARGIN, USUAL_TOLERANCE
from dissim_dask.types import Array, Estimate

SKETCH_WIDTH = 96
STRATA = 128
ROWS_PER_ROUND = 8 * STRATA
ROWS_PER_PASS = 256
ROUNDS = 3
"""At the usual tolerance. Fetching a round's rows reads a whole store."""
RANK_SLACK = 7.5
"""The rank's tolerance, in multiples of the others'."""


@dataclass
class RowDistances(Reduction):
    """The squared distance from every row to each of some vectors, all times ``scale`` squared."""

    vectors: Array
    scale: float

    def map(self, tile: Tile) -> Array:
        measure, dtype = make_measure("sqeuclidean", {}), tile.view.dtype
        sides = tile.values, self.vectors[:, tile.columns]
        prepared = (measure.prepare(side if self.scale == 1 else side * self.scale, dtype) for side in sides)
        return measure.tile(*prepared).astype(np.float64)


@dataclass
class _Predict(Reduction):
    """Scores from distances within the sketch. What it leaves out of two rows is taken to be at right angles."""

    rows: RowFacts
    left_out: Array
    reference: Array

    def map(self, tile: Tile) -> Array:
        distances = tile.values + self.left_out[tile.columns]
        distances += self.left_out[tile.rows, None]
        rows = np.arange(tile.rows.start, tile.rows.stop)
        return self.rows.score(distances, rows, self.reference[tile.rows], 1e-6, tile.columns.start)


def predict_scores(rows: RowFacts, sketch: Array, from_mean: Array) -> Array:
    """``sketch`` holds the rows' coordinates in a subspace, and ``from_mean`` their whole squared lengths."""
    axes = np.linalg.eigh((sketch.T @ sketch).astype(np.float64))[1][:, -SKETCH_WIDTH:]
    sketch = (sketch @ axes.astype(sketch.dtype)).astype(np.float32)
    sketch[np.abs(sketch) < 1e-9] = 0  # Or the measure would turn to float64.
    left_out = np.maximum(0, from_mean - np.square(sketch).sum(axis=1)).astype(np.float32)
    reference = np.square(sketch - sketch[rows.nearest]).sum(axis=1) + left_out + left_out[rows.nearest]
    return pairwise(sketch, measure="sqeuclidean").scan(_Predict(rows, left_out, reference), name="sketch_rows")[0]


def sample_rows(facts: Facts, names: list[str], predicted: Array, rng: np.random.Generator) -> Rider:
    """Estimates by name. Rounds of rows are added until they are within the tolerance, or the limit is reached."""
    D, n, tolerance = facts.D, len(facts.D), facts.settings.tolerance
    strata, scores = _strata(predicted[:, 0], rng), np.full_like(predicted, np.nan)
    sequence = np.concatenate(strata)[np.argsort(np.concatenate([np.arange(len(s)) for s in strata]), kind="stable")]
    scale, unit = tile_scale(facts.summary.unit), facts.summary.unit
    slack = 3e-7 if D.dtype == np.float32 else 1e-12
    limit = round(ROUNDS * max(1, USUAL_TOLERANCE / tolerance) ** 2) * ROWS_PER_ROUND
    for start in range(0, min(n, limit), ROWS_PER_ROUND):
        chosen = np.sort(sequence[start : start + ROWS_PER_ROUND])
        vectors = D.block(chosen, slice(None))
        for at in range(0, len(chosen), ROWS_PER_PASS):
            rows = chosen[at : at + ROWS_PER_PASS]
            (distances,) = yield [RowDistances(vectors[at : at + ROWS_PER_PASS], scale)]
            distances = np.divide(distances.T, (scale * unit) ** 2, order="C")
            scores[rows] = facts.rows.score(
                distances, rows, distances[range(len(rows)), facts.rows.nearest[rows]], slack
            )
        del vectors, distances
        found = {name: _ESTIMATORS[name](scores, predicted, strata) for name in names}
        allowed = {"mean_relative_rank": RANK_SLACK * tolerance, "correlation": tolerance}
        if all(MARGIN * found[name].error <= allowed[name] * found[name].value for name in names):
            break
    return found


def _strata(predicted: Array, rng: np.random.Generator) -> list[Array]:
    """Rows of like predicted rank, each stratum in random order. High ranks vary more, so get smaller strata."""
    order = np.lexsort((rng.random(len(predicted)), predicted))
    load = np.cumsum((predicted[order] + predicted.mean() + 0.2) ** 0.75)
    parts = np.split(order, np.searchsorted(load, load[-1] * np.arange(1, STRATA) / STRATA))
    return [rng.permutation(part) for part in parts if len(part)]


def _mean(exact: Array, predicted: Array, strata: list[Array]) -> tuple[float, float]:
    """The mean over all rows and its standard error, from ``exact`` where that isn't NaN."""
    total, variance, gaps = predicted.sum(), 0.0, exact - predicted
    for stratum in strata:
        seen = gaps[stratum][~np.isnan(gaps[stratum])]
        total += len(stratum) * seen.mean()
        if len(seen) < len(stratum):
            variance += len(stratum) * (len(stratum) - len(seen)) * seen.var(ddof=1) / len(seen)
    return float(total / len(exact)), float(variance**0.5 / len(exact))


def _rank(scores: Array, predicted: Array, strata: list[Array]) -> Estimate:
    value, error = _mean(scores[:, 0], predicted[:, 0], strata)
    seen = np.count_nonzero(~np.isnan(scores[:, 0]))
    # No sample rules out that the next row would have differed by one.
    return Estimate(max(value, 0.0), float(np.hypot(error, (1 - seen / len(scores)) / seen)))


def _correlation(scores: Array, predicted: Array, strata: list[Array]) -> Estimate:
    positive, negative = (_mean(scores[:, k], predicted[:, k], strata)[0] for k in (2, 3))
    value = correlation_from(positive, negative, len(scores))
    _, error = _mean(*(each[:, 2] - value * each[:, 3] for each in (scores, predicted)), strata)  # type: ignore[call-arg,arg-type]
    return Estimate(value, float(np.hypot(error / (len(scores) - 1 + negative), 1e-6 * value)))


_ESTIMATORS = {"mean_relative_rank": _rank, "correlation": _correlation}
