"""The criteria over growing samples."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dissim_dask.criteria.assess import EXACT_LIMIT, evaluate, named
from dissim_dask.criteria.facts import Settings
from dissim_dask.errors import InputError, check_count
from dissim_dask.execution.tasks import Placement, Tasks
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.classes import Classes
from dissim_dask.matrix.core import Matrix
from dissim_dask.types import Array, Estimate

if TYPE_CHECKING:
    import xarray

UNION = "all"
"""The class that stands for all classes together."""
FULLY_REPEATED = 1000
"""Larger default sizes get fewer repeats, down to two: their criteria hardly vary, and cost far more."""
MOST_CELLS = 1_000_000

Found = dict[str, Estimate]


def sampling_curves(
    D: Any,
    sizes: Iterable[int] | None = None,
    repeats: int = 20,
    seed: int = 0,
    *,
    by_class: bool = False,
    criteria: str | Iterable[str] | None = None,
    **settings: Any,
) -> "xarray.Dataset":
    """``assess`` on random samples, over (sample_size, repeat). ``settings`` are ``assess``'s.

    The default ``sizes`` halve from all objects down to 5, and those above 1000 get fewer repeats; the rest are NaN.
    ``by_class`` adds the dimension ``class``: each label, and "all" for their union. A class is NaN at sizes that
    aren't its own, or that exceed it.

    >>> import dissim_dask as dissim
    >>> D = dissim.pairwise(np.random.default_rng(0).normal(size=(40, 2)))
    >>> dict(sampling_curves(D, repeats=3).sizes)
    {'sample_size': 4, 'repeat': 3}
    """
    import xarray

    D, asked = as_matrix(D), Settings(named(criteria), **settings)
    D.check_square("sampling_curves", least=3)
    check_count("repeats", repeats, 1, 10_000)
    given = None if sizes is None else list(sizes)
    for size in given or []:
        check_count("each sample size", size, 3, len(D))
    if given == []:
        raise InputError("sizes must hold at least one sample size")
    if by_class and D.labels is None:
        raise InputError("curves by class need labels, and the matrix has none")
    classes = class_members(D.labels) if by_class else {UNION: np.arange(len(D))}
    plans = {name: _plan(len(members), given, repeats) for name, members in classes.items()}
    axis = sorted({size for plan in plans.values() for size in plan})
    if (cells := len(classes) * len(axis) * repeats) > MOST_CELLS:
        raise InputError(f"{len(classes)} classes make {cells:,} cells, over the limit of {MOST_CELLS:,}")
    values = np.full((len(asked.criteria), 2, len(classes), len(axis), repeats), np.nan)
    reasons: dict[str, str] = {}
    D = D.for_many_passes() if given is None or repeats * sum(size**2 for size in given) > len(D) ** 2 else D
    for c, (name, members) in enumerate(classes.items()):
        sample = D if len(members) == len(D) else D[members, members]
        for (size, repeat), found in _run(sample, plans[name], asked, seed):
            target = slice(None) if size == len(members) else slice(repeat, repeat + 1)  # There is one whole sample.
            values[:, :, c, axis.index(size), target] = np.array([each[:2] for each in found.values()])[..., None]
            reasons |= {criterion: each.reason for criterion, each in found.items() if each.reason}
    dims, variables = ("class", "sample_size", "repeat"), {}
    for name, (value, error) in zip(asked.criteria, values):
        variables[name] = dims, value, {"reason": reasons[name]} if name in reasons else {}
        variables[f"{name}_error"] = dims, error, {}
    coords = {"class": list(classes), "sample_size": axis, "repeat": range(repeats)}
    curves = xarray.Dataset(variables, coords | {"objects": ("class", [len(each) for each in classes.values()])})
    return curves if by_class else curves.isel({"class": 0}).drop_vars("class")


def _plan(n: int, sizes: list[int] | None, repeats: int) -> dict[int, int]:
    """How many samples to draw of each size."""
    if sizes is not None:
        return {int(size): 1 if size == n else repeats for size in sorted(sizes) if size <= n}
    halves = sorted({round(n / 2**k) for k in range(n.bit_length()) if round(n / 2**k) >= (5 if k else 3)})
    return {
        size: 1 if size == n else min(repeats, max(2, int(repeats * (FULLY_REPEATED / size) ** 2))) for size in halves
    }


def _run(D: Matrix, plan: dict[int, int], settings: Settings, seed: int) -> Iterable[tuple[tuple[int, int], Found]]:
    """Small samples run side by side, each inside one task. Large ones run in turn, and spread their tiles."""
    cells = [(size, repeat) for size, times in plan.items() for repeat in range(times)]
    small = [cell for cell in cells if cell[0] <= EXACT_LIMIT // 2]
    if sum(size**2 for size, _ in small) > len(D) ** 2:
        D = D.for_many_passes()
    D.source.ready()
    batches = [small[start :: max(16, len(small) // 8)] for start in range(min(len(small), max(16, len(small) // 8)))]
    weights = [sum((size + 100.0) ** 3 for size, _ in batch) for batch in batches]
    placement = Placement.DRIVER if len(D) < 200 else D.source.placement
    for position, found in Tasks(
        "assess_samples", _assess, (D, settings, seed), batches, weights, placement
    ).as_completed():
        yield from zip(batches[position], found)
    yield from zip(cells[len(small) :], _assess(D, settings, seed, cells[len(small) :]))


def _assess(D: Matrix, settings: Settings, seed: int, cells: list[tuple[int, int]]) -> list[Found]:
    found = []
    for size, repeat in cells:
        if size == len(D):
            found.append(evaluate(D, settings, seed))
        else:
            rng = np.random.default_rng([seed, size, repeat])
            chosen = draw([np.arange(len(D))], size, rng)
            found.append(evaluate(D[chosen, chosen], settings, rng))
    return found


def class_members(labels: Any) -> dict[str, Array]:
    """The positions of each class by its name, then of their union if there are several."""
    found = Classes.of(labels)
    classes = dict(zip(map(str, found.names.tolist()), found.members()))
    if len(classes) > 1 and UNION in classes:
        raise InputError(f"a class is named {UNION!r}, which stands for the union of all classes; rename it")
    return classes | {UNION: np.arange(len(labels))} if len(classes) > 1 else classes


def draw(groups: list[Array], size: int, rng: np.random.Generator) -> Array:
    """A sample without replacement, in order, with as equal a number from each group as their sizes allow."""
    if size > (available := sum(map(len, groups))):
        raise InputError(f"a sample of {size} can't be drawn from {available} objects")
    turns = np.concatenate([rng.permutation(len(group)) + rng.random() for group in groups])
    return np.sort(np.concatenate(groups)[np.argpartition(turns, size - 1)[:size]])
