"""Writing a file whole or not at all, and never over a user's own."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dissim_dask.errors import InputError
from dissim_dask.types import Location


def check_free(path: Location | None, overwrite: bool) -> None:
    """Call this before long work whose result goes to ``path``."""
    if path is not None and os.path.isdir(path):
        raise InputError(f"{path} is a folder; name a file")
    if path is not None and not overwrite and os.path.lexists(path):
        raise InputError(f"{path} exists, and is left as it is; choose another name, or ask to overwrite it")


@contextmanager
def new_file(path: Location, overwrite: bool = False) -> Iterator[Path]:
    """A temporary path with the same suffixes, which becomes ``path`` if the block succeeds."""
    check_free(path, overwrite)
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
