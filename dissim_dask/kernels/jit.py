"""The one home of Numba's options.

Kernels are serial and release the GIL: tasks supply all parallelism. Numba drops a cached kernel only when the file
that defines it changes, so after editing something that kernels elsewhere inline, run ``make clean``.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any], *, name: str = "", reorder: bool = False) -> Callable[..., Any]:
    """Compile on first use, and cache across processes where a folder is writable.

    Closures made by one factory each need their own ``name``, or they share a cache entry and a symbol.
    """
    if name:
        function.__name__ = function.__qualname__ = name
    options = _OPTIONS | {"fastmath": {"reassoc", "contract", "nsz"} if reorder else False}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the home folder is writable.
        return numba.njit(**options)(function)


def uncached_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that takes a user's compiled function, whose type no other process could match."""
    return numba.njit(**_OPTIONS)(function)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose sums may be reordered, so that they vectorise."""
    return kernel(function, reorder=True)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A plain function that kernels may call or close over, at no cost and without losing their cache."""
    return register_jitable(forceinline=True, error_model="numpy")(function)
