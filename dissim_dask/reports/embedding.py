"""An embedding's first two axes and its spectrum."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dissim_dask.reports.figures import colors, figure
from dissim_dask.spectra.embedding import Embedding

MOST_POINTS = 20_000
MOST_CLASSES, MOST_NAMED = 20, 40


def plot_embedding(E: Embedding) -> Figure:
    """A Matplotlib figure: the objects on the first two axes, coloured by label, and the signed eigenvalues."""
    with figure(1, 2, (5.2, 4.2)) as (drawing, ((scatter, spectrum),)):
        _scatter(scatter, E)
        axes = np.arange(1, len(E.eigenvalues) + 1)
        spectrum.bar(axes, E.eigenvalues, color=np.array(colors(4))[np.where(E.eigenvalues > 0, 0, 3)])
        spectrum.axhline(0, color="black", linewidth=0.8)
        spectrum.xaxis.set_major_locator(MaxNLocator(integer=True))
        spectrum.set(title=f"Eigenvalues: signature {E.signature}", xlabel="axis")
    return drawing


def _scatter(panel: Any, E: Embedding) -> None:
    n = len(E.coordinates)
    shown = np.random.default_rng(0).permutation(n)[:MOST_POINTS]
    x, y = np.column_stack([E.coordinates[shown, :2], np.zeros(len(shown))])[:, :2].T
    names, codes = np.unique(np.zeros(n) if E.labels is None else E.labels, return_inverse=True)
    palette = np.array(colors(len(names), ordered=len(names) > MOST_CLASSES and names.dtype.kind in "if"))
    panel.scatter(x, y, s=np.clip(8000 / len(x), 2, 24), c=palette[codes[shown]], linewidths=0, rasterized=True)
    if 1 < len(names) <= MOST_CLASSES:
        keys = [panel.scatter([], [], s=24, color=color) for color in palette]
        panel.legend(keys, map(str, names), loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)
    for name, *point in zip(E.ids[shown], x, y) if n <= MOST_NAMED and E.labels is None else ():
        panel.annotate(name[:20], point, xytext=(3, 3), textcoords="offset points", fontsize=7)
    for k, (axis, value, share) in enumerate(zip((panel.xaxis, panel.yaxis), E.eigenvalues, E.shares), 1):
        axis.set_label_text(f"axis {k}{', negative' * bool(value < 0)} ({share:.1%} of the eigenvalues' absolute sum)")
    panel.set_aspect("equal", "datalim")
    panel.set_title(f"{n:,} objects" if n == len(shown) else f"{len(shown):,} of {n:,} objects")
