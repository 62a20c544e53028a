"""The classes that labels put a matrix's objects in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.matrix.core import Matrix
from dissim_dask.types import Array


@dataclass(frozen=True)
class Classes:
    names: Array
    codes: Array
    """Each object's position in ``names``."""
    sizes: Array

    @classmethod
    def of(cls, labels: Array) -> "Classes":
        return cls(*np.unique(labels, return_inverse=True, return_counts=True))

    def members(self) -> list[Array]:
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes)[:-1])

    def check_several(self, what: str) -> "Classes":
        if len(self.names) < 2:
            raise InputError(f"{what} needs at least two classes; got one class, {self.names.tolist()[0]!r}")
        return self

    def shares(self, total: int) -> Array:
        """``total`` split evenly over the classes. What small classes can't take goes to the others.

        >>> Classes.of(np.array(list("abbbbcccc"))).shares(6)
        array([1, 3, 2])
        """
        turns = np.concatenate([np.arange(size) for size in self.sizes])
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return np.bincount(owners[np.argsort(turns, kind="stable")[:total]], minlength=len(self.sizes))


def classes_of(D: Matrix, labels: Any, what: str) -> Classes:
    """The two or more classes of ``labels``, which join by id if they can, or of the matrix's own labels."""
    if labels is None and D.labels is None:
        raise InputError(f"{what} needs labels, and the matrix has none")
    return Classes.of(D.source.rows.match(D.labels if labels is None else labels)).check_several(what)
