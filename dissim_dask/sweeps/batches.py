"""Cutting a sweep's cells into batches, and running one."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from dissim_dask.errors import DissimError, StoreError
from dissim_dask.execution.tasks import ClusterError
from dissim_dask.matrix.store.files import Files
from dissim_dask.sweeps.data import Data
from dissim_dask.sweeps.experiment import Cell, Experiment
from dissim_dask.sweeps.journal import Key, Record, batch_file, load_batch, save_batch

LARGE_CELL = 6000
"""A cell of more objects runs on the driver and spreads its tiles. Smaller ones run whole, inside workers."""
BATCH_SECONDS = 0.3
FEWEST_BATCHES, MOST_BATCHES = 64, 1500
SAVE_SECONDS = 60.0
"""A batch is expected to take no longer. If it does, it saves its cells this often, as its job may be ended."""


def cut(seconds: list[float]) -> list[range]:
    """Runs of cells that take about equally long. They depend on the grid alone, so all parts agree on them.

    >>> [len(batch) for batch in cut([9.0, 0.001, 0.001, 9.0])]
    [1, 2, 1]
    """
    total = sum(seconds)
    limit = min(SAVE_SECONDS, max(2 * total / MOST_BATCHES, min(total / FEWEST_BATCHES, BATCH_SECONDS)))
    starts, load = [0], 0.0
    for position, cost in enumerate(seconds):
        if load and load + cost > limit:
            starts.append(position)
            load = 0
        load += cost
    return list(map(range, starts, [*starts[1:], len(seconds)]))


@dataclass(frozen=True)
class Runner:
    experiment: Experiment
    axes: tuple[str, ...]
    seed: int
    files: Files

    def cells(self, data: Data, keys: list[Key]) -> Iterator[Record]:
        memo: dict = {}
        return (self._cell(Cell(dict(zip(self.axes, key)), data, self.seed, memo), key) for key in keys)

    def _cell(self, cell: Cell, key: Key) -> Record:
        try:
            values = self.experiment.run(cell).items()
            return Record(key, {name: value.tolist() if hasattr(value, "tolist") else value for name, value in values})
        except (StoreError, ClusterError):
            raise  # It would fail every other cell as well.
        except Exception as error:
            return Record(key, {}, str(error) if isinstance(error, DissimError) else f"{type(error).__name__}: {error}")


def run_batch(runner: Runner, data: Data, keys: list[Key]) -> list[Record]:
    """The batch's records. Those that an earlier attempt saved are kept."""
    name, due = batch_file(keys), time.monotonic() + SAVE_SECONDS
    records = {record.key: record for record in load_batch(runner.files, name) if not record.failure}
    for record in runner.cells(data, [key for key in keys if key not in records]):
        records[record.key] = record
        if len(records) == len(keys) or time.monotonic() > due:
            save_batch(runner.files, name, list(records.values()))
            due = time.monotonic() + SAVE_SECONDS
    return list(records.values())
