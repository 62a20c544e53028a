from itertools import permutations

import dask
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import dissim_dask as dissim
from dissim_dask.learning.statistics import adjusted_rand


def grouped(seed, n, groups):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 1)), rng.permutation(np.arange(n) % groups)


@given(st.integers(0, 99), st.integers(8, 150), st.integers(2, 7), st.sampled_from([7, 70, None]))
def test_silhouette_widths_are_scikit_learns(seed, n, groups, tile):
    points, labels = grouped(seed, n, groups)
    score, expected = dissim.silhouette(dissim.pairwise(points, tile=tile), labels), silhouette_samples(points, labels)
    np.testing.assert_allclose(score.widths, expected, atol=1e-7)
    assert score == score.statistic == pytest.approx(expected.mean(), abs=1e-7)


def test_silhouette_takes_a_clustering_and_refuses_similarities(blobs):
    _, labels, D = blobs
    assert dissim.silhouette(D, dissim.find_clusters(D, 3)) == pytest.approx(dissim.silhouette(D, labels))
    with pytest.raises(dissim.InputError, match="negative entries"):
        dissim.silhouette(-D, labels)


def test_silhouette_of_thousands_of_groups_takes_several_passes():
    points, labels = grouped(0, 6000, 3000)
    widths = dissim.silhouette(dissim.pairwise(points), labels).widths
    for i in range(0, 6000, 500):
        sums = np.bincount(labels, np.abs(points - points[i])[:, 0])
        own, other = sums[labels[i]], np.delete(sums, labels[i]).min() / 2
        assert widths[i] == pytest.approx((other - own) / max(own, other))


@given(st.integers(0, 99), st.integers(8, 150), st.integers(2, 7), st.sampled_from([7, 70, None]))
def test_permanova_on_a_line_is_the_analysis_of_variance(seed, n, groups, tile):
    points, labels = grouped(seed, n, groups)
    expected = f_oneway(*(points[labels == group, 0] for group in range(groups))).statistic
    assert dissim.permanova(dissim.pairwise(points, tile=tile), labels, 5).statistic == pytest.approx(expected)


def test_permanova_of_more_groups_than_a_byte_counts():
    points, labels = grouped(0, 700, 300)
    expected = f_oneway(*(points[labels == group, 0] for group in range(300))).statistic
    assert dissim.permanova(dissim.pairwise(points), labels, 3).statistic == pytest.approx(expected)


def test_pvalue_is_within_its_error_of_all_permutations_ties_included():
    values, labels = np.array([0.1, 0.7, 1.9, 1.3, 2.3, 3.1]), np.array([0, 0, 0, 1, 1, 1])
    orders = np.array(list(permutations(values)))
    every = f_oneway(orders[:, :3], orders[:, 3:], axis=1).statistic
    result = dissim.permanova(dissim.pairwise(values[:, None], tile=4), labels, 9999)
    assert abs(result.pvalue - np.mean(every >= every[0] - 1e-9)) < 3 * result.pvalue_error < 0.02


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_labels_join_by_id(container):
    D = dissim.pairwise([[0], [1], [10], [11]], ids=list("abcd"))
    assert dissim.permanova(D, container({"a": "x", "c": "y", "b": "x", "d": "y"})).statistic == pytest.approx(200)


def test_all_permutations_share_one_pass_whatever_the_workers(counted, overlapping):
    points, labels, _ = overlapping
    result = dissim.permanova(dissim.pairwise(points, measure=counted, tile=40), labels)
    assert len(counted.tiles) == 6
    with dask.config.set(scheduler="sync"):
        assert dissim.permanova(dissim.pairwise(points, measure=counted, tile=40), labels) == result


def test_permanova_of_a_qiime_matrix_is_scikit_bios(real_data):
    skbio = pytest.importorskip("skbio")
    matrix = skbio.DistanceMatrix.read(real_data / "moving_pictures_dm.tsv")
    sites = pd.read_csv(real_data / "moving_pictures_mf.tsv", sep="\t", index_col=0).filter(regex="(?i)site").iloc[:, 0]
    expected = skbio.stats.distance.permanova(matrix, sites[list(matrix.ids)].tolist(), permutations=0)
    assert dissim.permanova(matrix, sites[::-1]).statistic == pytest.approx(expected["test statistic"])


def test_permanova_takes_round_off_but_not_asymmetry(overlapping, rng):
    _, labels, D = overlapping
    noisy = D * (1 + 1e-9 * rng.random(D.shape))
    assert dissim.permanova(noisy, labels, 9).statistic == pytest.approx(dissim.permanova(D, labels, 9).statistic)
    with pytest.raises(dissim.InputError, match="symmetrized"):
        dissim.permanova(D + np.triu(D), labels)


@pytest.mark.parametrize("statistic", [dissim.silhouette, dissim.permanova])
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "needs labels"),
        (list("aaaa"), "at least two classes"),
        (list("abcd"), "all 4 labels differ"),
        (list("aab"), "one label for each of the 4"),
        ({"0": "a", "1": "a", "2": "b"}, "none for '3'"),
    ],
)
def test_unusable_labels_are_refused(statistic, labels, message):
    with pytest.raises(dissim.InputError, match=message):
        statistic(cdist(*[np.arange(4.0)[:, None]] * 2), labels)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3)), min_size=1, max_size=30))
def test_adjusted_rand_is_scikit_learns(pairs):
    first, second = map(np.array, zip(*pairs))
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))
    assert adjusted_rand(np.repeat(first, 9000), np.repeat(first, 9000)) == 1
