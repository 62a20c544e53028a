"""Waiting, ports, and work that can be held part way."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
import psutil

from tests.cluster import paced

PAIRS = 48 * 48
MEASURE = "paced:distance"
SPEC = f"""
data.generator = "gaussian"
measure.name = "{MEASURE}"
axes = {{ dimensionality = [2, 3, 5], sample_size = [5, 8, 12], repeat = 4 }}
"""
_ports = count(20_000 + 200 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))


def until(condition, seconds=150):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def free_port():
    """Never the same twice, nor one that the system or another test process may hand out before it is used."""
    while True:
        port = next(_ports)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def server(*command, port=None, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet | options) as process:
        try:
            until(lambda: port is None or listening(port) or process.poll() is not None)
            assert process.poll() is None, command
            yield process
        finally:
            kill_tree(process.pid)


def kill_tree(pid):
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def contents(folder):
    """Every file's bytes, less the drafts that a killed writer leaves."""
    files = (path for path in folder.rglob("*") if path.is_file() and "#" not in path.name)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def write_profile(path, **options):
    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
        return json.dumps(value)

    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in options.items()))
    return path


class Work:
    """A matrix or a sweep with the paced measure, in a folder of its own. Its output is ``out``."""

    def __init__(self, cli, kind):
        self.cli, self.folder, self.kind, self.processes = cli, cli.folder, kind, []
        self.out = self.folder / "out"
        shutil.copy(paced.__file__, self.folder)
        np.save(self.folder / "objects.npy", np.random.default_rng(0).random((48, 3)))
        (self.folder / "spec.toml").write_text(SPEC)
        (self.folder / "calls").touch()

    def command(self, out="out"):
        if self.kind == "sweep":
            return ["sweep", "spec.toml", out]
        return ["compute", "objects.npy", out, "--measure", MEASURE, "--tile", 4]

    def start(self, *args, out="out", **options):
        self.processes.append(self.cli.start(*self.command(out), *args, **options))
        return self.processes[-1]

    def finish(self, process):
        self.allow(10**6)
        _, errors = process.communicate(timeout=200)
        assert process.returncode == 0, errors
        assert "Traceback" not in errors and "distributed." not in errors, errors
        return errors

    def allow(self, calls):
        with (self.folder / "allowed").open("a") as file:
            file.truncate(calls)

    def calls(self):
        return (self.folder / "calls").stat().st_size // paced.RECORD

    def advance(self, calls):
        """Let the run make this many more calls, and hold it there."""
        goal = self.calls() + calls
        self.allow(goal)
        until(lambda: self.calls() >= goal or any(process.poll() == 1 for process in self.processes))
        assert self.calls() >= goal, self.processes[-1].communicate()[1]

    def workers(self):
        """The living processes that have called the measure from this folder."""
        pids = set(map(int, (self.folder / "calls").read_text().split()))
        return sorted(pid for pid in pids if alive(pid) and Path(f"/proc/{pid}/cwd").resolve() == self.folder)

    def finished(self):
        """Each file of finished work with its identity, which writing it again would change."""
        folder = self.out / ("cells" if self.kind == "sweep" else "dissimilarity/c")
        files = (path for path in folder.rglob("*") if "#" not in path.name and path.is_file())
        return {(path, os.stat(path).st_mtime_ns) for path in files}

    def result(self, out=None):
        return contents((out or self.out) / ("results.zarr" if self.kind == "sweep" else ""))
