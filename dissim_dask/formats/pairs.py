"""Matrices in long form: two ids and a value in each row, as mothur, Mash and R's melt write them."""

from typing import Any

import numpy as np
import pyarrow as pa

from dissim_dask.errors import InputError
from dissim_dask.formats import names
from dissim_dask.formats.absent import absent_pair, complete
from dissim_dask.formats.columns import named
from dissim_dask.formats.disk import Spool, allocate, row_bands
from dissim_dask.formats.options import Entries
from dissim_dask.formats.plausible import not_a_matrix
from dissim_dask.formats.tables import HEAD_ROWS, Table
from dissim_dask.types import Array

_RUN = 25


def pair_columns(table: Table, surely: bool = False) -> list[int] | None:
    """The columns of the two ids and of the value, if the table is in long form.

    Columns of numbers could be features, so with ``surely`` they don't count as ids unless they are named so.
    """
    columns, forced = table.columns, table.options.format == "long"
    ends = named(table, names.PAIR, columns[:12])
    if len(ends) == 2 and not forced:  # Remarks, and the row numbers of R or pandas, are no rivals to the values.
        columns = [j for j in columns if j in ends or (table.numeric[j] and table.names[j])]
    value = None if surely else table.find(table.options.key)
    if forced and len(columns) < 3:
        raise InputError(f"the long form has two ids and a value in each row; {table.path} has {len(columns)} cells")
    if len(columns) < 3 or (len(columns) > 3 and not forced and value is None):
        return None
    texts = [j for j in columns if not table.numeric[j]]
    ids = ends if len(ends) == 2 else texts if len(texts) == 2 else [j for j in columns if j != value][:2]
    rest = [j for j in columns if j not in ids]
    chosen = [*ids, (named(table, names.MATRIX, rest) or rest)[0] if value is None else value]
    first, second, third = (table.head[j] for j in chosen)
    if forced:
        return chosen
    if not table.numeric[chosen[2]] or (table.has_header and set(first) <= set(table.names[columns[1] :])):
        return None
    objects, pairs = {*first, *second}, set(zip(first, second))
    # A large matrix starts with one object against many others.
    runs = [
        len(set(one[:_RUN])) == 1 and len(set(other[:_RUN])) == _RUN
        for one, other in ((first, second), (second, first))
    ]
    overlap, is_start = bool(set(first) & set(second)) or runs[0], any(runs)
    if len(ends) == 2 or len(texts) >= 2:
        return chosen if overlap or not surely else None
    if len(pairs) < len(first) or not (overlap or len(first) == 1):
        return None
    n, met = len(objects), {frozenset(pair) for pair in pairs if pair[0] != pair[1]}
    counted = all(map(str.isdecimal, objects))
    # Nearly all pairs of the objects seen so far are there.
    if (n > 3 and 2 * len(met) >= (n - 1) * (n - 4 * (len(first) > HEAD_ROWS // 2))) or (is_start and counted):
        return chosen
    # A matrix of three objects has three columns too.
    is_square = len(first) in (3, 4) and first[-3] == second[-2] == third[-1]
    likely = named(table, names.MATRIX, chosen[2:]) or (len(first) > 2 and (counted or texts) and not is_square)
    return chosen if likely and not surely else None


def read_pairs(table: Table, columns: list[int]) -> Entries:
    """Objects come in the order in which the file first names them."""
    spool, positions, swapped, dtype = Spool(table.path), dict[str, int](), None, np.dtype(np.float64)
    for band in table.bands(columns[:2], columns[2:]):
        size, dtype = len(band.lines), band.values.dtype
        if swapped is None:
            swapped = _runs_down(*(table.strings(column[:2]) for column in band.texts))
        both = pa.concat_arrays(band.texts[:: -1 if swapped else 1]).take(np.arange(2 * size).reshape(2, -1).T.ravel())
        coded = both.fill_null("").dictionary_encode()
        codes, distinct = coded.indices.to_numpy(), table.strings(coded.dictionary)
        if "" in distinct:
            raise table.fault(band.lines[(codes == distinct.index("")).argmax() // 2], "an id is empty")
        places = np.array([positions.setdefault(name, len(positions)) for name in distinct])[codes].reshape(-1, 2)
        spool.append(np.column_stack([places[:, :: -1 if swapped else 1], band.values, band.lines]))
    ids, pairs = list(positions), spool.array()
    used = np.zeros((2, len(ids)), np.int64)
    for part in row_bands(pairs):
        used += [np.bincount(side, minlength=len(ids)) for side in pairs[part][:, :2].T.astype(np.intp)]
    is_grid = not used.all() and len(pairs) == (used > 0).sum(axis=1).prod()
    rectangular = table.options.format == "rectangular" and (is_grid or not used.all(axis=0).any())
    if (
        (used > 0).sum(axis=1).min() > 1
        and not used.all(axis=0).any()
        and not rectangular
        and table.options.format != "long"
    ):
        unless = "add --format rectangular if it compares two sets of objects, or --format long if one"
        raise not_a_matrix(table.path, "no id is in both of its columns of text", unless)
    sides = used > 0 if rectangular else np.ones_like(used, bool)
    shape = tuple(sides.sum(axis=1).tolist())
    if table.options.fill is None and shape[0] * shape[1] > max(1 << 22, 4 * len(pairs)):
        raise InputError(
            f"{table.path} has {len(pairs):,} values for {len(ids):,} objects, so most pairs are absent; "
            "give a value for them with --fill"
        )
    values = _scattered(table, pairs, sides.cumsum(axis=1) - 1, allocate(shape, table.path, dtype))
    if not rectangular:
        return Entries(values, ids, hollow=complete(values, ids, table.path, table.options))
    row_ids, column_ids = ([ids[i] for i in np.flatnonzero(side)] for side in sides)
    for part in row_bands(values):
        absent = np.isnan(values[part])
        if absent.any() and table.options.fill is None:
            i, j = np.argwhere(absent)[0]
            raise absent_pair(table.path, row_ids[part.start + i], column_ids[j])
        values[part] = np.where(absent, table.options.fill or 0, values[part])
    return Entries(values, row_ids, column_ids)


def _runs_down(first: list[str], second: list[str]) -> bool:
    """Whether the second id is the one that stays, as in "b a", "c a": it then comes first in the order."""
    return len(first) > 1 and second[0] == second[1] and first[1] not in (first[0], second[0])


def _scattered(table: Table, pairs: Any, positions: Array, values: Any) -> Any:
    for part in row_bands(values):
        values[part] = np.nan
    for part in row_bands(pairs):
        absent = np.isnan((chunk := pairs[part])[:, 2])
        first, second, given, lines = (chunk[~absent] if absent.any() else chunk).T
        at = positions[0, first.astype(np.intp)], positions[1, second.astype(np.intp)]
        before = values[at]
        values[at] = given
        if (clash := (values[at] != given) | (~np.isnan(before) & (before != given))).any():
            raise table.fault(int(lines[clash.argmax()]), "its pair is listed elsewhere too, with another value")
    return values
