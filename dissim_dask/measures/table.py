"""The measures by name."""

from difflib import get_close_matches
from typing import Any

from dissim_dask.errors import InputError
from dissim_dask.measures import angles, edits, hausdorff, histograms, linear, mismatches, standardized, vectors
from dissim_dask.measures.base import Measure
from dissim_dask.measures.functions import from_function
from dissim_dask.measures.imports import find
from dissim_dask.measures.procrustes import Procrustes
from dissim_dask.measures.warping import Dtw

MEASURES: dict[str, type[Measure]] = {
    measure.name: measure
    for measure in (
        vectors.Euclidean,
        vectors.SquaredEuclidean,
        vectors.Cityblock,
        vectors.Minkowski,
        vectors.Chebyshev,
        angles.Cosine,
        angles.Correlation,
        standardized.StandardizedEuclidean,
        standardized.Mahalanobis,
        vectors.BrayCurtis,
        vectors.Canberra,
        mismatches.Hamming,
        mismatches.Jaccard,
        histograms.JensenShannon,
        histograms.SymmetricKl,
        histograms.ChiSquare,
        histograms.Hellinger,
        linear.Cumulative,
        linear.Derivative,
        angles.SpectralAngle,
        hausdorff.Hausdorff,
        hausdorff.ModifiedHausdorff,
        Procrustes,
        edits.VectorEdit,
        edits.Levenshtein,
        Dtw,
    )
}

_OTHER_NAMES = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean", "edit": "levenshtein"}


def make_measure(measure: Any, parameters: dict[str, Any] | None = None) -> Measure:
    """The measure that a name, ``"module:function"``, a function, a ``Measure`` or its class stands for.

    ``make_measure(m.name, m.parameters())`` rebuilds ``m``, with whatever it has been fitted to.

    >>> make_measure("minkowski", {"p": 3})
    Minkowski(p=3)
    """
    parameters, reference, folder = parameters or {}, "", None
    if isinstance(measure, str) and ":" in measure:
        reference, (measure, folder) = measure, find(measure)
    elif isinstance(measure, str):
        measure = measure_class(measure)
    if isinstance(measure, Measure):
        if parameters:
            raise InputError(f"give parameters to the measure itself, not beside it; got {', '.join(parameters)}")
        return measure
    if isinstance(measure, type) and issubclass(measure, Measure):
        allowed = measure.parameter_names()
        if unknown := [name for name in parameters if name not in allowed]:
            raise InputError(f"{measure.name} has no parameter {unknown[0]!r}; it takes {', '.join(allowed) or 'none'}")
        return measure(**parameters)
    if not callable(measure):
        raise InputError(f"measure must be a name, a function or a Measure; got {reference or measure!r}")
    return from_function(measure, parameters, reference, folder)


def measure_class(name: str) -> type[Measure]:
    if name not in MEASURES:
        close = [_OTHER_NAMES[name]] if name in _OTHER_NAMES else get_close_matches(name.lower(), MEASURES, 1)
        hint = f". Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"measure must be one of {', '.join(MEASURES)}, or module:function; got {name!r}{hint}")
    return MEASURES[name]
