"""Measures that count the features in which two objects differ. True-or-false features are packed into bits."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.kernels.functions import differing_bits
from dissim_dask.kernels.jit import inlined, kernel
from dissim_dask.kernels.simd import if_less
from dissim_dask.measures.base import INTERNAL
from dissim_dask.measures.elementwise import Band, loop_nest, pack
from dissim_dask.measures.norms import norm
from dissim_dask.measures.sparse import canonical, pack_sparse
from dissim_dask.measures.vectors import VectorMeasure, dense, width
from dissim_dask.types import Array, Objects


@inlined
def _count_bits(total: Any, x: Any, y: Any, extra: Any) -> Any:
    return total + differing_bits((x, y))


@inlined
def _count_values(total: Any, x: Any, y: Any, extra: Any) -> Any:
    return if_less((0, abs(x - y), total + 1, total))


_bits = loop_nest("differing_bits", _count_bits)
_values = loop_nest("differing_values", _count_values)


def _pack_bits(present: Array, dtype: np.dtype[Any]) -> Band:
    """The nest moves floating-point words without arithmetic, so each can carry any bits."""
    octets = np.packbits(present, axis=1)
    words = np.zeros((len(octets), -(-octets.shape[1] // dtype.itemsize)), dtype)
    words.view(np.uint8)[:, : octets.shape[1]] = octets
    return pack(words, dtype)


@dataclass(frozen=True)
class Hamming(VectorMeasure):
    """The share of features that differ.

    Strings of one length, such as aligned sequences, count as vectors of characters.

    >>> import dissim_dask as dissim
    >>> float(dissim.pairwise(["ACGT", "ACCT"], measure="hamming")[0, 1])
    0.25
    """

    name = "hamming"
    takes = "vectors, strings"

    features: int = field(default=0, metadata=INTERNAL, repr=False)
    binary: bool = field(default=False, metadata=INTERNAL, repr=False)

    def collect(self, objects: Objects) -> Objects:
        if isinstance(objects, list | tuple | np.ndarray) and len(objects) and all(isinstance(s, str) for s in objects):
            if len(lengths := sorted(set(map(len, objects)))) > 1:
                raise InputError(
                    f"hamming needs strings of one length; got {lengths[0]} to {lengths[-1]}. levenshtein takes any"
                )
            codes = np.frombuffer("".join(objects).encode("utf-32-le", "surrogatepass"), "<u4")
            objects = codes.reshape(len(objects), lengths[0]).astype(np.float32)
        return super().collect(objects)

    def fit(self, *collections: Objects) -> Self:
        binary = all(objects.dtype == bool for objects in collections)
        return replace(super().fit(*collections), features=width(collections[0]), binary=binary)

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Band:
        return _pack_bits(dense(band), dtype) if self.binary else super().prepare(band, dtype)

    def tile(self, a: Band, b: Band) -> Array:
        return (_bits if self.binary else _values)(a, b, self.features)


class Sets(NamedTuple):
    band: Any
    sizes: Array


@dataclass(frozen=True)
class Jaccard(VectorMeasure):
    """Of the features that either object has, the share that only one has.

    Any value but zero counts as present. Two objects that have nothing are at 0.
    """

    name = "jaccard"
    stays_sparse = True

    def fits_float32(self, objects: Objects, headroom: float = 1.0) -> bool:
        return True

    def prepare(self, band: Objects, dtype: np.dtype[Any]) -> Sets:
        if self.sparse:
            rows = canonical(band)
            rows.data[:] = 1
            return Sets(pack_sparse(rows), np.diff(rows.indptr).astype(dtype))
        present = dense(band).astype(bool, copy=False)
        return Sets(_pack_bits(present, dtype), np.count_nonzero(present, axis=1).astype(dtype))

    def tile(self, a: Sets, b: Sets) -> Array:
        values = norm(a.band, b.band, 1) if self.sparse else _bits(a.band, b.band)
        _divide_by_union(values, a.sizes, b.sizes)
        return values


@kernel
def _divide_by_union(differing: Array, a: Array, b: Array) -> None:
    least = a.dtype.type(1)
    for i in range(len(a)):
        size = a[i]
        for j in range(len(b)):
            differing[i, j] = (differing[i, j] + differing[i, j]) / max(size + b[j] + differing[i, j], least)
