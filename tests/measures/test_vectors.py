"""Accuracy on hard data, sparse rows and refusals, for vectors, histograms and spectra."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array, csr_array
from scipy.spatial.distance import cdist, jensenshannon

import dissim_dask as dissim
from tests.measures import definitions
from tests.measures.definitions import table

REFINED = "cosine correlation spectral_angle jensenshannon symmetric_kl chisquare hellinger cumulative derivative"


def matrix(*objects, **options):
    return dissim.pairwise(*objects, **options).to_numpy()


@pytest.mark.parametrize(("dtype", "far"), [(np.float32, 30_000), (np.float64, 1e9)])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_close_pair_far_from_the_origin(dtype, far, form):
    D = matrix(form(np.array([[far, 7], [far + 1, 7], [-far, 7]], dtype)))
    assert D.dtype == dtype and D[0, 1] == 1


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-10)])
@pytest.mark.parametrize("features", [1, 300, 32_000, 40_000])
@pytest.mark.parametrize("name", ["euclidean", "sqeuclidean", "cityblock", "braycurtis", "canberra", "seuclidean"])
def test_tight_clusters_far_from_the_origin(rng, name, features, dtype, tolerance):
    X = (1e4 * rng.normal(size=(3, features)).repeat(4, axis=0) + rng.normal(size=(12, features))).astype(dtype)
    given = {"V": X.var(axis=0, ddof=1, dtype=float)} if name == "seuclidean" else {}
    assert_allclose(matrix(X, measure=name), cdist(X.astype(float), X.astype(float), name, **given), rtol=tolerance)


@pytest.mark.parametrize("features", [3, 200])
@pytest.mark.parametrize("name", REFINED.split())
def test_float32_is_accurate_at_every_closeness(rng, name, features):
    spreads = np.logspace(-5, 0.3, 24)[:, None]
    near = [rng.gamma(2, size=features) * np.exp(spreads * rng.normal(size=(24, features))) for _ in range(2)]
    X = np.concatenate(near).astype(np.float32)
    D = matrix(X, measure=name, tile=32)
    assert D.dtype == np.float32
    assert_allclose(D, table(getattr(definitions, name), X), rtol=1e-5)


def test_mahalanobis_is_accurate_for_close_pairs_and_mixed_units(rng):
    X = (rng.normal(size=(40, 4)) + 50) * [1e-8, 1, 1e3, 1e9]
    X = np.concatenate([X, X * (1 + 1e-5)]).astype(np.float32)
    Z = X / X.std(axis=0, dtype=float)
    assert_allclose(matrix(X, measure="mahalanobis"), cdist(Z, Z, "mahalanobis", VI=np.linalg.inv(np.cov(Z.T))), 1e-5)


def test_huge_values_keep_exact_zeros_and_symmetry(rng):
    X = (rng.normal(size=(50, 7)) * 1e10).astype(np.float32)
    X[45] = X[2]
    D = matrix(X, tile=16)
    assert D[2, 45] == 0 and not D.diagonal().any()
    assert_array_equal(D, D.T)


@pytest.mark.parametrize("scale", [1e-30, 1e-18, 1e18, 1e30])
@pytest.mark.parametrize(("name", "p"), [("minkowski", 2), ("minkowski", 9), ("cumulative", 2), ("cosine", None)])
def test_float32_far_from_one_neither_overflows_nor_underflows(rng, name, p, scale):
    X, given = (rng.normal(size=(6, 5)) * scale).astype(np.float32), {"p": p} if p else {}
    assert_allclose(matrix(X, measure=name, **given), table(getattr(definitions, name), X, **given), rtol=1e-5)


@pytest.mark.parametrize(
    ("objects", "options", "expected"),
    [
        (np.array([[0, 0], [200, 150]], np.uint8), {}, 250),
        (np.array([[0, 0], [200, 150]], np.uint8), {"measure": "cityblock"}, 350),
        ([0, 2, 4, 10], {"measure": "seuclidean", "tile": 2}, 0.462910),
        ([[0], [2]], {"measure": "seuclidean", "V": [16]}, 0.5),
        ([[0, 0], [3, 9]], {"measure": "mahalanobis", "VI": [[4, 0], [0, 0]]}, 6),
        ([[1, 2, 3], [0.7, 1.4, 2.1]], {"measure": "jensenshannon"}, 0),
        ([[1, 0], [0, 1]], {"measure": "jensenshannon", "base": 2}, 1),
        ([[1, 2, 0], [3, 2, 0]], {"measure": "jaccard"}, 0),
        ([[0, 0], [0, 0]], {"measure": "jaccard"}, 0),
        ([[1, 0, 1], [3, 0, 1]], {"measure": "symmetric_kl"}, np.log(3) / 4),
        ([[0, 0], [3, -4]], {"measure": "minkowski", "p": np.inf}, 4),
        ([[1e-200, 0], [1e-200, 1e-200]], {"measure": "spectral_angle"}, np.pi / 4),
        ([[1, 1e-9], [-1, 0]], {"measure": "spectral_angle"}, np.pi),
        (np.array(["ACGT", "AC-é"]), {"measure": "hamming"}, 0.5),
    ],
)
def test_known_values(objects, options, expected):
    assert matrix(objects, **options)[0, 1] == pytest.approx(expected, rel=1e-6, abs=1e-15)


def test_jensenshannon_is_scipys(rng):
    X = rng.poisson(2, size=(6, 20))
    assert_allclose(matrix(X, measure="jensenshannon", base=10), table(jensenshannon, X, base=10), rtol=1e-10)


@pytest.mark.parametrize("name", ["seuclidean", "mahalanobis"])
def test_spread_is_fitted_to_rows_and_columns_together(rng, name):
    X, Y = rng.normal(size=(9, 3)), 5 * rng.normal(size=(4, 3))
    assert_allclose(matrix(X, Y, measure=name), cdist(X, Y, name), rtol=1e-10)


@pytest.mark.parametrize(
    ("given", "result"), [(bool, "f4"), ("u1", "f4"), ("f2", "f4"), ("i4", "f8"), ("f8", "f8"), (np.longdouble, "f8")]
)
@pytest.mark.parametrize("name", ["euclidean", "cosine", "hamming", "jaccard"])
def test_result_type_follows_the_input(name, given, result):
    assert_allclose(D := matrix(np.eye(2, dtype=given), measure=name), cdist(np.eye(2), np.eye(2), name), rtol=1e-6)
    assert D.dtype == result


@pytest.mark.parametrize("name", ["euclidean", "correlation", "braycurtis", "hellinger", "jaccard"])
def test_memory_layout_changes_nothing(rng, name):
    X = rng.random((70, 140))
    for other in (np.asfortranarray(X), X.astype(">f8"), np.repeat(X, 2, axis=1)[:, ::2], X.reshape(70, 10, 14)):
        assert_array_equal(matrix(other, measure=name), matrix(X, measure=name))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("braycurtis", 0.6), ("euclidean", 3), ("cityblock", 3), ("jaccard", 0.5), ("cosine", 1 - 0.1**0.5)],
)
def test_a_billion_sparse_columns_take_no_memory(name, expected):
    X = csr_array(([1.0, 3.0, 1.0], [0, 10**9 - 1, 0], [0, 2, 3]), shape=(2, 10**9))
    assert matrix(X, measure=name)[0, 1] == pytest.approx(expected)
    tracemalloc.start()
    matrix(X, measure=name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


@pytest.mark.parametrize("name", ["euclidean", "cityblock", "jaccard", "chebyshev"])
def test_untidy_sparse_rows_meet_dense_ones(rng, name):
    X = csr_array(([2.0, 1.0, -1.0, 0.0, 3.0, 1.0], [3, 1, 1, 0, 2, 2], [0, 4, 4, 6]), shape=(3, 4))
    before, Y = X.data.copy(), rng.integers(2, size=(5, 4))
    expected = matrix(X.toarray(), Y, measure=name)
    assert_allclose(matrix(X, Y, measure=name), expected)
    assert_allclose(matrix(Y, coo_array(X), measure=name), expected.T)
    assert_array_equal(X.data, before)


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        *(
            ([[1, 2], [0, 0], [0, 0]], {"measure": name}, "all zero: 'b', 'c'")
            for name in ("braycurtis", "cosine", "spectral_angle", "jensenshannon", "hellinger", "chisquare")
        ),
        (csr_array([[1, 2], [0, 0], [0, 1]]), {"measure": "cosine"}, "all zero: 'b'"),
        ([[1, 2], [3, 3], [2, 1]], {"measure": "correlation"}, "constant: 'b'"),
        ([[1, 2], [3, 3], [2, -1]], {"measure": "jensenshannon"}, "negative values: 'c'"),
        ([[1, 2], [3, 3], [2, -1]], {"measure": "cumulative", "normalize": True}, "negative values: 'c'"),
        ([[1, 2], [np.inf, 3], [2, 1]], {}, "infinite values: 'b'"),
        ([[1, 2], [1e200, 3], [2, 1]], {}, "overflow: 'b'"),
        ([[1, 2], [3], [2, 1]], {}, "differ in size"),
        (np.ma.masked_equal([[1, 2], [3, 4], [5, 6]], 4), {}, "infinite values: 'b'"),
        ({"a": "x", "b": "y", "c": "z"}, {"measure": "levenshtein"}, "as a list"),
        ([[1j], [2], [3]], {}, "real numbers"),
        (["A", "AC", "G"], {"measure": "hamming"}, "one length"),
        ([[0.1, 2], [0.1, 3], [0.1, 1]], {"measure": "seuclidean"}, "constant: 0"),
        (np.eye(3), {"measure": "seuclidean", "V": [1, 2]}, "V is for 2 features"),
        (np.eye(3), {"measure": "seuclidean", "V": [1, 2, 0]}, "positive variances"),
        (np.eye(3), {"measure": "mahalanobis"}, "more objects than features"),
        ([[1, 2], [2, 4], [4, 8]], {"measure": "mahalanobis"}, "no inverse"),
        (np.eye(3), {"measure": "mahalanobis", "VI": -np.eye(3)}, "semi-definite"),
        (np.eye(3), {"measure": "minkowski", "p": 0}, "p must be"),
        (np.eye(3), {"measure": "minkowski", "q": 1}, "no parameter 'q'; it takes p$"),
        (np.eye(3), {"measure": "manhattan"}, "Did you mean 'cityblock'"),
        (np.eye(3), {"measure": 3}, "a name, a function or a Measure"),
        (np.eye(3), {"Y": np.eye(2)}, "3 and 2 features"),
        ([1, 2, 3], {"measure": "derivative"}, "at least two values"),
        (csr_array((3, 10**9)), {"measure": "chebyshev"}, "keep them sparse"),
    ],
)
def test_refused_before_any_pair_is_computed(objects, options, message):
    with pytest.raises(dissim.InputError, match=message):
        dissim.pairwise(objects, ids=["a", "b", "c"], **options)


@pytest.mark.parametrize(
    ("objects", "name", "message"),
    [
        ([[1, 1], [1, 2], [-1, -2]], "braycurtis", "'b' to 'c' is undefined"),
        ([[1, 1], [1, 2], [0, 2]], "symmetric_kl", "'a' to 'c' is infinite.*smoothing"),
        ([[0, 0], [1, 1], [3e38, 0]], "cumulative", "'a' to 'c' is beyond the range of float32"),
        ([[0], [1], [1e30]], "sqeuclidean", "'a' to 'c' is beyond the range of float32"),
    ],
)
def test_undefined_pair_is_named(objects, name, message):
    with pytest.raises(dissim.InputError, match=message):
        matrix(np.array(objects, np.float32), measure=name, ids=["a", "b", "c"])


@pytest.mark.parametrize("scale", [1e-30, 1, 1e25])
def test_many_float32_values_of_any_size_among_zeros(rng, scale):
    X = (scale * rng.random((3000, 40)) * (rng.random((3000, 40)) < 0.8)).astype(np.float32)
    np.testing.assert_allclose(dissim.pairwise(X[:7], X).to_numpy(), cdist(X[:7], X), rtol=1e-5)
