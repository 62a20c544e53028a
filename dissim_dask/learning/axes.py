"""Principal axes of a dissimilarity space."""

import numpy as np

from dissim_dask.types import Array

ROWS_AT_ONCE = 8192


def principal_axes(features: Array, most: int) -> tuple[Array, Array, Array]:
    """The mean, up to ``most`` axes as columns with their largest entry positive, and their shares of the variance."""
    (n, width), mean = features.shape, features.mean(axis=0, dtype=np.float64)
    scatter = np.zeros((width, width))
    for start in range(0, n, ROWS_AT_ONCE):
        centred = features[start : start + ROWS_AT_ONCE] - mean
        scatter += centred.T @ centred
    most = min(most, width)
    variances, axes = (each[..., : -most - 1 : -1] for each in np.linalg.eigh(scatter))
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(most)])
    return mean, axes, np.maximum(variances, 0) / (np.trace(scatter) or 1)
