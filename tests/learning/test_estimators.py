import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.covariance import oas
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import dissim_dask as dissim
from dissim_dask.learning.discriminants import FisherClassifier, NearestPointClassifier, NormalClassifier

TRAIN, TEST = np.arange(0, 60), np.arange(60, 120)
MODELS = [("knn", "dissimilarity")] + [
    (classifier, space)
    for classifier in ("linear", "quadratic", "fisher", "nearest")
    for space in ("dissimilarity", "pseudo_euclidean")
]


@pytest.mark.parametrize(
    "estimator",
    [
        dissim.DissimilaritySpace(),
        dissim.DissimilaritySpace(5, dims=2, measure="euclidean"),
        dissim.PseudoEuclideanSpace(),
        dissim.PseudoEuclideanSpace(5, dims=2, measure="euclidean"),
        dissim.NearestNeighborClassifier(measure="euclidean"),
        dissim.NoveltyDetector(measure="euclidean"),
        NormalClassifier("quadratic"),
        FisherClassifier(),
        NearestPointClassifier(),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_the_dissimilarity_space_is_powered_columns_and_their_principal_axes(overlapping):
    _, labels, D = overlapping
    plain = dissim.DissimilaritySpace(12, power=0.5).fit(D[:60, :60], labels[:60])
    columns = D[:, plain.prototype_indices_] ** 0.5
    assert np.bincount(labels[plain.prototype_indices_]).tolist() == [4, 4, 4]
    np.testing.assert_allclose(plain.transform(D[60:, :60]), columns[60:])
    reduced = dissim.DissimilaritySpace(12, dims=0.25, power=0.5).fit(D[:60, :60], labels[:60])
    expected = PCA(3).fit(columns[:60]).transform(columns[60:])
    np.testing.assert_allclose(reduced.transform(D[60:, :60]), expected, atol=1e-9)


def test_the_pseudo_euclidean_space_gives_back_dissimilarities_that_are_not_euclidean(overlapping):
    D = overlapping[2][:20, :20]
    space = dissim.PseudoEuclideanSpace(None, dims=None)
    points, signs = space.fit_transform(D), np.sign(space.embedding_.eigenvalues)
    assert (signs < 0).any()
    np.testing.assert_allclose((points[:, None] - points) ** 2 @ np.asarray(signs), D**2, atol=1e-8)


def test_new_objects_keep_their_euclidean_distances(overlapping):
    points = overlapping[0]
    placed = dissim.PseudoEuclideanSpace(20, measure="euclidean").fit(points[:60]).transform(points[60:])
    np.testing.assert_allclose(cdist(placed, placed), cdist(points[60:], points[60:]), atol=1e-6)


@pytest.mark.parametrize(
    ("space", "to_fit"),
    [
        (dissim.DissimilaritySpace(9), 0),
        (dissim.DissimilaritySpace(9, dims=3), 60 * 9),
        (dissim.PseudoEuclideanSpace(9), 9 * 9),
    ],
)
def test_objects_are_compared_only_with_the_prototypes(space, to_fit, counted, overlapping):
    def pairs(work, objects):
        counted.tiles.clear()
        work(objects)
        return sum(a * b for a, b in counted.tiles)

    points, space = overlapping[0], space.set_params(measure=counted)
    assert pairs(space.fit, points[:60]) == to_fit
    assert pairs(space.fit_transform, points[:60]) == 60 * 9
    assert pairs(space.transform, points[60:85]) == 25 * 9


@pytest.mark.parametrize(("classifier", "space"), MODELS)
def test_objects_arrays_and_stores_agree_at_any_scale_and_power(classifier, space, overlapping, tmp_path):
    points, labels, _ = overlapping
    D = cdist(points, points)

    def predicted(train, test, **settings):
        return (
            dissim.make_classifier(classifier, space, prototypes=30, **settings).fit(train, labels[:60]).predict(test)
        )

    expected = predicted(D[:60, :60], D[60:, :60])
    assert np.mean(expected == labels[60:]) > 0.6
    stored = dissim.as_matrix(D, tile=64).to_zarr(tmp_path / "d.zarr")
    np.testing.assert_array_equal(predicted(stored[:60, :60], stored[60:, :60]), expected)
    np.testing.assert_array_equal(predicted(points[:60], points[60:], measure="euclidean"), expected)
    np.testing.assert_array_equal(predicted(D[:60, :60] * 1e-6, D[60:, :60] * 1e-6), expected)
    assert np.mean(predicted(D[:60, :60] ** 0.2, D[60:, :60] ** 0.2) == labels[60:]) > 0.5


@pytest.mark.parametrize(("classifier", "space"), MODELS)
def test_defaults_work_with_classes_smaller_than_the_space(classifier, space, blobs):
    _, labels, D = blobs
    train = np.concatenate([np.flatnonzero(labels == name)[:n] for name, n in (("ash", 1), ("elm", 4), ("oak", 6))])
    model = dissim.make_classifier(classifier, space).fit(D[np.ix_(train, train)], labels[train])
    assert model.score(D[:, train], labels) > 0.9


@pytest.mark.parametrize(("classifier", "space"), MODELS[:5])
@pytest.mark.parametrize("wrap", [np.asarray, dissim.as_matrix])
def test_test_to_test_entries_change_nothing_in_cross_validation(classifier, space, wrap, overlapping, rng):
    _, labels, D = overlapping
    settings = {"k": "auto"} if classifier == "knn" else {"dims": 5}
    model = dissim.make_classifier(classifier, space, prototypes=12, selection="kmedoids", **settings)
    changed = D.copy()
    changed[60:, 60:] = 100 * rng.random((60, 60))
    scores = [
        cross_val_score(model, wrap(each), labels, cv=[(TRAIN, TEST)], error_score="raise") for each in (D, changed)
    ]
    assert scores[0] == scores[1] > 0.5


def test_grid_search_tunes_a_space_in_any_pipeline(overlapping):
    points, labels, _ = overlapping
    grid = {"dissimilarityspace__prototypes": [1, 12], "dissimilarityspace__power": [0.5, 1]}
    searches = [
        GridSearchCV(
            make_pipeline(dissim.DissimilaritySpace(measure=measure), LinearDiscriminantAnalysis()), grid, cv=3
        ).fit(X, labels)
        for measure, X in (("precomputed", cdist(points, points)), ("euclidean", points))
    ]
    assert searches[0].best_params_["dissimilarityspace__prototypes"] == 12
    np.testing.assert_allclose(*(search.cv_results_["mean_test_score"] for search in searches))


@pytest.mark.parametrize("k", [1, 4])
def test_neighbours_vote_as_in_scikit_learn_when_the_test_matrix_is_square(k, overlapping):
    _, labels, D = overlapping
    ours, theirs = dissim.NearestNeighborClassifier(k), KNeighborsClassifier(k, metric="precomputed")
    np.testing.assert_array_equal(*(m.fit(D[:60, :60], labels[:60]).predict_proba(D[60:, :60]) for m in (ours, theirs)))


@pytest.mark.parametrize("prototypes", [None, 40])
def test_k_is_chosen_by_leaving_each_object_out(prototypes, overlapping):
    _, labels, D = overlapping
    model = dissim.NearestNeighborClassifier("auto", prototypes).fit(D, labels)
    chosen = model.prototype_indices_
    voters = labels[chosen][(D + 1e9 * np.eye(120))[:, chosen].argsort(axis=1)]
    errors = [np.mean([np.bincount(row[:k]).argmax() for row in voters] != labels) for k in range(1, 26)]
    np.testing.assert_allclose(model.leave_one_out_errors_, errors)
    assert model.k_ == np.argmin(errors) + 1


def test_quadratic_posteriors_are_those_of_shrunk_normal_densities(overlapping):
    points, labels = overlapping[0][:100] * np.arange(1, 7), overlapping[1][:100]
    classes = [points[labels == c] for c in range(3)]
    joint = np.column_stack([len(own) * multivariate_normal(own.mean(0), oas(own)[0]).pdf(points) for own in classes])
    posteriors = NormalClassifier("quadratic").fit(points, labels).predict_proba(points)
    np.testing.assert_allclose(posteriors, joint / joint.sum(axis=1, keepdims=True), atol=1e-10)


def test_linear_and_fisher_match_scikit_learn(overlapping):
    points, labels = overlapping[0][:100], overlapping[1][:100]
    expected = LinearDiscriminantAnalysis("lsqr", 0.3).fit(points, labels).predict_proba(points)
    np.testing.assert_allclose(NormalClassifier("linear", 0.3).fit(points, labels).predict_proba(points), expected)
    expected = LinearRegression().fit(points, np.eye(3)[labels]).predict(points)
    np.testing.assert_allclose(FisherClassifier().fit(points, labels).decision_function(points), expected)


def test_labels_and_columns_join_by_id(blobs, rng):
    points, labels, _ = blobs
    ids, order = np.array([f"s{i}" for i in range(90)]), rng.permutation(60)
    D = dissim.pairwise(points, ids=ids)
    model = dissim.make_classifier(prototypes=9).fit(D[:60, :60], pd.Series(labels, ids)[::-1])
    np.testing.assert_array_equal(model.predict(D[60:, order]), labels[60:])
    np.testing.assert_array_equal(model.predict(D[60:, model["space"].prototype_indices_]), labels[60:])
    with pytest.raises(dissim.InputError, match="these prototypes have none"):
        model.predict(D[60:, 60:])
    frame = pd.DataFrame(D.to_numpy(), ids, ids)
    model.fit(frame.iloc[:60, :60], labels[:60])
    assert model.score(frame.iloc[60:, order], pd.Series(labels, ids)[::-1]) == 1


def test_fewer_prototypes_than_classes_are_drawn_from_all_objects(blobs):
    chosen = dissim.DissimilaritySpace(10).fit(blobs[2], np.arange(90)).prototype_indices_
    assert chosen.max() > 45


def test_condensing_decides_how_many_prototypes_a_neighbour_rule_keeps(blobs):
    _, labels, D = blobs
    model = dissim.NearestNeighborClassifier(selection="editcondense").fit(D, labels)
    assert len(model.prototype_indices_) == 3 and model.score(D, labels) == 1


def test_any_objects_go_through_cross_validation_with_a_function():
    words = ["a" * n for n in (1, 2, 3, 4, 11, 12, 13, 14)]
    model = dissim.make_classifier(prototypes=2, measure=lambda a, b: abs(len(a) - len(b)))
    assert cross_val_predict(model, words, list("ssssllll"), cv=4).tolist() == list("ssssllll")


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({"prototypes": 91}, slice(None), "more prototypes than objects"),
        ({"prototypes": [0, 0]}, slice(None), "each only once"),
        ({"prototypes": [95]}, slice(None), "among the training objects"),
        ({"dims": 1.5}, slice(None), "share of the prototypes"),
        ({"power": -1}, slice(None), "positive number"),
        ({"regularization": 2}, slice(None), "from 0 to 1"),
        ({"measure_params": {"p": 3}}, slice(None), "belong to a measure"),
        ({"classifier": "fisher", "regularization": 0.1}, slice(None), "applies to the linear and quadratic"),
        ({"classifier": "knn", "space": "pseudo_euclidean"}, slice(None), "is 'nearest'"),
        ({"classifier": "knn", "dims": 2}, slice(None), "no setting 'dims'"),
        ({"classifier": "knn", "k": 91}, slice(None), "from 1 to 90"),
        ({}, [0] * 90, "at least two classes"),
        ({}, slice(80), "inconsistent numbers"),
    ],
)
def test_bad_requests_are_refused(settings, labels, message, blobs):
    with pytest.raises(dissim.InputError, match=message):
        dissim.make_classifier(**settings).fit(blobs[2], blobs[1][labels])


def test_objects_in_place_of_a_matrix_are_refused(blobs):
    with pytest.raises(dissim.InputError, match="name a measure"):
        dissim.DissimilaritySpace().fit(np.abs(blobs[0]))


@pytest.mark.parametrize("space", ["dissimilarity", "pseudo_euclidean"])
@pytest.mark.parametrize("model", ["nearest", "normal"])
def test_novelty_rejects_the_wanted_share_of_new_objects(space, model, rng):
    train, new = rng.normal(size=(2, 1500, 5))
    detector = dissim.NoveltyDetector(0.1, space, model, 100, measure="euclidean").fit(train)
    assert abs(np.mean(detector.predict(new) == -1) - 0.1) < 3.5 * detector.rejection_error_ < 0.05
    assert np.mean(detector.predict(new + 4) == -1) > 0.99


def test_novelty_says_what_rate_a_small_training_set_allows(blobs):
    assert dissim.NoveltyDetector(0.001).fit(blobs[2]).rejection_ == pytest.approx(1 / 31)
    with pytest.raises(dissim.InputError, match="at most 60 prototypes"):
        dissim.NoveltyDetector(prototypes=80).fit(blobs[2])


def test_aligned_sequences_are_classified_by_hamming():
    model = dissim.make_classifier("knn", measure="hamming").fit(["AAAA", "AAAC", "GGGT", "GGTT"], list("aagg"))
    assert model.predict(["ACAA", "GTGT"]).tolist() == ["a", "g"]
