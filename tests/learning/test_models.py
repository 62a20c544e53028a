import json

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import dissim_dask as dissim
from dissim_dask.matrix.store.groups import load_dataset, save_dataset


@pytest.mark.parametrize(
    "model",
    [
        dissim.make_classifier("quadratic", "pseudo_euclidean", prototypes=12, measure="seuclidean"),
        dissim.make_classifier("fisher", prototypes=[1, 5, 9], dims=2, power=0.5, measure="euclidean"),
        dissim.make_classifier("nearest", prototypes=12),
        dissim.make_classifier("knn", k="auto", measure="minkowski", measure_params={"p": 3}),
        dissim.NoveltyDetector(0.3, "pseudo_euclidean", "normal", 10),
    ],
)
def test_a_loaded_model_scores_as_the_saved_one(model, overlapping, tmp_path):
    points, labels, D = overlapping
    on_matrix = "precomputed" in model.get_params().values()
    train, test = (D[:60, :60], D[60:, :60]) if on_matrix else (points[:60], points[60:])
    dissim.save_model(model.fit(train, np.array(["001", "1", "NA"])[labels[:60]]), tmp_path / "m.zarr")
    loaded = dissim.load_model(tmp_path / "m.zarr")
    np.testing.assert_array_equal(loaded.predict(test), model.predict(test))
    for method in ("decision_function", "predict_proba"):
        if hasattr(model, method):
            np.testing.assert_allclose(getattr(loaded, method)(test), getattr(model, method)(test), atol=1e-12)


@pytest.mark.parametrize(
    ("measure", "make"),
    [
        ("levenshtein", lambda n: "ab" * n),
        ("dtw", lambda n: np.arange(n + 1.0)),
        ("modified_hausdorff", lambda n: np.tri(n + 2, dtype=bool)),
    ],
)
def test_ragged_prototypes_are_saved_with_the_model(measure, make, tmp_path):
    model = dissim.make_classifier(prototypes=4, measure=measure).fit(
        list(map(make, (1, 2, 3, 9, 10, 11))), [*"sssLLL"]
    )
    dissim.save_model(model, tmp_path / "m.zarr")
    assert dissim.load_model(tmp_path / "m.zarr").predict([make(2), make(10)]).tolist() == ["s", "L"]


def test_a_users_function_is_asked_for_and_never_imported(tmp_path):
    def gap(a, b):
        return abs(len(a) - len(b))

    dissim.save_model(dissim.make_classifier("knn", measure=gap).fit(["a", "aaaaa"], [0, 1]), tmp_path / "m.zarr")
    with pytest.raises(dissim.InputError, match="measure of your own"):
        dissim.load_model(tmp_path / "m.zarr")
    assert dissim.load_model(tmp_path / "m.zarr", gap).predict(["bbbb"]).tolist() == [1]


def test_a_function_named_in_a_model_is_not_imported_by_fitting_again(tmp_path):
    model = dissim.make_classifier("knn", measure="math:dist").fit([[0], [5]], [0, 1])
    dissim.save_model(model, tmp_path / "m.zarr")
    assert dissim.load_model(tmp_path / "m.zarr", "cityblock").measure == "cityblock"


@pytest.mark.parametrize(("old", "new"), [("NearestNeighborClassifier", "SVC"), ("euclidean", "math:dist")])
def test_only_this_packages_classes_and_measures_are_loaded(old, new, tmp_path):
    dissim.save_model(dissim.make_classifier("knn", measure="euclidean").fit([[0], [1]], [0, 1]), tmp_path / "m.zarr")
    dataset = load_dataset(tmp_path / "m.zarr", "model")
    edited = dataset.attrs["model"].replace(json.dumps(old), json.dumps(new))
    save_dataset(dataset.assign_attrs(model=edited), tmp_path / "edited.zarr", "model")
    with pytest.raises(dissim.DissimError, match=r"can't read|your own"):
        dissim.load_model(tmp_path / "edited.zarr")


def test_saving_refuses_foreign_or_unfitted_models_and_other_files(blobs, tmp_path):
    _, labels, D = blobs
    with pytest.raises(dissim.InputError, match="SVC can't be saved without pickle"):
        dissim.save_model(make_pipeline(dissim.DissimilaritySpace(), SVC()).fit(D, labels), tmp_path / "m.zarr")
    with pytest.raises(dissim.InputError, match="needs a fitted estimator"):
        dissim.save_model(dissim.make_classifier(), tmp_path / "m.zarr")
    dissim.save_model(dissim.DissimilaritySpace(3).fit(D), tmp_path / "m.zarr")
    with pytest.raises(dissim.StoreError, match="already holds another model"):
        dissim.save_model(dissim.DissimilaritySpace(4).fit(D), tmp_path / "m.zarr")
    assert dissim.load_model(tmp_path / "m.zarr").transform(D).shape == (90, 3)
    with pytest.raises(dissim.InputError, match="needs no measure"):
        dissim.load_model(tmp_path / "m.zarr", "euclidean")
