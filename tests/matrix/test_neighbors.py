import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import dissim_dask as dissim


def tied(n):
    X = np.random.default_rng(n).integers(4, size=(n, 3)).astype(float)
    return X, cdist(X, X) + np.diag(np.full(n, np.inf))


@given(st.integers(2, 300), st.floats(0, 1), st.sampled_from([37, 128, None]))
def test_nearest_with_ties_to_the_lowest_index(n, share, tile):
    (X, D), k = tied(n), 1 + int(share * (n - 2))
    found, order = dissim.neighbors(dissim.pairwise(X, tile=tile), k), np.argsort(D, kind="stable")[:, :k]
    assert (found["index"].values == order).all()
    assert found.dissimilarity.values == pytest.approx(np.take_along_axis(D, order, 1))


@pytest.mark.parametrize("k", [None, 3])
def test_within_a_radius(k):
    X, D = tied(70)
    found = dissim.neighbors(dissim.pairwise(X, tile=16), k, radius=1)
    for row, index, count in zip(D, found["index"].values, found["count"].values):
        assert index[:count].tolist() == np.argsort(row, kind="stable")[: (row <= 1).sum()][:k].tolist()
        assert (index[count:] == -1).all()


def test_another_set_has_no_self_to_leave_out(rng):
    X = rng.random((9, 2))
    assert dissim.neighbors(dissim.pairwise(X, X), 1)["index"].values.ravel().tolist() == list(range(9))


def test_leave_one_out_error(rng):
    (X, D), labels = tied(80), rng.integers(3, size=80)
    rate = np.mean(labels[D.argmin(axis=1)] != labels)
    found = dissim.leave_one_out_error(dissim.pairwise(X, tile=30), labels)
    assert found[:2] == pytest.approx((rate, np.sqrt(rate * (1 - rate) / 80)))


def test_too_many_neighbors_are_refused():
    with pytest.raises(dissim.InputError, match="from 1 to 2"):
        dissim.neighbors(np.ones((3, 3)), 3)
