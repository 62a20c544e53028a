"""Arrays that stay on disk and are read a part at a time."""

import mmap
import shutil
import tempfile
import weakref
from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, in_bytes
from dissim_dask.execution.memory import check_memory
from dissim_dask.formats.streams import reading
from dissim_dask.ranges import slices
from dissim_dask.types import Array

IN_MEMORY = 1 << 26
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
            part = (array := self.open())[key]
            return np.array(part) if isinstance(array, np.ndarray) else part

    def __setitem__(self, key: Any, values: Any) -> None:
        self.open()[key] = values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        check_memory(self.nbytes, f"all of {self.name}", "use part of it")
        return np.asarray(self[()], dtype)


def row_bands(array: Any) -> list[slice]:
    """Slices that walk over an array's rows in bounded memory."""
    return slices(len(array), max(1, (1 << 20) // max(1, prod(array.shape[1:]))))


def allocate(shape: tuple[int, ...], name: object, dtype: Any = np.float64) -> Any:
    """An array to fill: in memory if it is small, else in a temporary file that goes with it."""
    size = prod(shape) * np.dtype(dtype).itemsize
    if size <= IN_MEMORY:
        return np.empty(shape, dtype)
    _check_room(size, name)
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.truncate(size)
    return _mapped(file, shape, dtype, name)


class Spool:
    """An array that grows by rows: in memory while it is small, and then in a temporary file that goes with it."""

    def __init__(self, name: object) -> None:
        self.name, self.count = name, 0
        self._held: list[Array] = []
        self._size = 0
        self._file: Any = None

    def append(self, rows: Array) -> None:
        self._held.append(rows)
        self._form = rows.shape[1:], rows.dtype
        self.count, self._size = self.count + len(rows), self._size + rows.nbytes
        if self._size > IN_MEMORY:
            _check_room(sum(part.nbytes for part in self._held), self.name)
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.writelines(np.ascontiguousarray(part).data for part in self._held)
            self._held.clear()

    def array(self) -> Any:
        if self._file is None:
            whole, self._held = np.ascontiguousarray(np.concatenate(self._held)), []
            return whole
        self._file.flush()
        return _mapped(self._file, (self.count, *self._form[0]), self._form[1], self.name)


def _mapped(file: Any, shape: tuple[int, ...], dtype: Any, name: object) -> DiskArray:
    return DiskArray(_Scratch(file, shape, dtype), str(name))


class _Scratch:
    """Maps a temporary file, which has no name for another process to open: pickling it sends the values."""

    def __init__(self, file: Any, shape: tuple[int, ...], dtype: Any) -> None:
        self.file, self.shape, self.dtype = file, shape, dtype
        weakref.finalize(self, file.close)

    def __call__(self) -> Array:
        return np.ndarray(self.shape, self.dtype, mmap.mmap(self.file.fileno(), 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (np.asarray, self())


def _check_room(size: int, name: object) -> None:
    if size > (free := shutil.disk_usage(tempfile.gettempdir()).free):
        raise InputError(
            f"reading {name} needs {in_bytes(size)} more in {tempfile.gettempdir()}, and {in_bytes(free)} is free; "
            "set TMPDIR to a folder with more room"
        )
