import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import dissim_dask as dissim
from tests import oracles

ESTIMATED = ["pca", "mean_relative_rank", "correlation", "intrinsic_dimension"]


@pytest.fixture(scope="module")
def matrix():
    return squareform(pdist(np.random.default_rng(1).normal(size=(1500, 12)), "cityblock"))


@pytest.mark.parametrize("power", [0.2, 1, 5])
def test_estimates_are_near_the_exact_values_and_know_their_error(matrix, power):
    D = matrix**power
    found, exact = dissim.assess(D.astype(np.float32), method="estimate"), oracles.criteria(D, oracles.by_gram)
    for name, value in exact.items():
        error = float(found[f"{name}_error"])
        assert float(found[name]) == pytest.approx(value, rel=0.15 if name == "mean_relative_rank" else 0.02)
        assert (error > 0) == (name in ESTIMATED)
        assert abs(float(found[name]) - value) <= 4 * error + 1e-5 * abs(value)


def test_an_estimate_depends_on_its_seed_alone(matrix):
    def pca(seed, tile):
        return float(dissim.assess(dissim.as_matrix(matrix[:700, :700] ** 0.2, tile=tile), "pca", "estimate", seed).pca)

    assert pca(0, 100) == pytest.approx(pca(0, 512), rel=1e-9)
    assert pca(0, 512) != pca(1, 512)


def test_a_tighter_tolerance_buys_a_smaller_error(matrix):
    loose, tight = (dissim.assess(matrix, "intrinsic_dimension", "estimate", tolerance=t) for t in (0.2, 0.01))
    assert tight.intrinsic_dimension_error < loose.intrinsic_dimension_error


def test_an_asymmetric_matrix_is_estimated(matrix, rng):
    D = matrix[:600, :600] * rng.uniform(0.9, 1.1, (600, 600))
    found, exact = dissim.assess(D, method="estimate"), oracles.criteria(D, oracles.by_gram)
    for name in ESTIMATED[:3]:
        assert float(found[name]) == pytest.approx(exact[name], rel=0.02)


def test_a_matrix_too_large_to_hold_takes_at_most_sixty_passes(rng, counted, monkeypatch):
    monkeypatch.setattr("dissim_dask.matrix.core.HELD_BYTES", 0)
    dissim.assess(dissim.pairwise(rng.normal(size=(1200, 2)), measure=counted, tile=300) ** 0.2, method="estimate")
    assert 2 < sum(height * width for height, width in counted.tiles) / (10 * 300**2) <= 60
