"""The sampling criteria over dimensionality, sample size, power and class."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, Field

from dissim_dask.criteria.assess import evaluate
from dissim_dask.criteria.curves import UNION, class_members, draw
from dissim_dask.criteria.facts import CRITERIA, PLOT, Settings
from dissim_dask.errors import InputError, check_choice
from dissim_dask.matrix.core import Matrix
from dissim_dask.sweeps.batches import LARGE_CELL
from dissim_dask.sweeps.data import Data
from dissim_dask.sweeps.experiment import Axis, Cell, Coordinates, Count, Experiment, Power, Repeats, Table

_SAMPLE = ("dimensionality", "class", "sample_size", "repeat")
Share = Annotated[float, Field(gt=0, lt=1)]


class CriteriaAxes(Table):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    dimensionality: Axis[Annotated[Count, Field(le=1_000_000)]] | None = None
    class_: Axis[str] | None = Field(None, alias="class")
    sample_size: Axis[Annotated[Count, Field(ge=3, le=10_000_000)]]
    repeat: Repeats = 1
    power: Axis[Power] = Field(default_factory=lambda: [1.0])


class Criteria(Experiment):
    """Each cell draws a sample, raises its dissimilarities to a power, and assesses them."""

    name: ClassVar[str] = "criteria"
    Axes: ClassVar[type[Table]] = CriteriaAxes
    plot: ClassVar[dict[str, Any]] = PLOT
    vectors: ClassVar[dict[str, str]] = {"histogram": "bin"}

    criteria: Axis[str] = Field(default_factory=lambda: list(CRITERIA))
    method: Literal["auto", "exact", "estimate"] = "auto"
    tolerance: Annotated[float, Field(gt=0, lt=1)] = Settings.tolerance
    pca_share: Share = Settings.pca_share
    intrinsic_share: Share = Settings.intrinsic_share
    histogram_bins: Annotated[int, Field(ge=0, le=1000)] = 0
    """Also count the sample's dissimilarities in this many bins, from zero to their largest."""

    def check(self, data: Data, axes: dict[str, list[Any]]) -> None:
        self._settings()
        if (axes["dimensionality"] == [None]) == bool(data.generator):
            raise InputError("axes.dimensionality goes with data.generator: give both or neither")
        if axes["class"] != [None]:
            for name in axes["class"]:
                check_choice("axes.class", name, class_members(data.labelled("axes.class")[1]))
        if self.histogram_bins and max(axes["sample_size"]) > LARGE_CELL:
            raise InputError(f"settings.histogram_bins is for samples of up to {LARGE_CELL} objects")

    def objects(self, data: Data, coordinates: Coordinates) -> int:
        return coordinates["sample_size"]

    def run(self, cell: Cell) -> dict[str, Any]:
        D = cell.shared("sample", _SAMPLE, lambda: _sample(cell)) ** cell["power"]
        values: dict[str, Any] = {}
        for name, estimate in evaluate(D, self._settings(), cell.rng(*_SAMPLE)).items():
            values[name], values[f"{name}_error"] = estimate.value, estimate.error
        if self.histogram_bins:
            entries = D.to_numpy()[~np.eye(len(D), dtype=bool)]
            counts, edges = np.histogram(entries, self.histogram_bins, (0, entries.max()))
            values |= {"histogram": counts / len(entries), "histogram_max": float(edges[-1])}
        return values

    def _settings(self) -> Settings:
        return Settings(tuple(self.criteria), self.method, self.tolerance, self.pca_share, self.intrinsic_share)


def _sample(cell: Cell) -> Matrix:
    rng, size, pool = cell.rng(*_SAMPLE), cell["sample_size"], cell.data.pool
    if pool is None:
        sample = cell.data.generate(rng, size, cell["dimensionality"])
    else:
        name = cell["class"]
        classes = cell.shared("classes", (), lambda: class_members(pool.labels)) if name is not None else {}
        if name is None:
            groups = [np.arange(len(pool))]
        else:
            groups = (
                [members for other, members in classes.items() if other != UNION] if name == UNION else [classes[name]]
            )
        chosen = draw(groups, size, rng)
        sample = pool[chosen, chosen]
    return sample.load() if size <= LARGE_CELL else sample
