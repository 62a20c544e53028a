import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dissim_dask as dissim
from dissim_dask.kernels.extremes import row_extremes
from dissim_dask.kernels.simd import aligned_empty
from dissim_dask.kernels.transpose import mirror, transposed


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 5000), (64, 96), (83, 101)])
def test_transposed(rng, shape, dtype):
    values = rng.random(shape).astype(dtype)
    assert_array_equal(transposed(values), values.T)
    frame = np.zeros((shape[1] + 2, shape[0] + 2), dtype)
    transposed(values, frame[1:-1, 1:-1])
    assert_array_equal(frame, np.pad(values.T, 1))


@pytest.mark.parametrize("n", [1, 16, 53])
def test_mirror(rng, n):
    square = rng.random((n, n))
    expected = np.triu(square) + np.triu(square, 1).T
    mirror(square)
    assert_array_equal(square, expected)


def test_aligned_empty():
    assert all(aligned_empty((size, 3), np.float32).ctypes.data % 64 == 0 for size in range(1, 20))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.float64, 1e-12)])
@pytest.mark.parametrize("p", [0.5, 1.7, 300])
def test_power_over_its_whole_range(dtype, tolerance, p):
    X = np.column_stack([np.ones(500), [0, *np.logspace(-10, 0, 499)]]).astype(dtype)
    D = dissim.pairwise(X, X[:1] * 0, "minkowski", p=p).to_numpy()
    assert_allclose(D[:, 0], (1 + X[:, 1].astype(float) ** p) ** (1 / p), rtol=tolerance)


SCRIPT = """
import numba.core.event, dissim_dask as dissim
with numba.core.event.install_recorder("numba:compile") as compiled:
    D = dissim.pairwise([[0, 0], [3, 4]], [[0, 0]])
    on_import = len(compiled.buffer)
    print(D[1, 0], on_import, bool(compiled.buffer))
"""


def run(folder, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")} | variables
    command = [sys.executable, "-c", SCRIPT]
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True).stdout


def test_kernels_compile_on_first_use_and_once(tmp_path):
    assert run(tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) == "5.0 0 True\n"
    assert run(tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) == "5.0 0 False\n"


def test_nowhere_to_cache_on_a_plain_processor(tmp_path):
    """A file in the place of each cache folder stops even root, which permissions would not."""
    copy = tmp_path / "dissim_dask"
    shutil.copytree(Path(dissim.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in [*(init.parent / "__pycache__" for init in copy.rglob("__init__.py")), tmp_path / "home"]:
        blocked.touch()
    home = str(tmp_path / "home")
    assert run(tmp_path, HOME=home, XDG_CACHE_HOME=home, NUMBA_CPU_NAME="generic") == "5.0 0 True\n"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_row_extremes(rng, dtype):
    rows = (rng.normal(size=(1000, 37)) + np.linspace(-5, 5, 1000)[:, None]).astype(dtype)
    rows[:4, 20] = np.nan, -np.nan, np.inf, -np.inf
    extremes = np.array(row_extremes(rows))
    assert np.isnan(extremes[:, :2]).any(axis=0).all()
    assert_array_equal(extremes[:, 2:], [rows[2:].min(axis=1), rows[2:].max(axis=1)])
