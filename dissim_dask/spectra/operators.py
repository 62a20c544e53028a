"""Symmetric operators that exist only as passes over a matrix. Each works in units of ``Summary.unit`` squared."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.reductions import Product
from dissim_dask.matrix.scan import Rider
from dissim_dask.types import Array

Operator = Callable[[Array], Rider]
"""Multiplies a block of column vectors."""


def tile_scale(unit: float) -> float:
    """What to multiply tiles by before squaring them. Scaling costs time, so only extreme values get it."""
    return 1.0 if 1e-9 < unit < 1e9 else 1 / unit


def centered(vectors: Array) -> Array:
    return vectors - vectors.mean(axis=0, dtype=np.float64).astype(vectors.dtype)


@dataclass(frozen=True)
class InnerProducts:
    """``-H D² H / 2 + shift H``, in one pass. A shift is what adding ``2 shift`` to each d² off the diagonal does."""

    unit: float
    shift: float = 0.0

    def __call__(self, vectors: Array) -> Rider:
        vectors, scale = centered(vectors), tile_scale(self.unit)
        (product,) = yield [Product(vectors, 2, scale)]
        product = centered(product)
        product *= -0.5 / (scale * self.unit) ** 2
        return product + self.shift * vectors if self.shift else product


@dataclass(frozen=True)
class RowScatter:
    """``D' H D``, the scatter of D's rows about their mean, in two passes.

    The first half of each product holds the rows' coordinates along the vectors; ``sketch`` keeps the earliest.
    """

    D: Matrix
    unit: float
    sketch_blocks: int = 0
    sketch: list[Array] = field(default_factory=list)

    def __call__(self, vectors: Array) -> Rider:
        scale = tile_scale(self.unit)
        (product,) = yield [Product(vectors, 1, scale)]
        coordinates = (centered(product) / (scale * self.unit)).astype(vectors.dtype)
        if len(self.sketch) < self.sketch_blocks:
            self.sketch.append(coordinates)
        back = Product(coordinates, 1, scale)
        (product,) = (yield [back]) if self.D.symmetric else self.D.T.scan(back, name="estimate_criteria")
        return product / (scale * self.unit)
