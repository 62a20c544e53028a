import json
import os
import signal

import numpy as np
import pytest
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import dissim_dask as dissim
from dissim_dask.matrix.store.groups import load_dataset, save_dataset

POINTS = np.random.default_rng(2).normal(size=(23, 3))
IDS = ["001", "1", "1.10", "1.1", "NA", *(f"é{i}" for i in range(18))]
LABELS = list("ab" * 11 + "c")


def snapshot(path):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in path.rglob("*") if file.is_file()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "d.zarr"


@pytest.mark.parametrize("others", [None, 5, 20])
def test_plain_xarray_reads_a_store(path, others):
    Y = others and POINTS[:others] + 1
    stored = dissim.pairwise(POINTS, Y, ids=IDS, labels=LABELS, tile=8).to_zarr(path)
    found = xr.open_zarr(path)
    assert_allclose(found.dissimilarity, cdist(POINTS, POINTS if Y is None else Y))
    assert list(found.row.values) == list(stored.ids) == IDS
    assert list(found.dissimilarity.label.values) == list(stored.labels) == LABELS
    assert found.attrs["measure"] == "euclidean" and found.attrs["format_version"] == 1
    assert_array_equal(zarr.open_array(path / "dissimilarity")[:], stored.to_numpy())


def flip(file):
    data = bytearray(file.read_bytes())
    data[9] ^= 4
    file.write_bytes(data)


@pytest.mark.parametrize("damage", [flip, lambda file: file.unlink(), lambda file: file.write_bytes(b"short")])
@pytest.mark.parametrize("tile", [(0, 2), (2, 0), (1, 1)])
def test_damage_is_named_and_repaired(path, counted, damage, tile):
    D = dissim.pairwise(POINTS, measure=counted, tile=8)
    expected = D.to_zarr(path).to_numpy()
    damage(path / "dissimilarity" / "c" / str(tile[0]) / str(tile[1]))
    assert [fault[:11] for fault in dissim.verify(path)] == [f"tile {tile}"]
    with pytest.raises(dissim.StoreError, match=rf"tile \({tile[0]}, {tile[1]}\)"):
        dissim.open_matrix(path)[:, ::-1].to_numpy()[0] + dissim.open_matrix(path).T[1:, :].to_numpy()
    counted.tiles.clear()
    assert_array_equal(D.to_zarr(path).to_numpy(), expected)
    assert len(counted.tiles) <= 1 and dissim.verify(path) == []


@pytest.mark.parametrize("file", ["row/c/0", "label/c/0"])
def test_lost_ids_are_noticed_and_repaired(path, file):
    D = dissim.pairwise(POINTS, ids=IDS, labels=LABELS)
    D.to_zarr(path)
    (path / file).unlink()
    with pytest.raises(dissim.StoreError, match="damaged"):
        dissim.open_matrix(path)
    assert list(D.to_zarr(path).ids) == IDS


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: dissim.pairwise(POINTS[::-1]), "data or its order"),
        (lambda: dissim.pairwise(POINTS[:20]), "shape"),
        (lambda: dissim.pairwise(POINTS, measure="sqeuclidean"), "euclidean there and sqeuclidean here"),
        (lambda: dissim.pairwise(POINTS, dtype="float32"), "dtype"),
        (lambda: dissim.pairwise(POINTS, ids=IDS), "ids differ"),
        (lambda: dissim.pairwise(POINTS, labels=LABELS), "labels differ"),
        (lambda: dissim.pairwise(POINTS) ** 2, "power 2"),
    ],
)
def test_another_matrix_is_refused_and_the_store_untouched(path, other, message):
    dissim.pairwise(POINTS).to_zarr(path)
    before = snapshot(path)
    with pytest.raises(dissim.StoreError, match=message):
        other().to_zarr(path)
    assert snapshot(path) == before


def test_a_users_files_are_never_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    xr.Dataset({"a": ("x", [1])}).to_zarr(tmp_path / "own.zarr", consolidated=False)
    before = snapshot(tmp_path)
    for target in (tmp_path, tmp_path / "notes.txt", tmp_path / "own.zarr"):
        with pytest.raises(dissim.StoreError):
            dissim.pairwise(POINTS).to_zarr(target)
    assert snapshot(tmp_path) == before


def test_a_job_beyond_the_disk_is_refused_before_it_starts(path):
    with pytest.raises(dissim.StoreError, match="of disk"):
        dissim.pairwise(np.zeros((5_000_000, 1))).to_zarr(path)
    assert not path.exists()


def test_a_later_format_is_refused(path):
    dissim.pairwise(POINTS).to_zarr(path)
    root = json.loads((path / "zarr.json").read_text())
    root["attributes"]["format_version"] = 2
    (path / "zarr.json").write_text(json.dumps(root))
    with pytest.raises(dissim.StoreError, match="format version 2"):
        dissim.open_matrix(path)


def test_parts_share_the_work_and_finish_the_store(path, counted):
    D = dissim.pairwise(POINTS, measure=counted, tile=2)
    done = []
    for part in (2, 3, 1):
        assert not path.exists() or not dissim.store_status(path).complete
        D.to_zarr(path, part=(part, 3))
        done.append(len(counted.tiles))
    assert done[-1] == 12 * 13 // 2 and max(np.diff([0, *done])) <= 30
    assert_allclose(dissim.open_matrix(path).to_numpy(), cdist(POINTS, POINTS))


@pytest.mark.parametrize("before", [3, 8, 13])
@pytest.mark.parametrize("Y", [None, POINTS[:5]])
def test_append_computes_only_new_pairs(path, counted, before, Y):
    def first(n):
        return dissim.pairwise(POINTS[:n], Y, counted, IDS[:n], LABELS[:n], tile=8)

    first(before).to_zarr(path)
    counted.tiles.clear()
    grown = first(23).to_zarr(path, append=True)
    expected = cdist(POINTS, POINTS if Y is None else Y)
    new = 23 - before
    assert sum(h * w for h, w in counted.tiles) <= (new * 5 if Y is not None else new * before + new * (new + 8) / 2)
    assert_allclose(grown.to_numpy(), expected)
    assert_allclose(xr.open_zarr(path).dissimilarity, expected)
    assert list(grown.ids) == IDS and list(grown.labels) == LABELS and dissim.verify(path) == []


def test_an_unfinished_append_leaves_the_old_matrix_whole(path):
    old = dissim.pairwise(POINTS[:13], ids=IDS[:13], tile=4).to_zarr(path).to_numpy()
    D = dissim.pairwise(POINTS, ids=IDS)
    D.to_zarr(path, append=True, part=(1, 2))
    assert_array_equal(dissim.open_matrix(path).to_numpy(), old)
    assert dissim.store_status(path).appending_to == (23, 23)
    with pytest.raises(dissim.StoreError, match="appending other objects"):
        dissim.pairwise(POINTS[[*range(13), 20]], ids=IDS[:14]).to_zarr(path, append=True)
    with pytest.raises(dissim.StoreError, match="stored objects first"):
        dissim.pairwise(POINTS[::-1], ids=IDS).to_zarr(path, append=True)
    assert_array_equal(D.to_zarr(path, append=True, part=(2, 2)).to_numpy(), D.to_numpy())


FATAL_MEASURE = """
import itertools, os, signal
from scipy.spatial.distance import cdist

calls = itertools.count(1)

def tile(A, B):
    if next(calls) == int(os.environ.get("FATAL_CALL", 0)):
        os.kill(os.getpid(), signal.SIGKILL)
    return cdist(A, B)
"""


@pytest.mark.parametrize("append", [False, True])
def test_sigkill_loses_nothing(cli, path, rng, append):
    """The measure kills its own process, so the kill falls part way through on a machine of any speed."""
    X = rng.normal(size=(400, 4))
    (cli.folder / "fatal.py").write_text(FATAL_MEASURE)
    np.save(cli.folder / "old.npy", X[:70]), np.save(cli.folder / "all.npy", X)
    options = [path, "--tile", 16, "--measure", "fatal:tile", "--param", "tiled=true", "--param", "symmetric=true"]
    command = ["compute", "all.npy", *options, *["--append"] * append]
    if append:
        cli("compute", "old.npy", *options)
    assert cli.run(*command, env=os.environ | {"FATAL_CALL": "200"}).returncode == -signal.SIGKILL
    if append:
        assert_array_equal(dissim.open_matrix(path).to_numpy(), cdist(X[:70], X[:70]))
    else:
        with pytest.raises(dissim.StoreError, match="unfinished"):
            dissim.open_matrix(path)
    growing = {"4"}  # The band that holds both old and new objects.
    chunks = snapshot(path / "dissimilarity/c").items()
    kept = {(file, facts) for file, facts in chunks if "#" not in file.name and growing.isdisjoint(file.parts[-2:])}
    assert cli.json(*command)["complete"]
    assert len(kept) > 100 and kept <= snapshot(path / "dissimilarity/c").items()
    assert_array_equal(dissim.open_matrix(path).to_numpy(), cdist(X, X))


def test_a_saved_dataset_is_checked_and_not_replaced(path):
    dataset = xr.Dataset({"v": ("id", [np.nan, 2.0])}, {"id": ["001", "NA"]}, {"note": [1, 2]})
    save_dataset(dataset, path, "example")
    xr.testing.assert_identical(load_dataset(path, "example"), dataset)
    with pytest.raises(dissim.StoreError, match="another example"):
        save_dataset(dataset + 1, path, "example")
    (path / "v/c/0").unlink()
    with pytest.raises(dissim.StoreError, match="v/c/0"):
        load_dataset(path, "example")
    save_dataset(dataset, path, "example")
    assert xr.open_zarr(path).v.values[1] == 2
