"""Clustering by several methods, with and without normalisation, judged against the labels if there are any."""

from typing import Any, ClassVar

from pydantic import Field

from dissim_dask.errors import InputError, check_choice
from dissim_dask.learning.clustering import LINKAGES, METHODS, find_clusters
from dissim_dask.learning.statistics import adjusted_rand, silhouette
from dissim_dask.matrix.core import Matrix
from dissim_dask.sweeps.data import Data
from dissim_dask.sweeps.experiment import Axis, Cell, Coordinates, Count, Experiment, Power, Repeats, Table


class ClusteringAxes(Table):
    power: Axis[Power] = Field(default_factory=lambda: [1.0])
    normalized: Axis[bool] = Field(default_factory=lambda: [False])
    clusters: Axis[Count]
    method: Axis[str] = Field(default_factory=lambda: ["kcenters"])
    repeat: Repeats = 1


class Clustering(Experiment):
    """Each cell clusters all objects. Repeats differ in their random starts."""

    name: ClassVar[str] = "clustering"
    Axes: ClassVar[type[Table]] = ClusteringAxes
    plot: ClassVar[dict[str, Any]] = {
        "x": "method",
        "panels": ["clusters", "power"],
        "titles": {"adjusted_rand": "Adjusted Rand index", "silhouette": "Silhouette"},
    }
    vectors: ClassVar[dict[str, str]] = {"cluster": "object"}

    starts: Count | None = None
    dims: Count | None = None
    """Dimensions of the space that EM works in."""

    def check(self, data: Data, axes: dict[str, list[Any]]) -> None:
        for method in axes["method"]:
            check_choice("axes.method", method, METHODS)
        n = len(_pool(data))
        if wrong := [k for k in axes["clusters"] if not 2 <= k < n]:
            raise InputError(f"axes.clusters must be from 2 to {n - 1} for {n} objects; got {wrong[0]}")

    def objects(self, data: Data, coordinates: Coordinates) -> int:
        return len(_pool(data))

    def seconds(self, data: Data, coordinates: Coordinates) -> float:
        return (0.2 if coordinates["method"] == "em" else 0.005) + 2e-8 * len(_pool(data)) ** 2

    def run(self, cell: Cell) -> dict[str, Any]:
        def matrix() -> Matrix:
            powered = (_pool(cell.data) ** cell["power"]).for_many_passes()
            return powered.normalized().for_many_passes() if cell["normalized"] else powered

        D, method = cell.shared("matrix", ("power", "normalized"), matrix), cell["method"]
        starts, dims = None if method in LINKAGES else self.starts, self.dims if method == "em" else None
        seed = int(cell.rng("repeat").integers(2**31))
        labels = find_clusters(D, cell["clusters"], method, seed, starts=starts, dims=dims).labels
        values = {"silhouette": float(silhouette(D, labels)), "cluster": labels}
        return values if D.labels is None else {"adjusted_rand": adjusted_rand(D.labels, labels), **values}


def _pool(data: Data) -> Matrix:
    if data.pool is None:
        raise InputError("clustering needs a fixed set of objects: give data.path or data.matrix")
    return data.pool
