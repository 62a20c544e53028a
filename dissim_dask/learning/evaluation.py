"""How often a classifier errs, and between which classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from dissim_dask.errors import InputError, check_count, some
from dissim_dask.learning.estimator import steps_of
from dissim_dask.learning.inputs import class_labels
from dissim_dask.matrix.classes import Classes
from dissim_dask.matrix.core import HELD_BYTES, Matrix
from dissim_dask.matrix.neighbors import error_rate
from dissim_dask.matrix.views import HeldColumns
from dissim_dask.measures.objects import take
from dissim_dask.types import Array


@dataclass(frozen=True)
class Evaluation:
    error: float
    standard_error: float
    """Binomial: it covers the choice of the test objects, not that of the training objects."""
    classes: Array
    confusion: Array
    """Counts, with a row for each true class and a column for each predicted one."""

    @classmethod
    def of(cls, truth: Array, predicted: Array) -> "Evaluation":
        if truth.dtype.kind not in "biuf" or predicted.dtype.kind not in "biuf":
            truth, predicted = truth.astype(str), predicted.astype(str)
        classes = Classes.of(np.concatenate([truth, predicted]))
        confusion = np.zeros((len(classes.names),) * 2, int)
        np.add.at(confusion, tuple(classes.codes.reshape(2, -1)), 1)
        return cls(*error_rate(truth, predicted)[:2], classes.names, confusion)


def cross_predict(model: Any, X: Any, y: Any, folds: int = 5, seed: int = 0) -> Array:
    """Each object's class by a copy of ``model`` that was fitted without its fold. Classes spread evenly over folds.

    ``X`` is a square Matrix, of which a fold sees only the training objects' columns, or a collection of objects.
    """
    labels: Any = class_labels(X, y, required=True)
    classes = Classes.of(labels).check_several("a classifier")
    check_count("folds", folds, 2, len(labels))
    if alone := classes.names[classes.sizes < 2].tolist():
        raise InputError(f"cross-validation needs two objects of each class; these have one: {some(map(repr, alone))}")
    rng, fold_of = np.random.default_rng(seed), np.empty(len(labels), int)
    fold_of[np.concatenate([rng.permutation(own) for own in classes.members()])] = np.arange(len(labels)) % folds
    predicted, models = np.empty_like(labels), [clone(model) for _ in range(folds)]
    if isinstance(X, Matrix) and steps_of(model)[0].prototypes is not None:
        X = _holding_prototypes(X, labels, models, fold_of)
    for fold in range(folds):
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        seen, unseen = (X[rows, train] if isinstance(X, Matrix) else take(X, rows) for rows in (train, test))
        predicted[test] = models.pop(0).fit(seen, labels[train]).predict(unseen)
    return predicted


def _holding_prototypes(D: Matrix, labels: Array, models: list[Any], fold_of: Array) -> Matrix:
    """Fix each fold's prototypes, and read all their columns in one pass if they fit in memory."""
    wanted = np.zeros(len(D), bool)
    for fold, model in enumerate(models):
        train = np.flatnonzero(fold_of != fold)
        wanted[train[steps_of(model)[0].fix_prototypes(D[train, train], labels[train])]] = True
    fits = len(D) * wanted.sum() * D.dtype.itemsize <= HELD_BYTES
    return Matrix(HeldColumns(D.source, np.flatnonzero(wanted))) if fits else D
