"""Bringing a whole source into one array."""

import numpy as np

from dissim_dask.execution.grid import Grid, Group
from dissim_dask.execution.memory import check_memory
from dissim_dask.execution.tasks import Tasks
from dissim_dask.kernels.transpose import transposed
from dissim_dask.matrix.source import Source
from dissim_dask.types import Array


def gather(source: Source) -> Array:
    """A new array of all entries."""
    height, width = source.shape
    advice = "store it with to_zarr, or select part of it"
    check_memory(height * width * source.dtype.itemsize, f"a {height} x {width} matrix", advice)
    out = np.empty(source.shape, source.dtype)
    grid = source.grid()
    groups = grid.groups()
    weights = list(map(grid.pairs, groups))
    direct = Tasks("compute_tiles", _fill, (source, grid, out), groups, weights, source.placement)
    if direct.share_memory():
        for _ in direct.as_completed():
            pass
        return out
    remote = Tasks("compute_tiles", _tiles, (source, grid), groups, weights, source.placement)
    for position, tiles in remote.as_completed(ordered=True):
        for (i, j), values in zip(groups[position], tiles):
            _place(out, grid, i, j, values)
    return out


def _tiles(source: Source, grid: Grid, group: Group) -> list[Array]:
    return [source.block(*grid.slices(i, j)) for i, j in group]


def _fill(source: Source, grid: Grid, out: Array, group: Group) -> None:
    for i, j in group:
        _place(out, grid, i, j, source.block(*grid.slices(i, j)))


def _place(out: Array, grid: Grid, i: int, j: int, values: Array) -> None:
    rows, columns = grid.slices(i, j)
    out[rows, columns] = values
    if grid.symmetric and i != j:
        transposed(values, out[columns, rows])
