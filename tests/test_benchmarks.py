import inspect
import re

import typer

import dissim_dask as dissim
from dissim_dask.cli.main import app
from tests.conftest import ROOT

SOURCE = "".join(path.read_text() for path in (ROOT / "benchmarks").glob("bench_*.py"))


def test_every_public_function_and_estimator_has_a_benchmark():
    public = {name: getattr(dissim, name) for name in dissim.__all__}
    timed = [name for name, each in public.items() if inspect.isfunction(each) or hasattr(each, "get_params")]
    assert len(timed) > 30 and not [name for name in timed if not re.search(rf"dissim\.{name}\b", SOURCE)]


def test_every_command_has_a_benchmark():
    names = typer.main.get_command(app).commands
    assert len(names) > 15 and not [name for name in names if not re.search(rf'"{name}[ "]', SOURCE)]
