import numpy as np
import pytest

import dissim_dask as dissim


@pytest.fixture(scope="module")
def million():
    return dissim.pairwise(np.random.default_rng(0).random((1_000_000, 2), np.float32))


def test_the_plan_for_a_million_objects_is_bounded(million, tmp_path):
    plan = dissim.plan(million, tmp_path / "D.zarr")
    assert plan.pairs == 499_999_500_000
    assert plan.tasks < 5000
    assert plan.files < 70_000
    assert plan.disk_bytes == pytest.approx(4e12, rel=0.02)
    assert not list(tmp_path.iterdir())


def test_the_graph_for_a_million_objects_is_bounded(million):
    assert len(dict(million.data.__dask_graph__())) < 70_000
    assert million.data[5, 999_999].compute() == million[5, 999_999]


def test_what_cannot_fit_is_refused(million):
    with pytest.raises(dissim.InputError, match="4 TB of memory"):
        million.to_numpy()
    with pytest.raises(dissim.InputError, match="method='estimate'"):
        dissim.assess(million, method="exact")
