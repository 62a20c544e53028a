"""Each command as a whole process, beside the script that a user would write instead."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np

import dissim_dask as dissim
from benchmarks import scripts
from benchmarks.harness import (
    ROOT,
    SIZES,
    Result,
    benchmark,
    classes,
    dissim_command,
    memory_floor,
    run,
    scratch,
    vectors,
)

COMMANDS = {
    "compute X.npy new.zarr": ("scikit-learn", scripts.compute),
    "import D.npy new.zarr": ("Zarr", scripts.store),
    "export D.zarr new.npy": ("SciPy", scripts.export),
    "info D.zarr": ("xarray", scripts.info),
    "verify D.zarr": ("Zarr", scripts.verify),
    "assess D.zarr": ("NumPy", scripts.assess),
    "diagnose D.zarr": ("NumPy", scripts.diagnose),
    "embed D.zarr --out new.csv": ("SciPy eigsh", scripts.embed),
    "project E.zarr D.zarr new.csv": ("NumPy", scripts.project),
    "neighbors D.zarr --out new.csv": ("scikit-learn", scripts.neighbors),
    "cluster D.zarr -k 10 --method kmedoids": ("FasterPAM", scripts.cluster),
    "classify D.zarr": ("scikit-learn", scripts.classify),
    "permanova D.zarr --permutations 99": ("scikit-bio", scripts.permanova),
}
CUBIC = (scripts.assess, scripts.diagnose)
"""At the largest size these need more memory than there is, so their time is scaled."""


def least(folder, work):
    """The least seconds of up to three runs, and the peak memory. What a run writes is removed."""
    runs = []
    while len(runs) < 3 and sum(seconds for seconds, _ in runs) < 6:
        runs.append(work()[:2])
        for path in [*Path(folder).glob("new.*"), *Path(folder).glob("out.*")]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return min(runs)


def command(folder, line):
    return least(folder, lambda: dissim_command(*shlex.split(line), cwd=folder))


def script(folder, function):
    return least(folder, lambda: run(scripts.__file__, function.__name__, cwd=folder))


def write_inputs(folder, n):
    points, labels = classes(n)
    D = dissim.pairwise(points, measure="cityblock", labels=labels).to_zarr(f"{folder}/D.zarr")
    E = dissim.embed(D, 10)
    E.to_zarr(f"{folder}/E.zarr")
    for name, values in {"X": vectors(n, 128), "D": D.to_numpy(), "labels": labels, "projection": E.projection}.items():
        np.save(f"{folder}/{name}.npy", values)
    os.sync()


@benchmark
def on_a_matrix():
    earlier = {}
    for n in SIZES:
        with scratch() as folder:
            write_inputs(folder, n)
            floor = least(folder, lambda: run("-c", "import numpy"))[0] + memory_floor(4 * n * n)
            for line, (peer, function) in COMMANDS.items():
                seconds, peak = command(folder, line)
                if n == SIZES[-1] and function in CUBIC:
                    theirs, note = earlier[line] * (n / SIZES[-2]) ** 3, "; the script's time is scaled as n³"
                else:
                    theirs, their_peak = script(folder, function)
                    earlier[line], note = theirs, f" against {their_peak / 1e9:.2f} GB"
                work, note = f"dissim {line.split()[0]}, n = {n:,}", f"{peak / 1e9:.2f} GB{note}"
                yield Result(work, seconds, f"a script on {peer}", theirs, floor=floor, note=note)


@benchmark
def on_a_sweep():
    with scratch() as folder:
        dissim.run_sweep(ROOT / "jobs" / "gaussian.toml", f"{folder}/sweep")
        ours, theirs = command(folder, "report sweep")[0], script(folder, scripts.report)[0]
        note = "ours adds verdicts and forecasts"
        yield Result("dissim report of jobs/gaussian.toml", ours, "a script on Matplotlib", theirs, note=note)


@benchmark
def at_once():
    with scratch() as folder:
        np.save(f"{folder}/million.npy", vectors(1_000_000, 16))
        shutil.copy(ROOT / "jobs" / "gaussian.toml", folder)
        for line, limit in (
            ("--help", 0.4),
            ("profile slurm", 0.4),
            ("measures", 1),
            ("submit slurm --dry-run -- verify D.zarr", 2),
            ("compute million.npy new.zarr --dry-run", 5),
            ("sweep gaussian.toml new --dry-run", 5),
        ):
            yield Result(f"dissim {line}", command(folder, line)[0], f"a limit of {limit} s", limit)
        os.environ["NUMBA_CACHE_DIR"] = f"{folder}/cache"
        first = dissim_command("demo", cwd=folder)[0]
        del os.environ["NUMBA_CACHE_DIR"]
        yield Result("dissim demo, compiling its kernels", first, "the limit of a minute", 60)
