"""Completing a matrix whose file leaves entries out: one triangle, the diagonal, or pairs beyond a cut-off."""

from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats.options import Options
from dissim_dask.ranges import slices
from dissim_dask.types import Array

_SIDE = 512


def absent_pair(path: Path, row: object, column: object, where: str = "") -> InputError:
    return InputError(
        f"{path}{where}: there is no value for the pair {row!r}, {column!r}; "
        "add it, or give a value for all absent pairs with --fill"
    )


def complete(values: Any, ids: Any, path: Path, options: Options, places: list[str] | None = None) -> bool:
    """Replace the NaNs of a square array in place, a tile at a time, and say whether the diagonal had any.

    An entry takes its mirror's value, unless other pairs differ by direction: the matrix is then asymmetric, and the
    entry is absent. ``places`` says where each row is in a file laid out by rows, in which a gap is a mistake unless
    a whole triangle is left out.
    """
    bands = slices(len(values), _SIDE)
    tiles = [(rows, columns) for rows in bands for columns in bands if rows.start <= columns.start]
    any_twice = places is not None and options.fill is None
    asymmetric = any(_both_ways(values[r, c], values[c, r].T, r == c, any_twice) for r, c in tiles)
    hollow = False
    for pair in tiles:
        both = [values[pair], values[pair[::-1]]]
        if not asymmetric:
            both = [np.where(np.isnan(own), other.T, own) for own, other in (both, both[::-1])]
        for tile, (rows, columns) in zip(both, (pair, pair[::-1])):
            if rows == columns:
                unset = np.flatnonzero(np.isnan(tile.diagonal()))
                tile[unset, unset], hollow = 0, hollow or bool(unset.size)
            if (absent := np.isnan(tile)).any():
                if options.fill is None:
                    i, j = (np.argwhere(absent)[0] + (rows.start, columns.start)).tolist()
                    raise absent_pair(path, *((ids[i], ids[j]) if ids else (i, j)), places[i] if places else "")
                tile[absent] = options.fill
            values[rows, columns] = tile
    return hollow


def _both_ways(there: Array, back: Array, diagonal: bool, even_if_equal: bool) -> bool:
    """Whether some pair has a different value in each direction, or any."""
    gaps = np.abs(there - back)
    twice = ~np.isnan(gaps) if even_if_equal else gaps > 1e-6 * np.abs(there)
    return bool((np.triu(twice, 1) if diagonal else twice).any())
