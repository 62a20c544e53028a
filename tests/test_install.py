"""The package as users get it: a wheel, away from the checkout, where no kernel can be cached."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_with_nowhere_to_cache(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    for package in [path.parent for path in site.rglob("__init__.py")]:
        (package / "__pycache__").touch()  # Permissions wouldn't stop root, but a file in the folder's place does.
    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": os.devnull, "HOME": os.devnull}
    environment.pop("NUMBA_CACHE_DIR", None)

    def python(*args):
        return subprocess.run(
            [sys.executable, *args], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, check=True, text=True
        ).stdout

    assert python("-c", "import dissim_dask; print(dissim_dask.__file__)").startswith(str(site))
    assert json.loads(python("-m", "dissim_dask", "demo", "--json"))["verdict"]["objects"] == 1797
    assert "#SBATCH" in python("-m", "dissim_dask", "submit", "slurm", "--dry-run", "--", "demo")
    assert not list(tmp_path.rglob("*.nbi"))
