"""How far a sweep has come."""

from dataclasses import dataclass
from itertools import pairwise

from dissim_dask.matrix.store.status import time_left
from dissim_dask.sweeps.journal import Journal
from dissim_dask.types import Location


@dataclass(frozen=True)
class SweepStatus:
    experiment: str
    axes: dict[str, int]
    cells: int
    done: int
    failed: int
    complete: bool
    first_failure: str
    seconds_left: tuple[float, float] | None
    """The range that recent rates give; None if nothing is running."""


def sweep_status(location: Location) -> SweepStatus:
    journal = Journal.open(location)
    manifest, grid = journal.manifest, journal.grid()
    failed, pending = [record for record in grid if record and record.failure], grid.count(None)
    done, first = len(grid) - pending - len(failed), ""
    if failed:
        where = (f"{name}={value}" for name, value in zip(manifest["axes"], failed[0].key) if name in manifest["dims"])
        first = f"{', '.join(where)}: {failed[0].failure}"
    # Batches are made to cost about the same, which cells don't.
    unfinished = sum(None in grid[start:stop] for start, stop in pairwise([*manifest["batches"], len(grid)]))
    left = time_left([entry.modified for entry in journal.entries.values()], unfinished)
    sizes = {name: len(manifest["axes"][name]) for name in manifest["dims"]}
    return SweepStatus(
        manifest["identity"]["experiment"], sizes, len(grid), done, len(failed), done == len(grid), first, left
    )
