"""Pictures of a clustering: its tree, the ordered matrix, a map, and the objects themselves."""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram, leaves_list

from dissim_dask.errors import InputError
from dissim_dask.learning.partition import Partition
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.measures.objects import count, take
from dissim_dask.reports.figures import colors, figure
from dissim_dask.spectra.embed import embed
from dissim_dask.types import Array, Objects

MAX_SHOWN = 1000
"""Objects in the heat map and on the map, evenly spaced along the order of the clusters."""
MAX_LEAVES = 60
MAX_ROWS, MAX_THUMBNAILS = 20, 20


def plot_clusters(D: Any, clusters: Partition) -> Figure:
    """The matrix in the clusters' order, the objects on two principal axes, and the dendrogram if there is a tree.

    It reads the dissimilarities among at most 1000 objects.
    """
    D = as_matrix(D)
    _check_size(len(D), clusters)
    tree, palette = clusters.linkage, colors(len(clusters.sizes))
    order = np.argsort(clusters.labels, kind="stable") if tree is None else leaves_list(tree)
    shown = order[np.linspace(0, len(D) - 1, min(len(D), MAX_SHOWN)).round().astype(int)]
    part, labels = D[shown, shown].load(), clusters.labels[shown]
    with figure(1, 2 + (tree is not None), (4.4, 3.8)) as (drawing, panels):
        _heat_map(panels[0, 0], part, labels, palette)
        _map(panels[0, 1], part, labels, palette)
        if tree is not None:
            _dendrogram(panels[0, 2], clusters, palette)
        sampled = f" ({len(shown):,} of {len(D):,} objects shown)" * (len(shown) < len(D))
        drawing.suptitle(f"{len(palette)} clusters by {clusters.method}{sampled}")
    return drawing


def _check_size(size: int, clusters: Partition) -> None:
    if size != len(clusters.labels):
        raise InputError(f"the clusters are of {len(clusters.labels)} objects; got {size}")


def _heat_map(panel: Any, D: Matrix, labels: Array, palette: list[Any]) -> None:
    panel.figure.colorbar(panel.imshow(D.to_numpy(), cmap="magma"), ax=panel, shrink=0.8)
    strip = panel.inset_axes((-0.05, 0, 0.04, 1))
    strip.imshow(np.array(palette)[labels][:, None], aspect="auto", interpolation="nearest")
    strip.set_axis_off()
    panel.set_axis_off()
    panel.set_title("Dissimilarities, ordered by cluster")


def _map(panel: Any, D: Matrix, labels: Array, palette: list[Any]) -> None:
    points = np.zeros((len(D), 2))
    if D.to_numpy().any():
        found = np.asarray(embed(D.symmetrized(zero_diagonal=True), min(2, len(D) - 1), axes="positive").coordinates)
        points[:, : found.shape[1]] = found
    for cluster, color in enumerate(palette):
        panel.scatter(*points[labels == cluster].T, 18 if len(D) < 300 else 6, color=color, label=str(cluster))
    if len(palette) <= MAX_ROWS:
        panel.legend(title="cluster", loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + (len(palette) > 12))
    panel.set(title="Principal coordinates", xlabel="axis 1", ylabel="axis 2")
    panel.locator_params(nbins=4)
    panel.set_aspect("equal", adjustable="datalim")


def _dendrogram(panel: Any, clusters: Partition, palette: list[Any]) -> None:
    tree, n = clusters.linkage, len(clusters.labels)
    assert tree is not None
    owners = list(clusters.labels)
    for left, right in tree[:, :2].astype(int):
        owners.append(owners[left] if owners[left] == owners[right] else -1)
    dendrogram(
        tree,
        MAX_LEAVES,
        "lastp",
        labels=None if clusters.ids is None else [name[:24] for name in clusters.ids],
        link_color_func=lambda node: to_hex(palette[owners[node]]) if owners[node] >= 0 else "grey",
        leaf_font_size=min(8, 260 / min(n, MAX_LEAVES)),
        leaf_rotation=90,
        ax=panel,
    )
    panel.grid(False)
    panel.set(title="Dendrogram" + f", last {MAX_LEAVES} branches" * (n > MAX_LEAVES), ylabel="dissimilarity")


def plot_thumbnails(objects: Objects, clusters: Partition) -> Figure:
    """A row of objects for each cluster, its centre first: images as images, and outlines and series as lines."""
    rows = min(len(clusters.sizes), MAX_ROWS)
    columns = min(int(clusters.sizes.max()), MAX_THUMBNAILS)
    _check_size(count(objects), clusters)
    with figure(1, 1, (0.5 * columns + 1.4, 0.55 * rows + 0.4)) as (drawing, panels):
        panel = panels[0, 0]
        for cluster, color in enumerate(colors(len(clusters.sizes))[:rows]):
            members = np.flatnonzero(clusters.labels == cluster)
            if clusters.centers is not None:
                members = members[np.argsort(members != clusters.centers[cluster], kind="stable")]
            members = members[np.linspace(0, len(members) - 1, min(columns, len(members))).round().astype(int)]
            for column, item in enumerate(take(objects, members)):
                _thumbnail(panel, item, column, cluster, color)
        names = [f"{cluster} ({size:,})" for cluster, size in enumerate(clusters.sizes[:rows])]
        panel.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), xticks=[], aspect="equal", frame_on=False)
        panel.set_yticks(range(rows), names)
        panel.grid(False)
        panel.set_ylabel("cluster (size)")
    return drawing


def _thumbnail(panel: Any, item: Any, x: int, y: int, color: Any) -> None:
    """Draw an object in the unit square around a point."""
    if isinstance(item, str | bytes):
        panel.text(x, y, str(item)[:8], ha="center", va="center", color=color, size=6)
        return
    values = np.asarray(item.toarray()[0] if hasattr(item, "toarray") else item)
    if values.dtype.kind == "c":
        values = np.column_stack([values.real, values.imag])
    values = values.astype(float)
    if values.ndim == 2 and values.shape[1] > 3:
        (height, width), step = 0.45 * np.array(values.shape) / max(values.shape), max(1, max(values.shape) // 96)
        picture = np.tile(color, (*values[::step, ::step].shape, 1))
        picture[..., 3] = _unit(values[::step, ::step])
        panel.imshow(picture, extent=(x - width, x + width, y + height, y - height))
    elif values.ndim == 2 and values.shape[1] > 1:
        points = values[:, :2] - (values[:, :2].max(axis=0) + values[:, :2].min(axis=0)) / 2
        points *= 0.45 / (np.abs(points).max() or 1)
        panel.plot(x + points[:, 0], y - points[:, 1], color=color, linewidth=0.8)
    else:
        series = _unit(values.ravel())
        panel.plot(x + np.linspace(-0.45, 0.45, len(series)), y + 0.4 - 0.8 * series, color=color, linewidth=0.8)


def _unit(values: Array) -> Array:
    return (values - values.min()) / (np.ptp(values) or 1)
