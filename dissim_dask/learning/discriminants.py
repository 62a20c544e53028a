"""Classifiers on coordinates that ignore their scale and need no more objects than dimensions.

scikit-learn's quadratic discriminant does neither: its rank test is absolute, and it refuses a class of one.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.linalg import lstsq
from scipy.linalg.lapack import dtrtri
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from dissim_dask.errors import InputError, check_choice
from dissim_dask.learning.inputs import FLOATS, as_input_error
from dissim_dask.learning.reading import nearest
from dissim_dask.matrix.build import pairwise
from dissim_dask.matrix.classes import Classes
from dissim_dask.types import Array

LEAST_SHRINKAGE = 1e-10
"""Keeps a covariance invertible in float64 whatever was asked for."""


@dataclass(frozen=True)
class Spread:
    """A regularised covariance C, as the triangle W for which ``x @ W`` has unit covariance."""

    whitener: Array
    shrinkage: float

    @classmethod
    def of(cls, residuals: Array, regularization: Any, fallback: float) -> "Spread":
        """``C = (1 - r) S + r v I``, with S the residuals' covariance and v its mean variance, or else ``fallback``.

        With ``"auto"``, r is the oracle approximating shrinkage of Chen, Wiesel, Eldar and Hero.
        """
        n, p = residuals.shape
        covariance = residuals.T @ residuals / n
        variance = np.trace(covariance) / p
        if variance <= LEAST_SHRINKAGE**2 * fallback:
            return cls(np.eye(p) / np.sqrt(fallback), 1.0)
        covariance /= variance
        if regularization == "auto":
            squares = np.vdot(covariance, covariance)
            regularization = min(1, (squares + p * p) / ((n + 1) * (squares - p))) if squares > p else 1
        shrinkage = max(float(regularization), LEAST_SHRINKAGE)
        covariance *= 1 - shrinkage
        covariance.flat[:: p + 1] += shrinkage
        return cls(dtrtri(np.linalg.cholesky(covariance).T)[0] / np.sqrt(variance), shrinkage)


def squared_lengths(points: Array, mean: Array, whitener: Array) -> Array:
    """Squared Mahalanobis distances."""
    white = points @ whitener
    white -= mean @ whitener
    return np.einsum("ij,ij->i", white, white)


class Discriminant(ClassifierMixin, BaseEstimator):
    """``learn`` and ``decide`` are ``fit`` and ``predict`` without the checks, for points that a space has made."""

    def fit(self, X: Any, y: Any) -> Self:
        with as_input_error():
            X, y = validate_data(self, X, y, dtype=FLOATS)
            check_classification_targets(y)
        return self.learn(X, Classes.of(y).check_several("a classifier"))

    def predict(self, X: Any) -> Array:
        return self.decide(self._checked(X))

    def learn(self, points: Array, classes: Classes) -> Self:
        raise NotImplementedError

    def decide(self, points: Array) -> Array:
        raise NotImplementedError

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        with as_input_error():
            return validate_data(self, X, reset=False, dtype=FLOATS)


class NearestPointClassifier(Discriminant):
    """The class of the nearest training point, by Euclidean distance."""

    def learn(self, points: Array, classes: Classes) -> Self:
        self.classes_, self.codes_, self.points_ = classes.names, classes.codes, np.array(points)
        return self

    def decide(self, points: Array) -> Array:
        return self.classes_[self.codes_[nearest(pairwise(points, self.points_), 1)[1][:, 0]]]


class _Scoring(Discriminant):
    """The class of the highest score. Scores are functions of the points less the training mean, in float64."""

    def learn(self, points: Array, classes: Classes) -> Self:
        self.classes_, self.priors_ = classes.names, classes.sizes / len(points)
        self.mean_ = points.mean(axis=0, dtype=np.float64)
        self._learn(points - self.mean_, classes)
        return self

    def decide(self, points: Array) -> Array:
        return self.classes_[self._scores(points - self.mean_).argmax(axis=1)]

    def decision_function(self, X: Any) -> Array:
        """A score for each class; with two classes, the second's lead over the first."""
        scores = self._scores(self._checked(X) - self.mean_)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def _learn(self, X: Array, classes: Classes) -> None:
        raise NotImplementedError

    def _scores(self, X: Array) -> Array:
        raise NotImplementedError


class NormalClassifier(_Scoring):
    """Bayes' rule for normal densities with one covariance (``"linear"``) or one for each class (``"quadratic"``).

    Each covariance S becomes ``(1 - r) S + r v I``, with v its mean variance, so the result doesn't depend on the
    unit. ``regularization`` is r; ``"auto"`` estimates it from the number of objects and the spread of S's eigenvalues.

    >>> NormalClassifier().fit([[0], [1], [10], [11]], ["a", "a", "b", "b"]).predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    def __init__(self, boundary: str = "linear", regularization: Any = "auto") -> None:
        self.boundary, self.regularization = boundary, regularization

    def _learn(self, X: Array, classes: Classes) -> None:
        check_choice("boundary", self.boundary, ("linear", "quadratic"))
        share = self.regularization
        if not (0 <= float(share) <= 1 if isinstance(share, Real) else isinstance(share, str) and share == "auto"):
            raise InputError(f"regularization must be 'auto' or from 0 to 1; got {share!r}")
        members = classes.members()
        self.means_ = np.array([X[own].mean(axis=0) for own in members])
        residuals = X - self.means_[classes.codes]
        fallback = float(np.mean(residuals**2) or np.mean(X**2) or 1)
        parts = [residuals] if self.boundary == "linear" else [residuals[own] for own in members]
        spreads = [Spread.of(part, self.regularization, fallback) for part in parts]
        self.whiteners_ = np.array([spread.whitener for spread in spreads])
        self.shrinkage_ = np.array([spread.shrinkage for spread in spreads])

    def _scores(self, X: Array) -> Array:
        if len(self.whiteners_) == 1:
            white = self.means_ @ self.whiteners_[0]
            return X @ (self.whiteners_[0] @ white.T) - (white**2).sum(axis=1) / 2 + np.log(self.priors_)
        lengths = np.column_stack([squared_lengths(X, *each) for each in zip(self.means_, self.whiteners_)])
        return np.log(np.diagonal(self.whiteners_, axis1=1, axis2=2)).sum(axis=1) + np.log(self.priors_) - lengths / 2

    def predict_proba(self, X: Any) -> Array:
        return softmax(self._scores(self._checked(X) - self.mean_), axis=1)


class FisherClassifier(_Scoring):
    """Fisher's discriminant of each class against the rest: least squares on class indicators, of least norm.

    >>> FisherClassifier().fit([[0], [1], [10], [11]], ["a", "a", "b", "b"]).predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    def _learn(self, X: Array, classes: Classes) -> None:
        targets = (classes.codes[:, None] == np.arange(len(classes.names))) - self.priors_
        # Directions weaker than single precision hold only the round-off of the dissimilarities.
        self.weights_ = lstsq(X, targets, cond=np.finfo(np.float32).eps, check_finite=False)[0]

    def _scores(self, X: Array) -> Array:
        return X @ self.weights_ + self.priors_


DISCRIMINANTS = ("linear", "quadratic", "fisher", "nearest")


def make_discriminant(classifier: str, regularization: Any = "auto") -> Discriminant:
    check_choice("classifier", classifier, DISCRIMINANTS)
    if classifier in ("linear", "quadratic"):
        return NormalClassifier(classifier, regularization)
    return FisherClassifier() if classifier == "fisher" else NearestPointClassifier()
