import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import dissim_dask as dissim

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
DISSIM = [sys.executable, "-m", "dissim_dask"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which can't be shipped: several state no licence."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return folder


class CommandLine:
    """Runs ``dissim`` as a real process in a test's own folder."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, *args, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*DISSIM, *map(str, args)], cwd=self.folder, **pipes | options)

    def run(self, *args, **options):
        process = self.start(*args, **options)
        out, err = process.communicate(timeout=280)
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def __call__(self, *args, **options):
        """Standard output of a command that must succeed."""
        result = self.run(*args, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *args):
        return json.loads(self(*args, "--json"))

    def fails(self, *args):
        """Standard error of a command that must fail."""
        result = self.run(*args)
        assert result.returncode != 0, result.stdout
        return result.stderr


@pytest.fixture
def cli(tmp_path):
    return CommandLine(tmp_path)


@pytest.fixture
def counted():
    """A Euclidean measure whose ``tiles`` lists the shape of every tile that it computes."""

    @dataclass(frozen=True)
    class Counted(dissim.Measure):
        name = "counted"
        tiles = []  # noqa: RUF012

        def result_type(self, *collections):
            return np.dtype(np.float64)

        def tile(self, a, b):
            self.tiles.append((len(a), len(b)))
            return np.linalg.norm(a[:, None] - b, axis=2)

    return Counted()
