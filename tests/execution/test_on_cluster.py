import os
import subprocess
import sys
import time

import cloudpickle
import dask
import numpy as np
import psutil
import pytest
from distributed import Client, Security

import dissim_dask as dissim
from dissim_dask.execution.checks import expectations, problem
from dissim_dask.execution.tasks import Placement, Tasks
from dissim_dask.matrix.reductions import Product, RowSums
from dissim_dask.matrix.store.files import Files
from dissim_dask.sweeps.batches import Runner, run_batch
from dissim_dask.sweeps.journal import Record, batch_file, load_batch, save_batch
from dissim_dask.sweeps.spec import read_spec
from tests.cluster.support import contents


def everything(objects, store):
    D = dissim.pairwise(objects, tile=32)
    stored = D.to_zarr(store)
    return [D.to_numpy(), *D.scan(RowSums(), Product(objects)), *(stored**0.5).scan(RowSums()), D.data.compute()]


def test_local_cluster_gives_the_bits_of_threads_and_keeps_strangers_out(tmp_path, rng):
    objects = rng.random((300, 5), np.float32)
    expected = everything(objects, tmp_path / "threads")
    with dissim.connect("local", performance_report=tmp_path / "report.html") as client:
        found = everything(objects, tmp_path / "cluster")
        scheduler = client.cluster.scheduler
        assert {"compute_tiles", "scan_tiles", "store_tiles"} <= set(scheduler.task_prefixes)
        assert ("dissim", "store_tiles") in scheduler.extensions["spans"].spans_search_by_name

        with pytest.raises(dissim.InputError, match="dtype"):
            list(Tasks("refuse", lambda item: dissim.pairwise([[0]], dtype="int8"), (), [1, 2]).in_order())

        processes = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
        ports = [each.laddr for p in [psutil.Process(), *processes] for each in p.net_connections() if not each.raddr]
        assert len(ports) > 3 and {port.ip for port in ports} == {"127.0.0.1"}
        plain = scheduler.address.replace("tls://", "tcp://")
        for address, security in ((plain, Security()), (scheduler.address, Security.temporary())):
            with pytest.raises((OSError, RuntimeError)):
                Client(address, security=security, timeout=0.5, set_as_default=False)
    assert [array.tobytes() for array in found] == [array.tobytes() for array in expected]
    assert contents(tmp_path / "cluster") == contents(tmp_path / "threads")
    assert "store_tiles" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["slrum"], "neither a profile's file"),
        (["tls://127.0.0.1:1"], "needs keys"),
        (["local", __file__], "left as it is"),
        (["local", f"{__file__}-absent/report.html"], "folder is missing"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(dissim.InputError, match=message), dissim.connect(*arguments):
        pass


def test_output_is_checked_by_a_marker_that_is_then_removed(tmp_path):
    with expectations(tmp_path / "new" / "out.zarr") as expected:
        assert problem(expected) is None
    assert "can't see the output" in problem(expected) and not list(tmp_path.iterdir())


def test_store_that_a_worker_cannot_see_is_not_called_damaged(tmp_path):
    sent = cloudpickle.dumps(dissim.pairwise([[0], [1]]).to_zarr(tmp_path / "out"))
    (tmp_path / "out").rename(tmp_path / "elsewhere")
    with pytest.raises(dissim.StoreError, match="can't see"):
        cloudpickle.loads(sent).to_numpy()


def test_crash_in_a_process_pool_costs_only_its_own_task():
    driver = os.getpid()

    def work(item):
        if item == 1:
            time.sleep(0.6)  # Long enough for the rest to be worth processes.
        return os._exit(1) if item == 3 and os.getpid() != driver else item

    tasks = Tasks("crash", work, (), range(6), placement=Placement.PROCESSES, on_crash=lambda item: -item)
    with dask.config.set(num_workers=2):
        assert list(tasks.in_order()) == [0, 1, 2, -3, 4, 5]


def test_drafts_of_killed_writers_are_removed_but_not_those_in_use(tmp_path):
    D = dissim.pairwise([[0], [1]])
    D.to_zarr(tmp_path / "out")
    old, new = (tmp_path / f"out/dissimilarity/c/0/0#{number}" for number in (1, 2))
    old.touch(), new.touch()
    os.utime(old, (0, 0))
    D.to_zarr(tmp_path / "out")
    assert new.exists() and not old.exists()


def test_a_retried_batch_runs_only_the_cells_that_it_had_not_saved(tmp_path):
    spec = read_spec({"data": {"generator": "gaussian"}, "axes": {"dimensionality": 2, "sample_size": [5, 6, 7]}})
    files, keys = Files(tmp_path), [tuple(cell.values()) for cell in spec.cells()]
    save_batch(files, batch_file(keys), [Record(keys[0], {"pca": -1}), Record(keys[1], {}, "it failed")])
    records = run_batch(Runner(spec.experiment, tuple(spec.axes), 0, files), spec.data(), keys)
    assert [record.values["pca"] > 0 for record in records] == [False, True, True]
    assert [record.key for record in load_batch(files, batch_file(keys))] == keys


def test_threads_never_import_distributed(tmp_path):
    work = "dissim.pairwise([[0], [1], [2]], tile=1).to_zarr('out').to_numpy()"
    script = f"import sys, dissim_dask as dissim, dissim_dask.cli.main; {work}; sys.exit('distributed' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_looking_at_a_store_imports_no_heavy_library(tmp_path):
    dissim.pairwise([[0], [1]], labels=["a", "b"]).to_zarr(tmp_path / "out")
    work = "dissim.store_status('out'); assert not dissim.verify('out')"
    script = f"import sys, dissim_dask as dissim; {work}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert {"numba", "pandas", "xarray", "zarr"}.isdisjoint(loaded)
