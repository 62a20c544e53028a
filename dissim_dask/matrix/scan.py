"""Reading a matrix once for any number of reductions."""

from collections.abc import Callable, Generator
from itertools import islice
from typing import Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.execution.blas import serial_blas
from dissim_dask.execution.grid import Grid, Group
from dissim_dask.execution.tasks import Tasks
from dissim_dask.kernels.transpose import transposed
from dissim_dask.matrix.source import Source
from dissim_dask.types import Array


class Tile:
    """The entries at ``rows`` and ``columns``. If ``diagonal``, each row meets itself on the tile's own diagonal."""

    def __init__(self, view: Array, rows: slice, columns: slice, diagonal: bool, twin: "Tile | None" = None) -> None:
        self.view = view
        """The entries in whatever layout they came, which is all that BLAS and NumPy need."""
        self.rows, self.columns, self.diagonal, self._twin = rows, columns, diagonal, twin
        self._derived: dict[Any, Array] = {}

    @cached_property
    def values(self) -> Array:
        """The entries in C order, for compiled loops."""
        return transposed(self._twin.view) if self._twin else np.ascontiguousarray(self.view)

    def derived(self, function: Callable[..., Array], *args: Any) -> Array:
        """``function(entries, *args)`` for an elementwise function, computed once for all reductions and sides."""
        if self._twin:
            return self._twin.derived(function, *args).T
        if (function, args) not in self._derived:
            self._derived[function, args] = function(self.view, *args)
        return self._derived[function, args]


class Reduction:
    """Something learnt about each row from all of its entries.

    A partial result belongs to one band of rows. Every band meets its tiles in order of their columns, whichever
    triangle they were read from, and in groups that don't depend on the number of workers. The defaults suit sums.

    >>> import dissim_dask as dissim
    >>> class Largest(Reduction):
    ...     def map(self, tile): return tile.view.max(axis=1)
    ...     def merge(self, left, right): return np.maximum(left, right)
    >>> dissim.pairwise([[0], [1], [5]], tile=2).scan(Largest())
    [array([5., 4., 5.])]
    """

    def map(self, tile: Tile) -> Any:
        raise NotImplementedError

    def merge(self, left: Any, right: Any) -> Any:
        """Join two partial results of one band. Either may be changed."""
        left += right
        return left

    def fold(self, partial: Any, tile: Tile) -> Any:
        """Take in one more tile. Override this where knowing the result so far saves work."""
        return self.merge(partial, self.map(tile))

    def finish(self, bands: list[Any]) -> Any:
        return np.concatenate(bands)


Partials = dict[int, list[Any]]


def scan(source: Source, *reductions: Reduction, name: str = "scan_tiles", finite: bool = True) -> list[Any]:
    """The result of each reduction, in one pass. NaN and infinite entries are refused unless ``finite`` is false."""
    grid = source.grid()
    groups = grid.groups(quick=source.quick)
    shared = (source, (grid, reductions, finite))
    bands: Partials = {}
    for partials in Tasks(name, _fold, shared, groups, list(map(grid.pairs, groups)), source.placement).in_order():
        for band, new in partials.items():
            bands[band] = [r.merge(*both) for r, *both in zip(reductions, bands[band], new)] if band in bands else new
    return [reduction.finish([bands[i][k] for i in range(len(bands))]) for k, reduction in enumerate(reductions)]


def _fold(source: Source, work: tuple[Grid, tuple[Reduction, ...], bool], group: Group) -> Partials:
    grid, reductions, finite = work
    partials: Partials = {}

    def present(band: int, tile: Tile) -> None:
        if band in partials:
            partials[band] = [reduction.fold(old, tile) for reduction, old in zip(reductions, partials[band])]
        else:
            partials[band] = [reduction.map(tile) for reduction in reductions]

    for i, j in group:
        rows, columns = grid.slices(i, j)
        values = source.finite_block(rows, columns) if finite else source.block(rows, columns)
        tile = Tile(values, rows, columns, source.same_objects and i == j)
        present(i, tile)
        if grid.symmetric and i != j:
            present(j, Tile(values.T, columns, rows, False, tile))
    return partials


Rider = Generator[list[Reduction], list[Any], Any]
"""An analysis of many passes. It yields the reductions for each, is sent their results, and returns its own."""


@serial_blas()  # The riders' own products are small, and idle BLAS threads spin against the next pass.
def ride(source: Source, *riders: Rider, name: str) -> list[Any]:
    """The result of each rider. They share passes, so together they take as many as the longest."""
    results: list[Any] = [None] * len(riders)
    answers: dict[int, Any] = dict.fromkeys(range(len(riders)))
    while True:
        asked = {}
        for position, answer in answers.items():
            try:
                asked[position] = riders[position].send(answer)
            except StopIteration as stop:
                results[position] = stop.value
        if not asked:
            return results
        reductions = [reduction for each in asked.values() for reduction in each]
        found = iter(scan(source, *reductions, name=name) if reductions else ())
        answers = {position: list(islice(found, len(each))) for position, each in asked.items()}
