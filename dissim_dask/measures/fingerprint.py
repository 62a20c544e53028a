"""Digests that are the same in every process, so that a store can tell its input and its measure from any other."""

import dis
import hashlib
import inspect
import pickle
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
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


def function_fingerprint(function: Any, keywords: dict[Any, Any]) -> str:
    """A short digest of a function's code, with the constants, arrays and helpers of its own module that it reads.

    Lists, dicts and whatever it assigns to are taken for state, such as a cache, and left out.
    """
    bound = {key: function_fingerprint(value, {}) if callable(value) else value for key, value in keywords.items()}
    try:
        return fingerprint([_behaviour(function, getattr(function, "__module__", None), set()), bound])[:16]
    except InputError:  # It holds a lock or a connection.
        return fingerprint([getattr(function, "__qualname__", ""), sorted(map(str, keywords))])[:16]


def _behaviour(value: Any, module: str | None, seen: set[int], top: bool = True) -> Any:
    def each(values: Any) -> list[Any]:
        return [_behaviour(item, module, seen, top=False) for item in values]

    if isinstance(value, str | bytes | int | float | frozenset | np.generic | np.ndarray):
        return value
    if isinstance(value, tuple):
        return each(value)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, each(value.co_consts)]
    if not callable(value) or id(value) in seen:
        return None
    seen.add(id(value))
    if isinstance(value, partial):
        return function_fingerprint(value.func, dict(enumerate(value.args)) | value.keywords)
    value = inspect.unwrap(value)  # Also finds the source of a Numba function.
    if isinstance(value, FunctionType) and value.__module__ == module:
        return each([value.__code__, value.__defaults__, *(value.__kwdefaults__ or {}).values(), *_read_by(value)])
    if top and not isinstance(value, type):  # An object with ``__call__``, or a method, and that object's attributes.
        owner, method = getattr(value, "__self__", value), getattr(value, "__func__", type(value).__call__)
        return each([method, *(() if inspect.ismodule(owner) else getattr(owner, "__dict__", {}).values())])
    return getattr(value, "__qualname__", type(value).__qualname__)


def _read_by(function: FunctionType) -> Iterator[Any]:
    """The global and enclosing variables that a function reads and never assigns."""
    codes = [function.__code__]
    instructions: list[dis.Instruction] = []
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        instructions += dis.get_instructions(code)
    read = {step.argval for step in instructions if step.opname == "LOAD_GLOBAL"}
    written = {step.argval for step in instructions if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    yield from (function.__globals__.get(name) for name in sorted(read - written))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        if name not in written:
            with suppress(ValueError):  # The variable is not assigned yet.
                yield cell.cell_contents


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
