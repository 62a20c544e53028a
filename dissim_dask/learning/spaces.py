"""Two ways to give objects coordinates from their dissimilarities to prototypes, as scikit-learn transformers."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.learning.axes import on_axes, principal_axes
from dissim_dask.learning.estimator import DEFAULT_PROTOTYPES, PRECOMPUTED, PrototypeEstimator, columns_of
from dissim_dask.learning.inputs import class_labels
from dissim_dask.matrix.core import Matrix
from dissim_dask.spectra.embed import embed
from dissim_dask.types import Array

Features = Callable[[Array | None], Array]
"""Gives some rows of ``D(T, R) ** power``, or all. A space asks for no more than it needs."""


class Space(ClassNamePrefixFeaturesOutMixin, TransformerMixin, PrototypeEstimator):
    def __init__(
        self,
        prototypes: Any = DEFAULT_PROTOTYPES,
        selection: str = "random",
        dims: float | None = None,
        power: float = 1.0,
        measure: Any = PRECOMPUTED,
        random_state: Any = 0,
        *,
        per_class: bool = True,
        measure_params: dict[str, Any] | None = None,
    ) -> None:
        self.prototypes, self.selection, self.dims, self.power = prototypes, selection, dims, power
        self.measure, self.random_state = measure, random_state
        self.per_class, self.measure_params = per_class, measure_params

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the prototypes and fix the axes, from training objects or their square matrix."""
        D = self._start(X, y)
        self._fit(lambda rows: self._powered(D if rows is None else D[rows]), self.prototype_indices_)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """The training objects' coordinates. Their dissimilarities to the prototypes are computed once."""
        features = self._powered(self._start(X, y))
        return self.fit_features(features, self.prototype_indices_)

    def transform(self, X: Any) -> Array:
        """The coordinates of new objects, or of the rows of D(S, T)."""
        return self.project(self._powered(self._new_matrix(X)))

    def fit_features(self, features: Array, prototypes: Array) -> Array:
        """Fix the axes from ``D(T, R) ** power``, whose rows ``prototypes`` are R, and give T's coordinates."""
        self._fit(lambda rows: features if rows is None else features[rows], prototypes)
        return self.project(features)

    def project(self, features: Array) -> Array:
        """The coordinates of the rows of ``D(S, R) ** power``."""
        raise NotImplementedError

    def _start(self, X: Any, y: Any) -> Matrix:
        D = self._training_matrix(X)
        self._choose(D, class_labels(X, y, required=False))
        return columns_of(D, self.prototype_indices_)

    def _dims(self, count: int) -> int:
        if isinstance(self.dims, float | np.floating):
            if not 0 < self.dims <= 1:
                raise InputError(f"dims must be a whole number, or a share of the prototypes up to 1; got {self.dims}")
            return max(1, round(float(self.dims) * count))
        if self.dims is not None:
            check_count("dims", self.dims)
        return min(self.dims or count, count)

    def _fit(self, features: Features, prototypes: Array) -> None:
        raise NotImplementedError


class DissimilaritySpace(Space):
    """An object's coordinates are ``d(x, p) ** power`` for each prototype p, or the first ``dims`` principal axes.

    ``prototypes`` is a count, a list of positions or ids, or None for all training objects. ``selection`` is a method
    of ``select_prototypes``, applied per class if ``y`` holds classes. ``dims`` is an upper bound; a float is a share
    of the number of prototypes.

    By default ``fit`` takes D(T, T) and ``transform`` takes D(S, T), and only the prototypes' columns of a Matrix are
    read. With a ``measure`` both take objects, and each costs one comparison per prototype.

    >>> space = DissimilaritySpace(prototypes=[0, 2], measure="euclidean").fit([[0], [1], [5]])
    >>> space.transform([[2]])
    array([[2., 3.]])
    """

    def _fit(self, features: Features, prototypes: Array) -> None:
        self.mean_, self.axes_, self.n_dims_ = None, None, self._dims(len(prototypes))
        if self.dims is not None:
            self.mean_, self.axes_, _ = principal_axes(features(None), self.n_dims_)

    def project(self, features: Array) -> Array:
        return np.array(features) if self.axes_ is None else on_axes(features, self.mean_, self.axes_)

    @property
    def _n_features_out(self) -> int:
        return self.n_dims_


class PseudoEuclideanSpace(Space):
    """The prototypes are embedded by ``embed(D(R, R) ** power, dims)``, and other objects are projected there.

    The axes are those of largest magnitude, negative ones included; ``embedding_`` has their eigenvalues and
    signature. D(R, R) is averaged with its transpose and given a zero diagonal first. The parameters are those of
    ``DissimilaritySpace``.

    >>> space = PseudoEuclideanSpace(prototypes=3, dims=1, measure="euclidean").fit([[0], [1], [5]])
    >>> space.transform([[3]]).round(6)
    array([[1.]])
    """

    def __init__(
        self,
        prototypes: Any = DEFAULT_PROTOTYPES,
        selection: str = "random",
        dims: float | None = 45,
        power: float = 1.0,
        measure: Any = PRECOMPUTED,
        random_state: Any = 0,
        *,
        per_class: bool = True,
        measure_params: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(
            *(prototypes, selection, dims, power, measure, random_state),
            per_class=per_class,
            measure_params=measure_params,
        )

    def _fit(self, features: Features, prototypes: Array) -> None:
        count = len(prototypes)
        if count < 2:
            raise InputError("a pseudo-Euclidean space needs at least 2 prototypes; got 1")
        among = features(prototypes).astype(np.float64)
        among = (among + among.T) / 2
        np.fill_diagonal(among, 0)
        self.embedding_ = embed(among, min(self._dims(count), count - 1), seed=self._seed())

    def project(self, features: Array) -> Array:
        return np.asarray(self.embedding_.transform(features))

    @property
    def _n_features_out(self) -> int:
        return len(self.embedding_.eigenvalues)


SPACES: dict[str, type[Space]] = {"dissimilarity": DissimilaritySpace, "pseudo_euclidean": PseudoEuclideanSpace}


def make_space(space: str, **settings: Any) -> Space:
    check_choice("space", space, SPACES)
    return SPACES[space](**settings)
