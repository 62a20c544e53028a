"""What the text in a table's cells means: a number in either decimal convention, a name, or nothing."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dissim_dask.errors import InputError
from dissim_dask.formats.names import MISSING, unescaped
from dissim_dask.types import Array

_PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_DIGITS = r"[.,]?\d(?:[\d,' \xa0\u202f]|\.(?=\d{3}|[^.]*$))*+(?:e[-+]?\d+)?"
_NUMBER_LIKE = re.compile(rf"[-+−(]?[$€£]?{_DIGITS}\s?[-)%$€£]?|[-+]?inf(inity)?|true|false", re.IGNORECASE)
_GROUPED = {".": r"[-+]?\d{1,3}([,' ]\d{3})+(\.\d*)?", ",": r"[-+]?\d{1,3}([.' ]\d{3})+(,\d*)?"}


class Rows(NamedTuple):
    """Rows of a file that aren't blank: the number of each, and its cells as an Arrow list of strings."""

    lines: Array
    cells: Any

    @classmethod
    def of(cls, numbered: Iterable[tuple[int, list[str]]]) -> "Rows":
        kept = [(line, row) for line, row in numbered if "".join(row).strip()]
        cells = pa.array([row for _, row in kept], pa.list_(pa.string()))
        return cls(np.array([line for line, _ in kept], np.int64), cells)

    def size(self) -> int:
        """About as many bytes as they took in the file, where a separator stood for each offset of four."""
        return self.cells.nbytes - 3 * len(self.cells.values)


def is_number(cell: str) -> bool:
    """Whether a cell is meant as a number, even if it is spelt in a way that ``numbers`` refuses.

    >>> [is_number(cell) for cell in ("1e-3", "1.234,5", "12%", "2008-10-28", "28.10.2008", "L1S8")]
    [True, True, True, False, False, False]
    """
    return cell.replace(".", "", 1).isdecimal() or bool(_NUMBER_LIKE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def holds_numbers(cells: Iterable[str]) -> bool:
    """Whether at least half of the values in a column are numbers. One that has no values holds none."""
    given = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(map(is_number, given)) >= len(given) > 0


def strings(cells: Any) -> list[str]:
    """Ids or labels. An accent is one character however it was typed."""
    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    texts = cells.to_pylist()
    odd = pc.or_(pc.starts_with(cells, "'"), pc.invert(pc.string_is_ascii(cells)))
    for i in np.flatnonzero(odd.to_numpy(zero_copy_only=False)):
        texts[i] = unicodedata.normalize("NFC", unescaped(texts[i]))
    return texts


def decimal_mark(cells: Iterable[str], path: Path, separator: str | None) -> str | None:
    """The mark that some numbers show to be the decimal one, or None if they have none."""
    doubtful = None
    for cell in cells:
        if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) and ("," in cell or separator == ";"):
            doubtful = doubtful or cell
        elif is_number(cell) and (marks := re.findall("[.,]", cell)):
            return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")
    if doubtful:
        raise InputError(
            f"{path} has numbers such as {doubtful}, where the mark could be decimal or could separate thousands; "
            "give the decimal mark with --decimal . or --decimal ,"
        )
    return None


def without(cells: Any, unwanted: Array) -> Any:
    """The cells with those at a mask made null. No text is copied."""
    wanted = np.packbits(np.r_[np.zeros(cells.offset, bool), ~unwanted], bitorder="little")
    return pa.Array.from_buffers(cells.type, len(cells), [pa.py_buffer(wanted), *cells.buffers()[1:]], -1, cells.offset)


def numbers(cells: Any, decimal: str | None, fault: Callable[[int, str], Exception]) -> Array:
    """Correctly rounded doubles, with NaN for missing values. ``fault(position, reason)`` words a refusal."""
    with suppress(pa.ArrowInvalid):
        for part in (cells[:256], cells[-256:], cells):  # A cast that fails is slow, and empty cells come in crowds.
            values = _doubles(_pointed(part, decimal))
        return values
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.or_(cells.is_null(), pc.is_in(cells, pa.array(list(MISSING)))).to_numpy(zero_copy_only=False)
    pointed = without(_pointed(cells, decimal), missing)
    with suppress(pa.ArrowInvalid):
        return _doubles(pointed)
    odd = ~pc.match_substring_regex(pointed, f"^{_PLAIN}$").fill_null(True).to_numpy(zero_copy_only=False)
    values = _doubles(without(pointed, missing | odd)).copy()
    for position, cell in zip(np.flatnonzero(odd), cells.filter(odd).to_pylist()):
        if (value := _spelt(cell, decimal)) is None:
            advice = "; if the decimal mark is the cause, give it with --decimal" * bool(re.search(r"\d[.,]\d", cell))
            raise fault(int(position), f"{cell[:40]!r} is not a number{advice * is_number(cell)}")
        values[position] = value
    return values


def _pointed(cells: Any, decimal: str | None) -> Any:
    return pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".") if decimal == "," else cells


def _doubles(cells: Any) -> Array:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _spelt(cell: str, decimal: str | None) -> float | None:
    """A number as a spreadsheet displays it."""
    text = re.sub("[\xa0\u202f]", " ", cell).replace("−", "-").lower()
    if text in ("true", "false"):
        return float(text == "true")
    if decimal and re.fullmatch(_GROUPED[decimal], text):
        text = re.sub(f"[^-0-9{decimal}]", "", text)
    elif decimal == "," and "." in text:
        return None
    text = text.replace(",", ".") if decimal == "," else text
    return float(text) if re.fullmatch(f"{_PLAIN}|[-+]?(inf|infinity|nan)", text) else None
