"""Writing a file whole or not at all, and never over a user's own."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from dissim_dask.errors import InputError
from dissim_dask.formats.names import escaped
from dissim_dask.formats.streams import COMPRESSIONS, suffix_of
from dissim_dask.types import Array, Location


def check_free(path: Location | None, overwrite: bool) -> None:
    """Call this before long work whose result goes to ``path``."""
    if path is not None and os.path.isdir(path):
        raise InputError(f"{path} is a folder; name a file")
    if path is not None and not overwrite and os.path.lexists(path):
        raise InputError(f"{path} exists, and is left as it is; choose another name, or ask to overwrite it")


@contextmanager
def new_file(path: Location, overwrite: bool = False) -> Iterator[Path]:
    """A temporary path with the same suffixes, which becomes ``path`` if the block succeeds."""
    check_free(path, overwrite)
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def delimiter_for(path: Location) -> str:
    return "," if suffix_of(Path(path)) == ".csv" else "\t"


def open_output(path: Path) -> IO[bytes]:
    """A file to write, compressed if its suffix says so."""
    return COMPRESSIONS.get(path.suffix.lower(), open)(path, "wb")


def check_plot(path: Location | None, overwrite: bool = False) -> None:
    """Call this before long work whose result is drawn."""
    if path is not None and Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"a plot is written as .png, .svg or .pdf; got {path}")
    check_free(path, overwrite)


def check_table(path: Location | None, overwrite: bool = False) -> None:
    """Call this before long work whose result goes to ``write_table``."""
    if path is not None and suffix_of(Path(path)) not in (".csv", ".tsv", ".txt", ".parquet"):
        raise InputError(f"a table is written as .csv, .tsv or .parquet; got {path}")
    check_free(path, overwrite)


def write_table(columns: dict[str, Array], path: Location, overwrite: bool = False) -> None:
    """Write named columns as CSV, TSV or Parquet, by the path's suffix.

    In text, a string that a spreadsheet would run as a formula gets an apostrophe, which this package's readers remove.

    >>> import numpy as np, tempfile
    >>> path = Path(tempfile.mkdtemp(), "clusters.csv")
    >>> write_table({"id": np.array(["a", "=b"]), "cluster": np.arange(2)}, path)
    >>> path.read_text().split()
    ['id,cluster', 'a,0', "'=b,1"]
    """
    check_table(path, overwrite)
    with new_file(path, overwrite) as draft, open_output(draft) as stream:
        if suffix_of(draft) == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.table(columns), stream)
            return
        separator = delimiter_for(path)
        rows = chain(
            [[quoted(name, separator) for name in columns]],
            zip(*(_cells(each, separator) for each in columns.values())),
        )
        stream.writelines(f"{separator.join(row)}\n".encode() for row in rows)


def _cells(column: Array, separator: str) -> Iterable[str]:
    """A NumPy number prints in the fewest digits that give it back. NaN is an empty cell."""
    if column.dtype.kind in "biuf":
        return (str(value) if value == value else "" for value in column)
    return (quoted(str(value), separator) for value in column)


def quoted(name: str, separator: str) -> str:
    """A user's text as one cell of a delimited file."""
    text = escaped(name)
    plain = separator not in text and not re.search(r'["\r\n]|^#', text)
    return text if plain else '"' + text.replace('"', '""') + '"'
