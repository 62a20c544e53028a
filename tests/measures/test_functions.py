"""The user's own measures, and the command that lists ours."""

import os
import pickle
import subprocess
import sys
from functools import partial

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, cityblock

import dissim_dask as dissim
from dissim_dask.measures.table import MEASURES

IDS = list("abcde")


def matrix(*objects, **options):
    return dissim.pairwise(*objects, **options).to_numpy()


def climb(a, b, down=3):
    return b - a if b > a else down * (a - b)


def test_symmetry_is_declared_and_never_assumed():
    assert_array_equal(matrix([0, 2], measure=climb), [[0, 2], [6, 0]])
    assert_array_equal(matrix(np.array([[0], [2]]), measure=climb, down=5), [[0, 2], [10, 0]])


def test_symmetric_function_sees_each_pair_once():
    pairs = []
    D = dissim.pairwise(range(5), measure=lambda a, b: pairs.append((a, b)) or abs(a - b), symmetric=True)
    assert_array_equal(D.to_numpy(), np.abs(np.arange(5)[:, None] - np.arange(5)))
    assert D.symmetric and len(pairs) == len(set(map(frozenset, pairs))) == 15


def test_any_objects_arrive_as_they_are():
    assert_array_equal(matrix([{1, 2}, {2}, set()], [{1}], lambda a, b: len(a ^ b)), [[1], [2], [1]])
    assert matrix(csr_array(np.eye(2)), measure=lambda a, b: abs(a - b).sum())[0, 1] == 2
    assert matrix(["x", "yy"], measure=lambda a, b: len(a) / 3 + len(b))[0, 1] == 1 / 3 + 2


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: None, "returned None"),
        (lambda: "1", "returned '1'"),
        (lambda: np.ones(2), "not one real number"),
        (lambda: np.complex128(1j), "not one real number"),
        (lambda: np.nan, "NaN"),
    ],
)
def test_failure_names_the_pair(result, message):
    with pytest.raises(dissim.InputError, match=f"from 'd' to 'b' .*{message}"):
        matrix(range(5), measure=lambda a, b: result() if (a, b) == (3, 1) else 0, ids=IDS, tile=2)


def test_the_cause_of_a_failure_is_kept():
    with pytest.raises(dissim.InputError) as caught:
        matrix([{}], measure=lambda a, b: a["size"])
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": climb, "up": 1}, r"can't be called as f\(a, b, up=...\)"),
        ({"measure": lambda a: 0}, r"can't be called as f\(a, b\)"),
        ({"measure": climb, "symmetric": "yes"}, "true or false"),
        ({"measure": "no_such_module:f"}, "can't import 'no_such_module'"),
        ({"measure": "math:nothing"}, "defines no 'nothing'"),
        ({"measure": "math:pi"}, "a function or a Measure"),
    ],
)
def test_unusable_function_is_refused_at_once(options, message):
    with pytest.raises(dissim.InputError, match=message):
        dissim.pairwise([1, 2], **options)


@numba.njit
def length_gap(a, b, down=3.0):
    if len(a) == 4 and len(b) == 2 and down < 0:
        raise ValueError("too steep")
    return max(len(b) - len(a), down * (len(a) - len(b)))


def test_numba_function_runs_compiled_on_ragged_objects():
    objects = [np.ones(size) for size in range(1, 6)]
    D = dissim.pairwise(objects, measure=length_gap, tile=2)
    assert not D.source.measure.holds_gil
    assert_array_equal(D.to_numpy(), matrix(range(5), measure=climb))
    with pytest.raises(dissim.InputError, match=r"from 'd' to 'b' .*too steep"):
        matrix(objects, measure=length_gap, ids=IDS, tile=2, down=-1.0)
    with pytest.raises(dissim.InputError, match="can't compile"):
        matrix([1.0, 2.0], measure=length_gap)
    with pytest.raises(dissim.InputError, match="one type that Numba knows"):
        matrix([object()], measure=length_gap)


def test_tile_function(rng):
    X = rng.random((9, 3))
    assert_allclose(matrix(X, measure=cdist, tiled=True, metric="chebyshev", tile=4), cdist(X, X, "chebyshev"))
    with pytest.raises(dissim.InputError, match=r"shape \(9, 9\).*got float64 of shape \(9, 3\)"):
        matrix(X, measure=lambda A, B: A - B, tiled=True)
    with pytest.raises(dissim.InputError, match=r"from 'd' to 'b' .*ZeroDivisionError"):
        matrix(range(5), measure=lambda A, B: [[1 / ((a, b) != (3, 1)) for b in B] for a in A], tiled=True, ids=IDS)


@pytest.mark.parametrize(
    ("function", "options"),
    [(cityblock, {"symmetric": True, "w": [1, 2]}), (cdist, {"tiled": True}), ("math:dist", {})],
)
def test_function_is_rebuilt_from_its_name(function, options):
    measure, X = dissim.make_measure(function, options), np.array([[0.0, 0], [3, 4]])
    for again in (dissim.make_measure(measure.name, measure.parameters()), pickle.loads(pickle.dumps(measure))):
        assert again.parameters() == measure.parameters()
        assert_array_equal(matrix(X, measure=again), matrix(X, measure=measure))


def scaled(factor):
    return lambda a, b: factor * abs(a - b)


class Scaled:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, a, b):
        return self.factor * abs(a - b)


@pytest.mark.parametrize(
    "options",
    [
        lambda k: {"measure": scaled(k)},
        lambda k: {"measure": Scaled(k)},
        lambda k: {"measure": partial(climb, down=k)},
        lambda k: {"measure": climb, "down": k},
        lambda k: {"measure": (lambda a, b: a + b) if k == 1 else (lambda a, b: a * b)},
        lambda k: {"measure": lambda a, b, costs: costs.get((a, b), 0), "costs": {(1, 2): k}},
    ],
)
def test_store_is_not_resumed_with_another_function(tmp_path, options):
    for _ in range(2):
        dissim.pairwise([1, 2], **options(1)).to_zarr(tmp_path / "d.zarr")
    with pytest.raises(dissim.StoreError, match="parameter"):
        dissim.pairwise([1, 2], **options(2)).to_zarr(tmp_path / "d.zarr")


def test_objects_that_refer_to_themselves_can_be_stored(tmp_path):
    def store(sizes):
        nodes = [{"size": size} for size in sizes]
        for node in nodes:
            node["root"] = nodes[0]
        return dissim.pairwise(nodes, measure=lambda a, b: a["size"]).to_zarr(tmp_path / "d.zarr")

    store([1, 2])
    assert store([1, 2])[1, 0] == 2
    with pytest.raises(dissim.StoreError, match="input data"):
        store([1, 3])


def test_command_takes_a_function_from_the_current_folder(tmp_path):
    """As the installed script runs it, with the current folder not on the path; slow pairs go to other processes."""
    source = "import os, time\ndef process(a, b, pause):\n    time.sleep(pause * (b[0] % 8 == a[0] % 8 == 0))\n"
    (tmp_path / "mine.py").write_text(source + "    return os.getpid()\n")
    np.save(tmp_path / "x.npy", np.arange(48.0)[:, None])
    command = "-P -m dissim_dask compute x.npy d.zarr --measure mine:process --param pause=0.07 --tile 8"
    environment = os.environ | {"DASK_NUM_WORKERS": "2"}
    subprocess.run([sys.executable, *command.split()], cwd=tmp_path, env=environment, check=True)
    assert len(np.unique(dissim.open_matrix(tmp_path / "d.zarr").to_numpy())) > 1


def test_measures_command(cli):
    listed = cli.json("measures")
    assert list(listed) == list(MEASURES) and listed["minkowski"]["parameters"] == {"p": 2}
    assert "window" in cli("measures", "dtw")
