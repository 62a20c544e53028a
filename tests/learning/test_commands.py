import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import dissim_dask as dissim
from dissim_dask.learning.evaluation import Evaluation, cross_predict
from dissim_dask.reports.clusters import plot_clusters, plot_thumbnails
from dissim_dask.reports.confusion import plot_confusion
from dissim_dask.reports.figures import render


def test_cluster_judges_writes_and_draws(cli, blobs, tmp_path):
    points, labels, D = blobs
    np.save(tmp_path / "points.npy", points)
    dissim.pairwise(points, labels=labels).to_zarr(tmp_path / "d.zarr")
    files = "--out", "c.csv", "--plot", "c.png", "--thumbnails", "t.svg", "--objects", "points.npy"
    result = cli.json("cluster", "d.zarr", "-k", 3, "--method", "average", *files)
    assert result["adjusted_rand"] == 1
    assert result["silhouette"] == pytest.approx(silhouette_score(D, labels, metric="precomputed"))
    assert pd.read_csv(tmp_path / "c.csv")["cluster"].tolist() == result["labels"]
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG") and "<svg" in (tmp_path / "t.svg").read_text()
    assert "c.csv exists" in cli.fails("cluster", "d.zarr", "-k", 2, "--out", "c.csv")


def test_permanova_joins_a_label_file_by_id(cli, tmp_path):
    dissim.pairwise([[0], [1], [10], [11]], ids=list("abcd")).to_zarr(tmp_path / "d.zarr")
    (tmp_path / "groups.csv").write_text("id,group\na,x\nc,y\nb,x\nd,y\n")
    assert cli.json("permanova", "d.zarr", "--labels", "groups.csv")["statistic"] == pytest.approx(200)


def test_a_table_trains_a_saved_classifier_that_finds_its_columns_in_new_rows(cli, blobs, tmp_path):
    points, labels, _ = blobs
    rows = pd.DataFrame(points, pd.Index([f"s{i}" for i in range(90)], name="id"), list("wxyz"))
    rows[:60].assign(kind=labels[:60]).to_csv(tmp_path / "known.csv")
    rows[60:].assign(extra=7.5)[["z", "extra", "y", "x", "w"]].to_csv(tmp_path / "new.csv")
    trained = cli.json("classify", "known.csv", "--labels", "kind", "--measure", "euclidean", "--save", "m.zarr")
    assert trained["confusion"] == np.diag(np.unique(labels[:60], return_counts=True)[1]).tolist()
    cli("classify", "new.csv", "--model", "m.zarr", "--out", "p.csv")
    assert pd.read_csv(tmp_path / "p.csv").values.tolist() == [[f"s{i}", labels[i]] for i in range(60, 90)]
    facts = cli.json("info", "m.zarr")
    assert (facts["measure"], facts["prototypes"], facts["columns"]) == ("euclidean", 60, list("wxyz"))


def test_a_store_trains_a_classifier_for_other_stores(cli, overlapping, tmp_path):
    points, labels, _ = overlapping
    dissim.pairwise(points[:60], labels=labels[:60]).to_zarr(tmp_path / "train.zarr")
    dissim.pairwise(points[60:], points[:60], labels=labels[60:]).to_zarr(tmp_path / "test.zarr")
    cli("classify", "train.zarr", "-k", 1, "--folds", 0, "--save", "m.zarr")
    nearest = np.linalg.norm(points[60:, None] - points[:60], axis=2).argmin(axis=1)
    error = np.mean(labels[nearest] != labels[60:])
    assert f"Error {error:.2%} ± " in cli("classify", "test.zarr", "--model", "m.zarr")


@pytest.mark.parametrize("settings", [{}, {"space": "pseudo_euclidean"}, {"classifier": "knn", "k": "auto"}])
def test_folds_share_one_read_of_their_prototypes(overlapping, counted, settings):
    points, labels, _ = overlapping
    model = dissim.make_classifier(prototypes=9, **settings)
    shared = cross_predict(model, dissim.pairwise(points, measure=counted), labels)
    assert len(counted.tiles) == 1 and counted.tiles[0][1] <= 5 * 9
    on_objects = dissim.make_classifier(prototypes=9, measure="euclidean", **settings)
    np.testing.assert_array_equal(shared, cross_predict(on_objects, points, labels))


def test_as_many_folds_as_objects_is_leaving_one_out(overlapping):
    _, labels, D = overlapping
    predicted = cross_predict(dissim.make_classifier("knn"), dissim.as_matrix(D[:30, :30]), labels[:30], folds=30)
    np.testing.assert_array_equal(predicted, labels[D[:30, :30].argsort(axis=1)[:, 1]])


def test_no_errors_is_not_certainty():
    assert Evaluation.of(np.arange(100) % 2, np.arange(100) % 2).standard_error == pytest.approx(0.01, rel=0.01)


def test_users_text_in_plots_stays_text():
    names = np.array([r"$\bad{$", "b", "c", "d"])
    D = dissim.pairwise([[0], [1], [10], [11]], ids=names)
    for drawing in (
        plot_clusters(D, dissim.find_clusters(D, 2, "single")),
        plot_confusion(Evaluation.of(names, names)),
    ):
        assert rb"$\bad{$" in render(drawing, "svg")


@pytest.mark.parametrize(("item", "kind"), [(np.eye(9), "images"), (np.eye(5, 2), "lines"), ("word", "texts")])
def test_thumbnails_draw_every_kind_of_object(item, kind):
    found = dissim.find_clusters(dissim.pairwise([[0], [1], [10]]), 2)
    assert len(getattr(plot_thumbnails([item] * 3, found).axes[0], kind)) == 3
