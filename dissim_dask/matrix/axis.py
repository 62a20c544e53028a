"""The objects along one axis of a matrix: their ids and labels."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError, some
from dissim_dask.types import Array, Index


class Axis:
    """Ids are strings, by default the positions. Labels are None, or one string or number per object."""

    def __init__(self, size: int, ids: Array | None = None, labels: Array | None = None) -> None:
        self.size, self.given_ids, self.labels = size, ids, labels

    @classmethod
    def checked(cls, size: int, ids: Any = None, labels: Any = None) -> "Axis":
        """An axis from what a user gave."""
        axis = cls(size)
        if ids is not None:
            ids = np.array(ids, object) if isinstance(ids, list) else ids
            if np.ndim(ids) != 1 or len(ids) != size:
                raise InputError(f"there must be one id for each of the {size} objects; got shape {np.shape(ids)}")
            axis.given_ids = _strings(ids)
            axis.check_distinct()
        if labels is not None:
            axis.labels = axis.match(labels)
        return axis

    @cached_property
    def ids(self) -> Array:
        return _strings(range(self.size)) if self.given_ids is None else self.given_ids

    def __getstate__(self) -> dict[str, Any]:
        return {"size": self.size, "given_ids": self.given_ids, "labels": self.labels}

    def id(self, position: int) -> str:
        return str(position) if self.given_ids is None else self.given_ids[position]

    def check_distinct(self) -> None:
        if self.given_ids is not None and len(set(self.given_ids)) < self.size:
            repeated = (repr(name) for name, times in Counter(self.given_ids).items() if times > 1)
            raise InputError(f"ids must be distinct; these repeat: {some(repeated)}")

    def take(self, index: Index) -> "Axis":
        ids = _strings(positions(index)) if self.given_ids is None else self.given_ids[index]
        return Axis(len(ids), ids, None if self.labels is None else self.labels[index])

    def match(self, labels: Any) -> Array:
        """One label per object. A mapping or a pandas Series joins by id; any other sequence goes by position."""
        if isinstance(labels, Mapping) or (hasattr(labels, "iloc") and labels.ndim == 1 and not self._counts(labels)):
            by_id: dict[str, Any] = {}
            for name, label in labels.items():
                if by_id.setdefault(str(name), label) is not label and by_id[str(name)] != label:
                    raise InputError(f"id {str(name)!r} has two labels: {by_id[str(name)]!r} and {label!r}")
            if absent := [repr(name) for name in self.ids if name not in by_id]:
                raise InputError(f"labels join by id, and there are none for {some(absent)}")
            labels = [by_id[name] for name in self.ids]
        values = np.asarray(labels, dtype=None if hasattr(labels, "dtype") else object)
        if values.shape != (self.size,):
            raise InputError(f"there must be one label for each of the {self.size} objects; got shape {values.shape}")
        if values.dtype.kind not in "biu":
            blank = [repr(self.id(i)) for i, label in enumerate(values) if _is_blank(label)]
            if blank:
                raise InputError(f"these objects have no label: {some(blank)}")
            values = np.array(values.tolist())
        return values if values.dtype.kind in "biuf" else _strings(values)

    def _counts(self, series: Any) -> bool:
        """Whether a Series' index is only pandas' row numbers, which are no ids."""
        if self.given_ids is None:
            return series.index.dtype.kind in "iu" and len(series) == self.size and not self._is_shuffle(series.index)
        return type(series.index).__name__ == "RangeIndex" and not set(self.ids) <= set(map(str, series.index))

    def _is_shuffle(self, index: Any) -> bool:
        return bool(np.array_equal(np.sort(index), np.arange(self.size)))

    def locate(self, key: Any) -> Index:
        """The positions that a slice, a mask, positions or ids select."""
        if isinstance(key, slice):
            start, stop, step = key.indices(self.size)
            return slice(start, max(start, stop)) if step == 1 else np.arange(start, stop, step)
        chosen = np.atleast_1d(np.asarray(key))
        if chosen.ndim > 1 and chosen.size == max(chosen.shape):  # As np.ix_ gives.
            chosen = chosen.ravel()
        if chosen.ndim == 1 and chosen.dtype.kind in "OUT":
            where = {name: position for position, name in enumerate(self.ids)}
            if unknown := [repr(name) for name in chosen.tolist() if name not in where]:
                raise InputError(f"no object has the id {some(unknown)}")
            return np.array([where[name] for name in chosen.tolist()], np.intp)
        if chosen.dtype == bool and chosen.shape == (self.size,):
            return np.flatnonzero(chosen)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
            raise InputError(f"select with a slice, positions, ids or a mask of length {self.size}; got {key!r}")
        if (outside := chosen[(chosen >= self.size) | (chosen.astype(np.intp) < -self.size)]).size:
            raise IndexError(f"there are {self.size} objects, so no position {some(outside)}")
        return chosen.astype(np.intp) % self.size


def positions(index: Index) -> Array:
    return np.arange(index.start, index.stop) if isinstance(index, slice) else index


def length(index: Index) -> int:
    return index.stop - index.start if isinstance(index, slice) else len(index)


def same(a: Index, b: Index) -> bool:
    if isinstance(a, slice) and isinstance(b, slice):
        return a == b
    return bool(np.array_equal(positions(a), positions(b)))


def _is_blank(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or label != label or label == ""


def _strings(values: Any) -> Array:
    items = values.tolist() if hasattr(values, "tolist") else values
    if set(map(type, items)) == {str}:
        return np.array(items, dtype=object)
    return np.array([item.decode() if isinstance(item, bytes) else str(item) for item in items], dtype=object)
