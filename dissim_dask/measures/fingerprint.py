"""A digest of objects that is the same in every process, so that a store can tell its input from any other."""

import hashlib
import pickle
from typing import Any

import numpy as np

from dissim_dask.measures.objects import bands, count, is_sparse
from dissim_dask.types import Objects


def fingerprint(objects: Objects, stop: int | None = None) -> str:
    """SHA-256 of the objects in order, or of the first ``stop`` of them."""
    digest = hashlib.sha256()
    for _, band in bands(objects, count(objects) if stop is None else stop):
        _add(digest, band)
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
        _add(digest, sorted(fingerprint([item]) for item in value.items()))
    elif isinstance(value, set | frozenset):  # Their order differs between processes.
        _add(digest, sorted(fingerprint([item]) for item in value))
    elif type(value).__reduce_ex__ is object.__reduce_ex__ and getattr(value, "__dict__", None) is value.__getstate__():
        _add(digest, [type(value).__qualname__, getattr(value, "__dict__", None) or pickle.dumps(value, protocol=5)])
    else:
        digest.update(pickle.dumps(value, protocol=5))
