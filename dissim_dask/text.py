"""Laying out results as plain text."""

from datetime import timedelta
from typing import Any


def table(rows: list[list[Any]] | list[tuple[Any, ...]]) -> str:
    """Rows of text in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def time_range(seconds: tuple[float, float]) -> str:
    least, most = (timedelta(seconds=round(bound)) for bound in seconds)
    return "under a second" if seconds[1] < 1 else f"{least} to {most}"
