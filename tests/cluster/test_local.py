import os
import subprocess
import sys

import pytest

import dissim_dask as dissim
from tests.cluster.support import free_port, server, until, write_profile

pytestmark = pytest.mark.cluster


def test_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import dissim_dask as dissim\n"
        "with dissim.connect('local'):\n"
        "    print(dissim.pairwise([0, 1, 2], measure=lambda a, b: a + b, tile=1).to_numpy().sum())\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert done.stdout == "18.0\n" and [line.split()[0] for line in done.stderr.splitlines()] == ["Dashboard:", "From"]


def test_worker_that_ends_is_replaced(tmp_path):
    with dissim.connect(write_profile(tmp_path / "one.toml", kind="local", n_workers=1)) as client:
        first = client.submit(os.getpid, pure=False).result()
        client.retire_workers(list(client.nthreads()))
        assert client.submit(os.getpid, pure=False).result(timeout=100) != first


def test_scheduler_that_goes_away_is_an_error(work, undisturbed):
    port, quiet = free_port(), ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    with (
        server(*dask, "scheduler", "--port", port, *quiet, port=port) as scheduler,
        server(*dask, "worker", address, *quiet, cwd=work.folder),
    ):
        work.allow(0)
        driver = work.start("--on", address)
        work.advance(600)
        scheduler.kill()
        until(lambda: driver.poll() is not None)
    errors = driver.communicate()[1]
    assert driver.returncode == 1 and "the cluster went away" in errors and "Traceback" not in errors, errors
    work.finish(work.start())
    assert work.result() == undisturbed("matrix")
