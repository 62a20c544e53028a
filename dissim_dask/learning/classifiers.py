"""Classifiers on dissimilarities: the nearest neighbours, and any discriminant in either space."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.pipeline import Pipeline

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.learning.discriminants import DISCRIMINANTS, make_discriminant
from dissim_dask.learning.estimator import PRECOMPUTED, PrototypeEstimator, columns_of
from dissim_dask.learning.inputs import class_labels
from dissim_dask.learning.reading import nearest
from dissim_dask.learning.spaces import make_space
from dissim_dask.matrix.classes import Classes
from dissim_dask.matrix.core import Matrix
from dissim_dask.types import Array

CLASSIFIERS = (*DISCRIMINANTS, "knn")
MAX_AUTO_NEIGHBORS = 25


class _ScoredById:
    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share classified correctly. Labels are taken as in ``fit``: joined by id, or from the matrix itself."""
        labels = class_labels(X, y, required=True)
        return float(accuracy_score(labels, self.predict(X), sample_weight=sample_weight))  # type: ignore[attr-defined]


class NearestNeighborClassifier(_ScoredById, ClassifierMixin, PrototypeEstimator):
    """The majority among an object's ``k`` least dissimilar prototypes, by default all training objects.

    ``k="auto"`` takes the least k up to 25 with the least leave-one-out error, in one pass over D(T, R). Predicting is
    one pass over D(S, R). A tied vote goes to the first class. The other parameters are as in ``DissimilaritySpace``.

    >>> model = NearestNeighborClassifier(measure="euclidean").fit([[0], [1], [10]], ["a", "a", "b"])
    >>> model.predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        k: int | str = 1,
        prototypes: Any = None,
        selection: str = "random",
        measure: Any = PRECOMPUTED,
        random_state: Any = 0,
        *,
        per_class: bool = True,
        measure_params: dict[str, Any] | None = None,
    ) -> None:
        self.k, self.prototypes, self.selection, self.measure = k, prototypes, selection, measure
        self.random_state, self.per_class, self.measure_params = random_state, per_class, measure_params

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self._precomputed  # The checks pass it similarities.
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        D = self._training_matrix(X)
        labels: Any = class_labels(X, y, required=True)
        classes = Classes.of(labels).check_several("a classifier")
        self._choose(D, labels)
        self.classes_, self.prototype_codes_ = classes.names, classes.codes[self.prototype_indices_]
        if self.k == "auto":
            self.leave_one_out_errors_ = self._leave_one_out(D, classes.codes)
            self.k_ = int(self.leave_one_out_errors_.argmin()) + 1
        else:
            check_count("k", self.k, 1, len(self.prototype_indices_))
            self.k_ = int(self.k)
        return self

    def _leave_one_out(self, D: Matrix, codes: Array) -> Array:
        """The error on the training objects for each k from 1."""
        chosen, rows = self.prototype_indices_, np.arange(len(D))
        most = max(1, min(MAX_AUTO_NEIGHBORS, len(chosen) - 1))
        if len(chosen) == len(D):
            _, found = nearest(D, most)
        else:
            _, found = nearest(columns_of(D, chosen), min(most + 1, len(chosen)))
            found = np.take_along_axis(found, np.argsort(chosen[found] == rows[:, None], axis=1, kind="stable"), 1)
        votes, errors = np.zeros((len(D), len(self.classes_)), np.int32), []
        for voters in self.prototype_codes_[found].T[:most]:
            votes[rows, voters] += 1
            errors.append(np.mean(votes.argmax(axis=1) != codes))
        return np.array(errors)

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the votes."""
        _, found = nearest(self._new_matrix(X), self.k_)
        votes = np.zeros((len(found), len(self.classes_)))
        np.add.at(votes, (np.arange(len(found))[:, None], self.prototype_codes_[found]), 1)
        return votes / self.k_

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def make_classifier(
    classifier: str = "linear", space: str = "dissimilarity", regularization: Any = "auto", **settings: Any
) -> Any:
    """A scikit-learn classifier for dissimilarities or, given a ``measure``, for objects.

    ``linear`` and ``quadratic`` (regularised normal densities), ``fisher`` and ``nearest`` (1-NN) work in the
    ``dissimilarity`` or ``pseudo_euclidean`` space. They give a Pipeline of the steps ``space``, which takes the
    ``settings``, and ``classifier``. ``knn`` works on the dissimilarities themselves, and gives a
    ``NearestNeighborClassifier`` with the ``settings``.

    >>> model = make_classifier("quadratic", prototypes=2, measure="euclidean")
    >>> model.fit([[0], [1], [2], [10], [11], [12]], list("aaabbb")).predict([[3], [9]]).tolist()
    ['a', 'b']
    """
    check_choice("classifier", classifier, CLASSIFIERS)
    first = NearestNeighborClassifier() if classifier == "knn" else make_space(space)
    if unknown := [name for name in settings if name not in first.get_params()]:
        allowed = ", ".join(first.get_params())
        raise InputError(f"the {classifier} classifier has no setting {unknown[0]!r}; it takes {allowed}")
    if classifier not in ("linear", "quadratic") and regularization != "auto":
        raise InputError(f"regularization applies to the linear and quadratic classifiers; got {classifier!r}")
    if classifier == "knn" and space != "dissimilarity":
        raise InputError(f"knn works on the dissimilarities themselves; 1-NN in the space {space!r} is 'nearest'")
    first.set_params(**settings)
    if classifier == "knn":
        return first
    return SpaceClassifier([("space", first), ("classifier", make_discriminant(classifier, regularization))])


class SpaceClassifier(_ScoredById, Pipeline):
    """A Pipeline that takes labels as the rest of the package does: joined by id, or from the matrix itself."""

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        return super().fit(X, class_labels(X, y, required=True), **params)
