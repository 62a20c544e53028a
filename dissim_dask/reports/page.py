"""One HTML page for sampling curves or a sweep. It loads nothing and runs no script."""

import base64
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from dissim_dask.criteria.facts import CRITERIA, TITLES
from dissim_dask.criteria.forecast import forecast
from dissim_dask.criteria.trend import Trend, each_curve, place, scale
from dissim_dask.criteria.verdict import RULES, verdict
from dissim_dask.formats.output import new_file
from dissim_dask.reports.curves import plot_curves
from dissim_dask.reports.figures import render
from dissim_dask.types import Estimate, Location

if TYPE_CHECKING:
    import xarray

MARK = '<meta name="generator" content="dissim-dask">'
MOST_ROWS = 200
MOST_FAILURES = 20


def write_report(results: "xarray.Dataset", path: Location, *, title: str = "", overwrite: bool = False) -> None:
    """Write the plots of ``sampling_curves``' result or of a sweep, and for criteria the verdicts and forecasts."""
    with new_file(path, overwrite) as draft:
        judged = "sample_size" in results.dims and any(name in results for name in CRITERIA)
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        page = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8")).render(
            title=title or results.attrs.get("title") or "Sampling criteria" * judged or "Sweep",
            facts={name: results.attrs[name] for name in ("experiment", "measure", "seed") if name in results.attrs},
            curves=[_judged(*curve) for curve in islice(each_curve(results), MOST_ROWS)] if judged else [],
            most=MOST_ROWS,
            rules=RULES,
            criteria={name: text for name, text in TITLES.items() if name in results},
            figures={name: base64.b64encode(render(each)).decode() for name, each in plot_curves(results).items()},
            **_cells(results),
        )
        draft.write_text(page, "utf-8")


def is_report(path: Location) -> bool:
    """Whether this package wrote the file."""
    if not Path(path).is_file():
        return False
    with open(path, "rb") as stream:
        return MARK.encode() in stream.read(200)


def _judged(name: str, curves: "xarray.Dataset") -> dict[str, Any]:
    found, values = verdict(curves), {}
    for criterion in (criterion for criterion in CRITERIA if criterion in curves):
        trend = Trend.of(curves, criterion)
        values[criterion] = Estimate.undefined(curves[criterion].attrs.get("reason", "no values"))
        if len(trend.sizes):
            value, error = np.array([trend.means[-1], trend.errors[-1]]) / scale(criterion, trend.sizes[-1])
            values[criterion] = Estimate(value, error if error > 1e-12 * abs(value) else 0)
    return {"name": name or "all objects", "verdict": found, "final": values, "forecast": forecast(curves)}


def _cells(results: "xarray.Dataset") -> dict[str, Any]:
    if "status" not in results:
        return {}
    status, failures = results["status"], []
    for where in np.argwhere(status.values == "failed")[:MOST_FAILURES]:
        failures.append((place(results, dict(zip(status.dims, where))), results["failure"].values[tuple(where)]))
    return {
        "cells": {name: int((status == name).sum()) for name in ("done", "failed", "pending")},
        "failures": failures,
    }
