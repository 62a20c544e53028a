"""Plots of sampling curves and of any sweep's results, drawn as the results' ``plot`` attribute says."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from dissim_dask.criteria.facts import PLOT
from dissim_dask.criteria.trend import ALL_CLASSES, along, in_words, place
from dissim_dask.formats.output import check_free
from dissim_dask.reports.figures import colors, figure, log_scale, save_figure
from dissim_dask.types import Array, Location

if TYPE_CHECKING:
    import xarray

MOST_PANELS, MOST_LINES = 24, 40
_DASHES = ("-", "--", ":", "-.")
_Panel = tuple[str, str, "xarray.Dataset"]
"""A title, the variable to draw, and the results that belong in the panel."""


def plot_curves(results: "xarray.Dataset") -> dict[str, Figure]:
    """Matplotlib figures by name, for ``sampling_curves``' result or a sweep's.

    A line is the mean over repeats. Its band is one standard deviation of the repeats, with any estimate's own error.
    """
    hints = results.attrs.get("plot", PLOT)
    titles = {name: title for name, title in hints["titles"].items() if name in results}
    x, figures = hints["x"], {}
    if x not in results.dims:
        return {}
    parts = list(islice(_split(results, hints.get("panels", [])), MOST_PANELS))
    if len(parts) == 1:
        groups = {"curves": [(title, name, parts[0][1]) for name, title in titles.items()]}
    else:
        groups = {name: [(f"{title}\n{where}", name, own) for where, own in parts] for name, title in titles.items()}
    for key, group in groups.items():
        if group:
            figures[key] = _draw(group, hints)
    if "histogram" in results:
        figures["histograms"] = _histograms(results.sortby(x).isel({x: -1}), hints)
    return figures


def save_figures(results: "xarray.Dataset", folder: Location, *, overwrite: bool = False) -> list[Path]:
    """Write each figure of ``plot_curves`` as a PNG file in a folder."""
    figures = {Path(folder, f"{name}.png"): drawing for name, drawing in plot_curves(results).items()}
    for path in figures:
        check_free(path, overwrite)
    for path, drawing in figures.items():
        save_figure(drawing, path, overwrite)
    return list(figures)


def _split(results: "xarray.Dataset", dims: list[Any]) -> Iterator[tuple[str, "xarray.Dataset"]]:
    dims = [dim for dim in dims if dim in results.dims]
    for where in product(*(range(results.sizes[dim]) for dim in dims)):
        varying = {dim: i for dim, i in zip(dims, where) if results.sizes[dim] > 1}
        yield place(results, varying), results.isel(dict(zip(dims, where)))


def _lines(results: "xarray.Dataset", dims: list[Any]) -> list[tuple[dict[str, Any], "xarray.Dataset"]]:
    """Each line's style and results. The longest axis takes the colours, and the others the dashes."""
    dims = sorted(dims, key=lambda dim: -results.sizes[dim])
    lines = list(islice(_split(results, dims), MOST_LINES))
    run = int(np.prod([results.sizes[dim] for dim in dims[1:]]))
    ordered = bool(dims) and results[dims[0]].dtype.kind in "if"
    palette = colors(-(-len(lines) // run), ordered)
    styled = []
    for i, (label, own) in enumerate(lines):
        color = "black" if label == ALL_CLASSES else palette[i // run]
        styled.append(({"label": label, "color": color, "linestyle": _DASHES[i % run % len(_DASHES)]}, own))
    return styled


@contextmanager
def _panels(count: int) -> Iterator[tuple[Figure, Any]]:
    columns = 2 if count == 4 else min(count, 3)
    with figure(-(-count // columns), columns, (3.9, 2.9) if count > 1 else (6.5, 4.0)) as (drawing, grid):
        for spare in grid.flat[count:]:
            spare.remove()
        yield drawing, grid.flat[:count]
        handles, labels = grid.flat[0].get_legend_handles_labels()
        if len(labels) > 1:
            across = max(1, int(12 * drawing.get_figwidth() / (max(map(len, labels)) + 8)))
            drawing.legend(handles, labels, loc="outside lower center", ncols=min(len(labels), across))


def _draw(group: list[_Panel], hints: dict[str, Any]) -> Figure:
    x = hints["x"]
    with _panels(len(group)) as (drawing, panels):
        for panel, (title, name, results) in zip(panels, group):
            numeric = results[x].dtype.kind in "if"
            results = results.sortby(x) if numeric else results
            lines = _lines(results, [dim for dim in results[name].dims if dim not in (x, "repeat")])
            for i, (style, own) in enumerate(lines):
                mean, spread = _mean_and_spread(own, name, x)
                if numeric:
                    at, known = own[x].values, np.isfinite(mean)
                    panel.plot(at[known], mean[known], marker=".", **style)
                    band = (mean - spread)[known], (mean + spread)[known]
                    panel.fill_between(at[known], *band, color=style["color"], alpha=0.12, linewidth=0)
                else:
                    at = np.arange(len(mean)) + 0.8 * ((i + 0.5) / len(lines) - 0.5)
                    panel.bar(at, mean, 0.8 / len(lines), yerr=spread, color=style["color"], label=style["label"])
                    panel.set_xticks(range(len(mean)), list(map(in_words, own[x].values)))
            panel.set(title=title, xlabel=x.replace("_", " "))
            values = results[name].values
            if not np.isfinite(values).any():
                panel.text(0.5, 0.5, "no values", transform=panel.transAxes, ha="center")
                continue
            if numeric and hints.get("log_x"):
                log_scale(panel.xaxis)
            if name in hints.get("log_y", []) and (values > 0).any():
                panel.set_ylim(values[values > 0].min(), 1.2 * np.nanmax(values))
                log_scale(panel.yaxis)
        if len({name for _, name, _ in group}) == 1 and group[0][1] in hints.get("log_y", []):
            low, high = zip(*(panel.get_ylim() for panel in panels))
            for panel in panels:
                panel.set_ylim(min(low), max(high))
    return drawing


def _mean_and_spread(results: "xarray.Dataset", name: str, x: str) -> tuple[Array, Array]:
    def by_x(key: str) -> Any:
        return np.ma.masked_invalid(along(results[key], x))

    values = by_x(name)
    own = by_x(f"{name}_error").mean(axis=1).filled(0) if f"{name}_error" in results else 0
    return values.mean(axis=1).filled(np.nan), np.hypot(values.std(axis=1).filled(0), own)


def _histograms(results: "xarray.Dataset", hints: dict[str, Any]) -> Figure:
    """Of the first sample of the largest size."""
    parts = list(islice(_split(results.isel(repeat=0, missing_dims="ignore"), hints.get("panels", [])), MOST_PANELS))
    with _panels(len(parts)) as (drawing, panels):
        for panel, (where, part) in zip(panels, parts):
            for style, own in _lines(part, list(part["histogram_max"].dims)):
                shares, largest = own["histogram"].values, float(own["histogram_max"])
                if largest > 0:
                    panel.stairs(shares * len(shares) / largest, np.linspace(0, largest, len(shares) + 1), **style)
            panel.set(title=f"Dissimilarities\n{where}".strip(), xlabel="dissimilarity", ylabel="density")
    return drawing
