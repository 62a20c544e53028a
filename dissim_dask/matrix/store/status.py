"""How far a store has come, and whether it is intact."""

import json
import time
from dataclasses import dataclass, replace
from typing import Any

from dissim_dask.errors import StoreError
from dissim_dask.execution.grid import Group
from dissim_dask.execution.tasks import Tasks
from dissim_dask.matrix.store.chunks import Chunks
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.groups import read_root
from dissim_dask.matrix.store.layout import APPENDING, chunks_of, read_axes
from dissim_dask.types import Location

IDLE_SECONDS = 60.0
"""A run counts as stopped after this long without output, or ten of its usual gaps if that is longer."""


@dataclass(frozen=True)
class StoreStatus:
    shape: tuple[int, int]
    dtype: str
    measure: str | None
    parameters: dict[str, Any]
    symmetric: bool
    labelled: bool
    format_version: int
    tile: int
    tiles: int
    tiles_done: int
    bytes: int
    complete: bool
    appending_to: tuple[int, int] | None
    """The shape that an unfinished append is heading for. The tile counts are then those of that shape."""
    seconds_left: tuple[float, float] | None
    """The range that recent rates give; None if nothing is running."""


def store_status(location: Location) -> StoreStatus:
    """What a store holds and how far it has come, from its list of files. ``verify`` reads them."""
    files = Files(location)
    root = read_root(files, "matrix")
    facts, chunks = root["attributes"], chunks_of(files, root)
    present = chunks.present()
    shape, complete = chunks.grid.shape, len(present) == chunks.count
    goal = tuple(json.loads(bytes(files.get(APPENDING) or b"{}")).get("shape", shape))
    if goal != shape:
        chunks = replace(chunks, grid=replace(chunks.grid, shape=goal))
        present = chunks.present()
    return StoreStatus(
        shape=shape,
        **{name: facts[name] for name in ("dtype", "measure", "parameters", "symmetric", "format_version", "tile")},
        labelled="label" in facts["names"],
        tiles=chunks.count,
        tiles_done=len(present),
        bytes=len(present) * chunks.size,
        complete=complete,
        appending_to=None if goal == shape else goal,
        seconds_left=time_left([entry.modified for entry in present.values()], chunks.count - len(present)),
    )


def time_left(finished: list[float], remaining: float) -> tuple[float, float] | None:
    """The least and most seconds that ``remaining`` items take, at the rates of the two latest stretches of work.

    ``finished`` holds the time at which each item was done.
    """
    recent = sorted(finished)[-max(8, len(finished) // 2) :]
    if len(recent) < 4 or not remaining:
        return None
    half = len(recent) // 2
    gaps = (recent[half] - recent[0]) / half, (recent[-1] - recent[half]) / (len(recent) - 1 - half)
    if time.time() - recent[-1] > max(IDLE_SECONDS, 10 * gaps[1]):
        return None
    return min(gaps) * remaining, max(gaps) * remaining


def verify(location: Location) -> list[str]:
    """Read every chunk of a store, and describe each one that is missing or damaged. An intact store gives none."""
    files = Files(location)
    root = read_root(files, "matrix")
    chunks = chunks_of(files, root)
    groups = replace(chunks.grid, symmetric=False).groups()
    faults = [fault for found in Tasks("verify_tiles", _faults, (chunks,), groups).in_order() for fault in found]
    try:
        read_axes(files, root)
    except StoreError:
        faults.append("the ids or labels")
    arrays = root["consolidated_metadata"]["metadata"]
    return faults + [f"file {name}/zarr.json" for name in arrays if not _is_json(files.get(f"{name}/zarr.json"))]


def _faults(chunks: Chunks, group: Group) -> list[str]:
    return [chunks.describe(i, j) for i, j in group if chunks.read(i, j) is None]


def _is_json(data: Any) -> bool:
    try:
        return bool(json.loads(bytes(data or b"")))
    except ValueError:
        return False
