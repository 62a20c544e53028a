"""What a release stored opens whole in every later one. The archives are never written again."""

import zipfile
from pathlib import Path

import pytest

import dissim_dask as dissim

POINTS = [[0], [1], [5], [7]]
SPEC = {"data": {"generator": "gaussian"}, "axes": {"dimensionality": 2, "sample_size": [5, 8], "repeat": 2}}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("version-*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    zipfile.ZipFile(request.param).extractall(tmp_path)
    return tmp_path


def test_a_matrix_opens_and_grows(stored):
    D = dissim.open_matrix(stored / "matrix.zarr")
    assert (list(D.ids), list(D.labels), D["b", "d"]) == (list("abcd"), list("xxyy"), 6)
    grown = dissim.pairwise([*POINTS, [9]], ids=list("abcde"), labels=list("xxyyy"))
    assert grown.to_zarr(stored / "matrix.zarr", append=True)["a", "e"] == 9


def test_an_embedding_projects(stored):
    assert dissim.open_embedding(stored / "embedding.zarr").transform([3, 2, 2, 4]).item() == pytest.approx(-0.25)


def test_a_model_predicts(stored):
    assert dissim.load_model(stored / "model.zarr").predict([[0.5], [6]]).tolist() == ["x", "y"]


def test_a_sweep_opens_and_resumes(stored):
    assert dissim.open_sweep(stored / "sweep" / "results.zarr").pca.notnull().all()
    assert dissim.plan_sweep(SPEC, stored / "sweep").cells_to_run == 0
