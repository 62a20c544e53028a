"""The command that finds neighbours."""

from typing import Annotated, Any

import typer

from dissim_dask.cli.command import Output, Overwrite, command, table_option
from dissim_dask.cli.inputs import MatrixInput
from dissim_dask.errors import some
from dissim_dask.text import table

app = typer.Typer()
MOST_LISTED = 20


@command(app, long=True)
def neighbors(
    data: MatrixInput,
    k: Annotated[int | None, typer.Option("-k", "--k", help="Neighbours of each object.  [default: 5]")] = None,
    radius: Annotated[float | None, typer.Option(help="Only, or all, neighbours within this dissimilarity.")] = None,
    table_file: Annotated[str | None, table_option("one row a neighbour")] = None,
    overwrite: Overwrite = False,
) -> Output:
    """Find each object's nearest neighbours, and with labels the leave-one-out 1-NN error."""
    import numpy as np

    from dissim_dask.formats.output import check_table, write_table
    from dissim_dask.matrix.neighbors import error_rate, search

    check_table(table_file, overwrite)
    D = data.open()
    values, index = search(D, k, radius)
    document: dict[str, Any] = {"ids": D.ids, "index": index, "dissimilarity": values}
    if table_file:
        rows, places = np.nonzero(index >= 0)
        columns = {"id": D.ids[rows], "rank": places + 1, "neighbor": D.column_ids[index[rows, places]]}
        write_table(columns | {"dissimilarity": values[rows, places]}, table_file, overwrite)
        document = {"file": table_file}
    lines = [("id", "nearest")]
    for name, own, sizes in zip(D.ids[:MOST_LISTED], index, values):
        nearest = some(f"{D.column_ids[j]} ({size:.4g})" for j, size in zip(own, sizes) if j >= 0)
        lines.append((name, nearest or "none"))
    text = table(lines) + f"\nand {len(D) - MOST_LISTED:,} more; --out FILE writes all" * (len(D) > MOST_LISTED)
    if D.labels is not None and D.same_objects and radius is None:
        error = error_rate(D.labels, D.labels[index[:, 0]])
        document["leave_one_out_error"] = error._asdict()
        text += f"\n\nleave-one-out 1-NN error: {error.value:.2%} ± {error.error:.2%}"
    return Output(document, text)
