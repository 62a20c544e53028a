"""Labels from a file of their own."""

import os
import unicodedata
from dataclasses import replace
from glob import has_magic
from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats.arrays import Arrays, is_vector
from dissim_dask.formats.names import MISSING
from dissim_dask.formats.options import CONTAINERS, TABLES, Options
from dissim_dask.formats.paths import IMAGE_SUFFIXES, expand, file_type
from dissim_dask.formats.streams import reading
from dissim_dask.matrix.axis import Axis
from dissim_dask.types import Array


def read_labels(path: Any, column: str | None = None, **options: Any) -> dict[str, Any] | Array:
    """Labels for ``Matrix.with_labels``: a dict by id if the file has ids, else an array in the objects' order.

    ``path`` is a table (QIIME metadata too), a list with one label on each line, or an array; or a list or glob of
    such files. ``column`` chooses among several columns or arrays. ``options`` are those of ``read_objects``.

    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "samples.csv")
    >>> _ = path.write_text("id,site,year\\n001,gut,2008\\n1,palm,2009\\n")
    >>> read_labels(path, "site")
    {'001': 'gut', '1': 'palm'}
    """
    settings = Options.checked({"label_column": column} | options)
    parts = [_read_one(file, settings) for file in expand(path)]
    if all(ids is None for ids, _ in parts):
        return np.concatenate([labels for _, labels in parts])
    by_id: dict[str, Any] = {}
    for ids, labels in parts:
        if ids is None or len(ids) != len(labels):
            raise InputError(f"{path} doesn't have one id for each label")
        for name, label in zip(map(str, ids), labels.tolist()):
            if (old := by_id.setdefault(name, label)) is not label and old != label:
                raise InputError(f"{path} gives the id {name!r} two labels: {old!r} and {label!r}")
    return by_id


def _read_one(path: Path, options: Options) -> tuple[Any, Array]:
    kind = file_type(path, options)
    with reading(path, kind):
        if kind in TABLES:
            from dissim_dask.formats.columns import table_labels

            return table_labels(path, kind, options)
        if kind not in CONTAINERS:
            raise InputError(f"{path} holds no labels; they come as a table, a list or an array")
        arrays = Arrays(path, kind, options)
        vectors = [name for name, entry in arrays.entries.items() if is_vector(entry.shape) and name != arrays.id_name]
        if arrays.label_name is None and len(vectors) != 1:
            choice = f"choose one of {vectors} with --label-column" if vectors else "it has no one-dimensional array"
            raise InputError(f"can't tell the labels in {path}; {choice}")
        return arrays.vector(arrays.id_name), np.asarray(arrays.vector(arrays.label_name or vectors[0]))


def names_files(labels: Any) -> bool:
    """Whether ``labels`` stands for files, and not for a column or for the labels themselves."""
    if isinstance(labels, list | tuple):
        return len(labels) > 0 and all(isinstance(item, str | os.PathLike) and names_files(item) for item in labels)
    if not isinstance(labels, str):
        return isinstance(labels, os.PathLike)
    suffixes = (".csv", ".tsv", ".txt", ".npy", ".npz", ".xlsx", ".parquet", ".gz")
    return os.path.isfile(labels) or labels.lower().endswith(suffixes) or (os.sep in labels and has_magic(labels))


def split_labels(labels: Any, options: Options) -> tuple[Any, Options]:
    """The labels that come from outside the input, if any do, and the options for reading the input itself."""
    if names_files(labels):
        outside = read_labels(labels, options.label_column, encoding=options.encoding)
        return outside, replace(options, label_column=None)
    if isinstance(labels, str):
        return None, replace(options, label_column=labels)
    return labels, options


def joined(labels: Any, axis: Axis, path: object, exact: bool) -> Array:
    """One label for each object of ``path``. A label file may name an image with its suffix."""
    if isinstance(labels, dict):
        named = [name for name in labels if isinstance(name, str) and name.lower().endswith(IMAGE_SUFFIXES)]
        labels = {os.path.splitext(name)[0]: labels[name] for name in named} | labels
    try:
        matched = axis.match(labels)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if matched.dtype == object and not exact:
        _check_spelling(matched, axis, path)
    return matched


def _check_spelling(labels: Array, axis: Axis, path: object) -> None:
    """A slip of the pen would silently become a class of its own. Short labels, such as letters, differ by case."""
    advice = "or add --exact-labels to take labels as they are"
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels.tolist()):
        if label in MISSING and len(label) > 1:
            name = axis.id(int(np.argmax(labels == label)))
            raise InputError(
                f"{path}: the label of {name!r} is {label!r}, which marks a missing one; fill it in, {advice}"
            )
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if len(key) > 2 and spellings.setdefault(key, label) != label:
            raise InputError(
                f"{path}: the labels {spellings[key]!r} and {label!r} look like one; respell one, {advice}"
            )
