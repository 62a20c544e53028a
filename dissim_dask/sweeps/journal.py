"""A sweep's folder: what is being swept, the record of finished cells, and the Dataset made from them.

``cells/`` gets one file for each batch, named after its cells and written by the task that runs them, so nothing
depends on the driver. ``results.zarr`` is rebuilt from it.
"""

import gzip
import hashlib
import json
import zlib
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dissim_dask.errors import StoreError
from dissim_dask.matrix.store.files import Entry, Files
from dissim_dask.matrix.store.groups import FORMAT_VERSION, check_version, load_dataset, save_dataset
from dissim_dask.types import Location

if TYPE_CHECKING:
    import xarray

MANIFEST, CELLS, RESULTS = "sweep.json", "cells", "results.zarr"
Key = tuple[Any, ...]
"""A cell's coordinates, in the order of its experiment's axes."""


class Record(NamedTuple):
    key: Key
    values: dict[str, Any]
    failure: str = ""


def batch_file(keys: list[Key]) -> str:
    return f"{CELLS}/{hashlib.sha256(json.dumps(keys).encode()).hexdigest()[:24]}.json.gz"


def save_batch(files: Files, name: str, records: list[Record]) -> None:
    text = json.dumps(records, default=lambda value: value.tolist(), check_circular=False).encode()
    files.put(name, gzip.compress(text, 1, mtime=0))


def load_batch(files: Files, name: str) -> list[Record]:
    """A file that is missing or damaged has no records, so its cells run again."""
    data = bytes(files.get(name) or b"")
    try:
        return [Record(tuple(key), values, failure) for key, values, failure in json.loads(gzip.decompress(data))]
    except (OSError, EOFError, ValueError, TypeError, zlib.error):
        return []


class Journal:
    """The cells recorded in a folder so far. ``manifest`` says what they are cells of."""

    def __init__(self, files: Files, manifest: dict[str, Any]) -> None:
        self.files, self.manifest = files, json.loads(json.dumps(manifest, default=lambda value: value.tolist()))
        self.records: dict[Key, Record] = {}
        self.entries: dict[str, Entry] = {}
        """The files that have been read."""

    @classmethod
    def open(cls, location: Location) -> "Journal":
        files = Files(location)
        manifest = _stored_manifest(files)
        if manifest is None:
            raise StoreError(f"{files} doesn't exist" if files.is_empty() else f"{files} is not a sweep's folder")
        journal = cls(files, manifest)
        journal.refresh()
        return journal

    def check(self) -> None:
        """Refuse a folder that holds anything else under our names. Only the axes may differ from the stored ones."""
        taken = not ((self.files / RESULTS).is_empty() and (self.files / CELLS).is_empty())
        stored = _stored_manifest(self.files)
        if stored is None and taken:
            raise StoreError(f"{self.files} has {RESULTS} or {CELLS}/ but no {MANIFEST}; choose another folder")
        old, new = (stored or self.manifest)["identity"], self.manifest["identity"]
        if differing := [name for name in old | new if old.get(name) != new.get(name)]:
            words = {"fingerprint": "input data", "names": "ids or labels", "selections": "classes or per_class"}
            raise StoreError(
                f"{self.files} holds another sweep, and is left as it is. These differ: "
                f"{', '.join(words.get(name, name) for name in differing)}. Choose another folder"
            )

    def claim(self) -> None:
        self.check()
        text = json.dumps(self.manifest, indent=1).encode()
        if not self.files.put(MANIFEST, text, only_new=True):
            self.check()
            self.files.put(MANIFEST, text)

    def refresh(self) -> bool:
        """Take in the batches that have appeared or changed, and say whether there were any."""
        changed = {name: entry for name, entry in self.files.list(CELLS).items() if self.entries.get(name) != entry}
        for records in self.files.map(partial(load_batch, self.files), changed):
            self.add(records)
        self.entries |= changed
        return bool(changed)

    def add(self, records: list[Record]) -> None:
        for record in records:
            if not (record.failure and self.is_done(record.key)):
                self.records[record.key] = record

    def is_done(self, key: Key) -> bool:
        return key in self.records and not self.records[key].failure

    def grid(self) -> list[Record | None]:
        return [self.records.get(key) for key in product(*self.manifest["axes"].values())]

    def dataset(self) -> "xarray.Dataset":
        """Every cell of the present axes. Those that failed or haven't run are NaN, and ``status`` says which."""
        import xarray

        manifest, grid = self.manifest, self.grid()
        dims = [name for name in manifest["axes"] if name in manifest["dims"]]
        shape = [len(manifest["axes"][name]) for name in dims]
        columns: dict[str, Any] = {}
        for position, record in enumerate(grid):
            for name, value in record.values.items() if record else ():
                if name not in columns:
                    columns[name] = np.full((len(grid), *np.shape(value)), np.nan)
                columns[name][position] = value
        columns["status"] = np.array([_status(record) for record in grid], object)
        columns["failure"] = np.array([record.failure if record else "" for record in grid], object)
        variables = {
            name: (
                dims + [manifest["vectors"].get(name)] * (values.ndim - 1),
                values.reshape(*shape, *values.shape[1:]),
            )
            for name, values in columns.items()
        }
        attributes = {"title": manifest["title"], "plot": manifest["plot"]}
        attributes |= {name: manifest["identity"][name] for name in ("experiment", "seed", "measure", "settings")}
        dataset = xarray.Dataset(variables, {name: manifest["axes"][name] for name in dims}, attributes)
        return dataset.transpose(*manifest["dims"], ...)

    def publish(self) -> "xarray.Dataset":
        dataset = self.dataset()
        save_dataset(dataset, (self.files / RESULTS).location, "sweep", overwrite=True)
        return dataset


def _status(record: Record | None) -> str:
    return "pending" if record is None else "failed" if record.failure else "done"


def _stored_manifest(files: Files) -> dict[str, Any] | None:
    data = files.get(MANIFEST)
    try:
        manifest = None if data is None else json.loads(bytes(data))
        version = manifest["format_version"] if manifest is not None else FORMAT_VERSION
    except (ValueError, TypeError, KeyError):
        raise StoreError(f"{files / MANIFEST} is damaged, or is not a sweep's") from None
    check_version(files, version)
    return manifest


def is_sweep(location: Location) -> bool:
    return Files(location).get(MANIFEST) is not None


def open_sweep(location: Location) -> "xarray.Dataset":
    """A sweep's results so far, from its folder or from a ``results.zarr`` alone."""
    files = Files(location)
    return load_dataset(location, "sweep") if files.get("zarr.json") is not None else Journal.open(location).dataset()
