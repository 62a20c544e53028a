"""Finding the pseudo-Euclidean embedding of a matrix."""

from dataclasses import replace
from functools import partial
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.summary import Summarize, why_not_embeddable
from dissim_dask.spectra.dense import count_for_share
from dissim_dask.spectra.embedding import Embedding
from dissim_dask.spectra.inner import InnerSpectrum
from dissim_dask.types import Array, Estimate

MASS_TOLERANCE = 0.06
"""The mass only scales the shares, for which a standard error of 2% will do."""


def embed(
    D: Any,
    dims: int | float | None,
    axes: str = "magnitude",
    seed: int = 0,
    *,
    correction: str | None = None,
    landmarks: Any = None,
    power: float = 1.0,
) -> Embedding:
    """Place objects in a space with positive and negative axes: ``X = Q sqrt|L|`` for ``-H D² H / 2 = Q L Q'``.

    ``dims`` is a number of axes, a share of the eigenvalues' mass, or None for all; axes of size zero are left out.
    ``axes="positive"`` is classical MDS (PCoA). A ``correction`` makes the space Euclidean: "clip" keeps the positive
    axes, "flip" turns the negative ones, and "lingoes" adds a constant to every d². With ``landmarks`` (a number to
    draw, positions or ids) only they are embedded and the rest are projected, so only D(T, R) is read; ``D`` may be
    just those columns. With ``power`` it embeds ``D ** power``, and ``transform`` applies the power too. A few dozen
    passes at most, for the leading axes of usual data.

    >>> cycle = [[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]]
    >>> embed(cycle, 3).eigenvalues.round(9)
    array([ 2.,  2., -1.])
    """
    D = as_matrix(D) ** power
    check_choice("axes", axes, ("magnitude", "positive"))
    check_choice("correction", correction, (None, "clip", "flip", "lingoes"))
    if landmarks is not None or (not D.same_objects and D.source.columns.given_ids is not None):
        chosen, columns = _landmarks(D, landmarks, seed)
        among = columns[chosen, :]
        if among.shape[0] != among.shape[1]:
            raise InputError(f"landmarks must give the row of each of the {among.shape[1]} columns; got {len(among)}")
        inner = embed(as_matrix(among.to_numpy(), among.ids), dims, axes, seed, correction=correction)
        coordinates = inner._project(columns, inner.projection)
        return replace(inner, coordinates=coordinates, ids=D.ids, labels=D.labels, power=float(power))
    D.check_square("embed, without landmarks,", least=2)
    by_share = isinstance(dims, float | np.floating) and 0 < dims < 1
    if dims is not None and not by_share:
        check_count("dims, unless it is a share between 0 and 1,", dims, 1, len(D))
    D = D.for_many_passes()
    (summary,) = D.scan(Summarize(), name="summarize_rows")
    if fault := why_not_embeddable(D, summary):
        raise InputError(f"{fault}, so it has no embedding; D.symmetrized(zero_diagonal=True) or --symmetrize has one")
    if not summary.size:
        raise InputError("all dissimilarities are zero, so there are no axes")
    spectrum = InnerSpectrum(D, summary, seed)
    spectrum = spectrum.corrected() if correction == "lingoes" else spectrum
    which = "magnitude" if correction == "flip" or (axes, correction) == ("magnitude", None) else "positive"
    count = _count(spectrum, float(dims or 1), which) if by_share else int(dims or len(D))
    values, vectors = spectrum.pairs(count, which)
    sizes = np.abs(vectors)
    vectors = vectors * np.sign(vectors[np.argmax(sizes >= (1 - 1e-4) * sizes.max(axis=0), axis=0), range(len(values))])
    vectors -= vectors.mean(axis=0)
    values = values * summary.unit**2
    projection = -vectors * np.sign(values) / (2 * np.sqrt(np.abs(values)))
    mass = partial(_mass, spectrum)
    return Embedding(
        eigenvalues=np.abs(values) if correction == "flip" else values,
        coordinates=vectors * np.sqrt(np.abs(values)),
        ids=D.ids,
        labels=D.labels,
        reference_ids=D.ids,
        projection=projection,
        offset=-(summary.squares / len(D)) @ projection,
        added=2 * spectrum.shift * summary.unit**2,
        mass_of=mass() if spectrum.is_solved() else mass,
        power=float(power),
    )


def _mass(spectrum: InnerSpectrum) -> Estimate:
    def total(values: Array, counts: Array) -> float:
        return spectrum.trace + 2 * float(np.maximum(-values, 0) @ counts)

    value, error, _ = (
        Estimate(spectrum.trace) if spectrum.shift else spectrum.statistic(total, tolerance=MASS_TOLERANCE)
    )
    return Estimate(value * spectrum.summary.unit**2, error * spectrum.summary.unit**2)


def _count(spectrum: InnerSpectrum, share: float, which: str) -> int:
    """Axes that hold a share of the mass of all that are eligible."""

    def count(values: Array, counts: Array) -> float:
        return count_for_share(np.abs(values) if which == "magnitude" else np.maximum(values, 0), share, counts)

    return max(1, ceil(spectrum.statistic(count).value - 1e-9))


def _landmarks(D: Matrix, landmarks: Any, seed: int) -> tuple[Any, Matrix]:
    """The landmarks' rows, and D(T, R)."""
    if isinstance(landmarks, Integral):
        D.check_square("drawing landmarks")
        check_count("landmarks", landmarks, 2, len(D))
        landmarks = np.sort(np.random.default_rng(seed).choice(len(D), int(landmarks), replace=False))
    chosen = D.source.rows.locate(D.column_ids if landmarks is None else landmarks)
    return chosen, D[:, chosen] if D.same_objects else D
