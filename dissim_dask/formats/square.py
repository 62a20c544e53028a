"""Matrices laid out as a table: full or one triangle, with ids on either side, on both or on none."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from dissim_dask.formats import names
from dissim_dask.formats.absent import complete
from dissim_dask.formats.columns import Described, named
from dissim_dask.formats.disk import Spool, row_bands
from dissim_dask.formats.options import Entries, Options
from dissim_dask.formats.pairs import pair_columns, read_pairs
from dissim_dask.formats.plausible import check_matrix, not_a_matrix
from dissim_dask.formats.tables import Table, open_table

_RECTANGULAR = "add --format rectangular if its rows and columns are different objects"


def table_entries(path: Path, kind: str, options: Options) -> Entries:
    table = open_table(path, kind, options)
    if options.format not in ("square", "triangle", "condensed") and (columns := pair_columns(table)):
        return read_pairs(table, columns)
    described, columns = _roles(table)
    values, lines, has_gaps = _read(table, described, columns)
    height, width = values.shape
    if options.format == "condensed" and 1 in values.shape:
        return Entries(np.asarray(values).ravel())
    if options.format != "rectangular" and described.id_column is None and min(height, width) > 1:
        # Ids that are numbers look like values, until there proves to be one row or one column too many.
        if height == width + 1 and not table.has_header and options.header is None and _count(values[0]):
            return table_entries(path, kind, replace(options, header=True))
        if width == height + 1 and _count(values[:, 0]):
            return table_entries(path, kind, replace(options, id_column=table.names[columns[0]]))
    row_ids, column_ids = described.ids, [table.names[j] for j in columns] if table.has_header else None
    order = _column_order(table, row_ids, column_ids, lines) if row_ids and column_ids else None
    if height != width or (row_ids and column_ids and order is None):
        if options.format != "rectangular":
            raise not_a_matrix(path, f"it has {height:,} rows of {width:,} values", _other_layout(table))
        if has_gaps:
            for part in row_bands(values):
                if (absent := np.isnan(values[part])).any() and options.fill is None:
                    i, j = np.argwhere(absent)[0]
                    raise table.fault(lines[part.start + i], "the value is missing; add it or use --fill", columns[j])
                values[part] = np.where(absent, options.fill or 0, values[part])
        return Entries(values, row_ids, column_ids or list(map(str, range(width))), described.labels)
    if order and order != sorted(order):
        for part in row_bands(values):
            values[part] = values[part].take(order, axis=1)
    ids = row_ids or column_ids
    hollow = has_gaps and complete(values, ids, path, options, [f", {table.unit} {line}" for line in lines])
    check_matrix(values, path, options, order is not None)
    return Entries(values, ids, None, described.labels, hollow)


def _roles(table: Table) -> tuple[Described, list[int]]:
    """An object may have any name, so a column's name counts for less here than among features."""
    options, columns = table.options, table.columns
    label, ids = table.find(options.label_column), table.find(options.id_column)
    texts = [j for j in columns if not table.numeric[j] and not names.MISSING.issuperset(table.head[j])]
    if label is None:
        label = next(iter(named(table, names.LABEL, [j for j in texts if j != columns[0]])), None)
    columns, texts = [j for j in columns if j != label], [j for j in texts if j != label]
    if ids is None and columns:
        first = columns[0]
        listed = table.has_header and set(table.head[first]) <= set(table.names[first + 1 :])
        if listed or (table.has_header and names.means(table.names[first], names.ID)) or first in texts:
            ids = first
        elif texts == columns[-1:]:
            ids = columns[-1]
    described, columns = Described(table, ids, label), [j for j in columns if j != ids]
    if ids is not None and table.has_header and set(table.head[ids]) <= set(table.names):
        remarks = {j for j in texts if table.names[j] not in table.head[ids]}
        columns, texts = ([j for j in each if j not in remarks] for each in (columns, texts))
    # One stray word is better refused with its line, as it is when the values are read.
    worded = [j for j in texts if j != ids and sum(cell not in names.MISSING for cell in table.head[j]) > 1]
    if not columns or (worded and not (ids is not None and table.names[worded[0]] in table.head[ids])):
        why = f"its column {table.names[worded[0]]!r} holds text" if columns else "it has no numbers"
        raise not_a_matrix(table.path, why, "use --drop or --labels for columns that aren't part of the matrix")
    return described, columns


def _read(table: Table, described: Described, columns: list[int]) -> tuple[np.ndarray, list[int], bool]:
    # The first row of a lower triangle is empty beyond the diagonal.
    ragged = table.has_header and len(columns) > 1 and not any(table.head[j][0] for j in columns[1:])
    spool, lines, has_gaps = Spool(table.path), [], False
    for band in table.bands(described.texts, columns, ragged):
        described.add(band)
        spool.append(band.values)
        lines += band.lines.tolist()
        has_gaps = has_gaps or bool(np.isnan(band.values).any())
        if len(lines) > 2 * len(columns) + 1000 and table.options.format not in ("rectangular", "condensed"):
            raise not_a_matrix(
                table.path, f"it has far more rows than its {len(columns):,} columns", _other_layout(table)
            )
    return spool.array(), lines, has_gaps


def _other_layout(table: Table) -> str:
    hints = {1: "add --format condensed if it lists one triangle", 3: "add --format long if it lists pairs"}
    return hints.get(len(table.columns), _RECTANGULAR)


def _count(values: np.ndarray) -> bool:
    """Whether values could be ids: whole numbers, all different."""
    return bool((values == np.round(values)).all()) and len(set(values.tolist())) == len(values)


def _column_order(table: Table, rows: list[str], columns: list[str], lines: list[int]) -> list[int] | None:
    """The column of each row's object, or None if rows and columns are different objects."""
    places: dict[str, int] = {}
    for j, name in enumerate(columns):
        if places.setdefault(name, j) != j:
            raise table.header_fault(f"the id {name!r} repeats")
    if set(rows) == set(places):
        return [places[name] for name in rows]
    if len(rows) == len(columns) and all(map(_is_respelt, rows, columns)):
        return list(range(len(rows)))
    shared = len(places.keys() & set(rows))
    if table.options.format == "rectangular" or (not shared and len(rows) != len(columns)):
        return None
    advice = "; if these are features, give them to 'dissim compute'" * (not shared) + f"; or {_RECTANGULAR}"
    for line, name in zip(lines, rows):
        if name not in places:
            raise table.fault(line, f"the row id {name!r} is not among the column ids; correct it{advice}")
    lacking = names.listed(sorted(places.keys() - set(rows), key=places.__getitem__))
    raise table.fault(
        lines[-1], f"the rows end here, and there are none for the column ids {lacking}; add them{advice}"
    )


def _is_respelt(row: str, column: str) -> bool:
    """R turns "1 a" into "X1.a" in a header."""
    return column.casefold() in (row.casefold(), (dotted := re.sub(r"\W", ".", row).casefold()), f"x{dotted}")
