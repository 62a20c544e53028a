import subprocess
import sys

import numpy as np
import pandas
import pytest
from scipy.spatial.distance import cdist

import dissim_dask as dissim
from tests import oracles


@pytest.fixture
def D(tmp_path, rng):
    X = rng.normal(size=(60, 3))
    dissim.pairwise(X, labels=(X[:, 0] > 0).astype(int), tile=32).to_zarr(tmp_path / "D.zarr")
    return cdist(X, X)


def test_help_imports_nothing_heavy():
    code = "import sys, dissim_dask.cli.main; print(*sorted({'numpy', 'dask', 'numba', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_assess(cli, D, tmp_path):
    found = cli.json("assess", "D.zarr", "--power", 0.5, "--report", "r.html", "--repeats", 3)
    for name, value in oracles.criteria(D**0.5).items():
        assert (found[name]["value"], found[name]["error"]) == pytest.approx((value, 0))
    assert set(found["classes"]) == {"0", "1"}
    assert found["verdict"]["answer"] in (tmp_path / "r.html").read_text()
    assert "r.html exists" in cli.fails("assess", "D.zarr", "--report", "r.html")


def test_an_estimate_shows_its_error(cli, D):
    assert "±" in cli("assess", "D.zarr", "--method", "estimate", "--criteria", "pca")


def test_embed_then_project(cli, D, tmp_path):
    found = cli.json("embed", "D.zarr", "E.zarr", "--dims", 4, "--power", 0.5, "--plot", "E.png")
    assert found["eigenvalues"] == pytest.approx(oracles.spectrum(D**0.5)[:4])
    cli("project", "E.zarr", "D.zarr", "placed.csv")
    placed = pandas.read_csv(tmp_path / "placed.csv").filter(like="axis")
    assert placed.values == pytest.approx(dissim.open_embedding(tmp_path / "E.zarr").coordinates)


def test_neighbors(cli, D, tmp_path):
    assert "leave-one-out" in cli("neighbors", "D.zarr", "-k", 2, "--out", "near.csv")
    assert pandas.read_csv(tmp_path / "near.csv").neighbor.tolist() == np.argsort(D)[:, 1:3].ravel().tolist()


def test_diagnose_and_bad_input(cli, tmp_path):
    np.save(tmp_path / "K55.npy", oracles.K55)
    assert cli.json("diagnose", "K55.npy")["negative_fraction"]["value"] == pytest.approx(5.5 / 21.5)
    assert "absent.zarr" in cli.fails("assess", "absent.zarr")


def test_the_demo(cli, tmp_path):
    found = cli.json("demo", "out")
    assert len(found["classes"]) == 10
    assert found["verdict"]["objects"] == 1797
    assert dissim.open_matrix(tmp_path / "out" / "digits.zarr").shape == (1797, 1797)
    assert "class 9" in (tmp_path / "out" / "report.html").read_text()


def test_info_tells_objects_from_a_matrix(cli, tmp_path, rng):
    np.save(tmp_path / "X.npy", rng.random((7, 3)))
    np.save(tmp_path / "D.npy", oracles.K55)
    assert cli.json("info", "X.npy")["objects"] == 7
    assert cli.json("info", "D.npy")["symmetric"]
