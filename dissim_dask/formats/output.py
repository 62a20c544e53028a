"""Writing a file whole or not at all, and never over a user's own."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from dissim_dask.errors import InputError
from dissim_dask.formats.names import escaped
from dissim_dask.formats.streams import COMPRESSIONS, suffix_of
from dissim_dask.types import Location

if TYPE_CHECKING:
    import pandas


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


def write_table(dataframe: "pandas.DataFrame", path: Location, overwrite: bool = False) -> None:
    """Write a table as CSV, TSV or Parquet, by the path's suffix. An index is written unless it only counts rows.

    In text, a string that a spreadsheet would run as a formula gets an apostrophe, which this package's readers remove.

    >>> import pandas, tempfile
    >>> path = Path(tempfile.mkdtemp(), "clusters.csv")
    >>> write_table(pandas.DataFrame({"id": ["a", "=b"], "cluster": [0, 1]}), path)
    >>> path.read_text().split()
    ['id,cluster', 'a,0', "'=b,1"]
    """
    check_table(path, overwrite)
    counts_rows = dataframe.index.names == [None] and dataframe.index.dtype.kind in "iu"
    table = dataframe if counts_rows else dataframe.reset_index(names="id" if dataframe.index.names == [None] else None)
    with new_file(path, overwrite) as draft, open_output(draft) as stream:
        if suffix_of(draft) == ".parquet":
            table.rename(columns=str).to_parquet(stream, index=False)
        else:
            safe = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(_as_text))
            safe.rename(columns=_as_text).to_csv(stream, sep=delimiter_for(path), index=False, lineterminator="\n")


def _as_text(value: object) -> object:
    return escaped(value) if isinstance(value, str) else value
