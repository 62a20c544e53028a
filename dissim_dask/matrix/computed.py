"""A source that computes its tiles from objects, on demand."""

from collections import defaultdict
from functools import lru_cache, partial
from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError, PairError, some
from dissim_dask.execution.grid import default_tile
from dissim_dask.execution.tasks import Placement
from dissim_dask.kernels.transpose import mirror
from dissim_dask.matrix.axis import Axis, positions, same
from dissim_dask.matrix.source import Source
from dissim_dask.measures.base import Measure
from dissim_dask.measures.fingerprint import fingerprint
from dissim_dask.measures.objects import bands, take
from dissim_dask.types import Array, Index, Objects

BAND_BYTES = 1 << 26
"""The default tile shrinks until a prepared band takes no more than this."""
CACHE_BYTES = 11 * BAND_BYTES
"""Prepared bands that one process keeps for one matrix."""
FEW = 256
"""A band that meets no more objects than this is used once, and isn't kept: the next reuses its memory."""


class ComputedSource(Source):
    """``collections`` holds the row objects, and the column objects if they differ; ``axes`` likewise."""

    quick = False

    def __init__(
        self, measure: Measure, collections: list[Objects], axes: list[Axis], dtype: Any, tile: int | None
    ) -> None:
        for objects, axis in zip(collections, axes):
            _check_objects(measure, objects, axis)
        self.measure, self.collections = measure.fit(*collections), collections
        self.rows, self.columns = axes[0], axes[-1]
        self.dtype = dtype or self.measure.result_type(*collections)
        self.working_type = self.measure.working_type(self.dtype, *collections)
        self.object_bytes = max(1, *(self.measure.prepared_bytes(each, self.working_type) for each in collections))
        roomy = 1 << max(6, (BAND_BYTES // self.object_bytes).bit_length() - 1)
        least = 8 if self.measure.holds_gil else 64  # Kernels compare that many objects at once.
        self.tile = tile or min(default_tile(max(self.shape), least if self.measure.is_costly else None), roomy)
        if self.measure.holds_gil:
            self.placement = Placement.PROCESSES

    @property
    def symmetric(self) -> bool:
        return self.same_objects and self.measure.is_symmetric

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_prepared"}

    @cached_property
    def _prepared(self) -> Any:
        room = max(4, CACHE_BYTES // (self.object_bytes * self.tile))
        return lru_cache(room)(partial(_prepare, self.measure, self.collections, self.working_type))

    def band(self, axis: int, index: Index) -> Any:
        """Some objects of one axis, prepared."""
        if not self.same_objects and self.shape[1 - axis] <= FEW < self.shape[axis]:
            return self.measure.prepare(take(self.collections[axis], index), self.working_type)
        key = (index.start, index.stop) if isinstance(index, slice) else index.astype(np.intp).tobytes()
        return self._prepared(axis % len(self.collections), key)

    def block(self, rows: Index, columns: Index) -> Array:
        diagonal = self.same_objects and same(rows, columns)
        a = self.band(0, rows)
        try:
            values = self.measure.tile(a, a if diagonal else self.band(1, columns))
        except PairError as error:
            i, j, reason = error.args
            raise self.pair_error(positions(rows)[i], positions(columns)[j], reason) from error.__cause__
        if diagonal and self.symmetric:
            mirror(values)
        if values.dtype != self.dtype:
            with np.errstate(over="ignore"):
                values = values.astype(self.dtype)
            self.refuse(~np.isfinite(values), rows, columns, f"is beyond the range of {self.dtype}; ask for float64")
        return values

    def identity(self, size: int | None = None) -> dict[str, Any]:
        """With ``size``, the identity that the first objects alone would have."""
        digests = [fingerprint(self.collections[0], size), *map(fingerprint, self.collections[1:])]
        return {"measure": self.measure.name, "parameters": self.measure.parameters(), "fingerprint": "+".join(digests)}

    def describe(self) -> str:
        return f"{self.measure.name}, computed on demand"

    def memory(self) -> int:
        held = sum(objects.nbytes for objects in self.collections if type(objects) is np.ndarray)
        prepared = self.object_bytes * (self.rows.size if self.same_objects else sum(self.shape))
        return held + min(prepared, max(CACHE_BYTES, 4 * self.object_bytes * self.tile))


def _prepare(measure: Measure, collections: list[Objects], dtype: np.dtype[Any], axis: int, key: Any) -> Any:
    index = slice(*key) if isinstance(key, tuple) else np.frombuffer(key, np.intp)
    return measure.prepare(take(collections[axis], index), dtype)


def _check_objects(measure: Measure, objects: Objects, axis: Axis) -> None:
    faulty: dict[str, list[int]] = defaultdict(list)
    for index, band in bands(objects):
        for phrase, mask in measure.faults(band):
            faulty[phrase].extend(np.flatnonzero(mask) + index.start)
    for phrase, found in faulty.items():
        if found:
            names = some(repr(axis.id(position)) for position in found)
            raise InputError(f"{measure.name} can't compare objects that {phrase}: {names}")
