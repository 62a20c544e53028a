"""The cheap pass: each row's moments and extremes, and whether the matrix can be embedded."""

from dataclasses import dataclass
from math import frexp

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.kernels.jit import inlined, kernel, summing_kernel
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.scan import Reduction, Tile
from dissim_dask.matrix.views import Asymmetry
from dissim_dask.types import Array

_COUNT, _MEAN, _SECOND, _THIRD, _DIAGONAL = range(5)


@dataclass(frozen=True)
class Summary:
    """For each row, over its entries off the diagonal: their number, mean, and sums of central squares and cubes."""

    count: Array
    mean: Array
    second: Array
    third: Array
    diagonal: Array

    @cached_property
    def squares(self) -> Array:
        """Each row's sum of squares off the diagonal."""
        return self.second + self.count * self.mean**2

    @cached_property
    def size(self) -> float:
        """The largest root mean square of a row: the scale that round-off is judged by."""
        return float(np.sqrt(((self.squares + self.diagonal**2) / (self.count + 1)).max()))

    @property
    def unit(self) -> float:
        """A power of two near ``size``. Dividing by it is exact, and keeps squares within float32's range."""
        return 2.0 ** frexp(self.size)[1]

    def whole_rows(self) -> tuple[Array, Array]:
        """Each row's mean and sum of central squares, with its diagonal entry."""
        gap = self.diagonal - self.mean
        return self.mean + gap / (self.count + 1), self.second + gap**2 * self.count / (self.count + 1)


class Summarize(Reduction):
    """Central moments are merged, since sums of raw powers cancel."""

    def map(self, tile: Tile) -> Array:
        return self.fold(np.zeros((len(tile.view), 5)), tile)

    def fold(self, partial: Array, tile: Tile) -> Array:
        _fold_moments(tile.values, tile.diagonal, partial)
        return partial

    def merge(self, left: Array, right: Array) -> Array:
        _merge_moments(left, right)
        return left

    def finish(self, bands: list[Array]) -> Summary:
        return Summary(*np.ascontiguousarray(np.concatenate(bands).T))


@inlined
def _join(into: Array, count: float, mean: float, second: float, third: float) -> None:
    """Pébay's update of central moments."""
    old, gap = into[_COUNT], mean - into[_MEAN]
    total = old + count
    if count:
        share = gap / total
        into[_THIRD] += third + old * count * (old - count) * share * share * gap
        into[_THIRD] += 3 * share * (old * second - count * into[_SECOND])
        into[_SECOND] += second + old * count * share * gap
        into[_MEAN] += count * share if old else gap
        into[_COUNT] = total


@summing_kernel
def _fold_moments(values: Array, diagonal: bool, moments: Array) -> None:
    width = values.shape[1]
    for i in range(len(values)):
        row, own, count = values[i], i if diagonal else -1, width - diagonal
        total = second = third = 0.0
        for j in range(width):
            total += np.float64(row[j]) if j != own else 0.0
        mean = total / count
        for j in range(width):
            gap = row[j] - mean if j != own else 0.0
            second += gap * gap
            third += gap * gap * gap
        _join(moments[i], count, mean, second, third)
        if diagonal:
            moments[i, _DIAGONAL] = row[i]


@kernel
def _merge_moments(left: Array, right: Array) -> None:
    for i in range(len(left)):
        _join(left[i], right[i, _COUNT], right[i, _MEAN], right[i, _SECOND], right[i, _THIRD])
        left[i, _DIAGONAL] += right[i, _DIAGONAL]


class Largest(Reduction):
    """Each row's largest entry."""

    def map(self, tile: Tile) -> Array:
        return tile.view.max(axis=1)

    def merge(self, left: Array, right: Array) -> Array:
        return np.maximum(left, right)


def round_off(D: Matrix, summary: Summary) -> float:
    """Entries that differ by no more than this are equal."""
    return summary.size * (1e-5 if D.dtype == np.float32 else 1e-6)


def why_not_embeddable(D: Matrix, summary: Summary) -> str:
    """What keeps a square matrix from being symmetric with a zero diagonal, up to round-off; empty if nothing does."""
    slack, faults = round_off(D, summary), []
    if not D.symmetric:
        (gaps,) = Matrix(Asymmetry(D.source)).scan(Largest(), name="check_symmetry")
        if gaps.max() > slack:
            faults.append(f"is asymmetric (by {gaps.max():.3g} in row {D.source.rows.id(gaps.argmax())!r})")
    worst = int(np.abs(summary.diagonal).argmax())
    if abs(summary.diagonal[worst]) > slack:
        faults.append(f"has a non-zero diagonal ({summary.diagonal[worst]:.3g} at {D.source.rows.id(worst)!r})")
    return f"the matrix {' and '.join(faults)}" if faults else ""
