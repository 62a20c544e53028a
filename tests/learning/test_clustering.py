from itertools import combinations

import dask
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

import dissim_dask as dissim
from dissim_dask.learning.clustering import LINKAGES, METHODS
from dissim_dask.learning.medoids import _descend


def uneven(seed, n):
    """An asymmetric matrix, so that mixing up rows and columns shows."""
    rng = np.random.default_rng(seed)
    points = rng.random((n, 2))
    return cdist(points, points) * rng.uniform(1, 2, (n, n))


@pytest.mark.parametrize("method", METHODS)
def test_clear_classes_are_found_whatever_the_tiles_workers_and_scale(method, blobs):
    points, labels, D = blobs
    starts = None if method in LINKAGES else 10
    found = dissim.find_clusters(D, 3, method, starts=starts)
    assert adjusted_rand_score(labels, found.labels) == 1
    assert list(dict.fromkeys(found.labels)) == [0, 1, 2]
    with dask.config.set(scheduler="sync"):
        again = dissim.find_clusters(dissim.pairwise(points * 1e-6, tile=32), 3, method, starts=starts)
    np.testing.assert_array_equal(again.labels, found.labels)
    np.testing.assert_array_equal(again.centers, found.centers)


@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([8, None]))
def test_kcenters_ends_with_nearest_centres_that_are_minimax(seed, k, tile):
    D = uneven(seed, 30)
    found = dissim.find_clusters(dissim.as_matrix(D, tile=tile), k, seed=seed, starts=5)
    np.testing.assert_array_equal(found.labels, D[:, found.centers].argmin(axis=1))
    assert found.value == D[:, found.centers].min(axis=1).max()
    for cluster, center in enumerate(found.centers):
        own = found.labels == cluster
        assert D[own, center].max() == D[np.ix_(own, own)].max(axis=0).min()


def test_fifty_starts_reach_the_least_radius_of_a_small_set():
    D = uneven(0, 14)
    assert dissim.find_clusters(D, 3).value == min(D[:, c].min(axis=1).max() for c in combinations(range(14), 3))


@given(st.integers(0, 999), st.integers(1, 6))
def test_no_swap_improves_the_medoids(seed, k):
    D = uneven(seed, 25)
    found = dissim.find_clusters(D, k, "kmedoids", seed, starts=1)
    assert found.value == pytest.approx(D[np.arange(25), found.centers[found.labels]].sum())
    for slot, other in np.ndindex(k, 25):
        assert D[:, [*np.delete(found.centers, slot), other]].min(axis=1).sum() >= found.value - 1e-9


def test_medoids_of_a_store_are_found_a_band_at_a_time(tmp_path):
    D = uneven(0, 60)
    found = _descend(dissim.as_matrix(D, tile=16).to_zarr(tmp_path / "d.zarr"), np.arange(4))
    swapped = (D[:, [*np.delete(found.centers, slot), other]].min(axis=1).sum() for slot, other in np.ndindex(4, 60))
    assert min(swapped) == pytest.approx(found.value)


def test_em_reports_the_papers_j_and_more_starts_never_lower_it(overlapping):
    D = overlapping[2]
    found = dissim.find_clusters(D, 4, "em", starts=8)
    groups, n = [np.flatnonzero(found.labels == i) for i in range(4)], len(D)
    between = sum(len(a) / (n - len(a)) * len(b) * D[np.ix_(a, b)].mean() for a in groups for b in groups if a is not b)
    within = sum(len(a) * D[np.ix_(a, a)][~np.eye(len(a), dtype=bool)].mean() for a in groups)
    assert found.value == pytest.approx(between / (2 * within))
    assert found.value >= dissim.find_clusters(D, 4, "em", starts=1).value


@pytest.mark.parametrize("method", LINKAGES)
def test_linkages_are_scipys(method, rng):
    points = rng.random((1100, 3))
    tree, found = linkage(pdist(points), method), dissim.find_clusters(dissim.pairwise(points), 6, method)
    np.testing.assert_allclose(found.linkage, tree)
    assert adjusted_rand_score(found.labels, fcluster(tree, 6, "maxclust")) == 1


@pytest.mark.parametrize("method", [method for method in METHODS if method != "em"])
@pytest.mark.parametrize("k", [1, 3, 6])
def test_there_are_exactly_k_clusters_even_among_twins(method, k):
    found = dissim.find_clusters(dissim.pairwise([[0.0]] * 3 + [[1.0]] * 3), k, method)
    assert len(found.sizes) == k and found.sizes.min() >= 1


def test_a_linkage_that_cannot_fit_is_refused_before_any_work(counted):
    with pytest.raises(dissim.InputError, match=r"1,000,000 objects needs 8 TB of memory.*kcenters"):
        dissim.find_clusters(dissim.pairwise(np.zeros((1_000_000, 1)), measure=counted), 2, "average")
    assert not counted.tiles


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_entry_that_is_not_finite_is_named(method, bad, blobs):
    D = blobs[2]
    D[3, 70] = D[70, 3] = bad
    with pytest.raises(dissim.InputError, match=r"'(3|70)' to '(3|70)' is NaN or infinite"):
        dissim.find_clusters(D, 3, method)


@pytest.mark.parametrize("method", METHODS)
def test_similarities_below_zero_are_refused_and_round_off_is_not(method, blobs):
    with pytest.raises(dissim.InputError, match="negative entries"):
        dissim.find_clusters(-blobs[2], 3, method)
    D = blobs[2]
    D[0, 0] = D[0, 1] = D[1, 0] = -1e-16
    assert len(dissim.find_clusters(D, 3, method, starts=None if method in LINKAGES else 2).sizes) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 91}, "more clusters than objects"),
        ({"k": 0}, "k must be a whole number"),
        ({"k": 2, "method": "ward"}, "method must be one of"),
        ({"k": 2, "method": "single", "starts": 3}, "starts applies to"),
    ],
)
def test_bad_requests_are_refused(arguments, message, blobs):
    with pytest.raises(dissim.InputError, match=message):
        dissim.find_clusters(blobs[2], **arguments)
