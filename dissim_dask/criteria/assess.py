"""The six criteria of one matrix."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from dissim_dask.criteria.estimated import Estimated
from dissim_dask.criteria.exact import SHARED_SIZE, Exact
from dissim_dask.criteria.facts import CRITERIA, Facts, Settings
from dissim_dask.execution.memory import check_memory
from dissim_dask.execution.tasks import call, inside_task
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.summary import Summary
from dissim_dask.types import Estimate

if TYPE_CHECKING:
    import xarray

EXACT_LIMIT = 6000
"""``method="auto"`` is exact up to this many objects."""


def assess(
    D: Any,
    criteria: str | Iterable[str] | None = None,
    method: str = "auto",
    seed: int = 0,
    *,
    tolerance: float = Settings.tolerance,
    pca_share: float = Settings.pca_share,
    intrinsic_share: float = Settings.intrinsic_share,
) -> "xarray.Dataset":
    """Duin and Pekalska's criteria for how well a sample covers its class, each with ``<name>_error``.

    The error is a standard error, and 0 for an exact value. ``method`` is "exact", "estimate", or "auto": exact up to
    6000 objects. Estimates aim at ``tolerance`` relative to the value (7.5 times that for the rank), in at most 60
    passes by default; skewness and compactness are always exact, from one pass. A criterion that is undefined is NaN,
    and its attribute ``reason`` says why.

    >>> import dissim_dask as dissim
    >>> round(float(assess(dissim.pairwise([[0], [1], [5]])).compactness), 3)
    3.5
    """
    found = evaluate(as_matrix(D), Settings(named(criteria), method, tolerance, pca_share, intrinsic_share), seed)
    blank, numbers = _blank(tuple(found)), (np.array(number) for each in found.values() for number in each[:2])
    dataset = blank.copy(data=dict(zip(blank.variables, numbers)))
    for name, each in found.items():
        if each.reason:
            dataset[name].attrs["reason"] = each.reason
    return dataset


@lru_cache
def _blank(names: tuple[str, ...]) -> "xarray.Dataset":
    """Building a Dataset takes a quarter of a small matrix's time, and copying one much less."""
    import xarray

    return xarray.Dataset({name + suffix: np.nan for name in names for suffix in ("", "_error")})


def named(criteria: str | Iterable[str] | None) -> tuple[str, ...]:
    return CRITERIA if criteria is None else (criteria,) if isinstance(criteria, str) else tuple(criteria)


def evaluate(D: Matrix, settings: Settings, seed: int | np.random.Generator) -> dict[str, Estimate]:
    D.check_square("assess", least=3)
    if len(D) < SHARED_SIZE and not inside_task():  # As one task it starts no threads, and limits BLAS once.
        return call(evaluate, D.load(), settings, seed)
    n, costly = len(D), [name for name in settings.criteria if name not in _CHEAP]
    exact = settings.method == "exact" or (settings.method == "auto" and n <= EXACT_LIMIT)
    if costly and exact:
        check_memory(6 * n * n * D.dtype.itemsize, f"assessing {n} objects exactly", "use method='estimate'")
        D = D.load()
    facts = Facts(D.for_many_passes() if costly else D, settings, seed)
    found = {name: Estimate.undefined(reason) for name in settings.criteria if (reason := facts.why_undefined(name))}
    found |= {name: _CHEAP[name](facts.summary) for name in settings.criteria if name in _CHEAP and name not in found}
    if costly := [name for name in costly if name not in found]:
        found |= (Exact if exact else Estimated)(facts).compute(costly)
    return {name: found[name] for name in settings.criteria}


def _skewness(rows: Summary) -> Estimate:
    mean, count = rows.mean.mean(), rows.count[0]
    gaps = rows.mean - mean
    variance = (rows.second / count + gaps**2).mean()
    if variance <= (4e-16 * mean) ** 2:
        return Estimate.undefined("all dissimilarities are equal")
    return Estimate(float(((rows.third + 3 * gaps * rows.second) / count + gaps**3).mean() / variance**1.5))


def _compactness(rows: Summary) -> Estimate:
    n = len(rows.mean)
    return Estimate(float((n - 2) * rows.squares.sum() / (2 * n * (n - 1) ** 2)))


_CHEAP = {"skewness": _skewness, "compactness": _compactness}
