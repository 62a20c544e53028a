import numpy as np
import pytest
from scipy.spatial.distance import cdist


@pytest.fixture
def blobs():
    """Points in three well-separated classes of 30, in mixed order, with their labels and distances."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(["ash", "elm", "oak"], 30))
    points = 9 * np.eye(3, 4)[np.unique(labels, return_inverse=True)[1]] + rng.normal(size=(90, 4))
    return points, labels, cdist(points, points)


@pytest.fixture
def overlapping():
    """Like ``blobs``, but every classifier errs, and the city-block distances are not Euclidean."""
    rng = np.random.default_rng(1)
    labels = np.arange(120) % 3
    points = 2 * np.eye(3, 6)[labels] + rng.normal(size=(120, 6))
    return points, labels, cdist(points, points, "cityblock")
