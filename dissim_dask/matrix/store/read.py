"""A finished store as a source."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dissim_dask.errors import StoreError
from dissim_dask.matrix.axis import length, positions
from dissim_dask.matrix.source import Source, subblock
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.groups import read_root
from dissim_dask.matrix.store.layout import chunks_of, read_axes
from dissim_dask.types import Array, Index, Location

_REPAIR = "run the command that wrote it again"


class StoredSource(Source):
    """Opening checks that every chunk is there, and each read checks its checksum."""

    def __init__(self, location: Location) -> None:
        files = Files(location)
        root = read_root(files, "matrix")
        self.attributes, self.chunks = root["attributes"], chunks_of(files, root)
        present = self.chunks.present()
        if lacking := self.chunks.count - len(present):
            i, j = next(tile for tile in np.ndindex(self.chunks.grid.counts) if tile not in present)
            raise StoreError(
                f"{files} is unfinished or damaged: {lacking} of {self.chunks.count} tiles are missing or cut short, "
                f"starting with {self.chunks.describe(i, j)}; {_REPAIR}"
            )
        self.rows, self.columns = read_axes(files, root)
        self.dtype, self.tile = self.chunks.dtype, self.chunks.grid.tile

    @property
    def symmetric(self) -> bool:
        return self.chunks.grid.symmetric

    def identity(self) -> dict[str, Any]:
        kept = ("measure", "parameters", "fingerprint", "steps", "selections")
        return {name: value for name, value in self.attributes.items() if name in kept}

    def describe(self) -> str:
        made = [self.attributes["measure"], *self.attributes.get("steps", []), f"stored in {self.chunks.files}"]
        return ", ".join(filter(None, made))

    def block(self, rows: Index, columns: Index) -> Array:
        row_parts, column_parts = list(self._split(rows)), list(self._split(columns))
        if len(row_parts) == len(column_parts) == 1:
            return subblock(self._read(row_parts[0][0], column_parts[0][0]), row_parts[0][1], column_parts[0][1])
        out = np.empty((length(rows), length(columns)), self.dtype)
        for i, row_source, row_target in row_parts:
            for j, column_source, column_target in column_parts:
                scattered = not (isinstance(row_target, slice) or isinstance(column_target, slice))
                target = np.ix_(row_target, column_target) if scattered else (row_target, column_target)
                out[target] = subblock(self._read(i, j), row_source, column_source)
        return out

    def _split(self, index: Index) -> Iterator[tuple[int, Index, Any]]:
        """For each band that an index touches: its number, the positions within it, and where they go."""
        bands, within = np.divmod(positions(index), self.tile)
        for band in np.unique(bands):
            target = np.flatnonzero(bands == band)
            yield int(band), _compact(within[target]), _compact(target)

    def _read(self, i: int, j: int) -> Array:
        values = self.chunks.read(i, j)
        if values is None:
            raise StoreError(f"{self.chunks.files} is damaged in {self.chunks.describe(i, j)}; {_REPAIR}")
        return values


def _compact(index: Array) -> Index:
    return slice(int(index[0]), int(index[-1]) + 1) if (np.diff(index) == 1).all() else index
