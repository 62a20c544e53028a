"""The main job on data that comes with scikit-learn."""

import os
from typing import Annotated

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import Output, Overwrite, command
from dissim_dask.cli.criteria import judged

app = typer.Typer()

SIDE = 32
"""The 8 x 8 grey digits are enlarged before thresholding, which keeps the shapes that their grey levels hold."""


@command(app, long=True)
def demo(
    out: Annotated[str, typer.Argument(metavar="[OUT]", help="The folder to write.")] = "demo",
    overwrite: Overwrite = False,
) -> Output:
    """Take 1797 handwritten digits to a stored matrix, curves, a verdict and a report."""
    from scipy.ndimage import zoom
    from sklearn.datasets import load_digits

    from dissim_dask.formats.output import check_free
    from dissim_dask.reports.page import is_report

    store, page = os.path.join(out, "digits.zarr"), os.path.join(out, "report.html")
    overwrite = overwrite or (is_report(page) and os.path.isdir(store))
    check_free(page, overwrite)
    digits = load_digits()
    images = zoom(digits.images, (1, SIDE / 8, SIDE / 8), order=1, mode="nearest", grid_mode=True) > 7
    D = dissim.pairwise(images, measure="modified_hausdorff", labels=digits.target).to_zarr(store)
    curves = dissim.sampling_curves(D, by_class=True)
    dissim.write_report(curves, page, title="Are 1797 handwritten digits enough?", overwrite=overwrite)
    result = judged(curves)
    return Output(
        result.document | {"store": store, "report": page}, f"{result.text}\n\nmatrix  {store}\nreport  {page}"
    )
