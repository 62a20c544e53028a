"""A digest of what a user's function does, so that a store is not resumed with another."""

import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.measures.fingerprint import fingerprint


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
