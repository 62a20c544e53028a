"""Commands that give objects coordinates."""

from typing import Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import Output, Overwrite, Plot, Power, Seed, Symmetrize, command, table_option
from dissim_dask.cli.inputs import MatrixInput
from dissim_dask.text import table

app = typer.Typer()
MOST_LISTED = 20
ALWAYS_SHARED = 10_000
"""The axes' shares take about three times the passes of the axes themselves."""


@command(app, long=True)
def embed(
    data: MatrixInput,
    store: Annotated[str | None, typer.Argument(metavar="[OUT.zarr]", help="Save the embedding here.")] = None,
    dims: Annotated[float | None, typer.Option(help="A number of axes, or a share of the mass.  [default: 10]")] = None,
    axes: Annotated[str, typer.Option(help="magnitude keeps negative axes; positive is classical MDS.")] = "magnitude",
    correction: Annotated[str | None, typer.Option(help="Make the space Euclidean: clip, flip or lingoes.")] = None,
    landmarks: Annotated[int | None, typer.Option(help="Embed this many objects, and project the rest.")] = None,
    table_file: Annotated[str | None, table_option("the coordinates")] = None,
    plot: Plot = None,
    shares: Annotated[
        bool, typer.Option("--shares", help=f"List the axes' shares beyond {ALWAYS_SHARED:,} objects too.")
    ] = False,
    power: Power = 1.0,
    symmetrize: Symmetrize = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> Output:
    """Place the objects in a pseudo-Euclidean space, with signed eigenvalues."""
    from dissim_dask.formats.output import check_plot, check_table
    from dissim_dask.matrix.store.groups import check_unused

    if store is None and table_file and table_file.rstrip("/").endswith(".zarr"):
        store, table_file = table_file, None
    check_table(table_file, overwrite)
    check_plot(plot, overwrite)
    if store:  # Whether an embedding there is this one shows only at the end.
        check_unused(store, "embedding", overwrite=True)
    D = data.open(symmetrize=symmetrize)
    count = min(10, landmarks or D.shape[1]) if dims is None else int(dims) if dims.is_integer() else dims
    E = dissim.embed(D, count, axes, seed, correction=correction, landmarks=landmarks, power=power)
    if store:
        E.to_zarr(store, overwrite=overwrite)
    if table_file:
        _write_coordinates(E.coordinates, E.ids, E.labels, table_file, overwrite)
    if plot:
        from dissim_dask.reports.figures import save_figure

        save_figure(dissim.plot_embedding(E), plot, overwrite)
    return _described(E, bool(shares or store or plot) or len(E.reference_ids) <= ALWAYS_SHARED)


def _described(E: "dissim.Embedding", with_shares: bool) -> Output:
    summary = f"{len(E.ids):,} objects on {E.signature[0]} positive and {E.signature[1]} negative axes"
    document = {"eigenvalues": E.eigenvalues, "signature": E.signature}
    rows: list[Any] = [
        ["axis", "eigenvalue"],
        *([k, f"{value:.7g}"] for k, value in enumerate(E.eigenvalues[:MOST_LISTED], 1)),
    ]
    if not with_shares:
        return Output(document, f"{summary}\n{table(rows)}\n--shares adds each axis' share of all, in more passes")
    doubt = E.mass.error / E.mass.value
    texts = ["share of all magnitudes", *(f"{s:.2%}" + f" ± {s * doubt:.2%}" * bool(doubt) for s in E.shares)]
    listed = table([[*row, text] for row, text in zip(rows, texts)])
    return Output(document | {"shares": E.shares, "mass": E.mass._asdict()}, f"{summary}\n{listed}")


def _write_coordinates(coordinates: Any, ids: Any, labels: Any, path: str, overwrite: bool) -> None:
    from dissim_dask.formats.output import write_table

    columns = {"id": ids} | {f"axis_{k}": values for k, values in enumerate(coordinates.T, 1)}
    write_table(columns if labels is None else columns | {"label": labels}, path, overwrite)


@command(app, long=True)
def project(
    embedding: Annotated[str, typer.Argument(metavar="EMBEDDING.zarr", help="What 'dissim embed' saved.")],
    data: MatrixInput,
    table_file: Annotated[str, typer.Argument(metavar="FILE", help="The coordinates: .csv, .tsv or .parquet.")],
    overwrite: Overwrite = False,
) -> Output:
    """Place new objects in a saved embedding. MATRIX holds their dissimilarities to the embedded ones."""
    from dissim_dask.formats.output import check_table

    check_table(table_file, overwrite)
    E, D = dissim.open_embedding(embedding), data.open(rectangular=True)
    _write_coordinates(E.transform(D), D.ids, D.labels, table_file, overwrite)
    return Output({"objects": len(D), "file": table_file}, f"{len(D):,} objects placed in {table_file}")
