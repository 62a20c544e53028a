"""A classifier's confusion matrix as a picture."""

import numpy as np
from matplotlib.figure import Figure

from dissim_dask.learning.evaluation import Evaluation
from dissim_dask.reports.figures import figure

MAX_COUNTED, MAX_NAMED = 25, 80


def plot_confusion(evaluation: Evaluation) -> Figure:
    """Each true class's objects by predicted class, shaded by their share of the row."""
    counts, names = evaluation.confusion, [str(name)[:24] for name in evaluation.classes]
    side = min(3 + 0.25 * len(names), 12)
    with figure(size=(side + 0.4, side)) as (drawing, panels):
        panel, shares = panels[0, 0], counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for i, j in np.argwhere(counts) if len(names) <= MAX_COUNTED else ():
            panel.text(j, i, counts[i, j], ha="center", va="center", color="white" if shares[i, j] > 0.6 else "black")
        if len(names) <= MAX_NAMED:
            panel.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) * len(names) > 9 * side))
            panel.set_yticks(range(len(names)), names)
        title = f"Error {evaluation.error:.2%} ± {evaluation.standard_error:.2%}"
        panel.set(title=title, xlabel="predicted class", ylabel="true class")
        panel.grid(False)
    return drawing
