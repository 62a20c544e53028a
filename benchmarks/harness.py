"""A benchmark is a generator of ``Result``s, each timing our work and a peer's in the same run."""

import importlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("DISSIM_DATA", ROOT.parent / "shared" / "data"))
SIZES = (200, 5000, 30_000)
BENCHMARKS: list[Callable[[], Iterator["Result"]]] = []


@dataclass(frozen=True)
class Result:
    work: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float = 1.0
    """The speed-up over the peer that we aim for."""
    floor: float | None = None
    """Seconds that the machine's arithmetic, memory or disk rate allows."""
    note: str = ""

    @property
    def ratio(self):
        return self.peer_seconds / self.seconds


class Unavailable(Exception):
    """A benchmark's data or peer is not on this machine."""


def benchmark(function):
    BENCHMARKS.append(function)
    return function


def best(work, repeats=5, budget=3.0):
    """The least time of up to ``repeats`` warm runs within ``budget`` seconds. Work beyond the budget runs once."""
    times = []
    while len(times) <= repeats and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def versus(work, ours, peer, theirs, **details):
    return Result(work, best(ours, 20, 1.5), peer, best(theirs, 20, 1.5), **details)


@cache
def _memory_rate():
    parts = np.ones((os.cpu_count(), 1 << 26), np.float32)
    with ThreadPoolExecutor() as pool:
        return parts.nbytes / best(lambda: list(pool.map(np.max, parts)))


def memory_floor(size):
    """Seconds for all cores to read so many bytes of memory once."""
    return size / _memory_rate()


def real(name):
    """A public data set, from the folder that ``DISSIM_DATA`` names."""
    if not (DATA / name).exists():
        raise Unavailable(f"{name} is not in $DISSIM_DATA")
    return DATA / name


def installed(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise Unavailable(f"{name} is not installed") from None


def scratch():
    return tempfile.TemporaryDirectory(prefix="dissim-bench-")


def run(*args, cwd=None, log=False):
    """Seconds, peak resident bytes of all its processes, and output of a Python process; both streams if ``log``."""
    import psutil

    def watch():
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            while process.returncode is None:
                with suppress(psutil.Error):
                    sizes.append(sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)]))
                time.sleep(0.1)

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, sizes = time.perf_counter(), [0]
        process = subprocess.Popen([sys.executable, *map(str, args)], cwd=cwd, stdout=out, stderr=err)
        threading.Thread(target=watch, daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - start
        out.seek(0), err.seek(0)
        if process.returncode:
            raise RuntimeError(err.read())
        return seconds, max(sizes), out.read() + (err.read() if log else "")


def dissim_command(*args, cwd=None):
    return run("-m", "dissim_dask", *args, cwd=cwd)


def vectors(n, k, dtype=np.float32, kind="uniform", seed=0):
    """Non-negative vectors: uniform, or in ten tight clusters far from the origin."""
    rng = np.random.default_rng(seed)
    if kind == "uniform":
        return rng.random((n, k)).astype(dtype)
    return (100 + 10 * rng.random((10, k))[rng.integers(10, size=n)] + 0.01 * rng.random((n, k))).astype(dtype)


def classes(n, seed=0):
    """Ten overlapping normal classes in 20 dimensions, with their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(10, size=n)
    return (rng.normal(size=(10, 20))[labels] + rng.normal(size=(n, 20))).astype(np.float32), labels


def nist_matrix(n):
    """The lazy modified Hausdorff matrix of n NIST digits in random order, by the authors' convention."""
    import dissim_dask as dissim

    with np.load(real("nist_digits.npz")) as file:
        chosen = np.random.default_rng(0).permutation(10_000)[:n]
        images, labels = file["images"][chosen], file["labels"][chosen]
    return dissim.pairwise(images, measure="modified_hausdorff", labels=labels, points="contour", align="box", size=128)
