"""What every measure provides."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from dissim_dask.measures.objects import as_list
from dissim_dask.types import Array, Objects

INTERNAL = {"internal": True}
"""Metadata for a field that only ``fit`` sets, and that changes no value beyond its rounding."""


@dataclass(frozen=True)
class Measure:
    """A way to compare objects, a tile at a time. Its fields are its parameters.

    The driver calls ``collect``, ``faults`` and ``fit`` once. Workers call ``prepare`` for each band of objects, and
    ``tile`` for each pair of bands. ``collections`` below are the row objects, and the column objects if they differ.
    """

    name: ClassVar[str]
    takes: ClassVar[str] = "anything"
    """The kinds of object, as ``dissim measures`` lists them."""

    @property
    def is_symmetric(self) -> bool:
        return True

    @property
    def is_costly(self) -> bool:
        """Whether a pair takes microseconds, so that even a small matrix is worth sharing among workers."""
        return False

    @property
    def holds_gil(self) -> bool:
        return False

    @classmethod
    def parameter_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if not field.metadata.get("internal")]

    def parameters(self) -> dict[str, Any]:
        """Everything besides the objects that decides the values. A store records it; None means not given."""
        return {name: value for name in self.parameter_names() if (value := getattr(self, name)) is not None}

    def collect(self, objects: Objects) -> Objects:
        """The objects as a list or an array, or an InputError if they are of the wrong kind."""
        return objects if isinstance(objects, np.ndarray) else as_list(objects)

    def faults(self, band: Objects) -> Iterator[tuple[str, Any]]:
        """Why objects can't be compared: pairs of a phrase that follows "objects that", and a mask over the band."""
        yield from ()

    def fit(self, *collections: Objects) -> Self:
        """This measure with whatever depends on all the data filled in. Values already set are kept."""
        return self

    def result_type(self, *collections: Objects) -> np.dtype[Any]:
        return np.dtype(np.float32)

    def working_type(self, result: np.dtype[Any], *collections: Objects) -> np.dtype[Any]:
        """The precision to compute in, for every entry to be right to the precision of ``result``."""
        return result

    def prepared_bytes(self, objects: Objects, dtype: np.dtype[Any]) -> int:
        """About how much memory one prepared object takes. Tiles shrink when this is large."""
        return 1024

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        """Whatever ``tile`` needs of a band of objects, in the working type. It is cached on the worker."""
        return band

    def tile(self, a: Any, b: Any) -> Array:
        """A new array of the dissimilarities from each object of ``a`` to each of ``b``, with contiguous rows.

        When ``a is b`` and the measure is symmetric, only the upper triangle and the diagonal are read.
        """
        raise NotImplementedError
