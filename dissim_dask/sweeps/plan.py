"""What a sweep would cost, before any of it is done."""

import time
from dataclasses import dataclass
from typing import Any

from dissim_dask.errors import in_bytes
from dissim_dask.execution.tasks import call, worker_count
from dissim_dask.matrix.plan import PROCESS_BYTES
from dissim_dask.matrix.store.files import Files
from dissim_dask.sweeps.batches import LARGE_CELL
from dissim_dask.sweeps.run import Sweep
from dissim_dask.sweeps.spec import read_spec
from dissim_dask.text import table, time_range
from dissim_dask.types import Location


@dataclass(frozen=True, repr=False)
class SweepPlan:
    cells: int
    cells_to_run: int
    pairs: int
    tasks: int
    files: int
    disk_bytes: int
    memory_bytes: int
    """At most, with all workers as threads of one process."""
    workers: int
    seconds: tuple[float, float]
    """The least and the most to expect, from a sample of the cheaper cells."""

    def __repr__(self) -> str:
        rows = [
            ("cells", f"{self.cells_to_run:,} to run of {self.cells:,}, in {self.tasks:,} tasks"),
            ("pairs", f"{self.pairs:,}"),
            ("time", f"{time_range(self.seconds)} on {self.workers} workers"),
            ("memory", f"up to {in_bytes(self.memory_bytes)}"),
            ("disk", f"{in_bytes(self.disk_bytes)} in about {self.files:,} files"),
        ]
        return table(rows)


def plan_sweep(
    spec: Location | dict[str, Any],
    out: Location,
    overrides: dict[str, Any] | None = None,
    *,
    part: tuple[int, int] = (1, 1),
) -> SweepPlan:
    """What ``run_sweep`` would take. It runs a few cells and writes nothing."""
    sweep, workers = Sweep(read_spec(spec, overrides), Files(out), part), worker_count()
    keys = sorted(sweep.keys, key=sweep.seconds.__getitem__)
    sizes = [sweep.objects[key] for key in keys]
    guess, pace, record_bytes = sum(sweep.seconds[key] for key in keys), 1.0, 0
    affordable = [key for key in keys if sweep.seconds[key] < 1]
    for key in affordable[:1] + affordable[:: max(1, len(affordable) // 4)] + affordable[-1:]:
        start = time.perf_counter()
        record_bytes = len(repr(call(list, sweep.runner.cells(sweep.data, [key]))))
        pace = (time.perf_counter() - start) / sweep.seconds[key]
        if pace * sweep.seconds[key] > 2 and key != affordable[0]:
            break
    seconds = guess * pace / max(1, min(workers, len(sweep.batches)))
    pool = sweep.data.pool
    shared = pool is not None and bool(keys) and sweep.pairs >= len(pool) ** 2
    return SweepPlan(
        cells=len(sweep.objects),
        cells_to_run=len(keys),
        pairs=len(pool) * (len(pool) - 1) // 2 if pool and shared else sum(size * (size - 1) // 2 for size in sizes),
        tasks=len(sweep.batches),
        files=len(sweep.batches) + 40,
        disk_bytes=record_bytes * len(keys) + 4096 * (len(sweep.batches) + 40),
        memory_bytes=PROCESS_BYTES
        + (pool.source.memory() if pool else 0)
        + 2000 * len(sweep.objects)
        + workers * 40 * min(max(sizes, default=0), LARGE_CELL) ** 2,
        workers=workers,
        # The sample computed its own pairs, which cells that share a pool don't.
        seconds=(seconds / (20 if shared else 3), seconds * 3),
    )
