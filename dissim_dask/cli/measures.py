"""The command that lists the measures."""

import dataclasses
import inspect
from typing import Annotated, Any

import typer

from dissim_dask.cli.command import Output, command
from dissim_dask.text import table

app = typer.Typer()

_OWN = """\
Set parameters with --param KEY=VALUE. 'dissim measures NAME' describes one measure.
Your own: --measure module:function, with --param symmetric=true if it is symmetric,
and --param tiled=true if it takes two bands of objects and returns their tile."""


@command(app)
def measures(name: Annotated[str | None, typer.Argument(help="A measure to describe in full.")] = None) -> Output:
    """List the measures, with the objects they take and their parameters."""
    from dissim_dask.measures.table import MEASURES, measure_class

    if name is not None:
        facts = _facts(measure_class(name))
        rows = [("objects", facts["objects"]), ("parameters", _settings(facts) or "none")]
        return Output(facts, f"{name}: {facts['description']}\n\n{table(rows)}")
    listed = {name: _facts(measure) for name, measure in MEASURES.items()}
    lines = [(name, facts["objects"], _settings(facts)) for name, facts in listed.items()]
    return Output(listed, f"{table([('measure', 'objects', 'parameters'), *lines])}\n\n{_OWN}")


def _facts(measure: Any) -> dict[str, Any]:
    defaults = {field.name: field.default for field in dataclasses.fields(measure)}
    return {
        "objects": measure.takes + " (dense or sparse)" * getattr(measure, "stays_sparse", False),
        "parameters": {name: defaults[name] for name in measure.parameter_names()},
        "description": inspect.cleandoc(measure.__doc__).partition("\n\n>>>")[0].replace("``", ""),
    }


def _settings(facts: dict[str, Any]) -> str:
    """A parameter with no default shown is optional, or follows from the data."""
    defaults = facts["parameters"].items()
    return ", ".join(name if value is None else f"{name}={str(value).lower()}" for name, value in defaults)
