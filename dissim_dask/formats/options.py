"""The options that say how to read a file, and what a reader of objects hands back."""

import codecs
from dataclasses import dataclass, fields
from math import isfinite
from typing import Any, NamedTuple

from dissim_dask.errors import InputError, check_choice
from dissim_dask.types import Objects

CONTAINERS = ("npy", "npz", "hdf5", "mat", "zarr", "idx")
TABLES = ("text", "xlsx", "parquet")
FILE_TYPES = (*CONTAINERS, *TABLES, "images", "fasta", "lines", "unipen")
LAYOUTS = ("features", "square", "rectangular", "triangle", "condensed", "phylip", "long")
SIMILARITIES = ("one-minus", "max-minus", "neg-log", "gram")


@dataclass(frozen=True)
class ObjectSet:
    """Objects as ``pairwise`` takes them, with their ids and labels if the file has any.

    >>> ObjectSet(["ACGT", "AGT"], ids=["a", "b"]).labels is None
    True
    """

    objects: Objects
    ids: Any = None
    labels: Any = None
    columns: tuple[str, ...] | None = None
    """The names of a table's features."""
    left_out: tuple[str, ...] = ()
    """A table's other columns, which are neither features, ids nor labels."""

    def __repr__(self) -> str:
        size = f"shape {self.objects.shape}" if hasattr(self.objects, "shape") else f"{len(self.objects or ())} objects"
        return f"ObjectSet({size}{', ids' * (self.ids is not None)}{', labels' * (self.labels is not None)})"


class Entries(NamedTuple):
    """What a reader of matrices hands back. ``column_ids`` is None if the columns are the rows' objects."""

    values: Any
    ids: Any = None
    column_ids: Any = None
    labels: Any = None
    hollow: bool = False
    """Whether the file has no diagonal, so that the zeros there are ours."""


@dataclass(frozen=True)
class Options:
    """One field for each row of the table of options in docs/formats.md."""

    format: str | None = None
    key: str | None = None
    sheet: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    invert: bool = False
    exact_labels: bool = False
    lenient: bool = False
    fill: float | None = None
    similarity: str | None = None

    @classmethod
    def checked(cls, given: dict[str, Any]) -> "Options":
        """Options from keyword arguments. None stands for the default."""
        for name in given:
            check_choice("an option for reading a file", name, [field.name for field in fields(cls)])
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() & {"key", "sheet", "id_column", "label_column", "encoding"}:
            given[name] = str(given[name])
        for name in given.keys() & {"drop", "keep"}:
            given[name] = tuple(map(str, given[name] if isinstance(given[name], list | tuple) else [given[name]]))
        for name, allowed in {"format": FILE_TYPES + LAYOUTS, "similarity": SIMILARITIES, "decimal": ".,"}.items():
            if name in given:
                given[name] = str(given[name]).lower()
                check_choice(name, given[name], allowed)
        if "separator" in given:
            given["separator"] = {"tab": "\t", r"\t": "\t", "space": " "}.get(given["separator"], given["separator"])
            check_choice("separator", given["separator"], "\t;|,: ")
        options = cls(**given)
        if options.fill is not None and not (isinstance(options.fill, int | float) and isfinite(options.fill)):
            raise InputError(f"fill must be a finite number; got {options.fill!r}")
        try:
            codecs.lookup(options.encoding)
        except LookupError:
            raise InputError(f"there is no encoding {options.encoding!r}; try utf-8, utf-16 or cp1252") from None
        return options
