"""A store's tiles as Zarr chunks: little-endian values in C order, padded with NaN, then their CRC-32C."""

from dataclasses import dataclass
from typing import Any

import google_crc32c
import numpy as np

from dissim_dask.execution.grid import Grid
from dissim_dask.matrix.store.files import Entry, Files
from dissim_dask.types import Array

FOLDER = "dissimilarity/c"


def is_intact(raw: Array) -> bool:
    """Whether a chunk's bytes end in the checksum of those before."""
    return len(raw) > 4 and google_crc32c.value(raw[:-4]) == raw[-4:].view("<u4")[0]


@dataclass(frozen=True)
class Chunks:
    files: Files
    grid: Grid
    shape: tuple[int, int]
    """Of one chunk: the tile's, cut down along an axis that is shorter and can't grow."""
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1] * self.dtype.itemsize + 4

    @property
    def count(self) -> int:
        return self.grid.counts[0] * self.grid.counts[1]

    def present(self) -> dict[tuple[int, int], Entry]:
        """The chunks that exist and have the right size. Only reading them shows whether they are intact."""
        found = {}
        for key, entry in self.files.list(FOLDER).items():
            i, _, j = key.removeprefix(f"{FOLDER}/").partition("/")
            named = i.isdecimal() and j.isdecimal()
            if named and entry.size == self.size and int(i) < self.grid.counts[0] and int(j) < self.grid.counts[1]:
                found[int(i), int(j)] = entry
        return found

    def read(self, i: int, j: int) -> Array | None:
        """A tile's values, or None if its chunk is missing or damaged."""
        data = self.files.get(f"{FOLDER}/{i}/{j}")
        if data is None or len(data) != self.size or not is_intact(raw := np.frombuffer(data, np.uint8)):
            return None
        rows, columns = self.grid.slices(i, j)
        return self._values(raw)[: rows.stop - rows.start, : columns.stop - columns.start]

    def write(self, i: int, j: int, values: Array, transpose: bool = False) -> None:
        from dissim_dask.kernels.transpose import transposed  # Reading a store needs no Numba.

        raw = np.empty(self.size, np.uint8)
        chunk = self._values(raw)
        height, width = values.T.shape if transpose else values.shape
        chunk[height:], chunk[:height, width:] = np.nan, np.nan
        if transpose:
            transposed(values, chunk[:height, :width])
        else:
            chunk[:height, :width] = values
        raw[-4:].view("<u4")[0] = google_crc32c.value(raw[:-4])
        self.files.put(f"{FOLDER}/{i}/{j}", raw.data)

    def _values(self, raw: Array) -> Array:
        return raw[:-4].view(self.dtype.newbyteorder("<")).reshape(self.shape)

    def describe(self, i: int, j: int) -> str:
        rows, columns = self.grid.slices(i, j)
        return (
            f"tile ({i}, {j}) (rows {rows.start} to {rows.stop - 1}, columns {columns.start} to {columns.stop - 1}, "
            f"file {FOLDER}/{i}/{j})"
        )
