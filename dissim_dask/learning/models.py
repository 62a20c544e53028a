"""Saving fitted estimators as Zarr groups of arrays and JSON. Loading one runs no code of the file's choosing."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
import xarray
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from dissim_dask.errors import InputError, StoreError
from dissim_dask.learning.classifiers import NearestNeighborClassifier, SpaceClassifier
from dissim_dask.learning.discriminants import FisherClassifier, NearestPointClassifier, NormalClassifier
from dissim_dask.learning.estimator import PRECOMPUTED
from dissim_dask.learning.novelty import NoveltyDetector
from dissim_dask.learning.spaces import SPACES
from dissim_dask.matrix.store.groups import load_dataset, save_dataset
from dissim_dask.measures.base import Measure
from dissim_dask.measures.table import MEASURES, make_measure
from dissim_dask.spectra.embedding import Embedding
from dissim_dask.types import Array, Location

KIND = "model"
_ESTIMATORS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *SPACES.values(),
        *(NormalClassifier, FisherClassifier, NearestPointClassifier),
        *(NearestNeighborClassifier, NoveltyDetector, Pipeline, SpaceClassifier),
    )
}


class OwnMeasureError(InputError):
    """A saved model needs a measure that only its user can supply."""


def save_model(model: Any, location: Location, overwrite: bool = False) -> None:
    """Write a fitted space, classifier or novelty detector of this package, or a Pipeline of them, without pickle.

    A model that takes objects keeps its prototypes and its fitted measure, so nothing else is needed to predict. A
    measure of your own is not saved: give it to ``load_model``.

    >>> import tempfile
    >>> import dissim_dask as dissim
    >>> model = dissim.make_classifier("knn", measure="euclidean").fit([[0], [9]], ["low", "high"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.zarr")
    ...     load_model(f"{folder}/model.zarr").predict([[7]]).tolist()
    ['high']
    """
    model = getattr(model, "best_estimator_", model)
    try:
        check_is_fitted(model)
    except (NotFittedError, TypeError):
        raise InputError(f"save_model needs a fitted estimator; this {type(model).__name__} isn't one") from None
    arrays: dict[str, Any] = {}
    description = json.dumps(_encode(model, arrays))
    save_dataset(xarray.Dataset(arrays, attrs={"model": description}), location, KIND, overwrite=overwrite)


def load_model(location: Location, measure: Any = None) -> Any:
    """The estimator that ``save_model`` wrote. ``measure`` is needed only if it was a function or class of your own."""
    decoder = _Decoder(load_dataset(location, KIND), measure)
    try:
        model = decoder.decode(json.loads(decoder.dataset.attrs["model"]))
    except (KeyError, TypeError, IndexError, json.JSONDecodeError) as error:
        raise StoreError(f"{location} holds a model that this release can't read: {error!r}") from None
    if measure is not None and not decoder.used_measure:
        raise InputError(f"{location} needs no measure: it has its own, or takes dissimilarities")
    return model


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """JSON for a value: itself if it is plain, and otherwise ``{kind: contents}``. Numbers in bulk go to ``arrays``."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biufc" or not value.size or not value.ndim:
            return {"items": [each(value.ravel()), value.dtype.str, value.shape]}
        name = f"array_{len(arrays)}"
        arrays[name] = [f"{name}_{axis}" for axis in range(value.ndim)], np.asarray(value)
        return {"array": name}
    if isinstance(value, list) and value and all(_is_like(item, value[0]) for item in value):
        joined = np.concatenate([item.ravel() for item in value])
        return {"ragged": [_encode(joined, arrays), [item.shape for item in value]]}
    if isinstance(value, list | tuple | range):
        return {"tuple" if isinstance(value, tuple) else "list": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(pair) for pair in value.items()]}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if scipy.sparse.issparse(value):
        rows = value.tocsr()
        return {"sparse": each([(rows.data, rows.indices, rows.indptr), rows.shape])}
    if isinstance(value, np.random.RandomState):
        return None  # It has done its work.
    if isinstance(value, Measure) and MEASURES.get(value.name) is type(value):
        return {"measure": each([value.name, value.parameters()])}
    if isinstance(value, Measure) or callable(value):
        return {"own_measure": isinstance(value, Measure)}
    if isinstance(value, Embedding):
        return {"embedding": _encode(value.to_dataset().to_dict(data="array"), arrays)}
    if _ESTIMATORS.get(type(value).__name__) is type(value):
        learnt = {name: item for name, item in vars(value).items() if _is_learnt(name)}
        return {"estimator": each([type(value).__name__, value.get_params(deep=False), learnt])}
    raise InputError(f"a {type(value).__name__} can't be saved without pickle; only this package's estimators can")


def _is_like(item: Any, first: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype == first.dtype


def _is_learnt(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


class _Decoder:
    """One method for each kind that ``_encode`` writes."""

    def __init__(self, dataset: xarray.Dataset, measure: Any) -> None:
        self.dataset, self.measure, self.used_measure = dataset, measure, False
        self.parameters: dict[str, Any] = {}

    def decode(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        ((kind, contents),) = value.items()
        readers: dict[str, Callable[[Any], Any]] = {
            "array": lambda name: self.dataset[name].values,
            "items": lambda parts: self._items(*parts),
            "ragged": lambda parts: _split(self.decode(parts[0]), parts[1]),
            "list": self._each,
            "tuple": lambda items: tuple(self._each(items)),
            "dict": lambda pairs: dict(map(self._each, pairs)),
            "bytes": bytes.fromhex,
            "sparse": lambda parts: scipy.sparse.csr_array(*self._each(parts)),
            "measure": lambda parts: self._measure(*self._each(parts)),
            "own_measure": self._own_measure,
            "embedding": lambda parts: Embedding.from_dataset(xarray.Dataset.from_dict(self.decode(parts))),
            "estimator": lambda parts: self._estimator(*parts),
        }
        return readers[kind](contents)

    def _each(self, items: list[Any]) -> list[Any]:
        return [self.decode(item) for item in items]

    def _items(self, items: list[Any], dtype: str, shape: list[int]) -> Array:
        values = np.empty(len(items), dtype)
        for position, item in enumerate(self._each(items)):
            values[position] = item
        return values.reshape(shape)

    def _measure(self, name: str, parameters: dict[str, Any]) -> Measure:
        if name not in MEASURES:  # Any other name could be a module to import.
            raise KeyError(name)
        return make_measure(name, parameters)

    def _own_measure(self, as_measure: bool) -> Any:
        if self.measure is None:
            raise OwnMeasureError(
                "this model compares objects by a measure of your own, which is not saved; name it again"
            )
        self.used_measure = True
        return make_measure(self.measure, self.parameters) if as_measure else self.measure

    def _estimator(self, name: str, parameters: Any, learnt: Any) -> Any:
        estimator = _ESTIMATORS[name](**self.decode(parameters))
        if isinstance(named := getattr(estimator, "measure", None), str) and named not in (*MEASURES, PRECOMPUTED):
            estimator.measure = self._own_measure(False)  # Fitting again would import what the file names.
        self.parameters = getattr(estimator, "measure_params", None) or {}
        vars(estimator).update((key, item) for key, item in self.decode(learnt).items() if _is_learnt(key))
        return estimator


def _split(joined: Array, shapes: list[list[int]]) -> list[Array]:
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
    return [part.reshape(shape) for part, shape in zip(np.split(joined, ends[:-1]), shapes)]
