"""Learning curves: the test error over the number of prototypes, the power, the space and the classifier."""

from typing import Annotated, Any, ClassVar, Literal
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from dissim_dask.errors import InputError, check_choice, some
from dissim_dask.learning.discriminants import DISCRIMINANTS, make_discriminant
from dissim_dask.learning.prototypes import METHODS, select_prototypes
from dissim_dask.learning.reading import read, runs
from dissim_dask.learning.spaces import SPACES, make_space
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.classes import Classes
from dissim_dask.matrix.neighbors import error_rate
from dissim_dask.sweeps.data import Data
from dissim_dask.sweeps.experiment import Axis, Cell, Coordinates, Count, Experiment, Power, Repeats, Table
from dissim_dask.types import Array

BASELINES = ("1nn_prototypes", "1nn_training")
"""1-NN on the dissimilarities themselves, which no power or space changes."""
_SPLIT = ("repeat",)
_PROTOTYPES = (*_SPLIT, "selection", "prototypes")
_POWER = (*_PROTOTYPES, "power")
_SPACE = (*_POWER, "space")


class ClassificationAxes(Table):
    repeat: Repeats = 1
    selection: Axis[str] = Field(default_factory=lambda: ["random"])
    prototypes: Axis[Count]
    """For each class."""
    power: Axis[Power] = Field(default_factory=lambda: [1.0])
    space: Axis[str] = Field(default_factory=lambda: ["dissimilarity"])
    classifier: Axis[str] = Field(default_factory=lambda: ["linear"])


class Classification(Experiment):
    """Each repeat draws training and test objects, which all its cells share. Random prototype sets are nested."""

    name: ClassVar[str] = "classification"
    Axes: ClassVar[type[Table]] = ClassificationAxes
    plot: ClassVar[dict[str, Any]] = {
        "x": "prototypes",
        "panels": ["space", "power"],
        "titles": {"error": "Test error"},
        "log_y": ["error"],
    }

    train: Count
    """Training objects for each class, the prototypes among them."""
    test: Count
    dims: Count | Annotated[float, Field(gt=0, le=1)] | None = None
    """Dimensions of either space; a float is a share of the number of prototypes."""
    regularization: Literal["auto"] | Annotated[float, Field(ge=0, le=1)] = "auto"

    def check(self, data: Data, axes: dict[str, list[Any]]) -> None:
        for axis, allowed in (("selection", METHODS), ("space", SPACES), ("classifier", DISCRIMINANTS + BASELINES)):
            for value in axes[axis]:
                check_choice(f"axes.{axis}", value, allowed)
        classes, wanted = _classes(data).check_several("classification"), self.train + self.test
        if small := [f"{name!r} has {n}" for name, n in zip(classes.names.tolist(), classes.sizes) if n < wanted]:
            raise InputError(f"settings.train and settings.test need {wanted} objects of each class; {some(small)}")
        if (most := max(axes["prototypes"])) > self.train:
            raise InputError(
                f"axes.prototypes counts for each class, so up to settings.train, {self.train}; got {most}"
            )

    def objects(self, data: Data, coordinates: Coordinates) -> int:
        """The side of a square with as many pairs as all objects have with the prototypes."""
        return int(_classes(data).sizes.size * np.sqrt((self.train + self.test) * coordinates["prototypes"]))

    def seconds(self, data: Data, coordinates: Coordinates) -> float:
        return 5e-4 + 5e-9 * self.objects(data, coordinates) ** 2

    def run(self, cell: Cell) -> dict[str, Any]:
        pool, classes = cell.data.labelled(self.name)[0], _classes(cell.data)
        train, test = cell.shared("split", _SPLIT, lambda: self._split(cell, classes))
        codes = classes.codes[train]

        def nearest() -> Array:
            return np.concatenate([read(pool, rows, train).argmin(axis=1) for rows in runs(pool, test)])

        if cell["classifier"] == "1nn_training":
            return _scored(classes.codes[test], codes[cell.shared("nearest", _SPLIT, nearest)])
        chosen = cell.shared("chosen", _PROTOTYPES, lambda: self._prototypes(cell, train, codes))
        raw = cell.shared("raw", _PROTOTYPES, lambda: read(pool, np.concatenate([train, test]), train[chosen]))
        if cell["classifier"] == "1nn_prototypes":
            return _scored(classes.codes[test], codes[chosen][raw[len(train) :].argmin(axis=1)])
        features = cell.shared("features", _POWER, lambda: read(as_matrix(raw) ** cell["power"]))

        def coordinates() -> tuple[Array, Array]:
            space = make_space(cell["space"], dims=self.dims)
            return space.fit_features(features[: len(train)], chosen), space.project(features[len(train) :])

        seen, unseen = cell.shared("coordinates", _SPACE, coordinates)
        classifier = make_discriminant(cell["classifier"], self.regularization).learn(seen, Classes.of(codes))
        return _scored(classes.codes[test], classifier.decide(unseen))

    def _split(self, cell: Cell, classes: Classes) -> tuple[Array, Array]:
        """The classes take turns, so that the first training objects are a random set of prototypes."""
        rng = cell.rng(*_SPLIT)
        drawn = np.column_stack([rng.permutation(own)[: self.train + self.test] for own in classes.members()])
        return drawn[: self.train].ravel(), np.sort(drawn[self.train :].ravel())

    def _prototypes(self, cell: Cell, train: Array, codes: Array) -> Array:
        count, pool = cell["prototypes"] * len(train) // self.train, cell.data.labelled(self.name)[0]
        if cell["selection"] == "random":
            return np.arange(count)
        seed = int(cell.rng(*_PROTOTYPES).integers(2**31))
        return select_prototypes(pool[train, train], count, cell["selection"], codes, seed, per_class=True)


_known: "WeakKeyDictionary[Data, Classes]" = WeakKeyDictionary()


def _classes(data: Data) -> Classes:
    """Found once for each data set, as every cell asks."""
    if data not in _known:
        _known[data] = Classes.of(data.labelled(Classification.name)[1])
    return _known[data]


def _scored(truth: Array, predicted: Array) -> dict[str, Any]:
    error = error_rate(truth, predicted)
    return {"error": error.value, "standard_error": error.error}
