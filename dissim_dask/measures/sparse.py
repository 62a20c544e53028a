"""Summed differences between sparse rows, in time and memory that follow the stored values and not the width.

A pair's sum is what the two rows give alone, less a correction for each column they share. Where that cancels, the
pair is summed directly.
"""

from typing import Any, NamedTuple

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.measures.objects import is_sparse
from dissim_dask.types import Array, Objects

CANCELLED = 1e-3


class SparseBand(NamedTuple):
    size: int
    starts: Array
    """Where each row begins in ``columns`` and ``values``, and where the last ends."""
    columns: Array
    values: Array
    used: Array
    """The distinct columns, in order."""
    heads: Array
    """Where each used column begins in ``owners`` and ``by_column``, and where the last ends."""
    owners: Array
    by_column: Array

    def negated(self) -> "SparseBand":
        return self._replace(values=-self.values, by_column=-self.by_column)


def canonical(band: Objects) -> Any:
    """A float64 CSR copy with sorted columns, none repeated, and no stored zero."""
    from scipy.sparse import csr_array

    rows = csr_array(band if is_sparse(band) else band.reshape(len(band), -1).astype(float), copy=True)
    rows = rows.astype(np.float64, copy=False)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def by_row(function: np.ufunc, rows: Any, values: Array) -> Array:
    """``function`` folded over each row's share of ``values``. A row that stores nothing gives 0."""
    filled, out = np.diff(rows.indptr) > 0, np.zeros(rows.shape[0])
    out[filled] = function.reduceat(values, rows.indptr[:-1][filled])
    return out


def pack_sparse(rows: Any) -> SparseBand:
    """From ``canonical`` rows."""
    size, starts, columns = rows.shape[0], rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
    owners = np.repeat(np.arange(size, dtype=np.uint32), np.diff(starts))
    order = np.argsort(columns)
    heads = np.flatnonzero(np.diff(columns[order], prepend=-1, append=-2) != 0).astype(np.uintp)
    used = columns[order[heads[:-1]]]
    return SparseBand(size, starts, columns, rows.data, used, heads, owners[order], rows.data[order])


def summed_differences(a: SparseBand, b: SparseBand, squared: bool, divisor: float = 1.0, root: bool = False) -> Array:
    out = np.zeros((a.size, b.size))
    _fill(a, b, squared, 1 / divisor, root, out)
    return out


@kernel
def _fill(a: SparseBand, b: SparseBand, squared: bool, scale: float, root: bool, out: Array) -> None:
    shared, found, s, t = np.empty((len(a.used) + 1, 2), np.uintp), 0, 0, 0
    while s < len(a.used) and t < len(b.used):  # With no branch inside, which would be a toss-up.
        here, there = a.used[s], b.used[t]
        shared[found, 0], shared[found, 1] = s, t
        found, s, t = found + (here == there), s + (here <= there), t + (there <= here)
    one = np.uintp(1)
    for column in range(found):
        left, right = shared[column, 0], shared[column, 1]
        for k in range(a.heads[left], a.heads[left + one]):
            x, owner = a.by_column[k], a.owners[k]
            for m in range(b.heads[right], b.heads[right + one]):
                y = b.by_column[m]
                out[owner, b.owners[m]] += x * y if squared else max(min(x, y), -max(x, y), 0.0)
    own, others = _alone(a.starts, a.values, squared), _alone(b.starts, b.values, squared)
    for i in range(a.size):
        line, alone, doubtful = out[i], own[i], False
        for j in range(b.size):
            line[j] = (alone + others[j]) - 2 * line[j]
            doubtful |= line[j] < CANCELLED * (alone + others[j])
        for j in range(b.size if doubtful else 0):
            if line[j] < CANCELLED * (alone + others[j]):
                line[j] = _direct(a, i, b, j, squared)
        for j in range(b.size):
            line[j] = np.sqrt(line[j] * scale) if root else line[j] * scale


@kernel
def _alone(starts: Array, values: Array, squared: bool) -> Array:
    sums = np.zeros(len(starts) - 1)
    for i in range(len(sums)):
        for k in range(starts[i], starts[i + 1]):
            sums[i] += values[k] * values[k] if squared else abs(values[k])
    return sums


@kernel
def _direct(a: SparseBand, i: int, b: SparseBand, j: int, squared: bool) -> float:
    k, m, total, beyond = a.starts[i], b.starts[j], 0.0, 1 << 62
    while k < a.starts[i + 1] or m < b.starts[j + 1]:
        here = a.columns[k] if k < a.starts[i + 1] else beyond
        there = b.columns[m] if m < b.starts[j + 1] else beyond
        difference = (a.values[k] if here <= there else 0.0) - (b.values[m] if there <= here else 0.0)
        total += difference * difference if squared else abs(difference)
        k, m = k + (here <= there), m + (there <= here)
    return total
