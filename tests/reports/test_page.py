import numpy as np
import pytest

import dissim_dask as dissim
from dissim_dask.reports.figures import render
from tests import oracles

HOSTILE = ["<script>alert(1)</script>", "$\\frac{1$ {{ 7 * 7 }}"]


@pytest.fixture(scope="module")
def curves():
    D = dissim.pairwise(np.random.default_rng(0).normal(size=(60, 3)), labels=HOSTILE * 30)
    return dissim.sampling_curves(D, repeats=3, by_class=True)


def test_users_text_stays_text_and_nothing_is_overwritten(curves, tmp_path):
    dissim.write_report(curves, tmp_path / "r.html", title="<b>mine</b>")
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "&lt;b&gt;mine" in page
    assert "{{ 7 * 7 }}" in page
    assert "data:image/png" in page
    assert "http" not in page.replace("http-equiv", "").partition("base64")[0]
    with pytest.raises(dissim.InputError, match="exists"):
        dissim.write_report(curves, tmp_path / "r.html")


def test_lines_are_the_means_over_repeats(curves):
    panel = dissim.plot_curves(curves)["curves"].axes[0]
    means = curves.pca.sel({"class": "all"}).mean("repeat").dropna("sample_size")
    assert panel.lines[-1].get_xydata() == pytest.approx(np.column_stack([means.sample_size, means]))


def test_a_negative_axis_is_drawn_as_one():
    drawing = dissim.plot_embedding(dissim.embed(dissim.as_matrix(oracles.K55, labels=HOSTILE * 5), 3))
    scatter, spectrum = drawing.axes
    assert "negative" in scatter.get_xlabel()
    assert [bar.get_height() for bar in spectrum.patches] == pytest.approx([-5.5, 2, 2])
    assert render(drawing).startswith(b"\x89PNG")
