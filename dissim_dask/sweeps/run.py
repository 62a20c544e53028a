"""Running a sweep: only the cells that its folder doesn't hold yet."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dissim_dask.errors import check_part
from dissim_dask.execution.grid import share
from dissim_dask.execution.tasks import Placement, Tasks, active_client
from dissim_dask.execution.watch import publish_curves
from dissim_dask.matrix.plan import PROCESS_BYTES
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.groups import FORMAT_VERSION
from dissim_dask.sweeps.batches import LARGE_CELL, Runner, cut, run_batch
from dissim_dask.sweeps.data import Data
from dissim_dask.sweeps.journal import CELLS, Journal, Key, Record, batch_file, save_batch
from dissim_dask.sweeps.spec import Spec, read_spec
from dissim_dask.types import Location

if TYPE_CHECKING:
    import xarray

PUBLISH_SECONDS = 3.0
"""The least time between two updates of ``results.zarr``. They never take over a fiftieth of a run."""
TINY_CELL = 200
"""A cell of up to this many objects spends its time in Python, where threads would wait for each other."""


def run_sweep(
    spec: Location | dict[str, Any],
    out: Location,
    overrides: dict[str, Any] | None = None,
    *,
    part: tuple[int, int] = (1, 1),
) -> "xarray.Dataset":
    """Run every cell of a spec (a TOML file, or its tables) and return the results, also in ``out/results.zarr``.

    ``overrides`` sets values by dotted key, such as ``{"data.path": "digits.npz"}``. Cells that ``out`` holds are kept,
    so a second run resumes, retries failed cells, or fills a grown axis. A failed cell is NaN, with its reason in the
    variable ``failure``. ``part=(i, n)`` runs the i-th of n shares, and the last to end writes ``results.zarr``.
    """
    sweep = Sweep(read_spec(spec, overrides), Files(out), part)
    journal = sweep.journal
    journal.claim()
    due, cost = time.monotonic() + PUBLISH_SECONDS, 0.0
    for records in sweep.run():
        journal.add(records)
        if part[1] == 1 and (start := time.monotonic()) > due:
            _show(journal.publish())
            # The first time is mostly imports.
            last, cost = cost, time.monotonic() - start
            due = time.monotonic() + max(PUBLISH_SECONDS, 50 * min(last, cost))
    if part[1] > 1:
        journal.refresh()
        if None in journal.grid():
            return journal.dataset()  # Whichever part ends last sees every cell, and writes the results.
    dataset = journal.publish()
    while part[1] > 1 and journal.refresh():  # Another part has retried a failed cell, and may have written before us.
        dataset = journal.publish()
    journal.files.remove_stale_drafts(CELLS)
    return dataset


class Sweep:
    """The batches that one part of a sweep has left to run."""

    def __init__(self, spec: Spec, files: Files, part: tuple[int, int]) -> None:
        check_part(part)
        document, experiment, self.data = spec.document, spec.experiment, spec.data()
        experiment.check(self.data, spec.axes)
        self.runner = Runner(experiment, tuple(spec.axes), document.seed, files)
        cells = spec.cells()
        self.objects = {tuple(cell.values()): experiment.objects(self.data, cell) for cell in cells}
        keys, costs = list(self.objects), [experiment.seconds(self.data, cell) for cell in cells]
        self.seconds, batches = dict(zip(keys, costs)), cut(costs)
        identity = {
            "experiment": experiment.name,
            "seed": document.seed,
            "settings": experiment.model_dump(mode="json"),
        }
        manifest = {
            "format_version": FORMAT_VERSION,
            "title": document.title,
            "identity": identity | self.data.identity(),
            "axes": spec.axes,
            "dims": sorted(document.axes, key=lambda name: name == "repeat"),
            "vectors": experiment.vectors,
            "plot": experiment.plot,
            "batches": [batch.start for batch in batches],
        }
        self.journal = Journal(files, manifest)
        self.journal.check()
        self.journal.refresh()
        mine = [batches[position] for position in share([sum(costs[i] for i in batch) for batch in batches], part)]
        left = ([keys[i] for i in batch if not self.journal.is_done(keys[i])] for batch in mine)
        self.batches = [batch for batch in left if batch]
        self.keys = [key for batch in self.batches for key in batch]
        # Of the whole grid, so that parts and resumed runs compute their cells in the same way, to the last bit.
        self.pairs = sum(size**2 for size in self.objects.values())

    def run(self) -> Iterator[list[Record]]:
        if not self.keys:
            return
        data = self.data.for_pairs(self.pairs)
        small = [[key for key in batch if self.objects[key] <= LARGE_CELL] for batch in self.batches]
        yield from self._spread(data, self._placement(data), [batch for batch in small if batch])
        for key in self.keys:
            if self.objects[key] > LARGE_CELL:
                yield run_batch(self.runner, data, [key])

    def _placement(self, data: Data) -> Placement:
        if data.pool is None:
            placement, held = Placement.PROCESSES if data.measure and data.measure.holds_gil else Placement.ANYWHERE, 0
        else:
            loaded = 0 if data is self.data else len(data.pool) ** 2 * data.pool.dtype.itemsize
            placement, held = data.pool.source.placement, data.pool.source.memory() + loaded
        tiny = sum(self.seconds[key] * (1 if self.objects[key] <= TINY_CELL else -1) for key in self.keys) > 0
        return Placement.PROCESSES if tiny and placement is Placement.ANYWHERE and held < PROCESS_BYTES else placement

    def _spread(self, data: Data, placement: Placement, batches: list[list[Key]]) -> Iterator[list[Record]]:
        """A batch that kills its worker runs again cell by cell, so that only the guilty cell is lost."""
        if not batches:
            return
        weights, suspects = [sum(self.seconds[key] for key in batch) for batch in batches], []
        tasks = Tasks("run_cells", run_batch, (self.runner, data), batches, weights, placement, on_crash=_no_records)
        for position, records in tasks.as_completed():
            if not records and len(batches[position]) > 1:
                suspects += [[key] for key in batches[position]]
            elif not records:
                records = [Record(batches[position][0], {}, "the cell killed its worker, perhaps for want of memory")]
                save_batch(self.runner.files, batch_file(batches[position]), records)
            yield records
        yield from self._spread(data, placement, suspects)


def _no_records(batch: list[Key]) -> list[Record]:
    return []


def _show(dataset: "xarray.Dataset") -> None:
    """Send the curves so far to the dashboard."""
    x = dataset.attrs["plot"]["x"]
    if active_client() is None or x not in dataset.coords or dataset[x].dtype.kind not in "if":
        return
    curves: dict[str, dict[str, tuple[list[float], list[float]]]] = {}
    for name in (name for name in dataset.attrs["plot"]["titles"] if name in dataset):
        series = dataset[name].to_series().dropna().rename("value").reset_index()
        others = [dim for dim in dataset[name].dims if dim not in (x, "repeat")]
        for line, rows in list(series.groupby(others) if others else [((), series)])[:24]:
            means = rows.groupby(x)["value"].mean()
            label = ", ".join(f"{dim} {value}" for dim, value in zip(others, line))
            curves.setdefault(name, {})[label] = means.index.tolist(), means.tolist()
    publish_curves(x, curves)
