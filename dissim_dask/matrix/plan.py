"""What storing a matrix would cost, before any of it is done."""

import time
from dataclasses import dataclass

from dissim_dask.errors import in_bytes
from dissim_dask.execution.tasks import call, worker_count
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.source import Source
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.groups import ROOT, read_root
from dissim_dask.matrix.store.layout import chunks_for, chunks_of
from dissim_dask.text import table, time_range
from dissim_dask.types import Location

SAMPLE_SECONDS = 0.1
PROCESS_BYTES = 300_000_000
"""Python with its libraries and compiled kernels."""
WRITE_RATES = (3e9, 3e8)
"""Bytes a second, on a fast and on a slow disk."""


@dataclass(frozen=True, repr=False)
class Plan:
    shape: tuple[int, int]
    tile: int
    pairs: int
    tasks: int
    files: int
    files_done: int
    disk_bytes: int
    free_bytes: int | None
    fits_disk: bool
    memory_bytes: int
    """At most, with all workers as threads of one process."""
    workers: int
    seconds: tuple[float, float]
    """The least and the most to expect for what is left, from a short sample."""

    def __repr__(self) -> str:
        disk = in_bytes(self.disk_bytes)
        if self.free_bytes is not None:
            disk += f" ({in_bytes(self.free_bytes)} free{'' if self.fits_disk else ': too little'})"
        rows = [
            ("matrix", f"{self.shape[0]:,} x {self.shape[1]:,} in tiles of {self.tile}"),
            ("pairs", f"{self.pairs:,} in {self.tasks:,} tasks"),
            ("time", f"{time_range(self.seconds)} on {self.workers} workers"),
            ("memory", f"up to {in_bytes(self.memory_bytes)}"),
            ("disk", disk),
            ("files", f"{self.files:,}" + (f" ({self.files_done:,} written already)" if self.files_done else "")),
        ]
        return table(rows)


def plan(D: Matrix, location: Location) -> Plan:
    """The cost of ``D.to_zarr(location)``. It computes a small sample of pairs, and writes nothing."""
    source, files, workers = D.source, Files(location), worker_count()
    source.ready()
    stored = chunks_of(files, read_root(files, "matrix")).grid.tile if files.get(ROOT) is not None else None
    chunks = chunks_for(source, files, stored or source.tile)
    grid, done, free = chunks.grid, len(chunks.present()), files.free_space()
    tasks, left = len(grid.groups()), 1 - done / chunks.count
    per_object, per_pair = call(_sample, source)
    busy = min(workers, tasks)
    compute = (grid.pairs() * per_pair * left + max(source.shape) * per_object * bool(left)) / busy
    to_write = (chunks.count - done) * chunks.size
    return Plan(
        shape=source.shape,
        tile=grid.tile,
        pairs=grid.pairs(),
        tasks=tasks,
        files=chunks.count,
        files_done=done,
        disk_bytes=chunks.count * chunks.size,
        free_bytes=free,
        fits_disk=free is None or to_write <= free,
        memory_bytes=PROCESS_BYTES + int(1.4 * source.memory()) + busy * 8 * chunks.size,
        workers=workers,
        seconds=(compute / 1.5 + to_write / WRITE_RATES[0], compute * 2 + to_write / WRITE_RATES[1]),
    )


def _sample(source: Source) -> tuple[float, float]:
    """Seconds to prepare an object and to compare a pair, from blocks that grow until they take long enough to time."""
    (height, width), side = source.shape, 2
    source.block(slice(0, 1), slice(width - 1, width))  # Compiles the kernels.
    while True:
        rows, columns = min(side, height), min(side, width)
        times = []
        for _ in range(2):  # The second finds its objects prepared.
            start = time.perf_counter()
            source.block(slice(0, rows), slice(width - columns, width))
            times.append(time.perf_counter() - start)
        if times[1] > SAMPLE_SECONDS or side >= min(source.tile, max(height, width), 1024):
            return max(0, times[0] - times[1]) / (rows + columns), times[1] / (rows * columns)
        side *= 2
