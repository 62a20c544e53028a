"""What all estimators share: objects or dissimilarities come in, and dissimilarities to the prototypes go out."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from dissim_dask.errors import InputError, check_choice, check_count, some
from dissim_dask.execution.grid import default_tile
from dissim_dask.learning.inputs import FLOATS, as_input_error, is_matrix, own_ids
from dissim_dask.learning.prototypes import METHODS, SUPERVISED, select_prototypes
from dissim_dask.learning.reading import in_memory, read
from dissim_dask.matrix.arrays import ArraySource
from dissim_dask.matrix.axis import positions
from dissim_dask.matrix.build import as_matrix, pairwise
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.views import View
from dissim_dask.measures.objects import is_sparse, take
from dissim_dask.measures.table import MEASURES
from dissim_dask.measures.vectors import VectorMeasure
from dissim_dask.types import Array

PRECOMPUTED = "precomputed"
DEFAULT_PROTOTYPES = 150
"""This count alone shrinks to fit a smaller training set, so that the defaults always work."""


class PrototypeEstimator(BaseEstimator):
    """An estimator that knows each object by its dissimilarities to the prototypes, raised to a power."""

    prototypes: Any
    selection: str
    per_class: bool
    power: float
    measure: Any
    measure_params: dict[str, Any] | None
    random_state: Any

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.measure, str) and self.measure == PRECOMPUTED

    @property
    def _on_vectors(self) -> bool:
        kind = MEASURES.get(self.measure, object) if isinstance(self.measure, str) else type(self.measure)
        return issubclass(kind, VectorMeasure)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Cross-validation then cuts the columns as well as the rows, so no fold sees another's objects.
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._precomputed
        tags.input_tags.sparse = self._on_vectors
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "prototype_indices_")

    def fix_prototypes(self, X: Any, y: Array) -> Array:
        """Choose the prototypes that ``fit`` would, and make them the parameter. Their positions are returned."""
        chooser = clone(self)  # It holds an id for each training object, which many folds couldn't all keep.
        chooser._choose(chooser._training_matrix(X), y)
        self.prototypes = chooser.prototype_indices_
        return self.prototypes

    def _training_matrix(self, X: Any) -> Matrix:
        """D(T, T), of which nothing is computed or read yet."""
        if self._precomputed:
            if self.measure_params:
                raise InputError("measure_params belong to a measure, and this estimator takes dissimilarities")
            D = self._matrix(X, reset=True)
            if D.shape[0] != D.shape[1]:
                raise InputError(
                    f"fit needs the square matrix D(T, T) of the training objects; got shape {D.shape}. "
                    "To fit on the objects themselves, name a measure"
                )
            D.check_square("fit")
            self.training_ids_ = own_ids(D.source.rows)
        else:
            ids = X.index if hasattr(X, "iloc") and X.index.is_unique else None
            D = pairwise(self._objects(X, reset=True), None, self.measure, ids, **self.measure_params or {})
        D.check_square("fit", 2)
        return D

    def _choose(self, D: Matrix, y: Array | None, among: Array | None = None) -> None:
        """Set the prototypes, from all training objects or from those at ``among``."""
        check_choice("selection", self.selection, METHODS)
        pool = D if among is None else D[among, among]
        if self.prototypes is None and self.selection != "editcondense":
            chosen = np.arange(len(pool))
        elif np.ndim(self.prototypes):
            chosen, among = self._listed(D), None
        else:
            n = min(self.prototypes, len(pool)) if self.prototypes == DEFAULT_PROTOTYPES else self.prototypes
            labels: Any = y if y is None or among is None else y[among]
            per_class = labels is not None and self.per_class and self.selection not in SUPERVISED
            if per_class:
                check_count("the number of prototypes", n)
                per_class = len(np.unique(labels)) <= n  # Else the classes that sort last would go without.
            chosen = select_prototypes(pool, n, self.selection, labels, self._seed(), per_class=per_class)
        chosen = np.sort(chosen if among is None else among[chosen])
        if not self._precomputed:
            source: Any = D.source
            self.measure_, self.prototype_objects_ = source.measure, take(source.collections[0], chosen)
        self.prototype_indices_ = chosen

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _new_matrix(self, X: Any) -> Matrix:
        """D(S, R), from new objects or from their dissimilarities to all training objects."""
        check_is_fitted(self)
        if not self._precomputed:
            return pairwise(self._objects(X, reset=False), self.prototype_objects_, self.measure_)
        D = self._matrix(X, reset=False)
        ids, known = own_ids(D.source.columns), self.training_ids_
        if ids is not None and known is not None:
            wanted = known[self.prototype_indices_]
            if absent := sorted(set(wanted) - set(ids)):
                raise InputError(f"the columns join by id, and these prototypes have none: {some(map(repr, absent))}")
            return columns_of(D, positions(D.source.columns.locate(wanted)))
        if D.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {D.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} features "
                "as input: one column for each training object"
            )
        return columns_of(D, self.prototype_indices_)

    def _powered(self, D: Matrix) -> Array:
        return read(D**self.power)

    def _matrix(self, X: Any, reset: bool) -> Matrix:
        if is_matrix(X):
            D = as_matrix(X)
        else:
            with as_input_error():
                values = validate_data(
                    self,
                    X,
                    reset=reset,
                    dtype=FLOATS,
                    ensure_non_negative=True,
                    ensure_min_samples=1 + reset,
                )
            D = as_matrix(values)
        if reset:
            self.n_features_in_ = D.shape[1]
        return D

    def _objects(self, X: Any, reset: bool) -> Any:
        """Vectors in memory get scikit-learn's checks, of column names too. The measure checks all other objects."""
        on_disk = hasattr(X, "shape") and not (isinstance(X, np.ndarray) or hasattr(X, "iloc") or is_sparse(X))
        texts = isinstance(X, list | tuple | np.ndarray) and len(X) and isinstance(X[0], str)
        if on_disk or texts or not self._on_vectors:
            return X
        free = {"accept_sparse": "csr", "allow_nd": True, "ensure_all_finite": False}
        with as_input_error():
            return validate_data(self, X, reset=reset, ensure_min_samples=1 + reset, **free)

    def _listed(self, D: Matrix) -> Array:
        try:
            chosen = np.asarray(D.source.rows.locate(self.prototypes))
        except IndexError as error:
            raise InputError(f"prototypes must be among the training objects: {error}") from None
        if not len(chosen) or len(np.unique(chosen)) < len(chosen):
            raise InputError("a list of prototypes must name at least one object, and each only once")
        return chosen


def steps_of(model: Any) -> list[Any]:
    """A Pipeline's estimators, or any other model by itself."""
    return [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]


def columns_of(D: Matrix, columns: Array) -> Matrix:
    """Some columns, as a matrix to other objects, so that no entry is taken for an object's own and left out."""
    array, rows, others = in_memory(D), D.source.rows, D.source.columns.take(columns)
    if array is None:
        return Matrix(View(D[:, columns].source, rows, others))
    whole = np.array_equal(columns, np.arange(D.shape[1]))
    return Matrix(ArraySource(array if whole else array.take(columns, axis=1), rows, others, default_tile(len(D))))
