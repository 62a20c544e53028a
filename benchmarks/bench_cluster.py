"""What a cluster adds and what it costs. ``Speed-up`` in the last row is the number of workers a scheduler can feed."""

import time
from pathlib import Path

import dask
import numpy as np
import psutil

import dissim_dask as dissim
from benchmarks.harness import ROOT, Result, benchmark, best, dissim_command, run, scratch, vectors
from dissim_dask.errors import in_bytes
from dissim_dask.execution.tasks import Tasks, call
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.layout import chunks_for
from dissim_dask.matrix.store.write import _write_group
from dissim_dask.sweeps.batches import Runner

MINUTE = 60
SWEEP = {
    "data": {"generator": "gaussian"},
    "axes": {"dimensionality": [2, 5, 10, 20], "sample_size": [10, 20, 30, 40, 50], "repeat": 5000},
}


def series(seconds):
    """Series whose DTW matrix takes about this long on all cores."""
    sample = vectors(400, 256)
    pace = best(lambda: dissim.pairwise(sample, measure="dtw", tile=32).to_numpy())
    return vectors(int(len(sample) * (seconds / pace) ** 0.5), 256)


def sizing(seconds, pairs):
    return f"{seconds / pairs * 1e9:,.0f} ns a pair, so {seconds / pairs * 5e11 / 3600:,.1f} core-hours for a million"


@benchmark
def two_workers():
    objects, times = series(MINUTE / 6), {}
    with scratch() as folder:
        for workers in (1, 2):
            profile = Path(folder, "profile.toml")
            profile.write_text(f"kind = 'local'\nn_workers = {workers}")
            with dissim.connect(profile):
                dissim.pairwise(objects[:400], measure="dtw", tile=32).to_zarr(f"{folder}/warm{workers}.zarr")
                start = time.perf_counter()
                dissim.pairwise(objects, measure="dtw").to_zarr(f"{folder}/{workers}.zarr")
                times[workers] = time.perf_counter() - start
    with dask.config.set(num_workers=2):  # Two cores may share one processor, and then no code scales to both.
        threads = best(lambda: dissim.pairwise(objects, measure="dtw").to_numpy())
    work, note = f"DTW of {len(objects):,} series on two one-thread workers", sizing(times[1], len(objects) ** 2 / 2)
    yield Result(work, times[2], "one worker", times[1], 1.8, threads, note)


@benchmark
def local_cluster():
    objects, command = series(MINUTE), ["compute", "objects.npy", "--measure", "dtw"]
    with scratch() as folder:
        np.save(f"{folder}/objects.npy", objects)
        threads = dissim_command(*command, "threads.zarr", cwd=folder)[0]
        cluster = dissim_command(*command, "cluster.zarr", "--on", "local", cwd=folder)[0]
    work = f"dissim compute --on local, DTW of {len(objects):,} series"
    yield Result(work, cluster, "the same on threads", threads, 1 / 1.15, note="with the cluster's start and end")


def time_cells():
    """Make this worker add up the time that it spends inside cells."""
    cell, Runner.spent = Runner._cell, 0.0

    def timed(*args):
        start = time.perf_counter()
        record = cell(*args)
        Runner.spent += time.perf_counter() - start
        return record

    Runner._cell = timed


def drive_sweep(folder):
    """Print the sweep's seconds, a worker's mean seconds inside cells, and the driver's peak memory."""
    with dissim.connect("local") as client:
        dissim.run_sweep(SWEEP, f"{folder}/warm", {"repeat": 2})  # Imports are neither scheduling nor saving.
        client.run(time_cells)
        start = time.perf_counter()
        dissim.run_sweep(SWEEP, f"{folder}/out")
        print(time.perf_counter() - start, np.mean(list(client.run(lambda: Runner.spent).values())))
    print(1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]))


@benchmark
def many_cells():
    with scratch() as folder:
        printed = run("-c", f"import {__name__} as bench; bench.drive_sweep({folder!r})", cwd=ROOT)[2]
        files = sum(path.is_file() for path in Path(folder, "out").rglob("*"))
    seconds, in_cells, peak = map(float, printed.split())
    note = f"{1 - in_cells / seconds:.1%} scheduling and saving, driver {in_bytes(peak)}, {files:,} files"
    yield Result("Sweep of 100,000 small cells, --on local", seconds, "time inside its cells", in_cells, 0.9, note=note)


def no_work(source, group):
    return None


@benchmark
def scheduler():
    source = dissim.pairwise(vectors(10**6, 64)).source
    grid, driver = source.grid(), psutil.Process()
    groups = grid.groups()
    with scratch() as folder:  # The cheapest measure makes the shortest tasks, which are the hardest to supply.
        _write_group(source, chunks_for(source, Files(f"{folder}/warm"), source.tile), groups[0])
        start = time.perf_counter()
        call(_write_group, source, chunks_for(source, Files(f"{folder}/timed"), source.tile), groups[1])
        task = time.perf_counter() - start
    with dissim.connect("local"):
        list(Tasks("send_input", no_work, (source,), groups[:8]).as_completed())
        before, start = driver.memory_info().rss, time.perf_counter()
        tasks = Tasks("empty_tiles", no_work, (source,), groups, list(map(grid.pairs, groups)))
        peak = max(driver.memory_info().rss for _ in tasks.as_completed())
        each = (time.perf_counter() - start) / len(groups)
    note = f"{len(groups):,} tasks at {1 / each:,.0f} a second, adding {in_bytes(max(0, peak - before))} to the driver"
    note += f"; {sizing(task, grid.pairs(groups[1]))}"
    peer = f"a task's {grid.pairs(groups[1]):,} Euclidean pairs, stored"
    yield Result("Scheduling one task of a million objects' plan", each, peer, task, 1000, note=note)
