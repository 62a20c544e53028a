"""Cutting delimited text into cells, a block at a time."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dissim_dask.errors import InputError
from dissim_dask.formats.cells import Rows, is_number
from dissim_dask.formats.options import Options
from dissim_dask.formats.streams import BLOCK, MAX_LINE, first_lines, open_text, read_block, suffix_of
from dissim_dask.types import Array

ONE_COLUMN = "\x1f"
_COMMENT = r"#(?:$|[# ]|q2:)"


class Delimited:
    """A text file with its separator. A space stands for any run of white space."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.encoding = path, options.encoding
        sample = first_lines(path, options.encoding)
        if not sample:
            raise InputError(f"{path} is empty")
        if any("\0" in line for _, line in sample):
            raise UnicodeError
        self.separator = options.separator or _separator([line for _, line in sample], suffix_of(path) == ".csv")
        self.comments = {number: line.lstrip("# ") for number, line in sample if line.startswith("# ")}
        mark = re.escape(self.separator)
        bare = "" if self.separator in (ONE_COLUMN, " ") else f"|#[^{mark}]*$"
        self._skipped = rf'^(?:[\s"{mark}]*$|{_COMMENT}{bare}|```\w*$)'

    def split(self, line: str) -> list[str]:
        return _split(line, self.separator)

    def rows(self, size: int = BLOCK) -> Iterator[Rows]:
        with open_text(self.path, self.encoding) as text:
            first = 1
            while block := read_block(text, self.path, size):
                plain = self._unquoted(block) if '"' in block else block
                lines = split_lines(block if '"' in plain else plain)
                kept = unmatched(lines, self._skipped)
                if '"' in plain:
                    rows, count = self._quoted(lines.to_pylist(), kept, first, text)
                else:
                    cells = split_cells(lines if kept.all() else lines.filter(kept), self.separator)
                    rows, count = Rows(first + np.flatnonzero(kept), cells), len(lines)
                first += count
                yield rows

    def _unquoted(self, block: str) -> str:
        """Quotes that protect nothing, as R puts round every id, come off, so that the quick way can be taken."""
        edge, least = (r"\s", "+") if self.separator == " " else (rf"{re.escape(self.separator)}\n", "*")
        return re.sub(rf'"(?<![^{edge}]")(?!#)([^"{edge}]{least})"(?![^{edge}])', r"\1", block)

    def _quoted(self, lines: list[str], kept: Any, first: int, text: Any) -> tuple[Rows, int]:
        """The rows, and the number of lines used: a quoted line break can run on beyond the block."""
        ends = (line.strip() if self.separator == " " else line.rstrip(" ") for line in lines)
        feed = chain((f"{line}\n" for line in ends), iter(partial(text.readline, MAX_LINE), ""))
        reader, found, used = _reader(feed, self.separator, strict=True), [], 0
        while used < len(lines):
            if not kept[used]:
                next(feed)
                used += 1
                continue
            before = reader.line_num
            try:
                found.append((first + used, next(reader)))
            except csv.Error as error:
                raise InputError(f"{self.path}, line {first + used}: a quote is misplaced or open ({error})") from None
            used += reader.line_num - before
        return Rows.of(found), used


def split_lines(block: str) -> Any:
    lines = pc.split_pattern(pa.array([block], pa.string()), "\n").flatten()
    return lines[:-1] if block.endswith("\n") else lines


def unmatched(lines: Any, pattern: str) -> Array:
    """A mask of the lines that don't match a pattern, which matches none that starts with a letter or a digit."""
    kept = pc.ascii_is_alnum(pc.binary_slice(lines.view(pa.binary()), 0, 1).view(pa.string()))
    kept = kept.to_numpy(zero_copy_only=False).copy()
    kept[~kept] = ~pc.match_substring_regex(lines.filter(~kept), pattern).to_numpy(zero_copy_only=False)
    return kept


def split_cells(lines: Any, separator: str) -> Any:
    if separator == " ":
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    return pc.split_pattern(lines, separator)


def _reader(lines: Any, separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([line.expandtabs(1) if separator == " " else line], separator), [])]


def _separator(lines: list[str], is_csv: bool) -> str:
    """Of those that most lines have, the one that sets the most numbers free, and then gives the evenest rows."""
    lines = [line[:400] for line in lines if not re.match(_COMMENT, line)]
    lines = lines[len(lines) // 2 :][:30]
    scores = {}
    for separator in "\t;|, ":
        rows = [_split(line, separator) for line in lines]
        if 2 * sum(len(row) > 1 for row in rows) >= len(rows) > 0:
            even = Counter(map(len, rows)).most_common(1)[0][1]
            scores[separator] = sum(is_number(cell) and " " not in cell for row in rows for cell in row), even
    # Names hold spaces, so white space separates only if there is nothing else, or the commas are decimal ones.
    other_commas = "," in scores and any(re.search(r"\D,|,\D|[,.]\d+,", line) for line in lines)
    is_list = is_csv and not all(len(words := line.split()) > 2 and any(map(is_number, words)) for line in lines)
    if scores.keys() - {" ", ","} or other_commas or is_list:
        scores.pop(" ", None)
    if "\t" in scores and scores["\t"][1] == len(lines):
        return "\t"
    return max(scores, key=lambda separator: scores[separator], default=ONE_COLUMN)
