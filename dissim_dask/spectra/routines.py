"""Calling BLAS and LAPACK by address.

SciPy's wrappers hold the GIL and copy a part of an array. NumPy's hold it for small matrices, and widen float32.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg.cython_lapack  # noqa: F401  Loaded now, so that the limit on BLAS threads covers its library.
from numba.extending import get_cython_function_address

from dissim_dask.errors import DissimError


def blas(name: str, *arguments: Any) -> None:
    """``name`` lacks its first letter, which follows the arrays' type. An array stands for where it starts."""
    _call("blas", name, arguments)


def lapack(name: str, *arguments: Any) -> None:
    """As ``blas``, and without the last argument, which reports failure."""
    failure = ctypes.c_int()
    _call("lapack", name, (*arguments, ctypes.byref(failure)))
    if failure.value:
        raise DissimError(f"LAPACK's {name} failed with code {failure.value}")


def _call(library: str, name: str, arguments: tuple[Any, ...]) -> None:
    single = next(each for each in arguments if isinstance(each, np.ndarray)).dtype == np.float32
    kinds = {int: ctypes.c_int, float: ctypes.c_float if single else ctypes.c_double}
    plain = [ctypes.byref(kinds[type(each)](each)) if type(each) in kinds else each for each in arguments]
    pointers = [each.ctypes.data if isinstance(each, np.ndarray) else each for each in plain]
    _routine(library, "ds"[single] + name, len(pointers))(*pointers)


@cache
def _routine(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)
