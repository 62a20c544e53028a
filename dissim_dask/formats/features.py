"""Objects from a table: a vector of numbers, or one text, in each row."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats import names
from dissim_dask.formats.cells import is_number
from dissim_dask.formats.columns import Described, find_ids, find_labels, named, named_as_ids
from dissim_dask.formats.disk import Spool
from dissim_dask.formats.options import ObjectSet, Options
from dissim_dask.formats.pairs import pair_columns
from dissim_dask.formats.plausible import CORNER, check_features, not_objects
from dissim_dask.formats.tables import Table, open_table

_POSITION = re.compile(r"X?-?\d[\d.,]*([eE][-+]?\d+)?\D{0,8}(-1)?")
"""A column's name such as 850, 850.5 nm, 1200 cm-1, or X850 as R spells it."""
_ADVICE = "; if this column holds no ids, give it to --labels or --drop"


def table_objects(path: Path, kind: str, options: Options) -> ObjectSet:
    table = open_table(path, kind, options)
    if not table.columns:
        raise InputError(f"every column of {path} is dropped")
    if options.format != "features":
        _refuse_matrix(table)
    _check_header(table)
    keep = options.keep if table.has_header or not options.lenient else ()
    kept = [j for j in map(table.find, [*keep, *filter(None, [options.key])]) if j is not None]
    if options.lenient and len(kept) < len(keep):
        absent = [name for name in keep if table.find(name) is None]
        raise InputError(f"{path} lacks the columns {names.listed(absent)}")
    others = sorted(set(table.columns) - set(kept))
    label = find_labels(table, others)
    ids = find_ids(table, [j for j in others if j != label])
    others = [j for j in others if j not in (ids, label)]
    no_features = {*named_as_ids(table, others), *named(table, names.LABEL, others)}
    chosen = kept or [j for j in others if table.numeric[j] and j not in no_features]
    if not kept and (vectors := getattr(table, "vectors", None) or (not chosen and others)):
        chosen = [j for j in vectors if len(vectors) == 1 or not named(table, names.PERHAPS_LABEL, [j])]
    elif not chosen and len(table.columns) == 1:
        chosen, ids, label = table.columns, None, None
    if not chosen or (len(chosen) > 1 and not kept and not table.numeric[chosen[0]]):
        raise InputError(
            f"{path} has no columns of numbers among {names.listed(table.names)}; "
            "to compare the texts of one column, name it with --key"
        )
    others = sorted(set(others) - set(chosen))
    if not kept and label is None and (doubtful := named(table, names.PERHAPS_LABEL, chosen)):
        raise InputError(
            f"the column {table.names[doubtful[0]]!r} of {path} could be a feature or the labels; give its name to "
            "--labels or --drop, or list the features with --keep"
        )
    if not kept and options.format != "features":
        _refuse_strays(table, chosen)
    guessed = label is None
    described = Described(table, ids, _likely_labels(table, others) if guessed else label, _ADVICE)
    # A column that starts empty may hold numbers further down, and must not be left out unseen.
    unseen = [j for j in others if not kept and names.MISSING.issuperset(table.head[j])]
    objects = _read(table, described, chosen, unseen)
    if hasattr(objects, "dtype"):
        check_features(objects, path, options)
        if objects.ndim == 2 and min(objects.shape) > 2 and abs(np.subtract(*objects.shape)) == 1:
            # Ids that are numbers, on one side of a matrix, pass for one more row or column.
            top, left = (side - min(objects.shape) for side in objects.shape)
            check_features(objects[top : top + CORNER, left : left + CORNER], path, options)
    labels = described.labels
    if guessed and labels is not None and not names.MISSING.isdisjoint(labels.tolist()):
        labels, described.label_column = None, None
    columns = (
        tuple(table.names[j] for j in chosen)
        if table.has_header and hasattr(objects, "dtype") and not options.key
        else None
    )
    left_out = tuple(table.names[j] for j in others if j != described.label_column and not kept)
    return ObjectSet(objects, described.ids, labels, columns, left_out)


def _read(table: Table, described: Described, chosen: list[int], unseen: list[int]) -> Any:
    if len(chosen) == 1 and (not table.numeric[chosen[0]] or table.options.key):
        is_vector, texts = chosen[0] in getattr(table, "vectors", ()), []
        for band in table.bands(described.texts + chosen * (not is_vector), []):
            described.add(band)
            texts += [] if is_vector else table.strings(band.texts[-1])
        return table.lists(chosen[0]) if is_vector else texts  # type: ignore[attr-defined]
    spool, sums = Spool(table.path), np.zeros(len(chosen))
    for band in table.bands(described.texts + unseen, chosen):
        table.refuse(np.isnan(band.values), band, chosen, "the value is missing; fill it in, or --drop the column")
        described.add(band)
        for j, column in zip(unseen, band.texts[len(described.texts) :]):
            if any(map(is_number, table.strings(column))):
                raise InputError(f"the column {table.names[j]!r} of {table.path} lacks its first values; --drop it")
        spool.append(band.values)
        sums += band.values.sum(axis=0)
    last = [table.strings(column[-1:])[0] for column in band.texts]
    is_sum = spool.count > 2 and np.allclose(2 * band.values[-1], sums, 1e-3, 0)
    if is_sum and any(re.fullmatch(r"(grand )?totals?:?|sum", text, re.IGNORECASE) for text in last):
        raise table.fault(band.lines[-1], "it holds the totals of the rows above, and is no object; delete it")
    return spool.array()


def _likely_labels(table: Table, others: list[int]) -> int | None:
    """The one text column that is named as classes are, or whose values repeat."""
    repeating = [j for j in others if 1 < len(set(table.head[j])) < len(table.head[j]) or len(table.head[j]) > 50]
    repeating = [j for j in repeating if len(set(table.head[j])) < len(table.head[j]) and not table.numeric[j]]
    found = named(table, names.PERHAPS_LABEL, others) or repeating
    return found[0] if len(found) == 1 else None


def _refuse_strays(table: Table, chosen: list[int]) -> None:
    """A measured fat content beside a spectrum would count as one more wavelength, and give the classes away."""
    strays = [table.names[j] for j in chosen if not _POSITION.fullmatch(table.names[j])]
    if strays and len(chosen) - len(strays) >= max(10, 3 * len(strays)):
        raise InputError(
            f"{table.path} names its columns by numbers, as of wavelengths, except for {names.listed(strays)}; "
            "--drop each that is no feature, or add --format features to use all"
        )


def _refuse_matrix(table: Table) -> None:
    first = table.head[table.columns[0]]
    mirrored = table.has_header and len(table.columns) > 2 and set(first) <= set(table.names[table.columns[1] :])
    if (mirrored and len(set(first)) == len(first) > 1) or pair_columns(table, surely=True):
        raise not_objects(table.path)


def _check_header(table: Table) -> None:
    """Wavelengths and pandas' column numbers make a header that reads as data."""
    if table.has_header or table.options.header is not None:
        return
    rows = list(zip(*(table.head[j] for j in table.columns if table.numeric[j])))
    if len(rows) < 2:
        return
    numbered = len(rows[0]) > 1 and rows[0] == tuple(map(str, range(len(rows[0])))) and all("." in c for c in rows[1])
    if numbered or (len(rows[0]) >= 8 and _is_ordered(rows[0]) and not any(map(_is_ordered, rows[1:]))):
        raise InputError(
            f"the first row of {table.path} ({', '.join(rows[0][:3])}, ...) could name the columns or be an object; "
            "add --header or --no-header"
        )


def _is_ordered(row: tuple[str, ...]) -> bool:
    try:
        steps = [b - a for a, b in pairwise(float(cell.replace(",", ".")) for cell in row)]
    except ValueError:
        return False
    return min(steps) > 0 or max(steps) < 0
