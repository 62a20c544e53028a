"""The objects that a sweep draws from: a generator's, or a file's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, some
from dissim_dask.execution.tasks import Placement
from dissim_dask.matrix.build import pairwise
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.store.layout import attributes_of
from dissim_dask.measures.base import Measure
from dissim_dask.types import Array

GENERATORS: dict[str, Callable[[np.random.Generator, tuple[int, int]], Array]] = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "uniform": lambda rng, shape: rng.random(shape),
}
POOL_LIMIT = 8192
"""Up to this many objects, all their pairs may be computed once and shared by the cells."""


@dataclass(frozen=True, eq=False)
class Data:
    """Either ``pool``, the matrix of a file's objects with their labels, or a ``generator`` and a ``measure``."""

    pool: Matrix | None = None
    generator: str | None = None
    measure: Measure | None = None
    stays_on_workers = True

    def labelled(self, experiment: str) -> tuple[Matrix, Array]:
        """The pool and its labels, for an experiment that needs both."""
        if self.pool is None or self.pool.labels is None:
            raise InputError(f"{experiment} needs objects with labels: give data.path, and data.labels if it has none")
        return self.pool, self.pool.labels

    def generate(self, rng: np.random.Generator, size: int, dimensionality: int) -> Matrix:
        return pairwise(GENERATORS[str(self.generator)](rng, (size, dimensionality)), measure=self.measure)

    def identity(self) -> dict[str, Any]:
        """JSON values that tell this data from any other."""
        if self.measure is not None:
            return {"generator": self.generator, "measure": self.measure.name, "parameters": self.measure.parameters()}
        assert self.pool is not None
        source = self.pool.source
        return attributes_of(source, source.identity(), source.rows)

    def for_pairs(self, pairs: float) -> "Data":
        """This data with its pool in memory, if that is less work than computing ``pairs`` pairs cell by cell."""
        if self.pool is None or len(self.pool) > POOL_LIMIT or pairs < len(self.pool) ** 2:
            return self
        pool = self.pool.load()
        pool.source.ready()
        pool.source.placement = Placement.ANYWHERE
        return replace(self, pool=pool)


def restrict(pool: Matrix, classes: list[str] | None, per_class: int | None) -> Matrix:
    """The first ``per_class`` objects of each of ``classes``."""
    if classes is None and per_class is None:
        return pool
    if pool.labels is None:
        raise InputError("data.classes and data.per_class need labels, and the data has none; give data.labels")
    names = pool.labels.astype(str)
    known = list(dict.fromkeys(names.tolist()))
    if absent := [repr(name) for name in classes or [] if name not in known]:
        raise InputError(f"the data has no class {some(absent)}; it has {some(map(repr, known), 12)}")
    kept = np.unique(np.concatenate([np.flatnonzero(names == name)[:per_class] for name in classes or known]))
    return pool[kept, kept]
