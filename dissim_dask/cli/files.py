"""Commands that bring matrix files in and out."""

import os
from typing import Annotated

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import Output, Overwrite, command
from dissim_dask.cli.inputs import MatrixInput
from dissim_dask.errors import in_bytes

app = typer.Typer()


@command(app, "import")
def import_matrix(
    data: MatrixInput,
    out: Annotated[str, typer.Argument(metavar="OUT.zarr", help="The store to write: a path or a URL.")],
    tile: Annotated[int | None, typer.Option(help="Objects along the side of a tile.")] = None,
) -> Output:
    """Store a matrix file, so that it is parsed once and a cluster can read it."""
    D = dissim.as_matrix(data.open(), tile=tile).to_zarr(out)
    facts = [f"{D.shape[0]:,} x {D.shape[1]:,}", D.dtype.name, "symmetric" if D.symmetric else "asymmetric"]
    return Output(dissim.store_status(out), f"Stored {out}: {', '.join(facts + ['labelled'] * (D.labels is not None))}")


@command(app, long=True)
def export(
    matrix: Annotated[str, typer.Argument(metavar="MATRIX", help="A store or a matrix file.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="The file to write: .tsv, .csv, .phy, .npy or .parquet.")],
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="square, phylip, phylip-lower, long or condensed.")
    ] = None,
    overwrite: Overwrite = False,
) -> Output:
    """Write a matrix for other programs.

    By default .tsv and .csv hold a labelled square table, .phy and .dist PHYLIP, .npy SciPy's condensed form and
    .parquet the long form. Add .gz to compress.
    """
    from dissim_dask.formats.export import export_layout

    export_layout(file, format, overwrite)
    D = dissim.open_matrix(matrix)
    layout, size = dissim.export_matrix(D, file, format, overwrite), os.path.getsize(file)
    document = {"path": file, "format": layout, "shape": D.shape, "bytes": size}
    return Output(document, f"Wrote {file}: {D.shape[0]:,} x {D.shape[1]:,}, {layout}, {in_bytes(size)}")
