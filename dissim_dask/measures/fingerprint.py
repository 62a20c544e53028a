"""Digests that are the same in every process, so that a store can tell its input from any other."""

import hashlib
import pickle
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.measures.objects import bands, count, is_sparse
from dissim_dask.types import Objects


def fingerprint(objects: Objects, stop: int | None = None) -> str:
    """SHA-256 of the objects in order, or of the first ``stop`` of them."""
    digest = hashlib.sha256()
    for _, band in bands(objects, count(objects) if stop is None else stop):
        before = digest.copy()
        try:
            _add(digest, band)
        except (RecursionError, pickle.PicklingError, TypeError, AttributeError):  # Cycles, or local classes.
            digest = before
            digest.update(_pickled(band))
    return digest.hexdigest()


def _pickled(objects: Objects) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(objects, protocol=5)
    except Exception as error:
        raise InputError(f"a store records a digest of the objects, which needs them to pickle: {error}") from error


def _digest_of(value: Any) -> str:
    digest = hashlib.sha256()
    _add(digest, [value])
    return digest.hexdigest()


def _add(digest: Any, value: Any) -> None:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        digest.update(f"{value.dtype.str}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8))
    elif isinstance(value, str | bytes | int | float | None):
        digest.update(f"{value!r},".encode())
    elif isinstance(value, np.ndarray | np.generic):
        _add(digest, value.tolist())
    elif is_sparse(value):
        rows = value.tocsr().sorted_indices()
        _add(digest, [rows.shape, rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data])
    elif isinstance(value, list | tuple):
        digest.update(f"[{len(value)}".encode())
        for item in value:
            _add(digest, item)
    elif isinstance(value, dict):
        _add(digest, sorted(map(_digest_of, value.items())))
    elif isinstance(value, set | frozenset):  # Their order differs between processes.
        _add(digest, sorted(map(_digest_of, value)))
    elif type(value).__reduce_ex__ is object.__reduce_ex__ and getattr(value, "__dict__", None) is value.__getstate__():
        _add(digest, [type(value).__qualname__, getattr(value, "__dict__", None) or pickle.dumps(value, protocol=5)])
    else:
        digest.update(pickle.dumps(value, protocol=5))
