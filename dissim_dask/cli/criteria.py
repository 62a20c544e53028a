"""Commands that judge one matrix: its sampling criteria, and its faults."""

from typing import Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import Output, Overwrite, Power, Seed, Symmetrize, command
from dissim_dask.cli.inputs import MatrixInput
from dissim_dask.text import table
from dissim_dask.types import Estimate

app = typer.Typer()

MOST_CLASSES = 50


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
    from dissim_dask.criteria.assess import evaluate, named
    from dissim_dask.criteria.facts import Settings
    from dissim_dask.formats.output import check_free

    check_free(report, overwrite)
    D = data.open(symmetrize=symmetrize) ** power
    settings: dict[str, Any] = {"method": method, "tolerance": tolerance}
    settings["criteria"] = named([name.strip() for name in criteria.split(",")] if criteria else None)
    if not (curves or report or by_class):
        return _listed(evaluate(D, Settings(**settings), seed))
    if by_class is None:
        by_class = D.labels is not None and 1 < len(set(D.labels)) <= MOST_CLASSES
    found = dissim.sampling_curves(D, repeats=repeats, seed=seed, by_class=by_class, **settings)
    result = judged(found)
    if not report:
        return result
    dissim.write_report(found, report, title=f"Sampling criteria for {data.matrix}", overwrite=overwrite)
    return Output(result.document | {"report": report}, f"{result.text}\n\nreport  {report}")


def _criteria(found: Any) -> Output:
    from dissim_dask.criteria.facts import CRITERIA

    document = {}
    for name in (name for name in CRITERIA if name in found):
        reason = found[name].attrs.get("reason", "") if found[name].isnull() else ""
        document[name] = Estimate(float(found[name]), float(found[f"{name}_error"]), reason)
    return _listed(document)


def _listed(found: dict[str, Estimate]) -> Output:
    return Output({name: value._asdict() for name, value in found.items()}, table(list(found.items())))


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
