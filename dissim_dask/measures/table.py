"""The measures by name."""

from typing import Any

from dissim_dask.errors import InputError, check_choice
from dissim_dask.measures.base import Measure
from dissim_dask.measures.edits import Levenshtein, VectorEdit
from dissim_dask.measures.hausdorff import Hausdorff, ModifiedHausdorff
from dissim_dask.measures.procrustes import Procrustes
from dissim_dask.measures.vectors import Euclidean, SquaredEuclidean
from dissim_dask.measures.warping import Dtw

MEASURES: dict[str, type[Measure]] = {
    measure.name: measure
    for measure in (
        Euclidean,
        SquaredEuclidean,
        Hausdorff,
        ModifiedHausdorff,
        Procrustes,
        VectorEdit,
        Levenshtein,
        Dtw,
    )
}


def make_measure(measure: Any, parameters: dict[str, Any]) -> Measure:
    """The measure that a name or an instance stands for."""
    if isinstance(measure, Measure):
        if parameters:
            raise InputError(f"give parameters to the measure itself, not beside it; got {', '.join(parameters)}")
        return measure
    check_choice("measure", measure, MEASURES)
    allowed = MEASURES[measure].parameter_names()
    if unknown := [name for name in parameters if name not in allowed]:
        raise InputError(f"{measure} has no parameter {unknown[0]!r}; it takes {', '.join(allowed) or 'none'}")
    return MEASURES[measure](**parameters)
