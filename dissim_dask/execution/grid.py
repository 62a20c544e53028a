"""How a matrix is cut into tiles, and tiles are grouped into tasks. Integer arithmetic only.

Nothing here depends on the number of workers, so neither does the order of any sum.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt

MAX_GROUPS_PER_AXIS = 96
"""Bounds a pass at 4656 tasks for a symmetric matrix of any size, and at twice that otherwise."""
GROUP_SIDE = 8192
"""Objects along a task's side, beyond which more tasks, for more workers, matter more than reusing bands."""


def default_tile(n: int, least: int | None = None) -> int:
    """A side that keeps a tile near the cache, and a store's files in the tens of thousands.

    With a costly measure even a small matrix is worth sharing among workers, in tiles down to a side of ``least``.
    """
    side = next(
        side for side, most in ((256, 256), (512, 8192), (1024, 131_072), (2048, 400_000), (4096, n)) if n <= most
    )
    return min(side, max(least, 1 << (n // 16).bit_length())) if least else side


@dataclass(frozen=True)
class Group:
    """The tiles of one task: a rectangle of the grid, less what lies below the diagonal if ``upper``."""

    rows: range
    columns: range
    upper: bool

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return ((i, j) for i in self.rows for j in self.columns if i <= j or not self.upper)


@dataclass(frozen=True)
class Grid:
    """Tiles of one side over a matrix. For a symmetric one, only those on and above the diagonal are work."""

    shape: tuple[int, int]
    tile: int
    symmetric: bool

    @property
    def counts(self) -> tuple[int, int]:
        return -(-self.shape[0] // self.tile), -(-self.shape[1] // self.tile)

    def band(self, axis: int, i: int) -> slice:
        return slice(i * self.tile, min((i + 1) * self.tile, self.shape[axis]))

    def slices(self, i: int, j: int) -> tuple[slice, slice]:
        return self.band(0, i), self.band(1, j)

    def groups(self, parts: int = 1, quick: bool = False) -> list[Group]:
        """Square groups, so that a task prepares few bands for the tiles it covers; smaller for many ``parts``.

        They are larger if tiles are ``quick`` to get, since a task's result for each band then costs more to send.
        """
        rows, columns = (_runs(count, self.tile, parts, 8 if quick else 4) for count in self.counts)
        return [Group(r, c, self.symmetric) for r in rows for c in columns if r.start <= c.start or not self.symmetric]

    def pairs(self, group: Group | None = None) -> int:
        """Pairs of objects in a group or in the whole matrix; each counts once, and self not at all, if symmetric."""
        height, width = self.shape
        if group is not None:
            height = min(group.rows.stop * self.tile, height) - group.rows.start * self.tile
            width = min(group.columns.stop * self.tile, width) - group.columns.start * self.tile
        triangle = self.symmetric and (group is None or group.rows == group.columns)
        return height * (height - 1) // 2 if triangle else height * width


def _runs(count: int, tile: int, parts: int, most: int) -> list[range]:
    step = max(min(most, -(-count // 8), GROUP_SIDE // tile), -(-count // MAX_GROUPS_PER_AXIS), 1)
    if parts > 1:
        step = max(1, min(step, count // isqrt(32 * parts)))
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


def share(weights: list[float], part: tuple[int, int]) -> list[int]:
    """The positions that part I of N takes, counting from 1: heaviest first, each to the lightest part.

    >>> share([5, 1, 1, 3], (2, 2))
    [1, 2, 3]
    """
    loads = [(0.0, owner) for owner in range(1, part[1] + 1)]
    mine = []
    for position in sorted(range(len(weights)), key=lambda position: -weights[position]):
        load, owner = loads[0]
        heapq.heapreplace(loads, (load + weights[position], owner))
        if owner == part[0]:
            mine.append(position)
    return sorted(mine)
