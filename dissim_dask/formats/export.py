"""Writing a matrix for other programs, a band of rows at a time."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from dissim_dask.errors import InputError, check_choice
from dissim_dask.execution.progress import stage
from dissim_dask.formats.output import check_free, delimiter_for, new_file, open_output, quoted
from dissim_dask.formats.streams import suffix_of
from dissim_dask.matrix.axis import Axis, positions
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.ranges import slices
from dissim_dask.types import Array, Location

_TEXT = ("square", "long", "phylip", "phylip-lower")
_PHYLIP = ("phylip", "phylip-lower", "long", "square")
LAYOUTS = {
    **dict.fromkeys((".tsv", ".csv", ".txt"), _TEXT),
    **dict.fromkeys((".phy", ".phylip", ".dist"), _PHYLIP),
    ".npy": ("condensed", "square"),
    ".parquet": ("long", "square"),
}
"""The layouts that each suffix allows, the default first."""
BAND_VALUES = 1 << 23
PIECE_VALUES = 1 << 18

Pieces = Iterator[tuple[Array, Array]]


def export_matrix(D: Any, path: Location, format: str | None = None, overwrite: bool = False) -> str:
    """Write a matrix in one pass and bounded memory, and return the layout. Numbers read back bit for bit.

    The suffix chooses the file's type, and may be followed by .gz, .bz2 or .xz. ``format`` chooses another layout than
    the suffix's default: "square" (.tsv, .csv, .txt), "phylip" (.phy, .phylip, .dist), "phylip-lower", "condensed"
    (.npy) or "long" (.parquet). PHYLIP's names can't hold white space, which becomes an underscore.

    >>> import tempfile
    >>> path = Path(tempfile.mkdtemp(), "pairs.csv")
    >>> export_matrix(as_matrix([1, 2, 3.5], ids=["a", "b", "c"]), path, "long")
    'long'
    >>> path.read_text().split()
    ['row,column,dissimilarity', 'a,b,1', 'a,c,2', 'b,c,3.5']
    """
    layout, suffix, D = export_layout(path, format, overwrite), suffix_of(Path(path)), as_matrix(D)
    if layout not in ("square", "long"):
        D.check_square(f"the {layout} format")
    if layout in ("condensed", "phylip-lower") and not D.symmetric:
        raise InputError(
            f"the {layout} format holds one triangle, and this matrix is asymmetric; "
            "use --format square or --format long, or symmetrize it"
        )
    D.source.rows.check_distinct()
    D.source.columns.check_distinct()
    write = _npy if suffix == ".npy" else _parquet if suffix == ".parquet" else _text
    with new_file(path, overwrite) as draft, open_output(draft) as stream:
        write(D, stream, layout, delimiter_for(path))
    return layout


def export_layout(path: Location, format: str | None = None, overwrite: bool = False) -> str:
    """The layout that a path gets, if it can be written. Call this before long work."""
    suffix = suffix_of(Path(path))
    if format is None:
        check_choice("the suffix of an exported matrix", suffix, LAYOUTS)
    allowed = LAYOUTS.get(suffix, _TEXT)
    check_choice(f"the format of {path}", layout := str(format or allowed[0]).lower(), allowed)
    check_free(path, overwrite)
    return layout


def _pieces(D: Matrix, layout: str, size: int = PIECE_VALUES) -> Pieces:
    """A few rows at a time, with their positions. Bands are larger, so that a store's chunks are read few times."""
    height, width = D.shape
    step, small = max(1, BAND_VALUES // width), max(1, size // width)
    with stage("export", height) as advance:
        for part in slices(height, step):
            rows, band = positions(part), D.block(part, slice(None))
            D.source.refuse(~np.isfinite(band), rows, slice(0, width), "is NaN or infinite")
            if layout in ("condensed", "phylip-lower"):
                lost = (band != 0) & (rows[:, None] == np.arange(width))
                D.source.refuse(lost, rows, slice(0, width), f"isn't zero, and the {layout} format has no diagonal")
            yield from ((rows[i : i + small], band[i : i + small]) for i in range(0, len(rows), small))
            advance(len(rows))


def _npy(D: Matrix, stream: IO[bytes], layout: str, _: str) -> None:
    n = len(D)
    shape = D.shape if layout == "square" else (n * (n - 1) // 2,)
    np.lib.format.write_array_header_1_0(stream, {"descr": D.dtype.str, "fortran_order": False, "shape": shape})
    for rows, values in _pieces(D, layout):
        stream.write((values if layout == "square" else values[rows[:, None] < np.arange(n)]).tobytes())


def _pairs(D: Matrix, size: int = PIECE_VALUES) -> Iterator[tuple[Array, Array, Array]]:
    """Of a symmetric matrix, each pair once, and an object with itself only where that isn't zero."""
    columns = np.arange(D.shape[1])
    for rows, values in _pieces(D, "long", size):
        kept = np.ones(values.shape, bool)
        if D.symmetric and len(D) > 1:
            kept = (rows[:, None] < columns) | ((rows[:, None] == columns) & (values != 0))
        i, j = np.nonzero(kept)
        yield rows[i], j, values[kept]


def _parquet(D: Matrix, stream: IO[bytes], layout: str, _: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    ids, column_ids, number = pa.array(D.ids), pa.array(D.column_ids), pa.from_numpy_dtype(D.dtype)
    if layout == "long":
        schema = pa.schema({"row": pa.string(), "column": pa.string(), "dissimilarity": number})
        groups = ([ids.take(i), column_ids.take(j), values] for i, j, values in _pairs(D, 1 << 20))
    else:
        corner = "__index_level_0__" if "id" in D.column_ids else "id"
        schema = pa.schema({corner: pa.string()} | dict.fromkeys(D.column_ids, number))
        groups = ([ids.take(rows), *values.T] for rows, values in _pieces(D, layout, BAND_VALUES))
    with pq.ParquetWriter(stream, schema, use_dictionary=["row", "column"] if layout == "long" else False) as writer:
        for group in groups:
            writer.write_table(pa.table(group, schema=schema))


def _text(D: Matrix, stream: IO[bytes], layout: str, separator: str) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    def put(*cells: Any) -> None:
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, separator), "", "\n")
        stream.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines), min_count=0).as_py()])

    if layout.startswith("phylip"):
        header, separator, ids = [str(len(D))], " ", pa.array(_phylip_names(D.ids))
    else:
        ids, column_ids = (pa.array([quoted(name, separator) for name in axis]) for axis in (D.ids, D.column_ids))
        header = ["", *column_ids.to_pylist()] if layout == "square" else ["row", "column", "dissimilarity"]
    stream.write(f"{separator.join(header)}\n".encode())
    if layout == "long":
        for i, j, values in _pairs(D):
            put(ids.take(i), column_ids.take(j), pa.array(values).cast(pa.string()))
        return
    for rows, values in _pieces(D, layout):
        lengths = rows if layout == "phylip-lower" else np.full(len(rows), D.shape[1])
        texts = pa.array(values[np.arange(D.shape[1]) < lengths[:, None]]).cast(pa.string())
        put(ids.take(rows), pc.binary_join(pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()], texts), separator))


def _phylip_names(ids: Array) -> list[str]:
    """Padded to ten characters, so that strict readers take those that are no longer."""
    words = [re.sub(r"\s", "_", name) or "_" for name in ids]
    try:
        Axis.checked(len(words), words)
    except InputError as error:
        raise InputError(f"PHYLIP's names have underscores for spaces, and then {error}") from None
    return [word.ljust(10) for word in words]
