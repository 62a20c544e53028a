"""k-medoids: the k objects with the least summed dissimilarity from every object to its nearest one.

It swaps medoids for other objects until no single swap helps, as PAM does. All k swaps of a candidate are priced
together from each object's two nearest medoids, as in Schubert and Rousseeuw's FasterPAM, and here for a strip of
candidates at once, so that the work vectorises and a store is read a band of columns at a time.
"""

from itertools import cycle

import numpy as np

from dissim_dask.execution.tasks import Placement, Tasks
from dissim_dask.kernels.jit import inlined, kernel
from dissim_dask.learning.partition import Partition
from dissim_dask.learning.reading import BLOCK_BYTES, check_not_negative, in_memory, read
from dissim_dask.matrix.core import Matrix
from dissim_dask.ranges import slices
from dissim_dask.types import Array

STRIP = 512
SMALL, SMALL_STARTS = 1000, 10
"""Up to this many objects get this many starts: they cost little, and local optima differ most among few objects."""
PROGRESS = 1e-12
"""A swap must lower the loss by this share, so that round-off can't make it cycle."""


def k_medoids(D: Matrix, k: int, rng: np.random.Generator, starts: int | None = None) -> Partition:
    D = D.for_many_passes()
    starts = starts or (SMALL_STARTS if len(D) <= SMALL else 1)
    drawn = [rng.choice(len(D), k, replace=False) for _ in range(starts)]
    if in_memory(D) is None:  # The reads are what is spread over the workers.
        found = [_descend(D, medoids) for medoids in drawn]
    else:
        found = list(Tasks("swap_medoids", _descend, (D,), drawn, placement=Placement.DRIVER).in_order())
    return min(found, key=lambda partition: partition.value)


def _descend(D: Matrix, medoids: Array) -> Partition:
    n, array = len(D), in_memory(D)
    whole = array is not None and array.flags.c_contiguous
    width = STRIP if whole else max(1, min(D.source.tile, 2 * BLOCK_BYTES // (n * D.dtype.itemsize)))
    columns = np.array(read(D, columns=medoids), order="C")
    ranks, gaps = np.zeros((n, 2), np.int32), np.empty((n, 2))
    _rank_all(columns, ranks, gaps)
    bands, settled = slices(n, width), 0
    for band in cycle(bands):
        values, offset = (array, 0) if whole else (np.ascontiguousarray(read(D, columns=band)), band.start)
        swaps = _improve(values, offset, band.start - offset, band.stop - offset, medoids, columns, ranks, gaps)
        if swaps < 0:
            read(D, columns=band)  # Names the entry that isn't finite.
        settled = 1 if swaps > 0 else settled + 1
        if settled == len(bands):
            break
    check_not_negative(columns)
    labels = columns.argmin(axis=1)
    labels[medoids] = np.arange(len(medoids))  # Twins would empty a cluster.
    return Partition(labels, "loss", float(gaps[:, 0].sum()), medoids)


@inlined
def _rank(columns: Array, i: int, ranks: Array, gaps: Array) -> None:
    gaps[i, 0] = gaps[i, 1] = np.inf
    for slot in range(columns.shape[1]):
        _offer(columns[i, slot], slot, i, ranks, gaps)


@inlined
def _offer(value: float, slot: int, i: int, ranks: Array, gaps: Array) -> None:
    if value < gaps[i, 0]:
        gaps[i, 1], ranks[i, 1] = gaps[i, 0], ranks[i, 0]
        gaps[i, 0], ranks[i, 0] = value, slot
    elif value < gaps[i, 1]:
        gaps[i, 1], ranks[i, 1] = value, slot


@kernel
def _rank_all(columns: Array, ranks: Array, gaps: Array) -> None:
    """Each object's nearest and second nearest medoid, and its dissimilarities to them."""
    for i in range(len(columns)):
        _rank(columns, i, ranks, gaps)


@kernel
def _prices(values: Array, first: int, last: int, k: int, ranks: Array, gaps: Array) -> Array:
    """The change in loss from swapping each medoid (rows) for each candidate in a strip (columns)."""
    prices, shared = np.zeros((k, last - first)), np.zeros(last - first)
    for i in range(len(values)):
        row, own, near, second = values[i, first:last], prices[ranks[i, 0]], gaps[i, 0], gaps[i, 1]
        for c in range(len(row)):
            change = row[c] - near
            saved = change if change < 0 else change * 0  # The product keeps a NaN or an infinity visible.
            shared[c] += saved
            own[c] += min(change - saved, second - near)
    for slot in range(k):
        for c in range(last - first):
            prices[slot, c] += shared[c]
    return prices


@kernel
def _improve(
    values: Array, offset: int, first: int, last: int, medoids: Array, columns: Array, ranks: Array, gaps: Array
) -> int:
    """Swap until no candidate from ``first`` to ``last`` helps. The number of swaps, or -1 for a non-finite entry."""
    k, swaps, before = len(medoids), 0, -1
    while swaps > before:
        before, least = swaps, 0.0
        for i in range(len(gaps)):
            least -= PROGRESS * abs(gaps[i, 0])
        prices = _prices(values, first, last, k, ranks, gaps)
        for c in range(last - first):
            if not np.isfinite(prices[0, c]):
                return -1
        for medoid in medoids:
            if first <= medoid - offset < last:
                prices[:, medoid - offset - first] = np.inf
        # Each medoid's best candidate is priced again before its swap, as earlier swaps change what it is worth.
        for slot in range(k):
            c = first + prices[slot].argmin()
            if prices[slot, c - first] >= least or _price(values, c, slot, ranks, gaps) >= least:
                continue
            medoids[slot], prices[:, c - first], swaps = c + offset, np.inf, swaps + 1
            for i in range(len(values)):
                columns[i, slot] = values[i, c]
                if ranks[i, 0] == slot or ranks[i, 1] == slot:
                    _rank(columns, i, ranks, gaps)
                else:
                    _offer(values[i, c], slot, i, ranks, gaps)
    return swaps


@inlined
def _price(values: Array, c: int, slot: int, ranks: Array, gaps: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += min(values[i, c], gaps[i, 1] if ranks[i, 0] == slot else gaps[i, 0]) - gaps[i, 0]
    return total
