import shutil
import signal
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from tests.cluster.support import Work, free_port, kill_tree, until, write_profile
from tests.conftest import CommandLine

HERE = Path(__file__).parent


@pytest.fixture(scope="session", autouse=True)
def hear_ctrl_c():
    """A shell's background job ignores it, and so would the commands that it starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The files that each kind of work leaves when it runs on threads."""

    @cache
    def result(kind):
        work = Work(CommandLine(tmp_path_factory.mktemp(kind)), kind)
        work.cli(*work.command())
        assert len(work.result()) > 20
        return work.result()

    return result


@pytest.fixture
def work(cli, request):
    """A matrix, unless a test asks for another kind."""
    work = Work(cli, getattr(request, "param", "matrix"))
    yield work
    for process in work.processes:
        if process.poll() is None:
            kill_tree(process.pid)
        process.communicate()


@pytest.fixture
def two_workers(tmp_path):
    return write_profile(tmp_path / "two.toml", kind="local", n_workers=2)


@pytest.fixture(scope="session")
def slurm_conf():
    folder = tempfile.mkdtemp(prefix="dissim-slurm-")  # Munge refuses a socket under pytest's private folders.
    try:
        subprocess.run([HERE / "start-slurm", folder, str(free_port()), str(free_port())], check=True)
        yield f"{folder}/slurm.conf"
    finally:
        subprocess.run([HERE / "stop-slurm", folder])
        shutil.rmtree(folder)


class Slurm:
    def __init__(self, folder):
        self.folder = folder

    def profile(self, worker_args=(), **options):
        """Two one-core jobs that stay on loopback."""
        usual = {"kind": "slurm", "cores": 1, "memory": "2GB", "min_jobs": 2, "max_jobs": 2}
        usual |= {
            "scheduler_options": {"host": "127.0.0.1"},
            "worker_extra_args": ["--host", "127.0.0.1", *worker_args],
        }
        return write_profile(self.folder / "site.toml", **usual | options)

    def jobs(self):
        return subprocess.check_output(["squeue", "--noheader", "--format", "%i"], text=True).split()

    def cancel_all(self):
        subprocess.run(["scancel", "--partition", "tests"], check=True)

    def drain(self):
        until(lambda: not self.jobs())

    def assert_left_nothing(self):
        states = subprocess.check_output(["squeue", "--noheader", "--format", "%T"], text=True).split()
        assert set(states) <= {"COMPLETING"}
        assert not [*self.folder.rglob(".tls-*"), *self.folder.rglob(".dissim-*")]


@pytest.fixture
def slurm(slurm_conf, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", slurm_conf)
    slurm = Slurm(tmp_path)
    yield slurm
    slurm.cancel_all()
    slurm.drain()
