"""Opening a matrix from a store or from users' files."""

from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.execution.grid import default_tile
from dissim_dask.formats import names
from dissim_dask.formats.arrays import Arrays, condensed_side, is_vector
from dissim_dask.formats.disk import IN_MEMORY, DiskArray, Spool, row_bands
from dissim_dask.formats.labels import joined, split_labels
from dissim_dask.formats.options import CONTAINERS, TABLES, Entries, Options
from dissim_dask.formats.paths import expand, file_type, is_store, text_type
from dissim_dask.formats.plausible import AS_FEATURES, check_matrix
from dissim_dask.formats.sources import Converted, DiskSource, Mirrored
from dissim_dask.formats.streams import reading
from dissim_dask.matrix.arrays import ArraySource, CondensedSource
from dissim_dask.matrix.axis import Axis
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.source import Source
from dissim_dask.measures.objects import is_sparse
from dissim_dask.types import Location


def open_matrix(path: Location, labels: Any = None, **options: Any) -> Matrix:
    """The matrix in a store (a path or a URL) or in a file: a table, PHYLIP, long form, or an array of any format.

    ``labels`` is a file, the name of a column or array of the input, or the labels themselves. ``options`` are those of
    ``read_objects``, and ``fill`` (the value of absent pairs) and ``similarity`` (how to convert them: "one-minus",
    "max-minus", "neg-log" or "gram"). Text is parsed once, into memory or a temporary file; large arrays stay on disk.

    >>> import tempfile
    >>> path = Path(tempfile.mkdtemp(), "towns.csv")
    >>> _ = path.write_text("Road distances\\n\\n;Ely;Rye\\nEly;0;131,5\\nRye;131,5;0\\n")
    >>> float(open_matrix(path)["Ely", "Rye"])
    131.5
    """
    outside, settings = split_labels(labels, Options.checked(options))
    if is_store(path):
        from dissim_dask.matrix.store.read import StoredSource

        if settings.label_column is not None and not settings.lenient:
            raise InputError(
                f"there is no file {settings.label_column}, and a store has no columns to take labels from"
            )
        source: Source = StoredSource(path)
        hollow, own = False, None
    else:
        entries = _entries(path, settings)
        source, hollow, own = _source(entries, path), entries.hollow, entries.labels
    view = Mirrored(source) if settings.format == "triangle" else source
    D = Matrix(Converted(view, settings.similarity, hollow) if settings.similarity else view)
    given = own if outside is None else outside
    if given is None:
        return D
    found = joined(given, source.rows, path, settings.exact_labels or given is labels)
    if not isinstance(source, ArraySource):
        return D.with_labels(found)
    source.rows.labels = found
    return D


def _entries(location: Location, options: Options) -> Entries:
    path, *others = expand(location)
    if others:
        raise InputError(f"a matrix is one file; {location} names {len(others) + 1}")
    kind = file_type(path, options)
    with reading(path, kind):
        if kind == "text" and options.format is None and text_type(path, options) in ("fasta", "unipen"):
            kind = "sequences"
        if kind not in CONTAINERS + TABLES or options.format == "features":
            raise InputError(f"{path} is not a matrix store or a matrix file; {AS_FEATURES}")
        if kind in CONTAINERS:
            return _from_arrays(Arrays(path, kind, options))
        from dissim_dask.formats.phylip import phylip_start, read_phylip
        from dissim_dask.formats.square import table_entries

        may_be_phylip = kind == "text" and options.format not in ("long", "condensed")
        if options.format == "phylip" or (may_be_phylip and phylip_start(path, options)):
            return read_phylip(path, options)
        return table_entries(path, kind, options)


def _from_arrays(arrays: Arrays) -> Entries:
    path, options = arrays.path, arrays.options
    name = arrays.choose(
        "the matrix",
        lambda shape: len(shape) == 2 and shape[0] == shape[1] > 1,
        lambda shape: len(shape) > 1 and not is_vector(shape),
        lambda shape: (condensed_side(shape) or 0) > 2,
        meaning=names.MATRIX,
    )
    values = arrays.entries[name].load()
    if is_sparse(values):
        raise InputError(
            f"{path} holds a sparse array, and an absent pair is not a dissimilarity of zero; {AS_FEATURES}"
        )
    if values.dtype.kind not in "biuf" or not values.shape or not values.size:
        raise InputError(f"{path} holds an array of {values.dtype} with shape {values.shape}, not dissimilarities")
    is_condensed = is_vector(values.shape) and values.shape != (1, 1) and options.format != "rectangular"
    if isinstance(values, DiskArray) and values.nbytes <= IN_MEMORY:
        values = np.asarray(values)
    if is_condensed or values.ndim == 1:
        values = _flat(values, path)
    check_matrix(values, path, options, names.means(name.rpartition("/")[2], names.MATRIX))
    found = arrays.described(values)
    columns = arrays.vector("column") if "column" in arrays.entries else None
    same = columns is None or np.array_equal(columns, found.ids)
    return Entries(values, found.ids, None if same else columns, found.labels, values.ndim == 1)


def _flat(values: Any, path: Path) -> Any:
    """A vector that can be mapped. The pairs of a tile are scattered over it, which HDF5 and Zarr read slowly."""
    if isinstance(values, np.ndarray):
        return values.ravel()
    if values.ndim == 1 and isinstance(values.open(), np.ndarray):
        return values
    spool = Spool(path)
    for part in row_bands(np.broadcast_to(0, (values.size,))):
        spool.append(values[(0, part) if len(values) == 1 else part].ravel())
    return spool.array()


def _source(entries: Entries, path: Location) -> ArraySource:
    values = entries.values
    height, width = values.shape if values.ndim == 2 else (condensed_side(values.shape) or 0,) * 2
    if not height:
        raise InputError(
            f"{path} holds {values.size:,} values, and a condensed matrix has n (n - 1) / 2 for some n; {AS_FEATURES}"
        )
    try:
        rows = Axis.checked(height, entries.ids)
        columns = rows if height == width and entries.column_ids is None else Axis.checked(width, entries.column_ids)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    kind = DiskSource if isinstance(values, DiskArray) else ArraySource if values.ndim == 2 else CondensedSource
    return kind(values, rows, columns, default_tile(max(height, width)))
