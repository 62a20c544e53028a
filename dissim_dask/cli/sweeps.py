"""Commands that run sweeps and report on them."""

import os
from typing import Annotated

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import DryRun, Output, Overwrite, Part, command, parse_part, parse_settings
from dissim_dask.cli.status import describe_sweep
from dissim_dask.errors import InputError
from dissim_dask.locations import is_url

app = typer.Typer()
Folder = Annotated[str, typer.Argument(metavar="OUT", help="The sweep's folder: a path or a URL.")]


@command(app, long=True)
def sweep(
    spec: Annotated[str, typer.Argument(metavar="SPEC.toml", help="The data, the measure and the axes.")],
    out: Folder,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override the spec, as in data.path=FILE.")
    ] = None,
    dry_run: DryRun = False,
    part: Part = "1/1",
) -> Output:
    """Run a grid of experiments into OUT/results.zarr. Running it again computes only the cells that are missing."""
    overrides, share = parse_settings("--set", settings), parse_part(part)
    if not dry_run:
        dissim.run_sweep(spec, out, overrides, part=share)
        return describe_sweep(out, judge=True)
    plan = dissim.plan_sweep(spec, out, overrides, part=share)
    return Output(plan, repr(plan))


@command(app)
def report(
    folder: Folder,
    to: Annotated[str | None, typer.Option(metavar="FILE.html", help="By default OUT/report.html.")] = None,
    figures: Annotated[str | None, typer.Option(metavar="FOLDER", help="Also save each plot as a PNG file.")] = None,
    overwrite: Overwrite = False,
) -> Output:
    """Draw a sweep's results so far on one HTML page."""
    from dissim_dask.reports.page import is_report

    if to is None and is_url(folder):
        raise InputError("a report is a local file; name it with --to FILE.html")
    results = dissim.open_sweep(folder)
    home = os.path.dirname(folder.rstrip("/")) if folder.rstrip("/").endswith("results.zarr") else folder
    page = to or os.path.join(home, "report.html")
    if figures:
        dissim.save_figures(results, figures, overwrite=overwrite)
    dissim.write_report(results, page, overwrite=overwrite or (to is None and is_report(page)))
    return Output({"report": page}, page)
