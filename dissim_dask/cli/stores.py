"""Commands that write and inspect stores."""

from typing import Annotated

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import DryRun, Output, Part, command, parse_part
from dissim_dask.cli.inputs import MeasureChoice, ObjectsInput, Reading
from dissim_dask.cli.status import describe, describe_store
from dissim_dask.errors import some

app = typer.Typer()


@command(app, long=True)
def compute(
    data: ObjectsInput,
    out: Annotated[str, typer.Argument(metavar="OUT.zarr", help="The store to write: a path or a URL.")],
    choice: MeasureChoice,
    against: Annotated[str | None, typer.Option(metavar="FILE", help="Other objects, for the columns.")] = None,
    dtype: Annotated[str | None, typer.Option(help="float32 or float64; by default it follows the input.")] = None,
    tile: Annotated[int | None, typer.Option(help="Objects along the side of a tile.")] = None,
    append: Annotated[
        bool, typer.Option("--append", help="INPUT holds the stored objects and then new ones: compute only new pairs.")
    ] = False,
    dry_run: DryRun = False,
    part: Part = "1/1",
) -> Output:
    """Compare all objects and store the matrix. Running it again resumes or repairs the store."""
    share, rows, parameters = parse_part(part), data.read(), choice.parameters()
    measure = dissim.make_measure(choice.measure, parameters)
    columns = data.read_other(against) if against else dissim.ObjectSet(None)
    D = dissim.pairwise(
        *(rows.objects, columns.objects, measure, rows.ids, rows.labels, dtype, tile),
        column_ids=columns.ids,
        column_labels=columns.labels,
    )
    if dry_run:
        plan = dissim.plan(D, out)
        return Output(plan, repr(plan))
    D.to_zarr(out, append=append, part=share)
    return describe_store(out)


@command(app)
def info(path: Annotated[str, typer.Argument(help="A store, a sweep's folder or a file.")], reading: Reading) -> Output:
    """Say what a path holds, how far its job has come and how long it has left."""
    return describe(path, reading)


@command(app, long=True)
def verify(store: Annotated[str, typer.Argument(help="A matrix store.")]) -> Output:
    """Read every chunk of a store and check its checksum."""
    faults = dissim.verify(store)
    if not faults:
        return Output({"intact": True, "faults": []}, f"{store} is intact")
    failure = f"{store} is unfinished or damaged in {some(faults, 1)}; run the command that wrote it again"
    return Output({"intact": False, "faults": faults}, "\n".join(f"missing or damaged: {f}" for f in faults), failure)
