"""The look that all plots share, and saving them. Figures are made without pyplot, so they need no display."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from dissim_dask.formats.output import check_plot, new_file
from dissim_dask.types import Location

_STYLE: Any = {
    "text.parse_math": False,  # Users' labels stay text, dollar signs and all.
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "savefig.dpi": 110,
}


@contextmanager
def figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (4.0, 3.0)) -> Iterator[tuple[Figure, Any]]:
    """A figure and its two-dimensional array of panels, each ``size`` inches. Draw inside the block."""
    with mpl.rc_context(_STYLE):
        drawing = Figure((size[0] * columns, size[1] * rows), layout="constrained", dpi=_STYLE["savefig.dpi"])
        yield drawing, drawing.subplots(rows, columns, squeeze=False)


def colors(count: int, ordered: bool = False) -> list[Any]:
    """Distinct colours for classes, or a ramp for ``ordered`` values."""
    if ordered and count > 2:
        return list(mpl.colormaps["viridis"](np.linspace(0, 0.92, count)))
    if count > 20:
        return list(mpl.colormaps["turbo"](np.linspace(0, 1, count)))
    return [mpl.colormaps["tab20"](2 * i % 20 + i // 10) for i in range(count)]


def log_scale(axis: Any) -> None:
    """Make ``panel.xaxis`` or ``panel.yaxis`` logarithmic, with plain numbers: the style doesn't parse mathematics."""
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 400 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def render(drawing: Figure, kind: str = "png") -> bytes:
    buffer = io.BytesIO()
    with mpl.rc_context(_STYLE):
        drawing.savefig(buffer, format=kind)
    return buffer.getvalue()


def save_figure(drawing: Figure, path: Location, overwrite: bool = False) -> None:
    """Write a PNG, SVG or PDF file, by its suffix."""
    check_plot(path, overwrite)
    with new_file(path, overwrite) as draft:
        draft.write_bytes(render(drawing, draft.suffix.lower()[1:]))
