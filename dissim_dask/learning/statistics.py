"""How well labels fit a matrix: silhouette widths and PERMANOVA."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, check_count
from dissim_dask.kernels.jit import kernel
from dissim_dask.learning.partition import Partition
from dissim_dask.learning.reading import check_not_negative
from dissim_dask.learning.within import WithinSquares, compact
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.classes import Classes, classes_of
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.reductions import Product
from dissim_dask.matrix.scan import Reduction, Tile
from dissim_dask.text import table
from dissim_dask.types import Array

SUMS_PER_PASS = 1 << 24
CODES_PER_PASS = 1 << 27
ASYMMETRY = 1e-5
"""The relative difference between a matrix and its transpose that counts as round-off."""
TIE = 1e-11
"""Sums of the same terms in another order differ by less than this, relatively."""


class Silhouette(float):
    """The mean silhouette width as a float, which also holds each object's own in ``widths``."""

    widths: Array

    @property
    def statistic(self) -> float:
        return float(self)


@dataclass(frozen=True, repr=False)
class Permanova:
    statistic: float
    """Pseudo-F."""
    pvalue: float
    pvalue_error: float
    """The standard error that comes from drawing only some of the permutations."""
    r_squared: float
    """The share of the sum of squares that lies between the groups."""
    permutations: int
    objects: int
    groups: int

    def __repr__(self) -> str:
        least = " (the least that this many permutations can give)" * (self.pvalue == 1 / (self.permutations + 1))
        rows = [
            ("objects", f"{self.objects:,} in {self.groups:,} groups"),
            ("pseudo-F", f"{self.statistic:.6g}"),
            ("R squared", f"{self.r_squared:.4f}"),
            ("p-value", f"{self.pvalue:.3g} ± {self.pvalue_error:.2g}{least}"),
            ("permutations", f"{self.permutations:,}"),
        ]
        return table(rows)


def silhouette(D: Any, labels: Any = None) -> Silhouette:
    """The mean over objects of ``(b - a) / max(a, b)``, from -1 to 1. One pass, or more with thousands of groups.

    ``a`` is an object's mean dissimilarity to the others of its group, and ``b`` the least of its means to another
    group. An object alone in its group scores 0. A mapping or a Series of labels joins by id.

    >>> import dissim_dask as dissim
    >>> score = silhouette(dissim.pairwise([[0], [1], [10], [11]]), ["a", "a", "b", "b"])
    >>> round(score, 3), score.widths.round(3)
    (0.9, array([0.905, 0.895, 0.895, 0.905]))
    """
    D, classes = _grouped(D, labels, "silhouette")
    codes, sizes, step = classes.codes, classes.sizes, max(1, SUMS_PER_PASS // len(D))
    own, other = np.zeros(len(D)), np.full(len(D), np.inf)
    for first in range(0, len(sizes), step):
        last = min(first + step, len(sizes))
        (sums,) = D.scan(_GroupSums(codes - first, last - first), name="sum_groups")
        check_not_negative(sums)
        inside = np.flatnonzero((first <= codes) & (codes < last))
        own[inside] = sums[inside, codes[inside] - first] / np.maximum(sizes[codes[inside]] - 1, 1)
        sums[inside, codes[inside] - first] = np.inf
        other = np.minimum(other, (sums / sizes[first:last]).min(axis=1))
    larger = np.maximum(own, other)
    widths = np.divide(other - own, larger, out=np.zeros(len(D)), where=(sizes[codes] > 1) & (larger > 0))
    result = Silhouette(widths.mean())
    result.widths = widths
    return result


def permanova(D: Any, labels: Any = None, permutations: int = 999, seed: int = 0) -> Permanova:
    """Test whether groups differ, by ``F = (between / (g - 1)) / (within / (n - g))`` under shuffled labels.

    ``within`` sums each group's ``d²`` over its size, and ``between`` is the same for one group of all, less
    ``within``. The p-value is ``(1 + shuffles with F as large) / (1 + permutations)``. One pass serves over 100
    million labels, so 999 permutations of 100,000 objects. A mapping or a Series of labels joins by id.

    >>> import dissim_dask as dissim
    >>> D = dissim.pairwise([[0], [1], [10], [11]], ids=["a", "b", "c", "d"])
    >>> permanova(D, {"a": "x", "c": "y", "b": "x", "d": "y"}).statistic
    200.0
    """
    check_count("permutations", permutations, 0)
    D, classes = _grouped(D, labels, "permanova")
    _check_symmetric(D)
    n, groups, codes = len(D), len(classes.sizes), compact(classes.codes)
    rng, step, within, total = np.random.default_rng(seed), max(1, CODES_PER_PASS // codes.nbytes), [], 0.0
    for first in range(0, permutations + 1, step):
        shuffled = np.tile(codes, (min(step, permutations + 1 - first), 1))
        for row in shuffled[0 if first else 1 :]:
            row[:] = codes[rng.permutation(n)]
        as_one = WithinSquares(np.zeros_like(shuffled[:1]), np.array([1 / n]))
        with np.errstate(over="ignore"):
            sums, (total,) = D.scan(WithinSquares(shuffled, 1 / classes.sizes), as_one, name="permute_labels")
        within.extend(sums)
    if not 0 < total < np.inf:
        raise InputError(f"permanova needs a positive, finite sum of squared dissimilarities; got {total:g}")
    observed, between = float(within[0]), float(total - within[0])
    statistic = between * (n - groups) / (observed * (groups - 1)) if observed else np.inf
    pvalue = float(np.mean(np.array(within) <= observed * (1 + TIE))) if permutations else np.nan
    error = (pvalue * (1 - pvalue) / max(permutations, 1)) ** 0.5
    return Permanova(statistic, pvalue, error, between / float(total), int(permutations), n, groups)


def adjusted_rand(first: Array, second: Array) -> float:
    """How far two groupings agree on which pairs belong together: 1 if they are the same, and 0 as by chance.

    scikit-learn has it too, but takes longer to import than 5000 objects take to cluster.
    """
    a, b = Classes.of(first), Classes.of(second)
    groupings = a.sizes, b.sizes, Classes.of(a.codes * len(b.names) + b.codes).sizes, np.array([len(first)])
    in_a, in_b, in_both, pairs = (int(sizes @ (sizes - 1)) for sizes in groupings)
    return (
        1.0
        if in_a == in_b == in_both
        else 2 * (in_both * pairs - in_a * in_b) / ((in_a + in_b) * pairs - 2 * in_a * in_b)
    )


def _grouped(D: Any, labels: Any, what: str) -> tuple[Matrix, Classes]:
    matrix = as_matrix(D)
    matrix.check_square(what, 3)
    classes = classes_of(matrix, labels.labels if isinstance(labels, Partition) else labels, what)
    if len(classes.names) == len(matrix):
        raise InputError(f"{what} needs a group of at least two objects; all {len(matrix)} labels differ")
    return matrix, classes


def _check_symmetric(D: Matrix) -> None:
    if D.symmetric:
        return
    probes = Product(np.random.default_rng(0).standard_normal((len(D), 4)))
    there, back = (side.scan(probes, name="check_symmetry")[0] for side in (D, D.T))
    if np.linalg.norm(there - back) > ASYMMETRY * np.linalg.norm(there):
        raise InputError("permanova needs a symmetric matrix; D.symmetrized() averages this one with its transpose")


@dataclass
class _GroupSums(Reduction):
    """Each row's sum over the columns of each code from 0 to ``count``, self left out."""

    codes: Array
    count: int

    def map(self, tile: Tile) -> Array:
        return self.fold(np.zeros((len(tile.view), self.count)), tile)

    def fold(self, partial: Array, tile: Tile) -> Array:
        _add_by_group(tile.values, self.codes[tile.columns], tile.diagonal, partial)
        return partial


@kernel
def _add_by_group(values: Array, codes: Array, diagonal: bool, sums: Array) -> None:
    # Eight rows at a time, so that neighbouring columns of one group don't wait for each other's sum.
    for first in range(0, len(values), 8):
        for j in range(values.shape[1]):
            if 0 <= codes[j] < sums.shape[1]:
                code = np.uintp(codes[j])
                for i in range(np.uintp(first), np.uintp(min(first + 8, len(values)))):
                    if not (diagonal and i == j):
                        sums[i, code] += values[i, j]
