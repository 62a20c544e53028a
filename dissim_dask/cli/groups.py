"""Commands that find and test groups."""

from collections import Counter
from typing import Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import Output, Overwrite, Plot, Power, Seed, command, table_option
from dissim_dask.cli.inputs import MatrixInput
from dissim_dask.errors import InputError, check_count, some
from dissim_dask.text import table

app = typer.Typer()

MOST_LISTED = 30


@command(app, long=True)
def cluster(
    data: MatrixInput,
    k: Annotated[int, typer.Option("-k", "--clusters", help="The number of clusters.")],
    method: Annotated[str, typer.Option(help="kcenters, kmedoids, em, complete, average or single.")] = "kcenters",
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Divide each entry by the sums of its row and its column.")
    ] = False,
    power: Power = 1.0,
    starts: Annotated[int | None, typer.Option(help="Random starts, of which the best is kept.")] = None,
    dims: Annotated[int | None, typer.Option(help="Dimensions for em.")] = None,
    seed: Seed = 0,
    table_file: Annotated[str | None, table_option("each object's cluster")] = None,
    plot: Plot = None,
    thumbnails: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the objects of each cluster; needs --objects.")
    ] = None,
    objects: Annotated[str | None, typer.Option(metavar="INPUT", help="The objects that MATRIX compares.")] = None,
    overwrite: Overwrite = False,
) -> Output:
    """Split the objects into clusters, and judge them by silhouette and against any labels."""
    import numpy as np

    from dissim_dask.formats.output import check_plot, check_table, write_table
    from dissim_dask.learning.statistics import adjusted_rand

    check_table(table_file, overwrite)
    check_plot(plot, overwrite)
    check_plot(thumbnails, overwrite)
    if bool(thumbnails) != bool(objects):
        raise InputError("--thumbnails and --objects go together: give both or neither")
    D = data.open() ** power
    D = D.normalized() if normalize else D
    shapes = _objects_of(D, objects, data.invert) if objects else None
    found = dissim.find_clusters(D, k, method, seed, starts=starts, dims=dims)
    score = dissim.silhouette(D, found.labels) if 1 < k < len(D) else None
    widths = np.full(len(D), np.nan) if score is None else score.widths
    columns = {"id": D.ids, "cluster": found.labels, "silhouette": widths}
    facts = {found.criterion: found.value, "silhouette": None if score is None else float(score)}
    if D.labels is not None:
        columns["label"], facts["adjusted_rand"] = D.labels, adjusted_rand(D.labels, found.labels)
    if table_file:
        write_table(columns, table_file, overwrite)
    if plot or thumbnails:
        from dissim_dask.reports.figures import save_figure

        if plot:
            save_figure(dissim.plot_clusters(D, found), plot, overwrite)
        if thumbnails:
            save_figure(dissim.plot_thumbnails(shapes, found), thumbnails, overwrite)
    centers = None if found.centers is None else D.ids[found.centers]
    summary = [(name.replace("_rand", " Rand"), f"{v:.4g}") for name, v in facts.items() if v is not None]
    document = {"method": method, **facts, "sizes": found.sizes, "centers": centers}
    text = f"{table([('method', method), *summary])}\n\n{_listed(columns, centers)}"
    return Output(document | {"ids": D.ids, "labels": found.labels}, text)


def _listed(columns: dict[str, Any], centers: Any) -> str:
    """A line for each of the first clusters."""
    count, labelled = columns["cluster"].max() + 1, "label" in columns
    rows = [["cluster", "size", "silhouette", "center" * (centers is not None), "labels" if labelled else "ids"]]
    for number in range(min(count, MOST_LISTED)):
        own = {name: values[columns["cluster"] == number] for name, values in columns.items()}
        members = (f"{name} ({n})" for name, n in Counter(own["label"]).most_common()) if labelled else own["id"]
        center = "" if centers is None else centers[number]
        rows.append([str(number), f"{len(own['id']):,}", f"{own['silhouette'].mean():.3f}", center, some(members, 3)])
    return table(rows) + f"\nand {count - MOST_LISTED} more clusters" * int(count > MOST_LISTED)


def _objects_of(D: "dissim.Matrix", path: str, invert: bool) -> object:
    """The objects in a file, in the order of the matrix's rows."""
    from dissim_dask.matrix.axis import Axis
    from dissim_dask.measures.objects import count, take

    found = dissim.read_objects(path, invert=invert)
    if found.ids is None and count(found.objects) == len(D):
        return found.objects
    try:
        return take(found.objects, Axis.checked(count(found.objects), found.ids).locate(D.ids))
    except InputError as error:
        raise InputError(f"{path} doesn't hold the matrix's objects: {error}") from None


@command(app, long=True)
def permanova(
    data: MatrixInput,
    permutations: Annotated[int, typer.Option(help="Shuffles of the labels.")] = 999,
    power: Power = 1.0,
    seed: Seed = 0,
) -> Output:
    """Test whether the groups that --labels gives differ."""
    check_count("--permutations", permutations)
    result = dissim.permanova(data.open() ** power, None, permutations, seed)
    return Output(result, repr(result))
