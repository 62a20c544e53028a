"""Saving, opening, judging and drawing results."""

import io

import numpy as np

import dissim_dask as dissim
from benchmarks import plain
from benchmarks.harness import ROOT, SIZES, Result, benchmark, best, classes, scratch, versus


def drawn(figure):
    figure.savefig(io.BytesIO())


@benchmark
def embeddings():
    import xarray
    from matplotlib.figure import Figure

    def plain_plot():
        figure = Figure((10.4, 4.2), layout="constrained", dpi=110)
        scatter, spectrum = figure.subplots(1, 2)
        points = scatter.scatter(*E.coordinates[:, :2].T, 4, labels, linewidths=0)
        scatter.legend(*points.legend_elements())
        spectrum.bar(range(10), E.eigenvalues)
        return figure

    for n in SIZES:
        points, labels = classes(n)
        E = dissim.embed(dissim.pairwise(points, labels=labels), 10, landmarks=150)
        new = dissim.pairwise(points, points[E.reference_ids.astype(int)]).to_numpy()
        yield versus(
            f"Embedding.transform, {n:,} x 150",
            lambda: E.transform(new),
            "NumPy in float64",
            lambda: np.square(new, dtype=float) @ E.projection + E.offset,
        )
        yield versus(
            f"plot_embedding, n = {n:,}",
            lambda: drawn(dissim.plot_embedding(E)),
            "Matplotlib",
            lambda: drawn(plain_plot()),
        )
        with scratch() as folder:

            def ours():
                E.to_zarr(f"{folder}/E.zarr", overwrite=True)
                dissim.open_embedding(f"{folder}/E.zarr")

            def theirs():
                E.to_dataset().to_zarr(f"{folder}/peer.zarr", mode="w", consolidated=False)
                xarray.open_zarr(f"{folder}/peer.zarr", chunks=None, consolidated=False).load()

            yield versus(f"Embedding.to_zarr and open_embedding, n = {n:,}", ours, "xarray", theirs)


@benchmark
def clusters():
    for n in SIZES:
        points, _ = classes(n)
        D = dissim.pairwise(points)
        found = dissim.find_clusters(D, 10, starts=1)
        for work, ours in (
            ("plot_clusters", lambda: drawn(dissim.plot_clusters(D, found))),
            ("plot_thumbnails", lambda: drawn(dissim.plot_thumbnails(points, found))),
        ):
            yield Result(f"{work}, n = {n:,}", best(ours, 2), "a limit of 1 s", 1)


@benchmark
def models():
    """The usual way is a pickle, which we won't read; so the baseline is a limit."""
    for n in SIZES:
        model = dissim.make_classifier("nearest", measure="euclidean").fit(*classes(n))
        with scratch() as folder:
            saving = best(lambda: dissim.save_model(model, f"{folder}/model.zarr", overwrite=True))
            loading = best(lambda: dissim.load_model(f"{folder}/model.zarr"))
        yield Result(f"save_model and load_model, 1-NN on {n:,} x 150", saving + loading, "a limit of 0.5 s", 0.5)


@benchmark
def sweeps():
    import xarray

    with scratch() as folder:
        spec, out = ROOT / "jobs" / "gaussian.toml", f"{folder}/sweep"
        curves = dissim.run_sweep(spec, out)
        for work, ours in (
            ("plot_curves", lambda: list(map(drawn, dissim.plot_curves(curves).values()))),
            ("save_figures", lambda: dissim.save_figures(curves, folder, overwrite=True)),
            ("write_report", lambda: dissim.write_report(curves, f"{folder}/page.html", overwrite=True)),
        ):
            yield versus(f"{work}, 980 cells", ours, "Matplotlib", lambda: drawn(plain.draw_curves(curves)))
        for work, ours in (("open_sweep", dissim.open_sweep), ("sweep_status", dissim.sweep_status)):
            yield versus(
                f"{work}, 980 cells",
                lambda: ours(out),
                "xarray",
                lambda: xarray.open_zarr(f"{out}/results.zarr").load(),
            )
        for work, ours in (
            ("verdict", lambda: dissim.verdict(curves.isel(dimensionality=0))),
            ("verdicts", lambda: dissim.verdicts(curves)),
            ("forecast", lambda: dissim.forecast(curves.isel(dimensionality=3))),
            ("plan_sweep", lambda: dissim.plan_sweep(spec, f"{folder}/new")),
        ):
            yield Result(f"{work}, jobs/gaussian.toml", best(ours), "a limit of 0.2 s", 0.2)
