import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

import dissim_dask as dissim
from tests import oracles

NAMES = ["pca", "skewness", "mean_relative_rank", "correlation", "intrinsic_dimension", "compactness"]


def values(D, **options):
    found = dissim.assess(D, **options)
    return {name: float(found[name]) for name in NAMES if name in found}


@given(st.integers(4, 60), st.integers(1, 12), st.sampled_from([0.2, 1, 5]), st.sampled_from([7, 16, None]))
def test_criteria_follow_the_definitions_for_any_tile(n, k, power, tile):
    D = squareform(pdist(np.random.default_rng(n * k).normal(size=(n, k)), "cityblock")) ** power
    assert values(dissim.as_matrix(D, tile=tile)) == pytest.approx(oracles.criteria(D), rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_matrix_of_several_tiles_with_many_ties(rng, dtype):
    D = squareform(pdist(rng.integers(3, size=(330, 6)), "cityblock"))
    found, expected = values(dissim.as_matrix(D.astype(dtype), tile=128)), oracles.criteria(D)
    assert found == pytest.approx(expected, rel=2e-4)
    assert found["mean_relative_rank"] == expected["mean_relative_rank"]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("eurodist.tsv", [0.3604893, 0.8486298, 0.3809524, 0.4294989, 0.4267559, 1457982]),
        ("catcortex.npy", [0.6529072, -1.697423, 4.169231, 0.1161856, 0.6773428, 6.482204]),
        ("protein.npz", [0.3491582, -1.155176, 13.2723, 0.2737884, 0.4038282, 56.67262]),
        ("moving_pictures_dm.tsv", [0.693377, -0.8500742, 0.2121212, 0.2101315, 0.5067927, 0.2414848]),
    ],
)
def test_published_matrices(real_data, file, expected):
    assert list(values(dissim.open_matrix(real_data / file)).values()) == pytest.approx(expected, rel=2e-6)


def test_compactness_is_the_papers_leave_one_out_form(rng):
    """Each object's squared distance from the others' mean, in the signed space that the others span."""
    D, total = squareform(pdist(rng.normal(size=(9, 4)), "cityblock")), 0
    for j in range(len(D)):
        others = np.delete(np.delete(D, j, 0), j, 1)
        total += np.trace(oracles.inner_products(others)) / (len(D) - 1)
    assert values(D, criteria="compactness") == pytest.approx({"compactness": total / len(D)})


@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_the_unit_changes_compactness_alone(rng, scale):
    D = squareform(pdist(rng.normal(size=(40, 3))))
    expected = oracles.criteria(D) | {"compactness": oracles.criteria(D * scale)["compactness"]}
    assert values((D * scale).astype(np.float32)) == pytest.approx(expected, rel=1e-3, abs=0)


def test_skewness_survives_a_large_offset(rng):
    D = squareform(pdist(rng.normal(size=(50, 3))))
    shifted = D + 1e7 * (1 - np.eye(50))
    assert values(shifted, criteria="skewness")["skewness"] == pytest.approx(oracles.criteria(D)["skewness"], rel=1e-6)


def test_an_asymmetric_matrix_gets_four_criteria_and_two_reasons(rng):
    D = rng.random((30, 30))
    found, expected = dissim.assess(D), oracles.criteria(D)
    for name in NAMES[:4]:
        assert float(found[name]) == pytest.approx(expected[name])
        assert float(found[f"{name}_error"]) == 0
    for name in NAMES[4:]:
        assert np.isnan(found[name])
        assert "asymmetric" in found[name].attrs["reason"]


@pytest.mark.parametrize("method", ["exact", "estimate"])
def test_degenerate_matrices_give_reasons(method):
    zeros, equal = dissim.assess(np.zeros((5, 5)), method=method), dissim.assess(1 - np.eye(5), method=method)
    assert all(zeros[name].attrs["reason"] for name in ("pca", "skewness", "correlation", "intrinsic_dimension"))
    assert "equal" in equal.skewness.attrs["reason"]
    assert float(equal.mean_relative_rank) == 0


def test_fractions_are_parameters(rng):
    D = squareform(pdist(rng.normal(size=(40, 9))))
    found = values(D, pca_share=0.5, intrinsic_share=0.6)
    assert found["pca"] == pytest.approx(oracles.count(np.linalg.eigvalsh(np.cov(D, rowvar=False)), 0.5) / 40)
    assert found["intrinsic_dimension"] == pytest.approx(oracles.count(oracles.spectrum(D), 0.6) / 40)


def test_a_computed_matrix_is_computed_once(rng, counted):
    dissim.assess(dissim.pairwise(rng.random((40, 3)), measure=counted, tile=10))
    assert len(counted.tiles) == 10


@pytest.mark.parametrize(
    ("D", "options", "message"),
    [
        (np.zeros((2, 2)), {}, "at least 3"),
        (np.zeros((3, 4)), {}, "same objects"),
        ([[0, 1, np.nan], [1, 0, 1], [1, 1, 0]], {}, "from '0' to '2' is NaN"),
        (oracles.C4, {"method": "fast"}, "'auto', 'exact', 'estimate'"),
        (oracles.C4, {"criteria": ["rank"]}, "mean_relative_rank"),
        (oracles.C4, {"tolerance": 0}, "tolerance"),
    ],
)
def test_bad_input_is_named(D, options, message):
    with pytest.raises(dissim.InputError, match=message):
        dissim.assess(D, **options)
