"""Arrays that stay on disk and are read a part at a time."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, in_bytes
from dissim_dask.execution.memory import check_memory
from dissim_dask.formats.streams import reading
from dissim_dask.types import Array

IN_MEMORY = 1 << 27
"""Bytes up to which an array is simply held, or mapped once."""


class DiskArray:
    """What ``opener()`` returns: a mapped file, an HDF5 dataset or a Zarr array. Only the opener is pickled.

    A file is mapped afresh for each access, so the pages that were touched don't pile up in the process.
    ``flipped`` reverses the axes, for MATLAB's column-major datasets.
    """

    def __init__(self, opener: Callable[[], Any], name: str, flipped: bool = False) -> None:
        self.opener, self.name, self.flipped = opener, name, flipped
        self._kept: Any = None
        array = self.open()
        self.shape: tuple[int, ...] = tuple(array.shape[:: -1 if flipped else 1])
        self.dtype, self.ndim, self.size = array.dtype, len(self.shape), prod(self.shape)
        self.nbytes = self.size * self.dtype.itemsize

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": None}

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"DiskArray({self.name}, {self.shape}, {self.dtype})"

    def open(self) -> Any:
        if self._kept is not None:
            return self._kept
        array = self.opener()
        if not isinstance(array, np.ndarray):
            self._kept = array
        return array

    def __getitem__(self, key: Any) -> Array:
        key = key if isinstance(key, tuple) else (key,)
        with reading(self.name):
            if self.flipped:
                return np.ascontiguousarray(self.open()[(*[slice(None)] * (self.ndim - len(key)), *key[::-1])].T)
            part = self.open()[key]
            return np.array(part) if isinstance(part, np.memmap) else part

    def __setitem__(self, key: Any, values: Any) -> None:
        self.open()[key] = values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        check_memory(self.nbytes, f"all of {self.name}", "use part of it")
        return np.asarray(self[()], dtype)


def allocate(shape: tuple[int, ...], name: object, dtype: Any = np.float64) -> Any:
    """An array to fill: in memory if it is small, else in a temporary file that goes with it."""
    size = prod(shape) * np.dtype(dtype).itemsize
    if size <= IN_MEMORY:
        return np.empty(shape, dtype)
    if size > (free := shutil.disk_usage(tempfile.gettempdir()).free):
        raise InputError(
            f"reading {name} as {' x '.join(f'{side:,}' for side in shape)} values needs {in_bytes(size)} in "
            f"{tempfile.gettempdir()}, and {in_bytes(free)} is free; set TMPDIR to a folder with more room"
        )
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.truncate(size)
    return DiskArray(partial(np.memmap, file, dtype, "r+", shape=shape), str(name))
