"""Tables of any kind behind one interface: names, a few first rows, and bands of text and numbers."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError
from dissim_dask.formats import cells, names
from dissim_dask.formats.cells import Rows
from dissim_dask.formats.delimited import Delimited
from dissim_dask.formats.header import Top, columns_of, extent
from dissim_dask.formats.options import Options
from dissim_dask.formats.sheets import read_sheet
from dissim_dask.formats.streams import read_ahead
from dissim_dask.types import Array

HEAD_ROWS = 200
HEAD_CELLS = 12_000


class Band(NamedTuple):
    """Some rows: their line numbers, an Arrow array for each text column, and the numbers, NaN where missing."""

    lines: Array
    texts: list[Any]
    values: Array


class Table:
    """``head`` holds the first rows' text, by column. Columns without a header are named "1", "2" and so on."""

    path: Path
    options: Options
    names: list[str]
    head: list[tuple[str, ...]]
    has_header = True
    header_place = "its columns"
    unit = "row"
    separator: str | None = None

    def bands(self, texts: list[int], numbers: list[int], ragged: bool = False) -> Iterator[Band]:
        """All rows of some columns. With ``ragged``, rows may stop short, as those of a triangle do."""
        raise NotImplementedError

    def strings(self, column: Any) -> list[str]:
        """The ids, labels or texts in a column of a band."""
        return cells.strings(column)

    @cached_property
    def numeric(self) -> list[bool]:
        return [cells.holds_numbers(column) for column in self.head]

    @cached_property
    def columns(self) -> list[int]:
        """All but those that are dropped, or that have neither a name nor values."""
        dropped = set(map(self.find, self.options.drop))
        named = [self.has_header and bool(name) for name in self.names]
        return [j for j, column in enumerate(self.head) if j not in dropped and (named[j] or any(column))]

    def find(self, name: str | None) -> int | None:
        """The column that a user named, if any. A number that is no column's name counts from 1."""
        if name is None or (not (found := self._places.get(_plain(name))) and self._is_excused(name)):
            return None
        if not found and name.isdecimal() and 1 <= int(name) <= len(self.names) and not self._is_numbered():
            return int(name) - 1
        return found[0] if found and len(found) == 1 else names.find(name, self.names, "column", self.path)

    def _is_numbered(self) -> bool:
        """Whether columns are named by numbers, as by wavelengths, so that a number is not a position."""
        return self.has_header and sum(map(cells.is_number, self.names)) > max(1, len(self.names) // 2)

    def _is_excused(self, name: str) -> bool:
        return self.options.lenient and not name.isdecimal() and not names.matching(name, self.names)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            places.setdefault(_plain(name), []).append(j)
        return places

    def fault(self, line: int, reason: str, column: int | None = None) -> InputError:
        where = "" if column is None else f", column {self.names[column] or column + 1!r}"
        return InputError(f"{self.path}, {self.unit} {line}{where}: {reason}")

    def header_fault(self, reason: str) -> InputError:
        return InputError(f"{self.path}, {self.header_place}: {reason}")

    def refuse(self, bad: Array, band: Band, columns: list[int], reason: str) -> None:
        """Raise an error for the first value of a band that a mask marks, if there is one."""
        if bad.any():
            i, j = np.argwhere(bad)[0]
            raise self.fault(band.lines[i], reason, columns[j])


def _plain(name: str) -> str:
    """A spreadsheet and a text file may spell one wavelength as 850 and as 850.0."""
    return name.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d+", name) else name


def open_table(path: Path, kind: str, options: Options) -> Table:
    if kind == "parquet":
        from dissim_dask.formats.parquet import ParquetTable

        return ParquetTable(path, options)
    return CellTable(path, kind, options)


class CellTable(Table):
    """Delimited text or a sheet: rows of cells that are all text."""

    def __init__(self, path: Path, kind: str, options: Options) -> None:
        self.path, self.options = path, options
        text = Delimited(path, options) if kind == "text" else None
        if text:
            self._rows: Any = text.rows
            self.unit, self.separator = "line", text.separator
        else:
            sheet = read_sheet(path, options)
            self._rows = lambda size=None: iter([sheet])
        lines, rows = self._first_rows()
        if not rows:
            raise InputError(f"{path} is empty")
        top = Top(rows, lines, options)
        header, start = top.split()
        if start == len(rows):
            raise InputError(f"{path} has a header and no rows")
        self.header_place = f"{self.unit} {lines[start - 1] if header else lines[start] - 1}"
        if text and header is None and options.header is None:  # NumPy writes a header as a comment.
            comment = text.split(text.comments.get(lines[start] - 1, ""))
            worded = text.separator != " " or any(names.means(name, names.LABEL) for name in comment)
            header = comment if len(comment) == top.width > 1 and worded else None
        under_name = header is None and start > 0 and lines[start] == lines[start - 1] + 1 and not options.separator
        if under_name and self.separator == "," and all(re.fullmatch(r"-?\d+,\d+", ",".join(r)) for r in rows[start:]):
            raise self.fault(lines[start], "the comma could be a decimal mark; add --separator , or --separator tab")
        self.has_header, self.first_line = header is not None, lines[start]
        self.names = cells.strings(pa.array(header)) if header else [str(j + 1) for j in range(top.width)]
        self.head = columns_of(rows[start:], len(self.names))

    def _first_rows(self) -> tuple[list[int], list[list[str]]]:
        lines, rows, budget = [], [], HEAD_CELLS
        for part in self._rows(1 << 15):
            for line, row in zip(part.lines.tolist(), part.cells):
                if extent(row := [cell.strip() for cell in row.as_py()]):
                    lines.append(line)
                    rows.append(row)
                    budget -= min(len(row), HEAD_CELLS // 6)
                if budget <= 0 or len(rows) == HEAD_ROWS:
                    return lines, rows
        return lines, rows

    def bands(self, texts: list[int], numbers: list[int], ragged: bool = False) -> Iterator[Band]:
        sample = (cell for j in numbers for cell in self.head[j])
        decimal = self.options.decimal or cells.decimal_mark(sample, self.path, self.separator)
        for part in read_ahead(self._rows(), self.path, Rows.size):
            skip = int(np.searchsorted(part.lines, self.first_line))
            step = max(1, (1 << 21) // len(self.names))  # Short rows of a triangle are padded.
            for start in range(skip, len(part.lines), step):
                rows = Rows(part.lines[start : start + step], part.cells[start : start + step])
                yield self._band(rows, texts, numbers, decimal, ragged)

    def _band(self, rows: Rows, texts: list[int], numbers: list[int], decimal: str | None, ragged: bool) -> Band:
        flat, offsets = rows.cells.flatten(), rows.cells.offsets.to_numpy()
        starts, lengths = offsets[:-1] - offsets[0], np.diff(offsets)
        self._check_lengths(rows, flat, starts, lengths, ragged)
        found = [flat.take(pa.array(starts + j, mask=lengths <= j)) for j in texts]
        even = lengths.min() == lengths.max() > max(numbers, default=0)
        if even:
            wanted = np.tile(np.isin(np.arange(lengths[0]), numbers), len(lengths))
        else:
            wanted = np.isin(np.arange(len(flat)) - np.repeat(starts, lengths), numbers)
        parsed = cells.numbers(cells.without(flat, ~wanted), decimal, partial(self._bad_cell, rows.lines, starts))
        columns = np.array(numbers, np.intp)
        if even:
            is_run = len(columns) and (np.diff(columns) == 1).all()
            values = parsed.reshape(len(lengths), -1)[:, slice(columns[0], columns[-1] + 1) if is_run else columns]
        else:
            values = np.where(columns < lengths[:, None], parsed.take(starts[:, None] + columns, mode="clip"), np.nan)
        band = Band(rows.lines, found, values)
        self.refuse(np.isinf(values), band, numbers, "the value is infinite")
        return band

    def _check_lengths(self, rows: Rows, flat: Any, starts: Array, lengths: Array, ragged: bool) -> None:
        width = len(self.names)
        bad = (lengths < width) & (not ragged)
        for j in range(width, min(lengths.max(), width + 64)):  # Empty cells beyond the last column are harmless.
            longer = np.flatnonzero(lengths > j)
            bad[longer] |= np.array([bool(cell.strip()) for cell in flat.take(starts[longer] + j).to_pylist()], bool)
        if bad.any():
            i = bad.argmax()
            count = f"{lengths[i]} cell{'s' * int(lengths[i] != 1)}"
            others = f"the header on {self.header_place} has" if self.has_header else "most rows have"
            raise self.fault(rows.lines[i], f"it has {count}, and {others} {width}")

    def _bad_cell(self, lines: Array, starts: Array, position: int, reason: str) -> InputError:
        i = int(np.searchsorted(starts, position, "right")) - 1
        if lines[i] == self.first_line:
            reason += f"; if this {self.unit} " + (
                "holds units or a second header, delete it" if self.has_header else "is the header, add --header"
            )
        return self.fault(lines[i], reason, int(position - starts[i]))
