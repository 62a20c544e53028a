"""Finding the header and the start of the data among a table's first rows."""

import re
from collections import Counter
from itertools import accumulate, zip_longest

from dissim_dask.formats import names
from dissim_dask.formats.cells import holds_numbers, is_number, is_word
from dissim_dask.formats.options import Options

Row = list[str]


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)


def columns_of(rows: list[Row], width: int) -> list[tuple[str, ...]]:
    columns = list(zip_longest(*rows, fillvalue=""))[:width]
    return columns + [("",) * len(rows)] * (width - len(columns))


class Top:
    """The first rows, with their line numbers. The later half of their cells shows what data looks like."""

    def __init__(self, rows: list[Row], lines: list[int], options: Options) -> None:
        self.rows, self.lines, self.options = rows, lines, options
        totals = list(accumulate(map(len, rows)))
        self.late = [row for row, total in zip(rows[1:], totals[1:]) if 2 * total > totals[-1]] or rows
        self.width = max(Counter(map(extent, self.late)).items(), key=lambda item: item[::-1])[0]
        self.numeric = [holds_numbers(column) for column in columns_of(self.late, self.width)]
        given = [options.id_column, options.label_column, options.key, *options.drop, *options.keep]
        self.given = {name.casefold() for name in given if name and not name.isdecimal()}

    def split(self) -> tuple[Row | None, int]:
        """The columns' names if they have any, and the position of the first row of data."""
        candidates = []
        for i, row in enumerate(self.rows if self.options.header is not False else ()):
            if extent(row) >= self.width - 1 and self._is_header(i):
                candidates.append(i)
            elif extent(row) >= self.width:
                break
        start = self._after_title()
        if not candidates and not self.options.header:
            return None, start
        best = max(candidates, key=self._merit, default=start)
        row = self.rows[best]
        row = ["", *row] if self._lacks_corner(best) else row
        return row[: max(extent(row), self.width)], best + 1

    def _merit(self, i: int) -> tuple[int, ...]:
        """The header is fuller than a title, a row of groups or a row of units."""
        row = self.rows[i]
        return self._mirrors(i), extent(row) <= self.width, sum(map(bool, row[1:])), self._after_gap(i), -i

    def _after_gap(self, i: int) -> bool:
        return i > 0 and self.lines[i] > self.lines[i - 1] + 1

    def _after_title(self) -> int:
        """A title has one cell, or is narrower than the data and set off by an empty row."""
        start = 0
        for i, row in enumerate(self.rows[:-1]):
            filled = [cell for cell in row if cell]
            if extent(row) >= self.width or not filled or is_number(filled[0]):
                break
            if self._after_gap(i + 1) or (len(filled) == 1 and start == i):
                start = i + 1
        return start

    def _mirrors(self, i: int) -> bool:
        """Whether a row lists the first column, as a matrix's header does."""
        row, first = self.rows[i], [row[0] for row in self.rows[i + 1 :]]
        listed = row[: extent(row)] if extent(row) < self.width else [] if is_number(row[0]) else row[1 : extent(row)]
        return min(len(listed), len(first)) > 1 and all(a == b for a, b in zip(listed, first))

    def _lacks_corner(self, i: int) -> bool:
        """R gives no name to its row names."""
        row = self.rows[i]
        if extent(row) != self.width - 1 or not row[0] or row[0].endswith(":"):
            return False
        if self._mirrors(i):
            return True
        is_last = self.numeric[0] and len(row) >= self.width  # The last column has an empty name.
        return self._starts_with_ids() and not is_last and not names.means(row[0], names.ID)

    def _starts_with_ids(self) -> bool:
        return not self.numeric[0] or all(row[0].isdecimal() for row in self.late)

    def _is_header(self, i: int) -> bool:
        row, below = self.rows[i], self.rows[i + 1 :]
        has_corner = not row[0] and all(other[0] for other in below[-3:]) and self._starts_with_ids()
        if self._mirrors(i) or has_corner:
            return extent(row) > 1
        for j, cell in enumerate(row):
            if is_word(cell) and self._is_name(cell) and not any(other[j : j + 1] == [cell] for other in below):
                return True
        if len(row) < self.width or self._lacks_corner(i):
            worded = 2 * sum(map(is_word, row)) > extent(row) or (is_number(row[0]) and not self.numeric[0])
            return extent(row) > 1 and worded and self._lacks_corner(i)
        if not below:
            return all(map(is_word, filter(None, row)))
        if self.width == 1 and not self.numeric[0]:  # A list of labels, in which only the first doesn't recur.
            return (
                i == 0 and [cell for cell, n in Counter(other[0] for other in self.rows).items() if n == 1] == row[:1]
            )
        if extent(row) == 1 < self.width:
            return False
        over = [cell for cell, numeric in zip(row, self.numeric) if numeric and cell]
        return 2 * sum(map(is_word, over)) > len(over)

    def _is_name(self, cell: str) -> bool:
        known = (names.ID, names.LABEL, names.PERHAPS_LABEL)
        meant = bool(re.search(r"\w", cell)) and any(names.means(cell, meaning) for meaning in known)
        return meant or cell == "#" or cell.casefold() in self.given
