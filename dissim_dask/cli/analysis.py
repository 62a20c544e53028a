"""Commands that analyse one matrix."""

from typing import Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import Output, Overwrite, Plot, Power, Seed, command, table, table_option
from dissim_dask.cli.inputs import MatrixInput
from dissim_dask.errors import some

app = typer.Typer()

MOST_CLASSES = 50
MOST_LISTED = 20
Symmetrize = Annotated[
    bool, typer.Option("--symmetrize", help="Average the matrix with its transpose, and set its diagonal to zero.")
]


def _opened(data: MatrixInput, symmetrize: bool) -> "dissim.Matrix":
    D = data.open()
    return D.symmetrized(zero_diagonal=True) if symmetrize else D


@command(app, long=True)
def assess(
    data: MatrixInput,
    power: Power = 1.0,
    method: Annotated[str, typer.Option(help="exact, estimate, or auto: exact up to 6000 objects.")] = "auto",
    tolerance: Annotated[float, typer.Option(help="The relative error that estimates aim at.")] = 0.02,
    criteria: Annotated[str | None, typer.Option(metavar="NAME,...", help="Only these of the six.")] = None,
    curves: Annotated[
        bool, typer.Option("--curves", help="Also assess smaller samples, for a verdict and a forecast.")
    ] = False,
    by_class: Annotated[
        bool | None,
        typer.Option(help=f"Curves for each class; by default for up to {MOST_CLASSES}.", show_default=False),
    ] = None,
    repeats: Annotated[int, typer.Option(help="Samples of each size, for the curves.")] = 20,
    report: Annotated[str | None, typer.Option(metavar="FILE.html", help="Write the curves on a page.")] = None,
    symmetrize: Symmetrize = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> Output:
    """Compute the six sampling criteria. With --curves, say whether the sample is large enough."""
    from dissim_dask.formats.output import check_free

    check_free(report, overwrite)
    D = _opened(data, symmetrize) ** power
    settings: dict[str, Any] = {"method": method, "tolerance": tolerance, "seed": seed}
    settings["criteria"] = criteria and [name.strip() for name in criteria.split(",")]
    if not (curves or report or by_class):
        return _criteria(dissim.assess(D, **settings))
    if by_class is None:
        by_class = D.labels is not None and 1 < len(set(D.labels)) <= MOST_CLASSES
    found = dissim.sampling_curves(D, repeats=repeats, by_class=by_class, **settings)
    if report:
        dissim.write_report(found, report, title=f"Sampling criteria for {data.matrix}", overwrite=overwrite)
    return judged(found)


def _criteria(found: Any) -> Output:
    from dissim_dask.criteria.facts import CRITERIA
    from dissim_dask.types import Estimate

    document = {}
    for name in (name for name in CRITERIA if name in found):
        reason = found[name].attrs.get("reason", "") if found[name].isnull() else ""
        document[name] = Estimate(float(found[name]), float(found[f"{name}_error"]), reason)
    return Output({name: value._asdict() for name, value in document.items()}, table(list(document.items())))


def judged(curves: Any) -> Output:
    """The whole sample's criteria, verdict and forecast, and each class's verdict."""
    whole = curves.isel({"class": -1}, missing_dims="ignore")
    criteria = _criteria(whole.isel(sample_size=-1, repeat=0))
    verdict, ahead = dissim.verdict(whole), dissim.forecast(whole)
    document = criteria.document | {"verdict": verdict, "curves": curves.to_dict(data="array")}
    document["forecast"] = vars(ahead) | {"criteria": ahead.criteria.to_dict(data="array")}
    text = [criteria.text, repr(verdict), repr(ahead) if verdict.answer != "sufficient" else ""]
    if "class" in curves.dims:
        names = curves["class"].values.tolist()[:-1]
        document["classes"] = classes = dict(zip(names, dissim.verdicts(curves).values()))
        rows = [(name, f"{each.objects:,}", each.answer, each.reason) for name, each in classes.items()]
        text.append(table([("class", "n", "verdict", ""), *rows]) if rows else "")
    return Output(document, "\n\n".join(filter(None, text)))


@command(app, long=True)
def diagnose(data: MatrixInput, power: Power = 1.0, seed: Seed = 0) -> Output:
    """Look for NaN, negative entries, duplicates, asymmetry, triangle violations and negative eigenvalues."""
    found = dissim.diagnose(data.open() ** power, seed)
    estimates = {name: getattr(found, name)._asdict() for name in ("triangle_violations", "negative_fraction")}
    return Output(vars(found) | estimates, repr(found))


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
    power: Power = 1.0,
    symmetrize: Symmetrize = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> Output:
    """Place the objects in a pseudo-Euclidean space, with signed eigenvalues."""
    from dissim_dask.formats.output import check_plot, check_table

    if store is None and table_file and table_file.rstrip("/").endswith(".zarr"):
        store, table_file = table_file, None
    check_table(table_file, overwrite)
    check_plot(plot, overwrite)
    D = _opened(data, symmetrize)
    count = min(10, landmarks or D.shape[1]) if dims is None else int(dims) if dims.is_integer() else dims
    E = dissim.embed(D, count, axes, seed, correction=correction, landmarks=landmarks, power=power)
    if store:
        E.to_zarr(store, overwrite=overwrite)
    if table_file:
        _write_coordinates(E.coordinates, E.ids, E.labels, table_file, overwrite)
    if plot:
        from dissim_dask.reports.figures import save_figure

        save_figure(dissim.plot_embedding(E), plot, overwrite)
    doubt = E.mass.error / E.mass.value
    rows = [
        (axis, f"{value:.7g}", f"{share:.2%}" + f" ± {share * doubt:.2%}" * bool(doubt))
        for axis, (value, share) in enumerate(zip(E.eigenvalues[:MOST_LISTED], E.shares), 1)
    ]
    document = {"eigenvalues": E.eigenvalues, "signature": E.signature, "shares": E.shares, "mass": E.mass._asdict()}
    summary = f"{len(E.ids):,} objects on {E.signature[0]} positive and {E.signature[1]} negative axes"
    return Output(document, f"{summary}\n{table([('axis', 'eigenvalue', 'share of all magnitudes'), *rows])}")


def _write_coordinates(coordinates: Any, ids: Any, labels: Any, path: str, overwrite: bool) -> None:
    import pandas

    from dissim_dask.formats.output import write_table

    frame = pandas.DataFrame(coordinates, ids, [f"axis_{k + 1}" for k in range(coordinates.shape[1])])
    write_table(frame if labels is None else frame.assign(label=labels), path, overwrite)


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
    import pandas

    from dissim_dask.formats.output import check_table, write_table
    from dissim_dask.matrix.neighbors import error_rate

    check_table(table_file, overwrite)
    D = data.open()
    found = dissim.neighbors(D, k, radius=radius)
    index, values = found["index"].values, found["dissimilarity"].values
    document: dict[str, Any] = {"ids": D.ids, "index": index, "dissimilarity": values}
    if table_file:
        rows, places = np.nonzero(index >= 0)
        columns = {"id": D.ids[rows], "rank": places + 1, "neighbor": D.column_ids[index[rows, places]]}
        write_table(pandas.DataFrame(columns | {"dissimilarity": values[rows, places]}), table_file, overwrite)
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
