"""Choosing, among a file's arrays, the values, the ids and the labels."""

import re
from collections.abc import Callable
from math import isqrt, prod
from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats import names
from dissim_dask.formats.containers import Entry, entries
from dissim_dask.formats.options import ObjectSet, Options
from dissim_dask.types import Array

Shape = tuple[int, ...]


def is_vector(shape: Shape) -> bool:
    """MATLAB's vectors have two dimensions."""
    return len(shape) == 1 or (len(shape) == 2 and 1 in shape)


def condensed_side(shape: Shape) -> int | None:
    """The number of objects, if an array of this shape can be a condensed matrix."""
    n = (1 + isqrt(1 + 8 * prod(shape))) // 2
    return n if is_vector(shape) and n * (n - 1) // 2 == prod(shape) else None


class Arrays:
    """The arrays of one file."""

    def __init__(self, path: Path, kind: str, options: Options) -> None:
        self.path, self.options, self.entries = path, options, entries(path, kind)
        self.id_name = self._named(options.id_column, names.ID)
        self.label_name = self._named(options.label_column, names.LABEL)

    def _find(self, name: str) -> str:
        known = [name for name in self.entries if name]
        return known[names.find(name.strip("/"), known, "array", self.path)]

    def _named(self, given: str | None, meaning: re.Pattern[str]) -> str | None:
        if given is not None and (not self.options.lenient or names.matching(given, list(self.entries))):
            return self._find(given)
        vectors = [name for name, entry in self.entries.items() if name and is_vector(entry.shape)]
        if meaning is names.ID and {"row", "dissimilarity"} <= self.entries.keys():  # As xarray saves our matrices.
            return "row"
        found = [name for name in vectors if names.means(name.rpartition("/")[2], meaning)]
        return found[0] if len(found) == 1 else None

    def choose(self, what: str, *preferences: Callable[[Shape], Any], meaning: re.Pattern[str] | None = None) -> str:
        """The array that ``key`` names, or else the only one that the first satisfiable preference allows."""
        if self.options.key is not None:
            return self._find(self.options.key)
        others = {name: entry for name, entry in self.entries.items() if name not in (self.id_name, self.label_name)}
        meant = [name for name in others if meaning and names.means(name.rpartition("/")[2], meaning)]
        if len(meant) == 1 and prod(others[meant[0]].shape) > 1:
            return meant[0]
        for prefers in (*preferences, bool):
            found = [name for name, entry in others.items() if entry.numeric and prefers(entry.shape)]
            if len(found) > 1:
                break
            if found:
                return found[0]
        found = found or [name for name, entry in others.items() if entry.shape]
        if len(found) == 1:
            return found[0]
        if not found:
            raise InputError(f"{self.path} has no array that could be {what}")
        shapes = ", ".join(f"{name!r} {others[name].shape}" for name in found[:12])
        raise InputError(f"{self.path} has several arrays that could be {what}: {shapes}; choose one with --key")

    def vector(self, name: str | None) -> Array | None:
        return None if name is None else as_vector(self.entries[name], self.path)

    def described(self, values: Any) -> ObjectSet:
        return ObjectSet(values, self.vector(self.id_name), self.vector(self.label_name))


def as_vector(entry: Entry, path: Path) -> Array:
    """Ids or labels. MATLAB holds whole numbers as floats, and HDF5 holds text as bytes."""
    if not is_vector(entry.shape):
        raise InputError(f"ids and labels are one value for each object; {path} has an array of shape {entry.shape}")
    values = np.array(entry.load()).ravel()
    if values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and (values == np.round(values)).all():
        return values.astype(np.int64)
    if values.dtype.kind in "SOT":
        return np.array([item.decode() if isinstance(item, bytes) else item for item in values.tolist()])
    return values
