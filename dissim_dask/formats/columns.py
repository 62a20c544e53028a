"""Telling which columns of a table hold the ids and the labels."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats import names
from dissim_dask.formats.delimited import ONE_COLUMN
from dissim_dask.formats.options import Options
from dissim_dask.formats.tables import Band, Table, open_table
from dissim_dask.types import Array


class Described:
    """The ids and labels of the rows read so far. An id that is empty or repeats is refused with its line."""

    def __init__(self, table: Table, id_column: int | None, label_column: int | None, advice: str = "") -> None:
        self.table, self.id_column, self.label_column, self.advice = table, id_column, label_column, advice
        self.texts = [j for j in (id_column, label_column) if j is not None]
        self._ids: list[str] = []
        self._lines: list[Array] = []
        self._distinct: set[str] = set()
        self._labels: list[str] = []

    def add(self, band: Band) -> None:
        if self.id_column is not None:
            ids = self.table.strings(band.texts[0])
            self._ids += ids
            self._lines.append(band.lines)
            self._distinct.update(ids)
            if len(self._distinct) < len(self._ids) or "" in self._distinct:
                self._refuse_ids()
        if self.label_column is not None:
            self._labels += self.table.strings(band.texts[len(self.texts) - 1])

    def _refuse_ids(self) -> None:
        lines: dict[str, int] = {}
        for line, name in zip(np.concatenate(self._lines).tolist(), self._ids):
            if not name:
                raise self.table.fault(line, f"the id is empty{self.advice}", self.id_column)
            if (first := lines.setdefault(name, line)) != line:
                raise self.table.fault(line, f"the id {name!r} is on {self.table.unit} {first} too{self.advice}")

    @property
    def ids(self) -> list[str] | None:
        return None if self.id_column is None else self._ids

    @property
    def labels(self) -> Array | None:
        return as_labels(self._labels) if any(self._labels) else None


def as_labels(texts: list[str]) -> Array:
    """Whole numbers if that loses nothing, so that they sort as numbers and agree with those of an array."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in set(texts))
    return np.array(list(map(int, texts))) if whole else np.array(texts, object)


def named(table: Table, meaning: re.Pattern[str], among: list[int]) -> list[int]:
    return [j for j in among if table.has_header and table.names[j] and names.means(table.names[j], meaning)]


def named_as_ids(table: Table, among: list[int]) -> list[int]:
    """Those named as ids, with any that is distinct first. Only the first column can be so by having no name."""
    found = {*named(table, names.ID, among), *(j for j in among if names.ID_SUFFIX.search(table.names[j]))}
    found |= {j for j in table.columns[:1] if j in among and not table.names[j]}
    return sorted(found, key=lambda j: (len(set(table.head[j])) < len(table.head[j]), j))


def find_ids(table: Table, among: list[int]) -> int | None:
    """The column that a user named, or one named as ids, or a first column of names or of padded numbers."""
    if (given := table.find(table.options.id_column)) is not None:
        return given
    if found := named_as_ids(table, among):
        return found[0]
    first = table.columns[0]
    column = table.head[first]
    padded = all(map(str.isdecimal, column)) and any(len(cell) > 1 and cell[0] == "0" for cell in column)
    fits = first in among and not named(table, names.PERHAPS_LABEL, [first]) and 2 * len(set(column)) > len(column)
    return first if fits and (padded or not table.numeric[first]) else None


def find_labels(table: Table, among: list[int]) -> int | None:
    """The column that a user named, or else the one that is named as labels."""
    if (given := table.find(table.options.label_column)) is not None:
        return given
    found = named(table, names.LABEL, among)
    if len(found) > 1:
        choices = names.listed([table.names[j] for j in found])
        raise InputError(f"{table.path} has the columns {choices}; choose the labels with --label-column")
    return found[0] if found else None


def table_labels(path: Path, kind: str, options: Options) -> tuple[Any, Array]:
    """The ids, if there are any, and the labels of a table or a list."""
    table = open_table(path, kind, options)
    if table.separator == " " and not options.separator and _is_list(table):
        table = open_table(path, kind, replace(options, separator=ONE_COLUMN))
    label = find_labels(table, table.columns)
    others = [j for j in table.columns if j != label]
    ids = find_ids(table, others) if len(table.columns) > 1 else None
    if ids is None and len(table.columns) > 1 and others[0] == table.columns[0]:
        first = table.head[others[0]]
        plausible = len(table.columns) == 2 or (all(map(str.isdecimal, first)) and len(set(first)) == len(first))
        ids = others[0] if plausible else None
    if label is None:
        others = [j for j in others if j != ids]
        found = others if len(others) == 1 else named(table, names.PERHAPS_LABEL, others)
        if len(found) != 1:
            choices = names.listed([table.names[j] for j in others])
            raise InputError(f"{path} has the columns {choices}; choose the labels with --label-column")
        label = found[0]
    bands = list(table.bands([j for j in (ids, label) if j is not None], []))
    found_ids = None if ids is None else [name for band in bands for name in table.strings(band.texts[0])]
    return found_ids, as_labels([text for band in bands for text in table.strings(band.texts[-1])])


def _is_list(table: Table) -> bool:
    """Labels such as "left palm" hold spaces too. Ids are what tells a table: they don't repeat."""
    return not table.has_header and len(set(table.head[0])) < len(table.head[0])
