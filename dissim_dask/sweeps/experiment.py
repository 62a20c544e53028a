"""What every experiment provides, and the cell that it is handed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from dissim_dask.sweeps.data import Data

T = TypeVar("T")
Coordinates = dict[str, Any]


class Table(BaseModel):
    """A table of a spec. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("an axis can't hold a value twice")
    return values


Axis = Annotated[
    list[T],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    Field(min_length=1),
    AfterValidator(_distinct),
]
"""The values along one axis, as ``Axis[int]``. A single value stands for a list of one."""
Count = Annotated[int, Field(strict=True, ge=1)]
Repeats = Annotated[int, Field(strict=True, ge=1, le=1_000_000)]
"""The type of the axis ``repeat``: a count, which stands for 0, 1, 2 and so on."""
Power = Annotated[float, Field(gt=0)]


@dataclass(frozen=True)
class Cell:
    """One point of a sweep's grid. ``cell["power"]`` is a coordinate; an axis that the spec omits has its default."""

    coordinates: Coordinates
    data: Data
    seed: int
    memo: dict[str, tuple[Any, Any]]

    def __getitem__(self, axis: str) -> Any:
        return self.coordinates[axis]

    def rng(self, *axes: str) -> np.random.Generator:
        """Random numbers that depend on the spec's seed and on these coordinates alone."""
        digest = hashlib.sha256(json.dumps([self.seed, [(axis, self[axis]) for axis in axes]]).encode()).digest()
        return np.random.default_rng(int.from_bytes(digest[:16]))

    def shared(self, name: str, axes: tuple[str, ...], compute: Callable[[], T]) -> T:
        """``compute()``, or its result for the previous cell if that agrees on ``axes``."""
        key = [self[axis] for axis in axes]
        if name not in self.memo or self.memo[name][0] != key:
            self.memo.pop(name, None)
            self.memo[name] = key, compute()
        return self.memo[name][1]


class Experiment(Table):
    """A kind of sweep. Its fields are the spec's ``[settings]``."""

    name: ClassVar[str]
    Axes: ClassVar[type[Table]]
    """The spec's ``[axes]``. Cells run with its last field varying fastest, so put first what cells can share."""
    plot: ClassVar[dict[str, Any]]
    """How a report draws each variable, as its mean and spread over ``repeat``. ``x`` is the horizontal axis (bars if
    it isn't numeric) and ``log_x`` its scale; the axes in ``panels`` get a panel for each value, and all others a
    line; ``titles`` maps the variables to draw to their titles; ``log_y`` lists those with a logarithmic scale."""
    vectors: ClassVar[dict[str, str]] = {}
    """For each variable that is a vector in every cell, the name of its dimension."""

    def check(self, data: Data, axes: dict[str, list[Any]]) -> None:
        """Raise an InputError, before any work, if the sweep as a whole makes no sense for this data."""

    def objects(self, data: Data, coordinates: Coordinates) -> int:
        """About how many objects a cell compares with each other. A large cell spreads its tiles over the workers."""
        raise NotImplementedError

    def seconds(self, data: Data, coordinates: Coordinates) -> float:
        """A rough guess at a cell's time. It sets how cells are batched and shared out, and never changes a result."""
        n = self.objects(data, coordinates)
        return 3e-4 + 5e-8 * n**2 + 1e-10 * n**3

    def run(self, cell: Cell) -> dict[str, Any]:
        """A cell's numbers by name. An exception marks the cell as failed, and the others go on."""
        raise NotImplementedError
