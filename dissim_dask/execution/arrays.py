"""A matrix as a Dask array."""

import uuid
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import DataNode, Task, TaskRef

from dissim_dask.execution.grid import Grid
from dissim_dask.execution.tasks import active_client, call
from dissim_dask.types import Array, Index


def tiled_array(block: Callable[[slice, slice], Array], grid: Grid, dtype: np.dtype[Any]) -> da.Array:
    """One task per tile. Below the diagonal of a symmetric matrix the task only transposes its mirror image."""
    token = uuid.uuid4().hex
    name, reader = f"matrix_tile-{token}", f"matrix_source-{token}"
    graph: dict[Any, Any] = {reader: DataNode(reader, block)}
    for i, j in np.ndindex(grid.counts):
        key = (name, i, j)
        if grid.symmetric and i > j:
            graph[key] = Task(key, np.transpose, TaskRef((name, j, i)))
        else:
            graph[key] = Task(key, call, TaskRef(reader), *grid.slices(i, j))
    chunks = da.core.normalize_chunks(grid.tile, grid.shape)
    return da.Array(graph, name, chunks, meta=np.empty((0, 0), dtype))


def read_block(array: da.Array, rows: Index, columns: Index) -> Array:
    """Part of a user's Dask array, whose chunks may live on a cluster."""
    return np.asarray(array[rows][:, columns].compute(scheduler=active_client() or "sync"))
