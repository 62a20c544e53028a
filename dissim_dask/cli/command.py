"""What all commands share: ``--json``, ``--on``, progress, groups of options, and printing the result."""

import dataclasses
import inspect
import json
import math
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.errors import InputError
from dissim_dask.execution.progress import show_progress

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of text.")]
On = Annotated[
    str | None,
    typer.Option(
        metavar="WHERE", help="Run on a cluster: 'local', a profile's name or file, or a scheduler's address."
    ),
]
PerformanceReport = Annotated[
    str | None, typer.Option(metavar="FILE", help="With --on, save Dask's performance report as HTML.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what the job would take, and write nothing.")]
Part = Annotated[str, typer.Option(metavar="I/N", help="Do the I-th of N shares of the work, counting from 1.")]
Seed = Annotated[int, typer.Option(min=0, help="Decides every random choice.")]
Power = Annotated[float, typer.Option(help="Raise every dissimilarity to this power first.")]
Symmetrize = Annotated[
    bool, typer.Option("--symmetrize", help="Average the matrix with its transpose, and set its diagonal to zero.")
]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Draw the result: .png, .svg or .pdf.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace output files that exist.")]


def table_option(rows: str) -> Any:
    """``--out``, for a command that can write a table of ``rows``."""
    return typer.Option("--out", metavar="FILE", help=f"Write {rows}: .csv, .tsv or .parquet.")


@dataclass(frozen=True)
class Output:
    """A command's result: a JSON document, the same for people, and why it counts as a failure, if it does."""

    document: Any
    text: str
    failure: str = ""


def command(app: typer.Typer, name: str | None = None, long: bool = False, **settings: Any) -> Callable[[Any], Any]:
    """Register a function that returns an ``Output``. A ``long`` command can run on a cluster.

    A parameter whose type is a dataclass stands for that class's fields, so that commands share groups of options.
    A parameter named ``out`` is what workers must be able to reach.
    """

    def register(function: Callable[..., Output]) -> Callable[..., Output]:
        own = inspect.signature(function).parameters.values()
        groups: dict[str, Any] = {p.name: p.annotation for p in own if dataclasses.is_dataclass(p.annotation)}

        def shared(on: On = None, performance_report: PerformanceReport = None, as_json: Json = False) -> None: ...

        def run(as_json: bool, on: str | None = None, performance_report: str | None = None, **given: Any) -> None:
            for parameter, group in groups.items():
                given[parameter] = group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
            if performance_report and not on:
                raise InputError("--performance-report describes a cluster's work; add --on local")
            with ExitStack() as stack:
                if on and not given.get("dry_run"):
                    stack.enter_context(dissim.connect(on, performance_report, given.get("out")))
                stack.enter_context(show_progress())
                output = function(**given)
            print(json.dumps(_plain(output.document), indent=2) if as_json else output.text)
            if output.failure:
                print(f"Error: {output.failure}", file=sys.stderr)
                raise typer.Exit(1)

        listed = [q for p in own for q in (_parameters(p.annotation) if p.name in groups else [p])]
        listed += _parameters(shared)[0 if long else 2 :]
        listed.sort(key=lambda p: p.kind is p.KEYWORD_ONLY)  # The many options for reading files go last in the help.
        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in listed])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in listed}
        summary = (function.__doc__ or "").split("\n")[0].split(". ")[0].rstrip(".") + "."
        app.command(name or function.__name__, help=function.__doc__, short_help=summary, **settings)(run)
        return function

    return register


def _parameters(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _plain(value: Any) -> Any:
    """Strict JSON: arrays become lists, and NaN becomes null."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def parse_part(text: str) -> tuple[int, int]:
    index, _, total = text.partition("/")
    if not (index.isdecimal() and total.isdecimal() and 1 <= int(index) <= int(total)):
        raise InputError(f"--part must be I/N with I from 1 to N; got {text!r}")
    return int(index), int(total)


def parse_settings(option: str, items: list[str] | None) -> dict[str, Any]:
    """``KEY=VALUE`` pairs. A value is TOML (a number, true, a list) where it can be, and otherwise text.

    >>> parse_settings("--param", ["p=3", "align=box", "sizes=[5, 10]"])
    {'p': 3, 'align': 'box', 'sizes': [5, 10]}
    """
    import tomllib

    settings = {}
    for item in items or []:
        key, equals, text = (part.strip() for part in item.partition("="))
        if not key or not equals:
            raise InputError(f"{option} takes KEY=VALUE; got {item!r}")
        try:
            value = tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        settings[key] = text if hasattr(value, "isoformat") else value
    return settings
