"""What the driver tells the dashboard's page. It is kept as the scheduler's metadata, where only the latest stays."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from dissim_dask.execution.grid import Group
from dissim_dask.execution.tasks import active_client

KEY = "dissim"
INTERVAL = 0.5
RATE_SECONDS = 30.0
"""The rate covers only this long, so that it forgets the queue's wait and work that a resumed run found done."""
WAITING, DONE, ABSENT = "w", "d", " "

Curves = dict[str, dict[str, tuple[list[float], list[float]]]]


def publish_curves(x_name: str, curves: Curves) -> None:
    """Show a running sweep's curves, as variable -> line label -> (x, y). Does nothing without a client."""
    if client := active_client():
        lines = {
            str(variable): {str(label): [list(map(float, axis)) for axis in line] for label, line in labelled.items()}
            for variable, labelled in curves.items()
        }
        client.set_metadata([KEY, "curves"], {"x_name": str(x_name), "variables": lines})


def watched(
    client: Any, name: str, items: Sequence[Any], weights: Sequence[float], results: Iterator[tuple[int, Any]]
) -> Iterator[tuple[int, Any]]:
    """Pass results on, publishing how far they have come. The weights of groups of tiles are their pairs."""
    tiles = TileMap(items) if all(isinstance(item, Group) for item in items) else None
    total, done, tasks_done = float(sum(weights)), 0.0, 0
    history: deque[tuple[float, float]] = deque()

    def publish() -> None:
        now = time.monotonic()
        while len(history) > 1 and now - history[1][0] > RATE_SECONDS:
            history.popleft()
        rate = (done - history[0][1]) / max(now - history[0][0], 1e-9) if history else 0.0
        history.append((now, done))
        progress = {"name": name, "done": done, "total": total, "rate": rate, "tiles": tiles and tiles.rows()}
        client.set_metadata([KEY, "progress"], progress | {"tasks_done": tasks_done, "tasks": len(items)})

    publish()
    for position, result in results:
        done, tasks_done = done + float(weights[position]), tasks_done + 1
        if tiles:
            tiles.mark(items[position], DONE)
        if tasks_done == len(items) or time.monotonic() - history[-1][0] >= INTERVAL:
            publish()
        yield position, result


class TileMap:
    """One letter for each group of tiles.

    >>> from dissim_dask.execution.grid import Grid
    >>> groups = Grid((6, 6), 2, symmetric=True).groups()
    >>> tiles = TileMap(groups)
    >>> tiles.mark(groups[1], DONE)
    >>> tiles.rows()
    ['wdw', 'dww', 'www']
    """

    def __init__(self, groups: Sequence[Group]) -> None:
        rows, columns = {group.rows.start for group in groups}, {group.columns.start for group in groups}
        if any(group.upper for group in groups):
            rows = columns = rows | columns
        self.row, self.column = ({start: i for i, start in enumerate(sorted(axis))} for axis in (rows, columns))
        self.letters = [[ABSENT] * len(columns) for _ in rows]
        for group in groups:
            self.mark(group, WAITING)

    def mark(self, group: Group, letter: str) -> None:
        i, j = self.row[group.rows.start], self.column[group.columns.start]
        self.letters[i][j] = letter
        if group.upper:
            self.letters[j][i] = letter

    def rows(self) -> list[str]:
        return ["".join(row) for row in self.letters]
