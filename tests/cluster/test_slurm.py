import re
import signal
import stat
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import psutil
import pytest

from tests.cluster.support import PAIRS, alive, free_port, until

pytestmark = pytest.mark.cluster
both_kinds = pytest.mark.parametrize("work", ["matrix", "sweep"], indirect=True)


@both_kinds
def test_on_slurm_with_every_job_cancelled(work, slurm, undisturbed):
    work.allow(0)
    driver = work.start("--on", slurm.profile())
    work.advance(600)
    cancelled, kept = slurm.jobs(), work.finished()
    slurm.cancel_all()
    until(lambda: not set(cancelled) & set(slurm.jobs()))
    assert "ssh -N -L" in work.finish(driver)
    assert len(cancelled) == 2 and kept and kept <= work.finished()
    assert work.result() == undisturbed(work.kind)
    slurm.assert_left_nothing()


@both_kinds
def test_submitted_driver_starts_its_own_workers(work, slurm, undisturbed):
    profile = slurm.profile(cores=2, min_jobs=1, max_jobs=1, driver={"cores": 1})
    job = re.search(r"job (\d+)", work.cli("submit", profile, "--", *work.command(), "--on", profile))[1]
    slurm.drain()
    assert "Submitted job" in (work.folder / f"dissim-logs/dissim-{job}.log").read_text()
    assert work.result() == undisturbed(work.kind)


@both_kinds
def test_array_shows_progress_and_resumes(work, slurm, undisturbed):
    submit = ["submit", slurm.profile(), "--array", 3, "--", *work.command()]
    work.allow(0)
    work.cli(*submit)
    until(lambda: len(slurm.jobs()) == 3)
    work.advance(900)
    status = work.cli.json("info", "out")
    assert not status["complete"] and status["seconds_left"]
    slurm.cancel_all()
    slurm.drain()
    kept = work.finished()
    work.allow(10**6)
    work.cli(*submit)
    slurm.drain()
    assert kept <= work.finished()
    assert work.result() == undisturbed(work.kind)
    assert len(list(work.folder.glob("dissim-logs/*"))) == 6


def test_lifetimes_shorter_than_the_run(work, slurm, undisturbed):
    work.allow(0)
    driver = work.start("--on", slurm.profile(["--lifetime", "10s"]))
    work.advance(200)
    jobs, workers = set(slurm.jobs()), work.workers()
    until(lambda: work.allow(min(work.calls() + 3, PAIRS - 200)) or not jobs & set(slurm.jobs()))
    work.finish(driver)
    assert workers and not any(map(alive, workers)) and work.calls() < 1.2 * PAIRS
    assert work.result() == undisturbed("matrix")


def test_cluster_grows_with_the_work_and_shrinks_after_it(slurm, tmp_path):
    profile = slurm.profile(min_jobs=1, max_jobs=3, idle_timeout=1)
    script = f"""
import os, sys, time
import dissim_dask as dissim
from dissim_dask.execution.tasks import Tasks

def hold(item):
    while not os.path.exists("go"):
        time.sleep(0.05)

with dissim.connect({str(profile)!r}):
    list(Tasks("hold", hold, (), range(100)).in_order())
    sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdin=subprocess.PIPE) as driver:
        try:
            until(lambda: len(slurm.jobs()) == 3)
        finally:
            (tmp_path / "go").touch()
        until(lambda: len(slurm.jobs()) == 1)
    assert driver.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "kill"])
def test_interrupt_leaves_no_job_and_no_key(work, slurm, number):
    work.allow(0)
    driver = work.start("--on", slurm.profile())
    work.advance(100)
    keys = list(work.folder.glob("dissim-logs/.tls-*"))
    assert len(keys) == 3 and {stat.S_IMODE(key.stat().st_mode) for key in keys} == {0o600}
    sockets = [found for pid in [driver.pid, *work.workers()] for found in psutil.Process(pid).net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}
    driver.send_signal(number)
    _, errors = driver.communicate(timeout=120)
    assert driver.returncode == 128 + number and "Traceback" not in errors, errors
    slurm.assert_left_nothing()


def test_jobs_of_a_killed_driver_end_by_themselves(work, slurm, undisturbed):
    work.allow(0)
    driver = work.start("--on", slurm.profile(death_timeout=10))
    work.advance(600)
    driver.kill()
    slurm.drain()
    kept = work.finished()
    work.finish(work.start())
    assert kept and kept <= work.finished()
    assert work.result() == undisturbed("matrix")


def test_rejected_job(work, slurm):
    profile = slurm.profile(queue="absent")
    for words in ([*work.command(), "--on", profile], ["submit", profile, "--", *work.command()]):
        assert re.search("sbatch rejected the job: .*partition", work.cli.fails(*words))
    slurm.assert_left_nothing()


def fails_with(work, slurm, **options):
    errors = work.cli.fails(*work.command("private/out"), "--on", slurm.profile(min_jobs=1, max_jobs=1, **options))
    assert "dissim-logs/dissim-" in errors
    slurm.assert_left_nothing()
    return errors


def test_job_that_fails_shows_its_log(work, slurm):
    assert "no-such-module: command not found" in fails_with(
        work, slurm, job_script_prologue=["no-such-module || exit"]
    )


def test_workers_that_never_connect(work, slurm):
    options = {"host": "127.0.0.1", "contact_address": f"tls://127.0.0.1:{free_port()}"}
    assert "without reaching" in fails_with(work, slurm, scheduler_options=options, connect_timeout=3)


def test_other_versions(work, slurm):
    record = work.folder / "other" / "numpy-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: numpy\nVersion: 1.0\n")
    errors = fails_with(work, slurm, job_script_prologue=[f"export PYTHONPATH={record.parent}"])
    assert f"numpy is 1.0 on the worker and {version('numpy')} on the driver" in errors


def test_output_that_workers_cannot_see(work, slurm):
    """Each job mounts an empty folder over the output's, as a node with a disk of its own would have."""
    (work.folder / "private").mkdir()
    wrapper = work.folder / "node-python"
    wrapper.write_text(f'#!/bin/sh\nmount -t tmpfs none private && exec {sys.executable} "$@"\n')
    wrapper.chmod(0o755)
    if subprocess.run(["unshare", "--mount", wrapper, "-c", ""], cwd=work.folder).returncode:
        pytest.skip("this machine doesn't allow mounts")
    assert "can't see the output" in fails_with(work, slurm, python=f"unshare --mount {wrapper}")


def test_awkward_names_reach_the_job(cli, slurm, rng):
    name = "it's $(touch hacked) `x` \n#SBATCH -p absent\r\n*"
    np.save(cli.folder / f"{name}.npy", rng.random((5, 2)))
    cli("submit", slurm.profile(), "--", "compute", f"{name}.npy", "it's $HOME.zarr")
    slurm.drain()
    assert cli.json("info", "it's $HOME.zarr")["complete"] and not (cli.folder / "hacked").exists()
