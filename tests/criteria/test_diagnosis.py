from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import dissim_dask as dissim
from tests import oracles


def violated(D, triples):
    return np.mean([any(D[i, j] > D[i, k] + D[k, j] for i, j, k in permutations(triple)) for triple in triples])


def test_faults_are_counted_and_located():
    D = np.array([[0, 0, 2, 1], [0, 0.5, np.nan, 2], [2, 1, 0, -1], [1, 2, np.inf, 0]])
    found = dissim.diagnose(dissim.as_matrix(D, ids=list("abcd"), tile=3))
    assert (found.not_finite, found.negative, found.duplicates, found.diagonal, found.largest) == (2, 1, 2, 0.5, 2)
    assert found.examples == {"not_finite": "b", "negative": "c", "duplicates": "a", "diagonal": "b"}
    assert "NaN" in found.negative_fraction.reason


def test_triangles_and_asymmetry(rng):
    D = rng.random((14, 14)) + 0.3
    np.fill_diagonal(D, 0)
    found = dissim.diagnose(dissim.as_matrix(D, tile=5))
    assert found.triangle_violations == pytest.approx((violated(D, combinations(range(14), 3)), 0, ""))
    assert found.asymmetry == np.abs(D - D.T).max()


def test_round_off_on_a_line_is_no_violation(rng):
    found = dissim.diagnose(dissim.pairwise(rng.random((60, 1), np.float32)))
    assert found.triangle_violations.value == found.negative_fraction.value == 0


def test_triangles_are_sampled_when_large(rng):
    D = squareform(pdist(rng.normal(size=(1100, 3)), "sqeuclidean"))
    value, error, _ = dissim.diagnose(D).triangle_violations
    assert 0 < error < 0.02
    assert value == pytest.approx(violated(D, (rng.choice(1100, 3, False) for _ in range(8000))), abs=0.03)


def test_the_negative_fraction():
    assert dissim.diagnose(oracles.K55).negative_fraction.value == pytest.approx(5.5 / 21.5)


def test_a_rectangular_matrix():
    found = dissim.diagnose(np.ones((2, 3)))
    assert found.asymmetry is None
    assert "different objects" in repr(found)
