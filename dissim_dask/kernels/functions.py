"""Functions of vectors that no instruction computes. Like all of ``lanewise``, each takes one tuple of operands."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from dissim_dask.kernels.jit import inlined
from dissim_dask.kernels.simd import if_less, lanewise, llvm_function, multiply_add
from dissim_dask.types import Array

_TOLERANCES = {32: 4e-7, 64: 5e-13}


def _format(vector: Any) -> np.finfo[Any]:
    return np.finfo(np.float32 if isinstance(vector.type.element, ir.FloatType) else np.float64)


def _bits(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(ir.IntType(_format(vector).bits), vector.type.count))


def _constant(like: Any, value: float) -> Any:
    return ir.Constant(like.type, [value] * like.type.count)


@cache
def _coefficients(function: Callable[[Array], Array], low: float, high: float, tolerance: float) -> list[float]:
    """Of the shortest polynomial within the relative tolerance, highest power first, by Lawson's iteration."""
    from numpy.polynomial import Chebyshev, Polynomial, chebyshev

    nodes = chebyshev.chebpts1(200)
    values = function(low + (high - low) * (nodes + 1) / 2)
    for degree in range(1, 40):
        basis, weights = chebyshev.chebvander(nodes, degree) / values[:, None], np.ones(len(nodes))
        for _ in range(12):
            fit = np.linalg.lstsq(basis * weights[:, None], weights)[0]
            errors = np.abs(basis @ fit - 1)
            if errors.max() < tolerance:
                return Chebyshev(fit, [low, high]).convert(kind=Polynomial).coef[::-1].tolist()
            weights *= np.sqrt(errors / errors.max())
    raise ValueError(f"no short polynomial is within {tolerance}")


def approximation(function: Callable[[Array], Array], low: float, high: float, tolerance: float = 0.0) -> Any:
    """A NumPy function with no zero in the range, as a polynomial fitted when a kernel is compiled.

    The relative ``tolerance`` is by default near the precision of the vector's type.
    """

    def emit(builder: Any, x: Any) -> Any:
        coefficients = _coefficients(function, low, high, tolerance or _TOLERANCES[_format(x).bits])
        total, *rest = (_constant(x, coefficient) for coefficient in coefficients)
        for coefficient in rest:
            total = llvm_function("fmuladd")(builder, total, x, coefficient)
        return total

    return lanewise(emit)


@lanewise
def differing_bits(builder: Any, x: Any, y: Any) -> Any:
    """In how many bits the lanes of two vectors differ."""
    differing = builder.xor(_bits(builder, x), _bits(builder, y))
    return builder.sitofp(llvm_function("ctpop")(builder, differing), x.type)


@lanewise
def _exponent(builder: Any, x: Any) -> Any:
    """``floor(log2(x))`` of a normal positive number."""
    bits, layout = _bits(builder, x), _format(x)
    biased = builder.lshr(bits, _constant(bits, layout.nmant))
    return builder.sitofp(builder.sub(biased, _constant(bits, layout.maxexp - 1)), x.type)


@lanewise
def _two_to_the(builder: Any, whole: Any) -> Any:
    """Zero where the power would not be a normal number."""
    bits, layout = _bits(builder, whole), _format(whole)
    least = _constant(whole, float(1 - layout.maxexp))
    whole = builder.select(builder.fcmp_ordered(">", whole, least), whole, least)
    biased = builder.fptosi(builder.fsub(whole, least), bits.type)
    return builder.bitcast(builder.shl(biased, _constant(bits, layout.nmant)), whole.type)


_log2_over = approximation(lambda t: np.log1p(t) / (t * np.log(2)), -0.3, 0.42)
_exp2_over = approximation(lambda t: np.expm1(t * np.log(2)) / t, 0, 1)


@inlined
def power(x: Any, p: Any) -> Any:
    """``x ** p`` for x from 0 to 1 and positive p. NaN gives 0."""
    exponent = _exponent((x * 1.4142135623730951,))
    excess = x * _two_to_the((0 - exponent,)) - 1
    logarithm = multiply_add((excess, _log2_over((excess,)), exponent)) * p
    whole = np.floor(logarithm)
    fraction = logarithm - whole
    return if_less((0, x, multiply_add((fraction, _exp2_over((fraction,)), 1)) * _two_to_the((whole,)), 0))
