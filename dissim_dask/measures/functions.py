"""Measures made from the user's own functions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, Self

import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from dissim_dask.errors import InputError, PairError
from dissim_dask.kernels.jit import uncached_kernel
from dissim_dask.measures.base import Measure
from dissim_dask.measures.behaviour import function_fingerprint
from dissim_dask.measures.checks import check_flag, finite
from dissim_dask.measures.objects import as_list, count, float_type, is_sparse, take
from dissim_dask.types import Array, Objects

_NOT_FINITE = "is NaN or infinite"


@dataclass(frozen=True)
class Function(Measure):
    """``function(a, b, **keywords)`` for each pair of objects, in Python."""

    is_costly = holds_gil = True

    folder: Any
    """Where the function was imported from. It comes first so that workers look there before they unpickle the rest."""
    function: Callable[..., Any]
    label: str
    symmetric: bool
    keywords: dict[str, Any]
    code: str
    """A digest of the function, so that a store is not resumed with another."""

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.label

    @property
    def is_symmetric(self) -> bool:
        return self.symmetric

    def parameters(self) -> dict[str, Any]:
        plain = {key: value for key, value in self.keywords.items() if _is_plain(value)}
        return {"symmetric": self.symmetric, **plain, "function_code": self.code}

    def collect(self, objects: Objects) -> Objects:
        if is_sparse(objects):
            return objects.tocsr()
        return objects if hasattr(objects, "shape") and hasattr(objects, "dtype") else as_list(objects)

    def result_type(self, *collections: Objects) -> np.dtype[Any]:
        numeric = all(getattr(objects, "dtype", np.dtype(object)).kind in "biuf" for objects in collections)
        return float_type(*collections) if numeric else np.dtype(np.float64)

    def working_type(self, result: np.dtype[Any], *collections: Objects) -> np.dtype[Any]:
        return np.dtype(np.float64)

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        return list(band)

    def tile(self, a: Any, b: Any) -> Array:
        out, function, keywords = np.zeros((len(a), len(b))), self.function, self.keywords
        for i, x in enumerate(a):
            first, values = i if a is b and self.symmetric else 0, []
            try:
                for y in b[first:]:
                    value = function(x, y, **keywords)
                    values.append(value if isinstance(value, float | int) else _number(value))
                out[i, first:] = values
            except Exception as error:
                raise self._failure(i, min(first + len(values), len(b) - 1), error) from error
        return finite(out, _NOT_FINITE)

    def _failure(self, row: int, column: int, error: Exception) -> PairError:
        return PairError(row, column, f"failed in {self.name} with {type(error).__name__}: {error}")


def _is_plain(value: Any) -> bool:
    """Whether a store can record a keyword as it is. Any other counts as part of the function's code."""
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return isinstance(value, str | int | float | None)


def _number(value: Any) -> float:
    single = value.item() if getattr(value, "size", None) == 1 else value
    if isinstance(single, str | bytes) or not hasattr(single, "__float__") or np.ndim(single):
        raise TypeError(f"it returned {value!r:.60}, which is not one real number")
    return float(single)


@dataclass(frozen=True)
class CompiledFunction(Function):
    """A Numba function, called from a compiled loop that releases the GIL."""

    is_costly = holds_gil = False

    arguments: tuple[Any, ...] = ()
    """The keywords and the defaults, by position."""

    def fit(self, *collections: Objects) -> Self:
        bound = signature(self.function).bind(None, None, **self.keywords)
        bound.apply_defaults()
        return replace(self, arguments=tuple(np.array(v) if isinstance(v, list) else v for v in bound.args[2:]))

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        from numba.typed import List

        if isinstance(band, np.ndarray) and band.dtype.kind in "biufcV":
            return np.ascontiguousarray(band)
        items = band.tolist() if isinstance(band, np.ndarray) else list(band)
        try:
            if all(isinstance(item, list | np.ndarray | int | float) for item in items):
                common = np.result_type(*{np.asarray(item).dtype for item in items})
                if not np.ndim(items[0]):
                    return np.array(items, common)
                items = [np.array(item, common, order="C") for item in items]
            return List(items)
        except (NumbaError, TypeError, ValueError) as error:
            raise InputError(
                f"the Numba function {self.name} needs objects of one type that Numba knows, such as arrays or strings"
            ) from error

    def tile(self, a: Any, b: Any) -> Array:
        out, pair = np.zeros((len(a), len(b))), np.full(2, -1)
        try:
            _fill(self.function, a, b, self.arguments, a is b and self.symmetric, pair, out)
        except Exception as error:
            if pair[0] < 0:
                raise InputError(f"Numba can't compile {self.name} for these objects: {error}") from error
            raise self._failure(int(pair[0]), int(pair[1]), error) from error
        return finite(out, _NOT_FINITE)


@uncached_kernel
def _fill(function: Any, a: Any, b: Any, arguments: Any, upper: bool, pair: Array, out: Array) -> None:
    for i in range(len(a)):
        x = a[i]
        for j in range(i if upper else 0, len(b)):
            pair[0], pair[1] = i, j
            out[i, j] = function(x, b[j], *arguments)


@dataclass(frozen=True)
class TileFunction(Function):
    """``function(A, B, **keywords)`` for two bands of objects, which returns their whole tile."""

    is_costly = holds_gil = False

    def parameters(self) -> dict[str, Any]:
        return {"tiled": True, **super().parameters()}

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Any:
        return band

    def tile(self, a: Any, b: Any) -> Array:
        try:
            values = np.asarray(self.function(a, b, **self.keywords))
        except Exception as error:
            raise self._failure(*self._culprit(a, b), error) from error
        if values.shape != (count(a), count(b)) or values.dtype.kind not in "biuf":
            raise InputError(
                f"{self.name} must return real numbers of shape {count(a), count(b)} for bands of so many objects; "
                f"got {values.dtype} of shape {values.shape}"
            )
        return finite(np.array(values, np.float64, order="C"), _NOT_FINITE)

    def _culprit(self, a: Objects, b: Objects) -> tuple[int, int]:
        """A pair that makes the function fail, found by halving the tile."""
        spans = [slice(0, count(a)), slice(0, count(b))]
        for axis in (0, 1):
            while (span := spans[axis]).stop - span.start > 1:
                spans[axis] = slice(span.start, (span.start + span.stop) // 2)
                try:
                    self.function(take(a, spans[0]), take(b, spans[1]), **self.keywords)
                except Exception:
                    continue
                spans[axis] = slice(spans[axis].stop, span.stop)
        return spans[0].start, spans[1].start


def from_function(function: Any, parameters: dict[str, Any], name: str = "", folder: Any = None) -> Function:
    """``symmetric`` and ``tiled`` declare what the function is. Other parameters are passed to it by keyword."""
    keywords = dict(parameters)
    code = function_fingerprint(function, {key: value for key, value in keywords.items() if not _is_plain(value)})
    named = function if hasattr(function, "__qualname__") else type(function)
    name = name or f"{getattr(named, '__module__', None) or 'builtins'}:{named.__qualname__}"
    symmetric, tiled = keywords.pop("symmetric", False), keywords.pop("tiled", False)
    check_flag("symmetric", symmetric)
    check_flag("tiled", tiled)
    if keywords.pop("function_code", code) != code:
        raise InputError(f"{name} has changed since these parameters were recorded")
    try:
        signature(function).bind(None, None, **keywords)
    except TypeError as error:
        call = ", ".join(["a", "b", *(f"{key}=..." for key in keywords)])
        raise InputError(f"{name} can't be called as f({call}): {error}") from None
    except ValueError:  # Some built-in functions have no signature.
        pass
    compiled = is_jitted(function) and not function.targetoptions.get("forceobj")
    kind = TileFunction if tiled else CompiledFunction if compiled else Function
    return kind(folder, function, name, bool(symmetric), keywords, code)
