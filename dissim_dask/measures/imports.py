"""Finding what ``module:name`` stands for, here and on workers."""

import importlib
import os
import sys
from functools import reduce
from typing import Any

from dissim_dask.errors import InputError


class Folder:
    """A folder to import from. Unpickling it makes a worker look there too."""

    def __init__(self, path: str) -> None:
        self.path = path
        if path not in sys.path:
            sys.path.append(path)  # Last, so that its files never hide a library that is imported later.

    def __reduce__(self) -> tuple[Any, ...]:
        return Folder, (self.path,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Folder) and other.path == self.path


def find(reference: str) -> tuple[Any, Folder]:
    """The object that ``module:name`` or ``path/file.py:name`` names. The current folder is searched first."""
    where, _, attribute = reference.rpartition(":")
    path, module_name = os.path.split(where.removesuffix(".py")) if where.endswith(".py") else ("", where)
    folder = Folder(os.path.abspath(path))
    sys.path.insert(0, folder.path)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise InputError(f"can't import {where!r} for the measure: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder.path)
    try:
        return reduce(getattr, attribute.split("."), module), folder
    except AttributeError:
        raise InputError(f"{getattr(module, '__file__', None) or where} defines no {attribute!r}") from None
