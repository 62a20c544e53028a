import os
import random
import re
import signal
import subprocess

import numpy as np
import pytest
import xarray

from tests.cluster.support import PAIRS, alive, contents, until

pytestmark = pytest.mark.cluster
both_kinds = pytest.mark.parametrize("work", ["matrix", "sweep"], indirect=True)


def test_workers_killed_twenty_times(work, two_workers, undisturbed):
    work.allow(0)
    driver, chance, kept = work.start("--on", two_workers), random.Random(0), set()
    for _ in range(20):
        work.advance(100)
        victim = chance.choice(work.workers())
        os.kill(victim, signal.SIGKILL)
        until(lambda victim=victim: not alive(victim))
        kept |= work.finished()
    work.finish(driver)
    assert kept <= work.finished()
    assert work.calls() <= PAIRS + 20 * 16  # Each death loses one tile at most.
    assert work.result() == undisturbed("matrix")


@both_kinds
def test_driver_killed(work, two_workers, undisturbed):
    work.allow(0)
    driver = work.start("--on", two_workers)
    work.advance(1000)
    driver.kill()
    until(lambda: not work.workers())
    kept = work.finished()
    assert kept and not work.cli.json("info", "out")["complete"]
    work.finish(work.start("--on", two_workers))
    assert kept <= work.finished()
    assert work.result() == undisturbed(work.kind)


@pytest.mark.parametrize("where", [[], ["--on", "local"]], ids=["alone", "local cluster"])
def test_ctrl_c_does_not_wait_for_tasks(work, where):
    work.allow(0)
    driver = work.start(*where, start_new_session=True)
    work.advance(200)
    os.killpg(driver.pid, signal.SIGINT)  # A terminal signals the workers too.
    _, errors = driver.communicate(timeout=120)
    assert driver.returncode == 130 and not re.search(r"Traceback|Warning|distributed\.", errors), errors
    until(lambda: not work.workers())


@both_kinds
def test_same_command_twice_at_once(work, undisturbed):
    work.allow(0)
    drivers = [work.start(), work.start()]
    while not {driver.pid for driver in drivers} <= set(work.workers()) and work.calls() < 1000:
        work.advance(10)
    for driver in drivers:
        work.finish(driver)
    assert work.result() == undisturbed(work.kind)


@both_kinds
def test_full_disk(work, undisturbed):
    disk = work.folder / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", disk]).returncode:
        pytest.skip("this machine doesn't allow mounts")
    try:
        work.out = disk / "out"
        work.allow(0)
        driver = work.start(out=work.out)
        work.advance(600)
        with pytest.raises(OSError, match="No space"):
            (disk / "ballast").write_bytes(bytes(9 << 20))
        work.allow(10**6)
        _, errors = driver.communicate(timeout=120)
        assert driver.returncode == 1 and "No space left" in errors and "Traceback" not in errors
        kept = work.finished()
        (disk / "ballast").unlink()
        work.finish(work.start(out=work.out))
        assert kept and kept <= work.finished()
        assert work.result() == undisturbed(work.kind)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("work", ["sweep"], indirect=True)
def test_cell_that_kills_its_worker(work, two_workers):
    grid = ["--set", "axes.sample_size=[8]", "--set", "axes.repeat=1", "--set"]
    work.cli.run(*work.command(), *grid, "axes.dimensionality=[2, 3, 7, 8, 9]", "--on", two_workers)
    work.cli(*work.command("healthy"), *grid, "axes.dimensionality=[2, 3, 8, 9]")
    found, healthy = (xarray.open_zarr(work.folder / name / "results.zarr").load() for name in ("out", "healthy"))
    xarray.testing.assert_equal(found.drop_sel(dimensionality=7), healthy)
    fatal = found.sel(dimensionality=7)
    assert fatal.status.item() == "failed" and "killed its worker" in fatal.failure.item()


def test_tile_that_kills_its_worker(work, two_workers):
    np.save(work.folder / "objects.npy", np.ones((8, 7)))
    errors = work.cli.fails(*work.command(), "--param", "symmetric=true", "--on", two_workers)
    assert "kills every worker" in errors and "distributed." not in errors


def test_parts_that_start_together(cli, rng):
    np.save(cli.folder / "objects.npy", rng.random((600, 4)))
    command = ["compute", "objects.npy", "--tile", 32]
    parts = [cli.start(*command, "parts", "--part", f"{part}/6") for part in range(1, 7)]
    for part in parts:
        _, errors = part.communicate(timeout=200)
        assert part.returncode == 0, errors
    cli(*command, "whole")
    assert contents(cli.folder / "parts") == contents(cli.folder / "whole")
