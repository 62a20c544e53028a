"""Files of named arrays: npy, npz, IDX, HDF5, MATLAB and Zarr. Arrays are opened, and read only when chosen."""

from collections.abc import Callable
from functools import partial
from math import prod
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.execution.memory import check_memory
from dissim_dask.formats.disk import IN_MEMORY, DiskArray
from dissim_dask.formats.streams import check_expansion, is_compressed, open_bytes, open_seekable, open_zip
from dissim_dask.types import Array

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


class Entry(NamedTuple):
    shape: tuple[int, ...]
    numeric: bool
    load: Callable[[], Any]


def entries(path: Path, kind: str) -> dict[str, Entry]:
    """The arrays in a file, by name. The array of a file that holds just one is named ""."""
    return {"npy": _npy, "npz": _npz, "idx": _idx, "hdf5": _hdf5, "mat": _mat, "zarr": _zarr}[kind](path)


def _opened(array: Any) -> Entry:
    return Entry(array.shape, array.dtype.kind in "biuf", lambda: array)


def _fits(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """Checked before allocating what a header claims."""
    check_expansion(path, prod(shape) * dtype.itemsize)
    check_memory(prod(shape) * dtype.itemsize, f"the array in {path}", "an uncompressed npy file is read by band")


def _npy_entry(path: Path, opener: Callable[[], IO[bytes]], plain: bool = False) -> Entry:
    npy = np.lib.format
    with opener() as stream:
        old = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = npy.read_array_header_1_0(stream) if old else npy.read_array_header_2_0(stream)

    def load() -> Any:
        if dtype.hasobject:
            raise InputError(
                f"{path} holds pickled Python objects, which could run code and are never read; "
                "save numbers as a numeric array, and text with astype(str)"
            )
        if plain and all(shape):
            mapped = partial(np.load, path.resolve(), "r")
            return mapped() if prod(shape) * dtype.itemsize <= IN_MEMORY else DiskArray(mapped, str(path))
        _fits(path, shape, dtype)
        with opener() as stream:
            return npy.read_array(_Sequential(stream), allow_pickle=False)

    return Entry(shape, dtype.kind in "biuf", load)


class _Sequential:
    """NumPy takes any buffered stream for a plain file, and would go round the decompression."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read = stream.read


def _npy(path: Path) -> dict[str, Entry]:
    return {"": _npy_entry(path, partial(open_bytes, path), plain=not is_compressed(path))}


def _npz(path: Path) -> dict[str, Entry]:
    archive = open_zip(path)
    members = [name for name in archive.namelist() if name.endswith(".npy")]
    found = {name[:-4]: _npy_entry(path, partial(archive.open, name)) for name in members}
    if found.keys() >= {"format", "shape", "data"}:
        import scipy.sparse

        parts = {"format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets", "_is_array"}
        with open_seekable(path) as stream:
            matrix = scipy.sparse.load_npz(stream).tocsr()
        matrix.check_format()  # Kernels trust the indices.
        return {"": _opened(matrix)} | {name: entry for name, entry in found.items() if name not in parts}
    return found


def _idx(path: Path) -> dict[str, Entry]:
    with open_bytes(path) as stream:
        start = stream.read(4)
        if len(start) < 4 or any(start[:2]) or start[2] not in _IDX_TYPES:
            raise InputError(f"{path} doesn't start as an IDX file does")
        shape, dtype = tuple(np.frombuffer(stream.read(4 * start[3]), ">u4").tolist()), np.dtype(_IDX_TYPES[start[2]])
        _fits(path, shape, dtype)
        values = np.empty(prod(shape), dtype)
        if stream.readinto(values.view(np.uint8)) != values.nbytes or stream.read(1):  # type: ignore[attr-defined]
            raise InputError(f"{path} doesn't hold the array of shape {shape} that its header states")
    return {"": _opened(values.astype(dtype.newbyteorder("="), copy=False).reshape(shape))}


def _hdf5_file(path: Path) -> Any:
    import h5py

    return h5py.File(open_seekable(path), "r") if is_compressed(path) else h5py.File(path, "r", locking=False)


def _dataset(path: Path, name: str) -> Any:
    return _hdf5_file(path)[name]


def _hdf5(path: Path) -> dict[str, Entry]:
    import h5py

    found = {}

    def visit(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or not item.shape or name.startswith("#"):
            return
        matlab = item.attrs.get("MATLAB_class")
        if matlab in (b"char", b"cell", "char", "cell"):
            found[name] = Entry((item.size if item.dtype.hasobject else item.shape[-1],), False, partial(_text, item))
        else:
            array = partial(DiskArray, partial(_dataset, path.resolve(), name), str(path), matlab is not None)
            found[name] = Entry(item.shape[:: 1 if matlab is None else -1], item.dtype.kind in "biuf", array)

    _hdf5_file(path).visititems(visit)
    return found


def _text(item: Any) -> Array:
    """MATLAB 7.3 keeps text as UTF-16 numbers, and a cell array as references."""
    if item.dtype.hasobject:
        return np.concatenate([_text(item.file[reference]) for reference in item[()].ravel()])
    return np.array([row.astype("<u2").tobytes().decode("utf-16-le").rstrip() for row in item[()].T])


def _mat(path: Path) -> dict[str, Entry]:
    import scipy.io

    def load(name: str, shape: tuple[int, ...], kind: str) -> Any:
        if kind != "sparse":
            _fits(path, shape, np.dtype(np.float64))
        with open_seekable(path) as stream:
            value = scipy.io.loadmat(stream, variable_names=[name])[name]
        if kind == "cell":
            return np.array([cell.item() if cell.size else "" for cell in value.ravel()])
        if kind == "sparse":
            value.check_format()
        return np.char.rstrip(value) if kind == "char" else value

    with open_seekable(path) as stream:
        listing = [item for item in scipy.io.whosmat(stream) if item[2] not in ("struct", "object", "opaque")]
    return {item[0]: Entry(item[1], item[2] not in ("char", "cell"), partial(load, *item)) for item in listing}


def _zarr(path: Path) -> dict[str, Entry]:
    import zarr

    root = zarr.open(path, mode="r")
    if root.attrs.get("dissim_kind") == "matrix":
        raise InputError(f"{path} is a stored matrix, not objects; give it to a command that takes a MATRIX")
    members = [("", root)] if isinstance(root, zarr.Array) else sorted(root.members(max_depth=None))
    return {
        name: Entry(
            item.shape,
            item.dtype.kind in "biuf",
            partial(DiskArray, partial(zarr.open_array, path.resolve() / name, mode="r"), str(path)),
        )
        for name, item in members
        if isinstance(item, zarr.Array)
    }
