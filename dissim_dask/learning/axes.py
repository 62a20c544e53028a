"""Principal axes of a dissimilarity space."""

from functools import partial, reduce
from typing import Any

import numpy as np

from dissim_dask.execution.tasks import on_cores
from dissim_dask.ranges import slices
from dissim_dask.spectra.dense import eigenpairs
from dissim_dask.types import Array

ROWS_AT_ONCE = 2048


def principal_axes(features: Array, most: int) -> tuple[Array, Array, Array]:
    """The mean, up to ``most`` axes as columns with their largest entry positive, and their shares of the variance."""
    (n, width), mean = features.shape, features.mean(axis=0, dtype=np.float64)
    scatter = reduce(np.add, on_cores(partial(_scatter, features, mean), slices(n, max(ROWS_AT_ONCE, width))))
    most = min(most, width)
    variances, axes = (each[..., : -most - 1 : -1] for each in eigenpairs(scatter))
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(most)])
    return mean, axes, np.maximum(variances, 0) / (np.trace(scatter) or 1)


def on_axes(features: Array, mean: Any, axes: Array) -> Array:
    """``(features - mean) @ axes``, in the precision of the features."""
    near, narrow = mean.astype(features.dtype), axes.astype(features.dtype)
    parts = on_cores(lambda rows: (features[rows] - near) @ narrow, slices(len(features), ROWS_AT_ONCE))
    points = np.concatenate(list(parts))
    points += ((near - mean) @ axes).astype(features.dtype)
    return points


def _scatter(features: Array, mean: Array, rows: slice) -> Array:
    centred = features[rows] - mean
    return centred.T @ centred
