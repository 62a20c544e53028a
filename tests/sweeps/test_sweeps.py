import dask
import numpy as np
import pytest
import xarray
from scipy.spatial.distance import pdist, squareform

import dissim_dask as dissim
from tests import oracles
from tests.conftest import ROOT

SPEC = {"data": {"generator": "gaussian"}, "axes": {"dimensionality": [2, 30], "sample_size": [10, 40], "repeat": 3}}


@pytest.fixture
def objects(tmp_path, rng):
    X, labels = rng.normal(size=(36, 3)), np.repeat([7, 8], [24, 12])
    np.savez(tmp_path / "objects.npz", X=X, labels=labels)
    return str(tmp_path / "objects.npz"), X


def files(folder):
    return {path: path.stat().st_mtime_ns for path in (folder / "cells").iterdir()}


def test_results_are_a_dataset_that_xarray_opens(tmp_path):
    found = dissim.run_sweep(SPEC, tmp_path)
    assert found.pca.dims == ("dimensionality", "sample_size", "repeat")
    assert found.compactness.sel(sample_size=40).mean("repeat").values == pytest.approx([2, 30], rel=0.25)
    assert (xarray.open_zarr(tmp_path / "results.zarr").pca == found.pca).all()


def test_cells_follow_the_definitions(tmp_path, objects):
    axes = {"class": 8, "sample_size": 12, "power": [0.5, 2]}
    found = dissim.run_sweep({"data": {"path": objects[0]}, "measure": "cityblock", "axes": axes}, tmp_path / "out")
    for name, value in oracles.criteria(squareform(pdist(objects[1][24:], "cityblock")) ** 0.5).items():
        assert found[name].sel(power=0.5).item() == pytest.approx(value)


def test_results_depend_on_neither_workers_nor_parts(tmp_path):
    with dask.config.set(num_workers=1):
        alone = dissim.run_sweep(SPEC, tmp_path / "a")
    xarray.testing.assert_identical(alone, dissim.run_sweep(SPEC, tmp_path / "b"))
    assert (dissim.run_sweep(SPEC, tmp_path / "c", part=(2, 2)).status == "pending").any()
    xarray.testing.assert_identical(alone, dissim.run_sweep(SPEC, tmp_path / "c", part=(1, 2)))


def test_a_grown_axis_computes_only_new_cells(tmp_path):
    old, grown = dissim.run_sweep(SPEC, tmp_path), {"sample_size": [10, 20, 40], "repeat": 4}
    before = files(tmp_path)
    assert dissim.plan_sweep(SPEC, tmp_path).cells_to_run == 0
    assert dissim.plan_sweep(SPEC, tmp_path, grown).cells_to_run == 24 - 12
    new = dissim.run_sweep(SPEC, tmp_path, grown)
    assert before.items() <= files(tmp_path).items()
    xarray.testing.assert_equal(old, new.sel(sample_size=[10, 40], repeat=[0, 1, 2]))


def test_a_damaged_batch_runs_again(tmp_path):
    whole = dissim.run_sweep(SPEC, tmp_path)
    victim = min(files(tmp_path))
    victim.write_bytes(victim.read_bytes()[:-9])
    assert not dissim.sweep_status(tmp_path).complete
    xarray.testing.assert_identical(whole, dissim.run_sweep(SPEC, tmp_path))


def test_another_sweep_is_refused(tmp_path):
    dissim.run_sweep(SPEC, tmp_path)
    before = files(tmp_path)
    with pytest.raises(dissim.StoreError, match="These differ: seed"):
        dissim.run_sweep(SPEC, tmp_path, {"seed": 1})
    assert files(tmp_path) == before


def test_a_failed_cell_is_recorded_and_sets_the_exit_status(cli, tmp_path, objects):
    (tmp_path / "s.toml").write_text("[data]\npath = 'objects.npz'\n[axes]\nclass = [7, 8]\nsample_size = [10, 20]\n")
    assert "1 of 4 cells failed, first at class=8, sample_size=20" in cli.fails("sweep", "s.toml", "out")
    assert dissim.open_sweep(tmp_path / "out").pca.isnull().values.tolist() == [[False, False], [False, True]]
    assert cli.json("info", "out")["failed"] == 1
    cli("report", "out")
    assert "can&#39;t be drawn from 12 objects" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"axes.size": [5]}, "axes.size is unknown; the keys there are .*sample_size"),
        ({"sample_size": [2]}, "axes.sample_size: .* 3; got 2"),
        ({"sample_size": [5, 5]}, "twice"),
        ({"data.path": "x.npy"}, "exactly one of"),
        ({"measure.name": "manhatan"}, "cityblock"),
        ({"repeat": 1_000_000}, "over the limit"),
    ],
)
def test_a_bad_spec_is_named_before_any_work(tmp_path, overrides, message):
    with pytest.raises(dissim.InputError, match=message):
        dissim.run_sweep(SPEC, tmp_path / "out", overrides)
    assert not (tmp_path / "out").exists()


def test_the_gaussian_job_is_the_papers_grid(tmp_path):
    assert dissim.plan_sweep(ROOT / "jobs" / "gaussian.toml", tmp_path).cells == 7 * 7 * 20


def test_the_nist_job_runs_on_any_binary_digits(tmp_path, rng):
    np.savez(tmp_path / "d.npz", images=rng.random((40, 9, 9)) < 0.5, labels=np.arange(40) % 4)
    smaller = {"data.path": str(tmp_path / "d.npz"), "sample_size": [5, 10], "repeat": 2}
    found = dissim.run_sweep(ROOT / "jobs" / "nist-criteria.toml", tmp_path / "out", smaller)
    assert found.histogram.sum("bin").values == pytest.approx(1)
    assert {"pca", "histograms"} < set(dissim.plot_curves(found))
