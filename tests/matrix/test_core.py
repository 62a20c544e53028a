import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform

import dissim_dask as dissim
from dissim_dask.matrix.reductions import Nearest, Product, RowSums

POINTS = np.random.default_rng(1).normal(size=(37, 3))
EXPECTED = cdist(POINTS, POINTS)


@pytest.fixture(scope="module", params=["computed", "array", "condensed", "dask", "stored", "xarray", "pandas"])
def D(request, tmp_path_factory):
    """One matrix from every kind of source."""
    ids = [f"p{i}" for i in range(len(POINTS))]
    computed = dissim.pairwise(POINTS, ids=ids, tile=8)
    return {
        "computed": lambda: computed,
        "array": lambda: dissim.as_matrix(EXPECTED, ids, tile=8),
        "condensed": lambda: dissim.as_matrix(pdist(POINTS), ids, tile=8),
        "dask": lambda: dissim.as_matrix(da.from_array(EXPECTED, chunks=10), ids, tile=16),
        "stored": lambda: computed.to_zarr(tmp_path_factory.mktemp("core") / "d.zarr"),
        "xarray": lambda: dissim.as_matrix(xr.DataArray(EXPECTED, {"a": ids, "b": ids})),
        "pandas": lambda: dissim.as_matrix(pd.DataFrame(EXPECTED, ids, ids).iloc[:, ::-1], tile=8),
    }[request.param]()


def test_every_way_out_gives_the_values(D):
    assert D.shape == (37, 37) and D.symmetric and D.ids[3] == "p3"
    assert isinstance(D.data, da.Array)
    for values in (D.to_numpy(), D.data.compute(), D.to_xarray().values, np.asarray(D), D.load().to_numpy()):
        assert_allclose(values, EXPECTED, rtol=1e-12)


indices = st.lists(st.integers(-37, 36), min_size=1, max_size=20) | st.slices(37).filter(lambda s: len(range(37)[s]))


@given(rows=indices, columns=indices)
def test_selection_is_a_submatrix(D, rows, columns):
    selected = D[rows, columns]
    assert_allclose(selected.to_numpy(), EXPECTED[rows][:, columns], rtol=1e-12)
    assert_allclose(selected.scan(RowSums())[0], EXPECTED[rows][:, columns].sum(axis=1), rtol=1e-12)
    assert_array_equal(selected.column_ids, D.ids[columns])


def test_views(D):
    sums = EXPECTED.sum(axis=1)
    assert_allclose((D**0.2).to_numpy(), EXPECTED**0.2)
    assert_allclose(D.normalized().to_numpy(), EXPECTED / (sums[:, None] + sums))
    assert_allclose((D[["p5", "p1"], 3:9] ** 2).T.to_numpy(), EXPECTED[[5, 1], 3:9].T ** 2)
    assert D["p1", 2] == pytest.approx(EXPECTED[1, 2])


def test_reductions_share_a_pass(D, rng):
    vectors = rng.normal(size=(37, 4))
    sums, product, (least, columns) = D.scan(RowSums(), Product(vectors, power=2), Nearest(3))
    assert_allclose(sums, EXPECTED.sum(axis=1))
    assert_allclose(product, EXPECTED**2 @ vectors)
    assert_array_equal(columns, np.argsort(EXPECTED)[:, 1:4])
    assert_allclose(least, np.sort(EXPECTED)[:, 1:4])


def test_asymmetric_views():
    A = np.array([[1.0, 1, 4], [7, 0, 2], [0, 2, 0]])
    D = dissim.as_matrix(A, tile=2)
    assert D.same_objects and not D.symmetric
    assert_allclose(D.normalized().to_numpy(), A / (A.sum(axis=1)[:, None] + A.sum(axis=0)))
    assert_array_equal(D.symmetrized().to_numpy(), (A + A.T) / 2)
    assert_array_equal(D.symmetrized(zero_diagonal=True).to_numpy(), squareform([4, 2, 2]))


def test_pairwise_is_lazy_and_computes_a_symmetric_tile_once(counted):
    D = dissim.pairwise(POINTS, measure=counted, tile=10)
    views = [D**2, D[[1, 5], [2, 3, 30]], D.normalized()]
    assert counted.tiles == []
    views[1].to_numpy()
    assert counted.tiles == [(2, 3)]
    for use in (D.to_numpy, D.data.compute, lambda: D.scan(RowSums(), Nearest(1))):
        counted.tiles.clear()
        use()
        assert len(counted.tiles) == 4 * 5 // 2


def test_labels_join_by_id():
    D = dissim.pairwise([[0], [1], [2]], ids=["001", "1", "NA"], labels={"NA": "z", "1": "y", "001": "x"})
    assert list(D.labels) == ["x", "y", "z"]
    assert list(D.with_labels(pd.Series([3, 1, 2], ["NA", "001", "1"])).labels) == [1, 2, 3]
    assert list(D.with_labels(pd.Series([3, 1, 2])).labels) == [3, 1, 2]
    assert list(D[::-1, :].labels) == ["z", "y", "x"]


def test_text_in_a_notebook_stays_text():
    D = dissim.pairwise([[0], [1]], ids=["<b>", "a"])
    assert "&lt;b&gt;" in D._repr_html_() and "2 x 2" in repr(D)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dissim.pairwise([[0], [np.nan]], ids=["a", "b"]), "NaN.*'b'"),
        (lambda: dissim.pairwise([[0], [1]], ids=["a", "a"]), "distinct.*'a'"),
        (lambda: dissim.pairwise([[0], [1]], labels=[1]), "one label for each"),
        (lambda: dissim.pairwise([[0], [1]], labels=["a", None]), "no label: '1'"),
        (lambda: dissim.pairwise([[0], [1]], labels={"0": 1}), "none for '1'"),
        (lambda: dissim.pairwise([[0], [1]], dtype=int), "dtype must be"),
        (lambda: dissim.pairwise([[0], [1]], tile=0), "tile must be"),
        (lambda: dissim.pairwise([[0], [1]], [[1, 2]]), "1 and 2 features"),
        (lambda: dissim.pairwise([[0], [1e60]], dtype="float32").to_numpy(), "'0' to '1' is beyond"),
        (lambda: dissim.pairwise(np.zeros((1_000_000, 1))).to_numpy(), "needs 8 TB"),
        (lambda: dissim.as_matrix([1, 2]), "condensed"),
        (lambda: dissim.as_matrix([[0, 1], [np.nan, 0]]).scan(RowSums()), "'1' to '0' is NaN"),
        (lambda: (dissim.as_matrix([-1.0]) ** 0.5).to_numpy(), "negative"),
        (lambda: dissim.as_matrix([1.0]) ** 0, "positive"),
        (lambda: dissim.as_matrix([1.0])[["x"], :], "no object has the id 'x'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(dissim.InputError, match=message):
        call()
