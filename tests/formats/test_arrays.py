"""Objects and matrices from files of arrays, small and beyond what is held in memory."""

import gzip
import io
import pickle
import struct
import tracemalloc

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import zarr
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

import dissim_dask as dissim
from dissim_dask import InputError, open_matrix, read_labels, read_objects

IDS = ["001", "1", "1.10", "1.1", "NA"]


def npz(path, **arrays):
    np.savez(path / "a.npz", **arrays)
    return path / "a.npz"


def hdf5(path, **arrays):
    with h5py.File(path / "a.h5", "w") as file:
        for name, values in arrays.items():
            file[f"run/{name}"] = values
    return path / "a.h5"


def group(path, **arrays):
    root = zarr.open_group(path / "a.zarr", mode="w")
    for name, values in arrays.items():
        root.create_array(name, shape=np.shape(values), dtype=getattr(values, "dtype", str))[:] = values
    return path / "a.zarr"


def matlab5(path, **arrays):
    scipy.io.savemat(path / "a.mat", {k: np.array(v, object) if isinstance(v, list) else v for k, v in arrays.items()})
    return path / "a.mat"


def matlab73(path, **arrays):
    """HDF5 behind a 512-byte header, in column-major order, with text as cells of UTF-16."""
    with h5py.File(path / "a.mat", "w", userblock_size=512) as file:
        for name, values in arrays.items():
            if isinstance(values, list):
                for text in values:
                    file[f"#refs#/{text}"] = np.array([[ord(letter)] for letter in text], "u2")
                cells = [[file[f"#refs#/{text}"].ref for text in values]]
                file.create_dataset(name, data=cells, dtype=h5py.ref_dtype)
            else:
                file[name] = np.atleast_2d(values).T
            file[name].attrs["MATLAB_class"] = np.bytes_("cell" if isinstance(values, list) else "double")
    with open(path / "a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    return path / "a.mat"


CONTAINERS = [npz, hdf5, group, matlab5, matlab73]


def idx(values):
    return struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape) + values.astype("u1").tobytes()


@pytest.mark.parametrize("save", CONTAINERS)
def test_objects_with_ids_and_labels(tmp_path, save, rng):
    X = rng.random((5, 3))
    found = read_objects(path := save(tmp_path, X=X, ids=IDS, labels=np.array([1.0, 1, 2, 2, 3])))
    assert_array_equal(found.objects, X)
    assert (found.ids.tolist(), found.labels.tolist()) == (IDS, [1, 1, 2, 2, 3])
    assert read_labels(path) == dict(zip(IDS, [1, 1, 2, 2, 3]))
    with pytest.raises(InputError, match="looks like features"):
        open_matrix(path)


@pytest.mark.parametrize("save", CONTAINERS)
def test_matrices_keep_their_direction_type_and_ids(tmp_path, save, rng):
    assert open_matrix(save(tmp_path, D=np.array([[0.0, 1], [7, 0]])))[0, 1] == 1
    pairs = rng.random(10, np.float32)
    for values in (pairs, squareform(pairs)):
        D = open_matrix(path := save(tmp_path, values=values, ids=IDS, X=np.ones(7)))
        assert (D.ids.tolist(), D.dtype) == (IDS, np.float32)
        assert_array_equal(D, squareform(pairs))
    with pytest.raises(InputError, match="looks like a matrix"):
        read_objects(path)


def test_one_of_several_arrays_must_be_named(tmp_path):
    path = npz(tmp_path, road=1 - np.eye(3), rail=2 - 2 * np.eye(3))
    with pytest.raises(InputError, match=r"'road' \(3, 3\), 'rail' \(3, 3\).*--key"):
        open_matrix(path)
    assert open_matrix(path, key="rail")[0, 1] == 2


def test_compressed_idx_files_are_concatenated(saved, tmp_path, rng):
    images, labels = rng.integers(256, size=(5, 4, 3)), np.array([3, 1, 4, 1, 5])
    for name, part in (("t10k", slice(2)), ("train", slice(2, 5))):
        saved(idx(images[part]), f"{name}-images-idx3-ubyte.gz")
        saved(idx(labels[part]), f"{name}-labels-idx1-ubyte.gz")
    found = read_objects(tmp_path / "*-images-*", labels=str(tmp_path / "*-labels-*"))
    assert_array_equal(found.objects, images)
    assert_array_equal(found.labels, labels)


def test_sparse_rows_stay_sparse(tmp_path):
    rows = scipy.sparse.csr_array(([1, 3, 1], ([0, 0, 1], [0, 10**9 - 1, 0])), shape=(2, 10**9))
    scipy.sparse.save_npz(tmp_path / "s.npz", rows)
    found = read_objects([tmp_path / "s.npz"] * 2).objects
    assert (found.shape, found.nnz, found[2, 10**9 - 1]) == ((4, 10**9), 6, 3)
    with pytest.raises(InputError, match="sparse"):
        open_matrix(tmp_path / "s.npz")


def npy(values):
    np.save(stream := io.BytesIO(), values)
    return stream.getvalue()


@pytest.mark.parametrize("read", [read_objects, open_matrix, read_labels])
@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (pickle.dumps([1, 2]), "a.npy", "pickle"),
        (npy(np.array([{}, [], 1], object)), "a.npy", "pickled"),
        (npy(np.ones(6))[:-8], "a.npy", "can't read"),
        (npy(np.ones(6)).replace(b"(6,), }" + b" " * 11, b"(600000000000,), }"), "a.npy.gz", "past the limit"),
        (idx(np.ones(6))[:-1], "a.idx", "doesn't hold the array"),
        (b"not a workbook", "a.xlsx", "can't read"),
        (b"PK\x03\x04 and no more", "a.npz", "can't read"),
        (b"PAR1\x15 and no more", "a.parquet", "can't read"),
    ],
    ids=range(8),
)
def test_unsafe_or_damaged_files_are_refused(saved, read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(saved(content, name))


def test_compressed_files_that_are_cut_short(tmp_path):
    (tmp_path / "m.tsv.gz").write_bytes(gzip.compress(b"0\t1\n1\t0\n")[:-6])
    with pytest.raises(InputError, match="can't read"):
        open_matrix(tmp_path / "m.tsv.gz")


def test_paths_and_options_that_make_no_sense(tmp_path):
    with pytest.raises(InputError, match="doesn't exist"):
        open_matrix(tmp_path / "absent.tsv")
    with pytest.raises(InputError, match="no file matches"):
        read_objects(tmp_path / "*.csv")
    with pytest.raises(InputError, match="got 'seperator'"):
        read_objects(tmp_path, seperator=";")
    dissim.as_matrix([1, 2, 3]).to_zarr(tmp_path / "d.zarr")
    with pytest.raises(InputError, match="stored matrix"):
        read_objects(tmp_path / "d.zarr")


N = 3000
"""Enough objects that a float64 matrix stays on disk."""


@pytest.fixture(scope="module")
def large():
    pairs = np.random.default_rng(1).integers(1, 10, N * (N - 1) // 2)
    return squareform(pairs.astype(np.float64))


def as_npy(path, D):
    np.save(path / "a.npy", D)
    return path / "a.npy"


def as_lower_phylip(path, D):
    rows = np.stack([np.full(D.shape, ord(" "), np.uint8), (D + ord("0")).astype(np.uint8)], axis=2).reshape(N, -1)
    (path / "a.phy").write_bytes(b"%d\n" % N + b"".join(b"s%d%b\n" % (i, rows[i, : 2 * i].tobytes()) for i in range(N)))
    return path / "a.phy"


@pytest.mark.parametrize("save", [as_npy, as_lower_phylip, lambda path, D: matlab73(path, D=D)])
def test_large_matrices_are_read_by_tile(tmp_path, large, save):
    path, chosen = save(tmp_path, large), [2999, 4, 1500, 4]
    tracemalloc.start()
    D = open_matrix(path)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < large.nbytes / 4
    assert_array_equal(D.to_numpy(), large)
    assert_array_equal(D.block(chosen, [7, 2000, 1]), large[np.ix_(chosen, [7, 2000, 1])])
    assert pickle.loads(pickle.dumps(D))[1, 2999] == large[1, 2999]


@pytest.mark.parametrize("save", [as_npy, lambda path, pairs: hdf5(path, d=pairs)])
def test_large_condensed_matrices(tmp_path, save):
    n = 4200
    D = open_matrix(save(tmp_path, np.arange(n * (n - 1) // 2, dtype=np.float64)))
    assert_array_equal(D.block([0, n - 1], [1, n - 2]), [[0, n - 3], [2 * n - 4, n * (n - 1) // 2 - 1]])
    assert_array_equal(D.block(slice(0, 1), slice(3000, 3002)), [[2999, 3000]])


@pytest.mark.parametrize("save", [as_npy, lambda path, X: hdf5(path, X=X)])
def test_large_objects_stay_on_disk(tmp_path, large, save):
    X = large.reshape(9, -1)
    objects = read_objects(save(tmp_path, X)).objects
    assert len(pickle.dumps(objects)) < 1000
    assert dissim.pairwise(objects, tile=2)[1, 8] == pytest.approx(np.linalg.norm(X[1] - X[8]))
