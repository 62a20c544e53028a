"""Vectors held in registers, for Numba kernels.

LLVM keeps an accumulator in registers only if it is a value and not an array. A ``Vector`` is such a value: a few
machine vectors side by side, one lane per pair of objects. Lanes never mix, so results don't depend on the width.
Arithmetic operators, ``abs``, ``min`` and ``max`` work on two vectors, or on a vector and a number.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

from dissim_dask.types import Array

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
VECTOR_BYTES = 256 if "+avx512f" in _FEATURES else 64
"""Four accumulators of this size fill half of the register file."""


def lanes(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        self.count = VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


def address(context: Any, builder: Any, kind: Any, array: Any, indices: list[Any], pointee: Any) -> Any:
    """A pointer to ``array[indices]``, typed as ``pointee``."""
    view = context.make_array(kind)(context, builder, array)
    return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, view, indices), pointee.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(cgutils.int32_t, vector.count), None))


def _indices(context: Any, builder: Any, index: Any, kind: Any) -> list[Any]:
    return [context.cast(builder, i, t, types.intp) for i, t in zip(cgutils.unpack_tuple(builder, index), kind)]


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at ``array[index]``, with ``index`` a tuple. Bounds are not checked."""
    vector = Vector(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        where = _indices(context, builder, args[1], index)
        return builder.load(address(context, builder, array, args[0], where, context.get_value_type(vector)), align=1)

    return vector(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector from ``array[index]`` on. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        where = _indices(context, builder, args[1], index)
        builder.store(args[2], address(context, builder, array, args[0], where, args[2].type), align=1)

    return (types.void(array, index, value), generate) if value == Vector(array.dtype) else None


@intrinsic
def splat(_: Any, like: Any, value: Any) -> Any:
    """``value`` in every lane, with the element type of the array or vector ``like``."""
    vector = Vector(like.dtype)
    return vector(like, value), lambda context, builder, _, args: _as_vector(context, builder, args[1], value, vector)


@intrinsic
def at_most(_: Any, vector: Any, bound: Any) -> Any:
    """An integer with a bit set for each lane that is no larger than a number, the first lane lowest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.fcmp_ordered("<=", args[0], _as_vector(context, builder, args[1], bound, vector))
        return builder.zext(builder.bitcast(mask, ir.IntType(vector.count)), ir.IntType(64))

    return types.int64(vector, bound), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda context, builder, _, args: builder.cttz(args[0], cgutils.true_bit)


def lanewise(emit: Callable[..., Any]) -> Any:
    """Turn ``emit(builder, *vectors)`` into a function of one tuple of vectors and numbers."""

    @intrinsic
    def apply(_: Any, operands: Any) -> Any:
        vector = next(kind for kind in operands if isinstance(kind, Vector))

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = zip(cgutils.unpack_tuple(builder, args[0]), operands)
            return emit(builder, *(_as_vector(context, builder, value, kind, vector) for value, kind in values))

        return vector(operands), generate

    return apply


def llvm_function(name: str) -> Callable[..., Any]:
    """An emitter of the LLVM intrinsic of this name."""

    def emit(builder: Any, *args: Any) -> Any:
        kind = args[0].type
        full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * len(args)), full_name)
        return builder.call(function, args)

    return emit


def _unary(function: Any, emit: Callable[..., Any]) -> None:
    apply = lanewise(emit)
    overload(function)(lambda a: (lambda a: apply((a,))) if isinstance(a, Vector) else None)


def _binary(function: Any, emit: Callable[..., Any]) -> None:
    apply = lanewise(emit)
    overload(function)(lambda a, b: (lambda a, b: apply((a, b))) if Vector in (type(a), type(b)) else None)


_unary(abs, llvm_function("fabs"))
_unary(np.floor, llvm_function("floor"))
_unary(np.sqrt, llvm_function("sqrt"))
_binary(operator.add, ir.IRBuilder.fadd)
_binary(operator.sub, ir.IRBuilder.fsub)
_binary(operator.mul, ir.IRBuilder.fmul)
_binary(operator.truediv, ir.IRBuilder.fdiv)
_binary(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_binary(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))

multiply_add = lanewise(llvm_function("fmuladd"))
"""``multiply_add((a, b, c))`` is ``a * b + c`` in one instruction."""

if_less = lanewise(
    lambda builder, a, b, then, otherwise: builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)
)
"""``if_less((a, b, then, otherwise))`` is ``then`` in the lanes where ``a < b``, and ``otherwise`` in the rest."""
