"""Zarr groups as dictionaries of files: the root that says what a folder holds, and small saved Datasets."""

import json
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import google_crc32c

from dissim_dask.errors import StoreError
from dissim_dask.matrix.store.files import Files
from dissim_dask.types import Location

if TYPE_CHECKING:
    import xarray

FORMAT_VERSION = 1
ROOT = "zarr.json"


def encode(fill: Callable[[Any], Any]) -> dict[str, bytes]:
    """The files of the group that ``fill`` writes into a Zarr store, with consolidated metadata."""
    import zarr

    buffers: dict[str, Any] = {}
    store = zarr.storage.MemoryStore(buffers)
    with warnings.catch_warnings(), zarr.config.set({"array.write_empty_chunks": True}):
        warnings.simplefilter("ignore", zarr.errors.ZarrUserWarning)  # That consolidation is outside the standard.
        fill(store)
        zarr.consolidate_metadata(store)
    return {key: buffer.to_bytes() for key, buffer in buffers.items()}


def in_memory(contents: dict[str, bytes]) -> Any:
    """A Zarr store that holds these files."""
    from zarr.buffer.cpu import Buffer
    from zarr.storage import MemoryStore

    return MemoryStore({key: Buffer.from_bytes(data) for key, data in contents.items()}, read_only=True)


def stored_kind(location: Location) -> str | None:
    """What this package stored there ("matrix", "embedding" and so on), or None."""
    root = _root(Files(location))
    return root and root["attributes"].get("dissim_kind")


def _root(files: Files) -> Any:
    data = files.get(ROOT)
    try:
        return None if data is None else {"attributes": {}} | json.loads(bytes(data))
    except (ValueError, TypeError):
        raise StoreError(f"{files} is damaged: its {ROOT} can't be read") from None


def read_root(files: Files, kind: str) -> dict[str, Any]:
    """The root metadata of a group that this package wrote."""
    root = _root(files)
    if root is None:
        raise StoreError(f"{files} doesn't exist" if files.is_empty() else f"{files} is not a stored {kind}")
    found, version = root["attributes"].get("dissim_kind"), root["attributes"].get("format_version")
    if found != kind:
        raise StoreError(f"{files} is not a stored {kind}; it holds {f'a stored {found}' if found else 'other data'}")
    check_version(files, version)
    return root


def check_version(files: Files, version: Any) -> None:
    if version != FORMAT_VERSION:
        raise StoreError(f"{files} has format version {version}, and this release reads {FORMAT_VERSION}; upgrade it")


def claim(files: Files, kind: str, root: bytes) -> dict[str, Any]:
    """Make an unused location a group of this kind, and return the root that is there now.

    Of any number of processes that try at once, one writes its root and all get that one back.
    """
    if files.is_empty():
        files.put(ROOT, root, only_new=True)
    elif files.get(ROOT) is None:
        raise StoreError(f"{files} already holds something else, which is left as it is; choose another name")
    return read_root(files, kind)


def check_unused(location: Location, kind: str, overwrite: bool) -> None:
    """Call this before long work whose result goes to ``save_dataset``."""
    if not Files(location).is_empty() and not ((same_kind := stored_kind(location) == kind) and overwrite):
        advice = ", or ask to overwrite it" * same_kind
        raise StoreError(f"{location} exists, and is left as it is; choose another name{advice}")


def save_dataset(dataset: "xarray.Dataset", location: Location, kind: str, *, overwrite: bool = False) -> None:
    """Write a small Dataset so that xarray reads it, with every file's checksum in the root.

    Saving the same values again repairs it. Other values replace it only if ``overwrite`` and it is of this kind.
    """
    dataset = dataset.drop_encoding().assign_attrs(dissim_kind=kind, format_version=FORMAT_VERSION)
    for name, variable in list(dataset.variables.items()):
        if variable.dtype.kind in "UT":  # Fixed-width text has no Zarr 3 specification.
            dataset[name] = variable.astype(object)
    contents = encode(lambda store: dataset.to_zarr(store, zarr_format=3, consolidated=False))
    root = json.loads(contents.pop(ROOT))
    root["attributes"]["checksums"] = {key: google_crc32c.value(data) for key, data in sorted(contents.items())}
    files, text = Files(location), json.dumps(root, indent=1).encode()
    old = claim(files, kind, text)["attributes"]
    if json.dumps(old, sort_keys=True) != json.dumps(root["attributes"], sort_keys=True):
        if not overwrite:
            raise StoreError(f"{files} already holds another {kind}; choose another name, or ask to overwrite it")
        files.put(ROOT, text)
    for key, data in contents.items():
        files.put(key, data)
    for key in old["checksums"].keys() - contents.keys():
        files.delete(key)


def load_dataset(location: Location, kind: str) -> "xarray.Dataset":
    """A Dataset that ``save_dataset`` wrote, checked and in memory."""
    import xarray

    files = Files(location)
    root = read_root(files, kind)
    contents = {}
    for key, checksum in root["attributes"].pop("checksums").items():
        contents[key] = bytes(files.get(key) or b"")
        if google_crc32c.value(contents[key]) != checksum:
            raise StoreError(f"{files} is unfinished or damaged at {key}; run the command that wrote it again")
    contents[ROOT] = json.dumps(root).encode()
    dataset = xarray.open_zarr(in_memory(contents), chunks=None).load().drop_encoding()
    del dataset.attrs["dissim_kind"], dataset.attrs["format_version"]
    return dataset
