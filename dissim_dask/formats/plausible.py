"""Telling features from dissimilarities, so that neither is taken for the other."""

from pathlib import Path
from typing import Any

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats.arrays import condensed_side
from dissim_dask.formats.options import Options
from dissim_dask.measures.objects import is_sparse
from dissim_dask.types import Array

CORNER = 256
"""The side of the part of a square array that is looked at."""
AS_FEATURES = "give objects to 'dissim compute' (read_objects)"


def _corner(values: Any) -> Array:
    return np.nan_to_num(np.asarray(values[:CORNER, :CORNER], np.float64), posinf=0, neginf=0)


def _is_hollow(corner: Array) -> bool:
    return bool(np.abs(corner.diagonal()).max() <= 1e-6 * np.abs(corner).max())


def _is_symmetric(corner: Array) -> bool:
    return np.allclose(corner, corner.T, 1e-4, 0)


def check_features(values: Any, path: Path, options: Options, named_as_matrix: bool = False) -> None:
    """Refuse an array that looks like dissimilarities."""
    if options.format == "features" or is_sparse(values) or values.dtype.kind not in "iuf":
        return
    if values.ndim == 2 and values.shape[0] == values.shape[1] > 1:
        corner = _corner(values)
        hollow = len(corner) > 2 and _is_hollow(corner) and corner.min() >= 0 and corner.any()
        dense = np.count_nonzero(corner) > 0.5 * corner.size and len(corner) > 4
        if named_as_matrix or (hollow and (dense or _is_symmetric(corner))):
            raise not_objects(path)
    elif values.ndim == 1 and (condensed_side(values.shape) or 0) > 5 and np.min(values[:CORNER]) >= 0:
        raise not_objects(path)


def not_objects(path: Path) -> InputError:
    return InputError(
        f"{path} looks like a matrix of dissimilarities, not objects; give it to a command that takes a MATRIX, "
        "such as 'dissim import' (open_matrix), or add --format features to compare its rows"
    )


def not_a_matrix(path: Path, why: str, unless: str) -> InputError:
    return InputError(f"{path} looks like features, not a matrix of dissimilarities: {why}; {AS_FEATURES}, or {unless}")


def check_matrix(values: Any, path: Path, options: Options, named_as_matrix: bool) -> None:
    """Refuse an array that looks like features or like similarities."""
    if values.ndim == 1 or options.format == "rectangular":
        return
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        unless = "add --format rectangular if its rows and columns are different objects"
        raise not_a_matrix(path, f"its shape is {values.shape}", unless)
    corner = _corner(values)
    if options.format in ("square", "triangle"):
        return
    fewer, more = sorted(np.count_nonzero(np.triu(side, 1)) for side in (corner, corner.T))
    if not fewer and len(corner) > 2 and more > corner.size / 4:
        raise InputError(
            f"{path} has only zeros on one side of its diagonal; add --format triangle to mirror the other side, "
            "or --format square if the zeros are real"
        )
    if options.similarity or _is_hollow(corner):
        return
    own = corner.diagonal()[:, None]
    nearest, farthest = ((corner <= own).sum(axis=1) == 1).mean(), (corner <= own).all(axis=1).mean()
    if farthest > 0.9 and np.ptp(corner):
        raise InputError(
            f"{path} looks like similarities: its diagonal holds the largest values; convert them with --similarity, "
            "or add --format square to take them as they are"
        )
    if not (named_as_matrix or _is_symmetric(corner) or nearest > 0.5):
        why = "it is asymmetric and its diagonal is not small"
        raise not_a_matrix(path, why, "add --format square if it does hold dissimilarities")
