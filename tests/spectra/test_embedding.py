import numpy as np
import pytest
import xarray
from scipy.spatial.distance import cdist, pdist, squareform

import dissim_dask as dissim
from tests import oracles


def rebuilt(E):
    """Squared dissimilarities from signed coordinates."""
    return (E.coordinates[:, None] - E.coordinates) ** 2 @ np.sign(E.eigenvalues)


@pytest.fixture(scope="module")
def points():
    return np.random.default_rng(2).normal(size=(700, 6)) * [6, 5, 4, 3, 2, 1]


@pytest.fixture(scope="module")
def large(points):
    """Beyond the size that goes to LAPACK, and not Euclidean."""
    return squareform(pdist(points, "cityblock"))


def test_a_negative_eigenvalue_stays_negative():
    E = dissim.embed(oracles.K55, 9)
    assert E.eigenvalues == pytest.approx([-5.5] + [2] * 8)
    assert E.signature == (8, 1)
    assert rebuilt(E) == pytest.approx(oracles.K55**2)
    assert dissim.embed(oracles.K55, 3, axes="positive").eigenvalues == pytest.approx([2, 2, 2])


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_a_share_does_not_depend_on_dims(dims):
    assert dissim.embed(oracles.C4, dims).shares[0] == pytest.approx(0.4)


def test_zero_is_relative():
    E = dissim.embed(np.array([3, 4, 5]) * 1e-5, None)
    assert E.shares == pytest.approx([0.777849, 0.222151], abs=1e-6)


def test_a_new_object_is_projected():
    E = dissim.embed(dissim.pairwise([[0], [1], [5]]), 1)
    assert E.coordinates.ravel() == pytest.approx([-2, -1, 3])
    assert E.transform([3, 2, 2]).ravel() == pytest.approx([1])


@pytest.mark.parametrize(("dtype", "accuracy"), [(np.float32, 1e-5), (np.float64, 1e-10)])
def test_the_block_solver_finds_both_ends(large, dtype, accuracy):
    E, expected = dissim.embed(dissim.as_matrix(large.astype(dtype), tile=200), 12), oracles.spectrum(large)[:12]
    assert E.eigenvalues == pytest.approx(expected, rel=accuracy)
    assert E.signature[1] > 0
    B, X = oracles.inner_products(large), E.coordinates
    assert np.abs(B @ X - X * E.eigenvalues).max() < 1e-4 * np.abs(X * E.eigenvalues).max()
    assert E.transform(large[:5]) == pytest.approx(X[:5], abs=1e-3)


def test_the_positive_end_alone(large):
    values = oracles.spectrum(large)
    assert dissim.embed(large, 12, "positive").eigenvalues == pytest.approx(values[values > 0][:12])


def test_repeated_eigenvalues_in_the_block_solver():
    D = 1 + np.kron(np.eye(2), np.ones((300, 300))) - 2 * np.eye(600)
    assert dissim.embed(D, 6).eigenvalues == pytest.approx([-448, 2, 2, 2, 2, 2])


def test_low_rank_gives_only_its_axes(points):
    E = dissim.embed(dissim.pairwise(points[:, :3]), 10)
    assert E.signature == (3, 0)
    assert pdist(E.coordinates) == pytest.approx(pdist(points[:, :3]))


def test_signs_do_not_depend_on_the_seed(large):
    assert dissim.embed(large, 4, seed=1).coordinates == pytest.approx(dissim.embed(large, 4).coordinates, abs=1e-3)


def test_the_solver_fails_loudly(large, monkeypatch):
    monkeypatch.setattr("dissim_dask.spectra.krylov.MAX_STEPS", 2)
    with pytest.raises(dissim.DissimError, match="did not converge"):
        dissim.embed(large, 10)


def test_dimensions_by_share(large):
    expected = np.ceil(oracles.count(oracles.spectrum(large), 0.7))
    assert len(dissim.embed(large, 0.7).eigenvalues) == expected


def test_corrections(large):
    D = large[:30, :30]
    values = oracles.spectrum(D)[:-1]
    assert dissim.embed(D, None, correction="clip").eigenvalues == pytest.approx(values[values > 0])
    assert dissim.embed(D, None, correction="flip").eigenvalues == pytest.approx(np.abs(values))
    shifted = dissim.embed(D, None, correction="lingoes")
    assert shifted.signature[1] == 0
    assert rebuilt(shifted) == pytest.approx(D**2 - 2 * values.min() * (1 - np.eye(30)))
    assert shifted.transform(D) == pytest.approx(shifted.coordinates)


def test_landmarks_need_only_their_columns(points, counted):
    E = dissim.embed(dissim.pairwise(points, measure=counted), 6, landmarks=20)
    assert sum(height * width for height, width in counted.tiles) <= 20 * (700 + 20)
    assert pdist(E.coordinates) == pytest.approx(pdist(points))
    given = dissim.embed(cdist(points, points[:20]), 6, landmarks=range(20))
    assert pdist(given.coordinates) == pytest.approx(pdist(points))


def test_a_saved_embedding_projects_new_objects_by_id_with_its_power(points, tmp_path):
    ids = [f"p{i}" for i in range(50)]
    E = dissim.embed(dissim.pairwise(points[:50], ids=ids, labels=list("ab") * 25), 4, power=0.5)
    E.to_zarr(tmp_path / "e.zarr")
    saved = dissim.open_embedding(tmp_path / "e.zarr")
    backwards = dissim.pairwise(points[:3], points[49::-1], column_ids=ids[::-1])
    assert saved.transform(backwards) == pytest.approx(E.coordinates[:3])
    assert list(saved.labels[:2]) == ["a", "b"]
    assert (xarray.open_zarr(tmp_path / "e.zarr").coordinates.values == E.coordinates).all()
    with pytest.raises(dissim.StoreError, match="another embedding"):
        dissim.embed(oracles.C4, 2).to_zarr(tmp_path / "e.zarr")


@pytest.mark.parametrize(
    ("D", "dims", "message"),
    [
        ([[0, 1, 2], [3, 0, 1], [2, 1, 0]], 2, "asymmetric"),
        (np.ones((3, 3)), 2, "non-zero diagonal"),
        (np.zeros((3, 3)), 2, "all dissimilarities are zero"),
        (oracles.C4, 9, "from 1 to 4"),
    ],
)
def test_bad_input_is_named(D, dims, message):
    with pytest.raises(dissim.InputError, match=message):
        dissim.embed(D, dims)
