"""Reading objects from users' files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.execution.memory import check_memory
from dissim_dask.formats import names
from dissim_dask.formats.arrays import Arrays, is_vector
from dissim_dask.formats.images import read_images
from dissim_dask.formats.labels import joined, split_labels
from dissim_dask.formats.options import CONTAINERS, LAYOUTS, TABLES, Options
from dissim_dask.formats.options import ObjectSet as ObjectSet
from dissim_dask.formats.paths import IMAGE_SUFFIXES, expand, file_type, text_type
from dissim_dask.formats.plausible import check_features, not_objects
from dissim_dask.formats.sequences import read_fasta, read_lines, read_unipen
from dissim_dask.formats.streams import reading
from dissim_dask.matrix.axis import Axis
from dissim_dask.measures.objects import count, is_sparse

_SEQUENCES = {"fasta": read_fasta, "lines": read_lines, "unipen": read_unipen}


def read_objects(path: Any, labels: Any = None, **options: Any) -> ObjectSet:
    """The objects in a file or a folder, or in a list or glob of files, one after the other.

    ``labels`` is a file (or a list or glob of files), the name of a column or array of the input, or the labels
    themselves. ``options`` settle what a file leaves open: ``format``, ``key``, ``sheet``, ``id_column``,
    ``label_column``, ``drop``, ``keep``, ``header``, ``separator``, ``decimal``, ``encoding``, ``invert``,
    ``exact_labels`` and ``lenient``. Large npy, HDF5 and Zarr arrays stay on disk.

    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "leaves.csv")
    >>> _ = path.write_text("id;species;length;width\\n007;oak;9,5;4\\n008;ash;7,25;2\\n")
    >>> leaves = read_objects(path)
    >>> leaves.objects.tolist(), leaves.ids.tolist(), leaves.labels.tolist()
    ([[9.5, 4.0], [7.25, 2.0]], ['007', '008'], ['oak', 'ash'])
    """
    settings, paths = Options.checked(options), expand(path)
    if settings.format in LAYOUTS[1:] or settings.similarity or settings.fill is not None:
        raise InputError("fill, similarity and the formats of matrices apply to open_matrix, not to objects")
    outside, settings = split_labels(labels, settings)
    if len(paths) > 1 and all(file.suffix.lower() in IMAGE_SUFFIXES or _is_folder(file, settings) for file in paths):
        found = read_images(paths, settings)
    else:
        parts = [_read_one(paths[0], settings)]
        parts += [_read_one(file, replace(settings, **same_columns(parts[0]))) for file in paths[1:]]
        found = parts[0] if len(parts) == 1 else _concatenated(parts, paths)
    try:
        axis = Axis.checked(count(found.objects), found.ids)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    given = found.labels if outside is None else outside
    matched = None if given is None else joined(given, axis, path, settings.exact_labels or given is labels)
    return replace(found, ids=axis.given_ids, labels=matched)


def same_columns(first: ObjectSet) -> dict[str, Any]:
    """The option that matches a second table's features to the first's by name."""
    columns = first.columns or ()
    return {"keep": columns} if columns and all(columns) and len(set(columns)) == len(columns) else {}


def _is_folder(path: Path, options: Options) -> bool:
    return path.is_dir() and file_type(path, options) == "images"


def _read_one(path: Path, options: Options) -> ObjectSet:
    kind = file_type(path, options)
    with reading(path, kind):
        if kind == "text" and options.format is None:
            kind = text_type(path, options)
        if kind in CONTAINERS:
            found = _from_arrays(Arrays(path, kind, options))
        elif kind in TABLES:
            from dissim_dask.formats.features import table_objects
            from dissim_dask.formats.phylip import phylip_start

            if kind == "text" and options.format is None and phylip_start(path, options):
                raise not_objects(path)
            found = table_objects(path, kind, options)
        elif options.label_column is not None and not options.lenient:
            raise InputError(f"there is no file {options.label_column}, and {path} has no columns to take labels from")
        else:
            found = read_images([path], options) if kind == "images" else _SEQUENCES[kind](path, options)
    if not count(found.objects):
        raise InputError(f"{path} holds no objects")
    return found


def _from_arrays(arrays: Arrays) -> ObjectSet:
    name = arrays.choose("the objects", lambda shape: len(shape) > 1 and not is_vector(shape))
    values = arrays.entries[name].load()
    if not values.shape:
        raise InputError(f"{arrays.path} holds a single value, not objects")
    if not arrays.entries[name].numeric and values.dtype.kind in "USOT":
        return arrays.described(np.asarray(arrays.vector(name)).tolist())
    if values.dtype.kind == "c" and values.ndim > 1:
        return arrays.described(values)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{arrays.path} holds values of type {values.dtype}; objects are numbers or text")
    if names.means(name, names.MATRIX) and values.ndim == 1 and arrays.options.format != "features":
        raise not_objects(arrays.path)
    check_features(values, arrays.path, arrays.options, names.means(name, names.MATRIX))
    return arrays.described(values)


def _concatenated(parts: list[ObjectSet], paths: list[Path]) -> ObjectSet:
    forms = [getattr(part.objects, "shape", (0, "any size"))[1:] for part in parts]
    objects: Any
    if len(set(forms)) > 1 and min(map(len, forms)) < 2:
        other = next(i for i, form in enumerate(forms) if form != forms[0])
        raise InputError(f"{paths[0]} holds objects of shape {forms[0]}, and {paths[other]} of shape {forms[other]}")
    if len(set(forms)) > 1 or isinstance(parts[0].objects, list):
        objects = [item for part in parts for item in part.objects[:]]
    elif any(is_sparse(part.objects) for part in parts):
        import scipy.sparse

        objects = scipy.sparse.vstack([scipy.sparse.csr_array(part.objects) for part in parts], format="csr")
    else:
        check_memory(sum(part.objects.nbytes for part in parts), "joining the files", "one npy file is read by band")
        objects = np.concatenate([part.objects for part in parts])
    described = []
    for what, values in (("ids", [part.ids for part in parts]), ("labels", [part.labels for part in parts])):
        lacking = [path for path, value in zip(paths, values) if value is None]
        if 0 < len(lacking) < len(paths):
            raise InputError(f"{lacking[0]} has no {what}, and the other files have")
        described.append(None if lacking else np.concatenate(values))
    return replace(parts[0], objects=objects, ids=described[0], labels=described[1])
