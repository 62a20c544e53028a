"""Telling paths from URLs."""

import os
import re

from dissim_dask.types import Location


def is_url(location: Location) -> bool:
    """Whether a location is anywhere but in this machine's file system."""
    return bool(re.match(r"(?!file://)\w+://", os.fspath(location)))


def plain(location: Location) -> str:
    """A location as text, with ``file://`` taken off and ``~`` spelt out."""
    return os.path.expanduser(os.fspath(location).removeprefix("file://"))
