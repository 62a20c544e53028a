"""The files under a path or a URL. Every write is atomic."""

import os
import platform
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, from_url

from dissim_dask.errors import StoreError, in_bytes
from dissim_dask.locations import is_url, plain
from dissim_dask.types import Location

RETRY_SECONDS = 180
"""How long object storage may be away before a request fails, unless ``DISSIM_RETRY_SECONDS`` says otherwise."""
FIRST_CONTACT_SECONDS = 5
"""The same for a bucket that has never answered, where silence more likely means a wrong endpoint or no keys."""
STALE_DRAFT_SECONDS = 600
NO_HARD_LINKS = "Operation not (permitted|supported)|Function not implemented"
"""An exclusive write makes a hard link, which exFAT drives and some network shares refuse."""

Value = TypeVar("Value")
_answered: set[str] = set()


class Entry(NamedTuple):
    size: int
    modified: float


class Files:
    """Only the location is pickled: each worker reads its credentials from its own environment."""

    def __init__(self, location: Location) -> None:
        text, self.is_local = plain(location), not is_url(location)
        if not self.is_local and ("@" in urlsplit(text).netloc or urlsplit(text).query):
            raise StoreError("a store's URL can't hold credentials or a query; put credentials in the environment")
        self.location = os.path.abspath(text) if self.is_local else text.rstrip("/")
        self.name = text
        self._bucket = "" if self.is_local else urlsplit(text).netloc
        self._on_driver = False

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_store"}
        return state | {"_on_driver": self._on_driver or (self.is_local and os.path.isdir(self.location))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _answered.add(self._bucket)  # To the driver, so a worker that starts during an outage waits it out.

    def __str__(self) -> str:
        return self.name

    def __truediv__(self, name: str) -> "Files":
        child = Files(f"{self.location}/{name}")
        child.name = f"{self.name.rstrip('/')}/{name}"
        return child

    @cached_property
    def _store(self) -> Any:
        if self.is_local:
            return LocalStore(self.location, mkdir=True)
        endpoints = [value for name, value in os.environ.items() if name.startswith("AWS_ENDPOINT")]
        if any("@" in endpoint for endpoint in endpoints):
            raise StoreError("the S3 endpoint can't hold credentials; use AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        plain = any(endpoint.startswith("http://") for endpoint in endpoints)
        options: Any = {"allow_http": True} if plain else None
        return from_url(self.location, client_options=options, retry_config=_patience(self._bucket in _answered))

    def _absent(self) -> bool:
        absent = self.is_local and not os.path.isdir(self.location)
        if absent and self._on_driver:
            raise StoreError(f"a worker on {platform.node()} can't see {self}; put it on a shared file system or on S3")
        return absent

    @contextmanager
    def _reaching(self, action: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            raise StoreError(f"can't {action} {self}: {_reason(error)}") from None
        if self._bucket not in _answered:
            _answered.add(self._bucket)
            vars(self).pop("_store", None)

    def get(self, key: str) -> Any:
        """A file's bytes as a buffer, or None if there is no such file."""
        with self._reaching("read"):
            try:
                return None if self._absent() else obstore.get(self._store, key).bytes()
            except FileNotFoundError:
                return None

    def put(self, key: str, data: Any, *, only_new: bool = False) -> bool:
        """Write a file. With ``only_new`` one that exists is left as it is, and the answer is False."""
        with self._reaching("write to"):
            try:
                obstore.put(self._store, key, data, mode="create" if only_new else "overwrite", use_multipart=False)
            except AlreadyExistsError:
                return False
            except (BaseError, OSError) as error:
                if not (only_new and self.is_local and re.search(NO_HARD_LINKS, str(error))):
                    raise
                return self.get(key) is None and self.put(key, data)
        return True

    def delete(self, key: str) -> None:
        with self._reaching("write to"):
            try:
                obstore.delete(self._store, key)
            except FileNotFoundError:
                return

    def map(self, read: Callable[[str], Value], keys: Iterable[str]) -> Iterator[Value]:
        """``read(key)`` for many small files. On object storage their round trips overlap."""
        with ThreadPoolExecutor(16) as pool:
            yield from map(read, keys) if self.is_local else pool.map(read, keys)

    def remove_stale_drafts(self, folder: str) -> None:
        """A local file is written as ``name#1`` and then renamed, so a writer that is killed leaves that behind."""
        for draft in Path(self.location, folder).rglob("*#[0-9]") if self.is_local else ():
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > STALE_DRAFT_SECONDS:
                    draft.unlink()

    def list(self, folder: str | None = None) -> dict[str, Entry]:
        with self._reaching("list"):
            batches = () if self._absent() else obstore.list(self._store, folder, chunk_size=10_000)
            return {f["path"]: Entry(f["size"], f["last_modified"].timestamp()) for batch in batches for f in batch}

    def is_empty(self) -> bool:
        if self.is_local and not os.path.lexists(self.location):  # First, as another part may be making the folder.
            return True
        if self._absent():
            return False
        with self._reaching("list"):
            return not next(iter(obstore.list(self._store, chunk_size=1)), None)

    def free_space(self) -> int | None:
        """Bytes left on the disk, or None for object storage."""
        if not self.is_local:
            return None
        path = Path(self.location)
        return shutil.disk_usage(next(folder for folder in (path, *path.parents) if folder.exists())).free

    def check_space(self, needed: int) -> None:
        free = self.free_space()
        if free is not None and needed > free:
            raise StoreError(f"{self} needs {in_bytes(needed)} of disk and {in_bytes(free)} is free")


def _patience(answered: bool) -> Any:
    seconds = os.environ.get("DISSIM_RETRY_SECONDS", str(RETRY_SECONDS))
    if not seconds.isdecimal():
        raise StoreError(f"DISSIM_RETRY_SECONDS must be a whole number; got {seconds!r}")
    backoff = {"init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=5), "base": 2}
    limit = int(seconds) if answered else min(int(seconds), FIRST_CONTACT_SECONDS)
    return {"backoff": backoff, "max_retries": 10_000, "retry_timeout": timedelta(seconds=limit)}


def _reason(error: Exception) -> str:
    """An error's gist. A server's refusal can quote the request, keys and all."""
    text = str(error).partition("\nDebug source")[0].strip()
    if said := re.search(r"<Code>(.*?)</Code>.*?<Message>(.*?)</Message>", text, re.DOTALL):
        text = f"{said[1]}: {said[2]}"
    for name, value in os.environ.items():
        if len(value) >= 8 and re.match(r"(AWS|AZURE|GOOGLE)_.*(KEY|SECRET|TOKEN)", name):
            text = text.replace(value, f"${name}")
    return text.partition("\n")[0]
