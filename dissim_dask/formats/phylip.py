"""PHYLIP distance matrices: a count, and then a name and its values for each object, over one line or several."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats import cells
from dissim_dask.formats.absent import complete
from dissim_dask.formats.delimited import split_cells, split_lines, unmatched
from dissim_dask.formats.disk import Spool
from dissim_dask.formats.options import Entries, Options
from dissim_dask.formats.plausible import check_matrix
from dissim_dask.formats.streams import BLOCK, first_lines, is_compressed, open_text, read_ahead, read_block
from dissim_dask.types import Array

_SPACE = "\x1f"
"""Stands for a space within a name."""
_NAMES = (None, r"^([^\t]*[^\t ])[ ]*\t", r"^(\S.{0,9})")
"""A name is the first word; or what comes before a tab; or, in the strict form, the first ten characters."""
_SPANS = {
    "square": lambda i, n: (0, n),
    "lower": lambda i, n: (0, i),
    "lower with diagonal": lambda i, n: (0, i + 1),
    "upper": lambda i, n: (i + 1, n),
}


class _Misfit(InputError):
    def __init__(self, path: Path, line: int, reason: str) -> None:
        super().__init__(f"{path}, line {line}: {reason}")
        self.line = line


def phylip_start(path: Path, options: Options) -> tuple[int, int] | None:
    """The line of the count and the count, if a file starts as PHYLIP does, perhaps after a title."""
    lines = [(number, line.strip()) for number, line in first_lines(path, options.encoding) if line[0] not in "#`"]
    for i, (number, line) in enumerate(lines[:6]):
        if re.fullmatch("[0-9]{1,9}", line):
            rows = [following.split() for _, following in lines[i + 1 : i + 3]]
            fits = any(len(row) > 1 and any(map(cells.is_number, row[1:])) for row in rows)
            return (number, int(line)) if fits or options.format == "phylip" else None
        if "\t" in line or not line[0].isalpha():
            break
    return None


def read_phylip(path: Path, options: Options) -> Entries:
    """The file says neither its layout nor how it spells names, so each is tried: the wrong ones fail at once."""
    if (start := phylip_start(path, options)) is None:
        raise InputError(f"{path} doesn't start as PHYLIP does, with the number of objects on a line of its own")
    line, n = start
    if n < 1 or n > (1 << 22 if is_compressed(path) else path.stat().st_size):
        raise InputError(f"{path}, line {line}: the file can't hold {n:,} objects")
    misfits: list[tuple[int, bool, int, str]] = []
    for name in _NAMES:
        first = next(_blocks(path, options, line, name, 1 << 12), None)
        count = len(first.cells[0]) - 1 if first else 0
        for layout in (
            ["square"] if count == n else ["lower"] if count == 0 else ["lower with diagonal", "upper", "square"]
        ):
            try:
                return _read(path, options, start, name, layout)
            except _Misfit as misfit:
                misfits.append((misfit.line, layout == "square", -len(misfits), str(misfit)))
    raise InputError(max(misfits)[-1])


def _blocks(path: Path, options: Options, after: int, name: str | None, size: int = BLOCK) -> Iterator[cells.Rows]:
    with open_text(path, options.encoding) as text:
        first = 1
        while block := read_block(text, path, size):
            if name:
                block = re.sub(name, lambda found: found[1].strip().replace(" ", _SPACE) + " ", block, flags=re.M)
            lines = split_lines(block)
            numbers = first + np.arange(len(lines))
            kept = unmatched(lines, r"^(\s*$|```|# )") & (numbers > after)
            first += len(lines)
            if kept.any():
                yield cells.Rows(numbers[kept], split_cells(lines.filter(kept), " "))


def _read(path: Path, options: Options, start: tuple[int, int], name: str | None, layout: str) -> Entries:
    (line, n), spool, ids = start, Spool(path), dict[str, int]()
    row, at, stop, has_gaps, decimal = np.empty(0), 0, 0, layout != "square", options.decimal

    def misfit() -> _Misfit:
        low, high = _SPANS[layout](len(ids) - 1, n)
        last, first_line = next(reversed(ids.items()))
        return _Misfit(path, first_line, f"the row of {last!r} doesn't have the {high - low} values that it should")

    for rows in read_ahead(_blocks(path, options, line, name), path, cells.Rows.size):
        flat, offsets = rows.cells.flatten(), rows.cells.offsets.to_numpy()
        is_name, pieces = np.zeros(len(flat), bool), []
        for line, begin, end in zip(rows.lines.tolist(), offsets.tolist(), offsets[1:].tolist()):
            if at == stop:
                if len(ids) == n:
                    raise _Misfit(path, line, f"there are more rows than the {n} that the file starts with")
                word = unicodedata.normalize("NFC", flat[begin].as_py().replace(_SPACE, " "))
                if ids.setdefault(word, line) != line:
                    raise _Misfit(path, line, f"the id {word!r} is on line {ids[word]} too")
                (at, stop), row = _SPANS[layout](len(ids) - 1, n), np.full((1, n), np.nan)
                is_name[begin], begin = True, begin + 1
            elif cells.is_word(flat[begin].as_py()):
                raise misfit()
            if (at := at + end - begin) > stop:
                raise misfit()
            pieces.append((row, at - (end - begin), begin, end, at == stop))
        values = cells.without(flat, is_name)
        decimal = decimal or cells.decimal_mark(values[:200].drop_null().to_pylist(), path, " ")
        parsed = cells.numbers(values, decimal, partial(_bad_value, path, rows.lines, offsets))
        has_gaps = has_gaps or bool(np.isnan(parsed[~is_name]).any())
        for target, position, begin, end, is_whole in pieces:
            target[0, position : position + end - begin] = parsed[begin:end]
            if is_whole:
                spool.append(target)
    if at < stop:
        raise misfit()
    if len(ids) < n:
        raise _Misfit(path, line, f"the file ends after {len(ids)} of the {n} rows that it starts with")
    matrix: Any = spool.array()
    hollow = has_gaps and complete(matrix, list(ids), path, options, [f", line {line}" for line in ids.values()])
    check_matrix(matrix, path, options, True)
    return Entries(matrix, list(ids), hollow=hollow)


def _bad_value(path: Path, lines: Array, offsets: Array, position: int, reason: str) -> _Misfit:
    return _Misfit(path, lines[np.searchsorted(offsets, position, "right") - 1], reason)
