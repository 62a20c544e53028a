"""Telling objects unlike any seen in training from the rest."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from dissim_dask.errors import InputError, check_choice
from dissim_dask.learning.discriminants import Spread, squared_lengths
from dissim_dask.learning.estimator import DEFAULT_PROTOTYPES, PRECOMPUTED, PrototypeEstimator, columns_of
from dissim_dask.learning.reading import nearest
from dissim_dask.learning.spaces import make_space
from dissim_dask.matrix.build import pairwise
from dissim_dask.types import Array

HELD_OUT = 1 / 3


class NoveltyDetector(OutlierMixin, PrototypeEstimator):
    """Rejects about the share ``rejection`` of new objects that are like the training objects, and more of others.

    An object's score is minus its distance, in the ``space``, from a ``model`` of the training objects: the Mahalanobis
    distance from one regularised ``"normal"`` density, or the distance to the ``"nearest"`` of them. A third of the
    training objects take no part in the prototypes, the space or the model. The threshold is the quantile of their
    scores, so it holds for new objects. ``rejection_ ± rejection_error_`` is the share to expect, which exceeds the
    wanted one if there are too few objects for it. ``predict`` gives -1 for a novel object and 1 otherwise. The other
    parameters are as in ``DissimilaritySpace``.

    >>> normal = np.random.default_rng(0).normal(size=(300, 2))
    >>> NoveltyDetector(prototypes=20, measure="euclidean").fit(normal).predict([[0, 0], [9, 9]])
    array([ 1, -1])
    """

    def __init__(
        self,
        rejection: float = 0.05,
        space: str = "dissimilarity",
        model: str = "nearest",
        prototypes: Any = DEFAULT_PROTOTYPES,
        selection: str = "random",
        dims: float | None = None,
        power: float = 1.0,
        measure: Any = PRECOMPUTED,
        random_state: Any = 0,
        *,
        measure_params: dict[str, Any] | None = None,
    ) -> None:
        self.rejection, self.space, self.model, self.prototypes = rejection, space, model, prototypes
        self.selection, self.dims, self.power, self.measure = selection, dims, power, measure
        self.random_state, self.measure_params = random_state, measure_params

    def fit(self, X: Any, y: Any = None) -> Self:
        check_choice("model", self.model, ("nearest", "normal"))
        if not (isinstance(self.rejection, float | np.floating) and 0 < self.rejection < 1):
            raise InputError(f"rejection must lie between 0 and 1; got {self.rejection!r}")
        D = self._training_matrix(X)
        D.check_square("a novelty detector", 3)
        listed = np.zeros(len(D), bool)
        if np.ndim(self.prototypes):
            listed[self._listed(D)] = True
        if listed.all():
            raise InputError("a novelty detector needs training objects that aren't prototypes, to set its threshold")
        free = np.random.default_rng(self._seed()).permutation(np.flatnonzero(~listed))
        held_out = np.sort(free[: int(len(D) * HELD_OUT)])
        fitted = np.setdiff1d(np.arange(len(D)), held_out)
        if isinstance(self.prototypes, int | np.integer) and DEFAULT_PROTOTYPES != self.prototypes > len(fitted):
            raise InputError(
                f"{len(held_out)} of the {len(D)} objects are kept out to set the threshold, so there can be at most "
                f"{len(fitted)} prototypes; got {self.prototypes}"
            )
        self._choose(D, None, fitted)
        features = self._powered(columns_of(D, self.prototype_indices_))
        self.space_ = make_space(self.space, dims=self.dims, random_state=self._seed())
        points = self.space_.fit_features(features[fitted], np.searchsorted(fitted, self.prototype_indices_))
        if self.model == "nearest":
            self.points_ = points
        else:
            self.mean_ = points.mean(axis=0, dtype=np.float64)
            residuals = points - self.mean_
            self.whitener_ = Spread.of(residuals, "auto", float(np.mean(residuals**2) or 1)).whitener
        # At this quantile a new object falls below the threshold with just the wanted probability.
        self.offset_ = float(np.quantile(self._scores(features[held_out]), self.rejection, method="weibull"))
        least = 1 / (len(held_out) + 1)
        self.rejection_ = float(np.clip(self.rejection, least, 1 - least))
        self.rejection_error_ = float(np.sqrt(self.rejection_ * (1 - self.rejection_) / (len(held_out) + 2)))
        return self

    def _scores(self, features: Array) -> Array:
        points = self.space_.project(features)
        if self.model == "normal":
            return -np.sqrt(squared_lengths(points, self.mean_, self.whitener_))
        return -nearest(pairwise(points, self.points_), 1)[0][:, 0]

    def score_samples(self, X: Any) -> Array:
        """Minus each object's distance from the model."""
        return self._scores(self._powered(self._new_matrix(X))).astype(np.float64)

    def decision_function(self, X: Any) -> Array:
        """The score less the threshold: negative for a novel object."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        return np.where(self.decision_function(X) < 0, -1, 1)
