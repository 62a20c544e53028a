"""What a cluster adds and what it costs. ``Speed-up`` in the last row is the number of workers a scheduler can feed."""

import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import dissim_dask as dissim
from benchmarks.harness import Result, benchmark, best, dissim_command, run, scratch, vectors
from dissim_dask.errors import in_bytes
from dissim_dask.execution.tasks import Tasks, call, local_workers
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.layout import chunks_for
from dissim_dask.matrix.store.write import _write_group
from dissim_dask.sweeps.batches import Runner
from dissim_dask.sweeps.spec import read_spec

MINUTE = 60
SWEEP = {
    "data": {"generator": "gaussian"},
    "axes": {"dimensionality": [2, 5, 10, 20], "sample_size": [10, 20, 30, 40, 50], "repeat": 5000},
}


def series(seconds):
    """Series whose DTW matrix takes about this long on all cores."""
    sample = vectors(400, 256)
    pace = best(lambda: dissim.pairwise(sample, measure="dtw").to_numpy())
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
                dissim.pairwise(objects[:200], measure="dtw").to_numpy()
                start = time.perf_counter()
                dissim.pairwise(objects, measure="dtw").to_zarr(f"{folder}/{workers}.zarr")
                times[workers] = time.perf_counter() - start
    work, note = f"DTW of {len(objects):,} series on two one-thread workers", sizing(times[1], len(objects) ** 2 / 2)
    yield Result(work, times[2], "one worker", times[1], 1.8, note=note)


@benchmark
def local_cluster():
    objects, command = series(MINUTE), ["compute", "objects.npy", "--measure", "dtw"]
    with scratch() as folder:
        np.save(f"{folder}/objects.npy", objects)
        threads = dissim_command(*command, "threads.zarr", cwd=folder)[0]
        cluster = dissim_command(*command, "cluster.zarr", "--on", "local", cwd=folder)[0]
    work = f"dissim compute --on local, DTW of {len(objects):,} series"
    yield Result(work, cluster, "the same on threads", threads, 1 / 1.15, note="with the cluster's start and end")


def cells_alone(stride):
    """Seconds that all the sweep's cells take on one core, from a sample, with nothing scheduled or saved."""
    spec = read_spec(SWEEP)
    runner, data = Runner(spec.experiment, tuple(spec.axes), 0, None), spec.data()
    keys = [tuple(cell.values()) for cell in spec.cells()][::stride]
    call(list, runner.cells(data, keys[:10]))
    start = time.perf_counter()
    call(list, runner.cells(data, keys))
    return (time.perf_counter() - start) * stride


@benchmark
def many_cells():
    workers, cells = local_workers(), len(read_spec(SWEEP).cells())
    with ProcessPoolExecutor(workers) as pool:
        alone = np.mean(list(pool.map(cells_alone, [10] * workers))) / workers
    for place, context in (("without a cluster", "contextlib.nullcontext()"), ("--on local", "d.connect('local')")):
        script = (
            "import contextlib, time, dissim_dask as d\n"
            f"with {context}:\n"
            f"    d.run_sweep({SWEEP}, 'warm', dict(repeat=2))\n"  # Imports are neither scheduling nor saving.
            "    start = time.perf_counter()\n"
            f"    d.run_sweep({SWEEP}, 'out')\n"
            "    print(time.perf_counter() - start, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        with scratch() as folder:
            seconds, peak = map(float, run("-c", script, cwd=folder)[2].split())
            files = sum(path.is_file() for path in Path(folder, "out").rglob("*"))
        note = f"driver {in_bytes(1024 * peak)}, {files:,} files"
        yield Result(f"Sweep of {cells:,} small cells, {place}", seconds, "its cells alone", alone, 0.9, note=note)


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
