"""What kind of matrix this is: finite, symmetric, metric, Euclidean."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.scan import Reduction, Tile, scan
from dissim_dask.matrix.summary import Summarize, round_off, why_not_embeddable
from dissim_dask.matrix.views import Asymmetry
from dissim_dask.spectra.inner import InnerSpectrum
from dissim_dask.types import Array, Estimate

ALL_TRIANGLES = 1000
"""Up to this many objects every triple is tested."""
GROUPS, GROUP_SIZE = 20, 100
"""Beyond, all triples within each of these disjoint random groups are."""
_NOT_FINITE, _NEGATIVE, _ZERO, _LARGEST, _DIAGONAL = range(5)


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What needs the same objects on both axes is None, or undefined, for a rectangular matrix."""

    shape: tuple[int, int]
    not_finite: int
    """Entries that are NaN or infinite."""
    negative: int
    duplicates: int
    """Rows with a zero off the diagonal: objects that the measure can't tell from another."""
    largest: float
    asymmetry: float | None
    """The largest ``|d(i, j) - d(j, i)|``."""
    diagonal: float | None
    """The largest ``|d(i, i)|``."""
    triangle_violations: Estimate
    """The share of triples of objects in which a detour is shorter than the direct way."""
    negative_fraction: Estimate
    examples: dict[str, str]
    """For each fault found, the id of a row that has it."""

    def __repr__(self) -> str:
        facts = {
            "not_finite": ("NaN or infinite", f"{self.not_finite:,} entries"),
            "negative": ("negative", f"{self.negative:,} entries"),
            "duplicates": ("duplicates", f"{self.duplicates:,} objects at zero from another"),
            "asymmetry": ("asymmetry", _at_most(self.asymmetry)),
            "diagonal": ("diagonal", _at_most(self.diagonal)),
            "triangles": ("triangle violations", self.triangle_violations),
            "fraction": ("negative fraction", self.negative_fraction),
        }
        lines = [f"{'matrix':19}  {self.shape[0]:,} x {self.shape[1]:,}, entries up to {self.largest:.4g}"]
        for key, (title, text) in facts.items():
            if text is not None:
                lines.append(
                    f"{title:19}  {text}" + (f", as in row {self.examples[key]!r}" if key in self.examples else "")
                )
        return "\n".join(lines)


def _at_most(size: float | None) -> str | None:
    return None if size is None else f"{size:.4g} at most" if size else "0"


def diagnose(D: Any, seed: int = 0) -> Diagnosis:
    """Look for missing and negative entries, duplicates, asymmetry, triangle violations and negative eigenvalues.

    Counts are exact, from one pass. Triangles are sampled beyond 1000 objects, and the negative fraction (the share of
    the eigenvalues' mass that is negative) is estimated beyond 3000, in up to 52 passes.

    >>> round(diagnose([[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]]).negative_fraction.value, 9)
    0.2
    """
    D = as_matrix(D).for_many_passes()
    (rows,) = scan(D.source, _Census(), name="inspect_entries", finite=False)
    by_row = {"not_finite": rows[:, _NOT_FINITE], "negative": rows[:, _NEGATIVE], "duplicates": rows[:, _ZERO] > 0}
    counts = {name: int(values.sum()) for name, values in by_row.items()}
    sizes: dict[str, float | None] = {"asymmetry": None, "diagonal": None}
    triangles = fraction = Estimate.undefined("the rows and the columns are different objects")
    if D.same_objects:
        gaps = rows[:, _LARGEST] * 0 if D.symmetric else _largest_gaps(D)
        by_row |= {"asymmetry": gaps, "diagonal": rows[:, _DIAGONAL]}
        sizes = {name: float(by_row[name].max()) for name in sizes}
        triangles = fraction = Estimate.undefined("some entries are NaN or infinite")
        if not counts["not_finite"]:
            (summary,) = D.scan(Summarize(), name="summarize_rows")
            triangles, fault = _triangles(D, round_off(D, summary), seed), why_not_embeddable(D, summary)
            fraction = Estimate.undefined(fault) if fault else InnerSpectrum(D, summary, seed).negative_fraction()
    return Diagnosis(
        shape=D.shape,
        largest=float(rows[:, _LARGEST].max()),
        triangle_violations=triangles,
        negative_fraction=fraction,
        examples={name: D.source.rows.id(int(values.argmax())) for name, values in by_row.items() if values.any()},
        **counts,  # type: ignore[arg-type]
        **sizes,  # type: ignore[arg-type]
    )


def _largest_gaps(D: Matrix) -> Array:
    return scan(Asymmetry(D.source), _Census(), name="check_symmetry", finite=False)[0][:, _LARGEST]


class _Census(Reduction):
    def map(self, tile: Tile) -> Array:
        found = np.empty((len(tile.view), 5))
        _count(tile.values, tile.diagonal, found)
        return found

    def merge(self, left: Array, right: Array) -> Array:
        return np.hstack([left[:, :_LARGEST] + right[:, :_LARGEST], np.maximum(left, right)[:, _LARGEST:]])


@kernel
def _count(values: Array, diagonal: bool, found: Array) -> None:
    for i in range(len(values)):
        broken = negative = zero = 0
        largest = 0.0
        for value in values[i]:
            finite = abs(value) < np.inf
            broken += not finite
            negative += finite & (value < 0)
            zero += value == 0
            largest = max(largest, value if finite else 0)
        own = values[i, i] if diagonal else np.nan
        found[i] = broken, negative, zero - (own == 0), 0, 0
        found[i, _LARGEST], found[i, _DIAGONAL] = largest, abs(own) if abs(own) < np.inf else 0


def _triangles(D: Matrix, slack: float, seed: int) -> Estimate:
    n = len(D)
    if n < 3:
        return Estimate.undefined("there are fewer than three objects")

    def share(values: Array) -> float:
        values = values.astype(np.float64)
        return _violations(values, np.ascontiguousarray(values.T), slack) / comb(len(values), 3)

    if n <= ALL_TRIANGLES:
        return Estimate(share(D.to_numpy()))
    size = min(GROUP_SIZE, n // GROUPS)
    chosen = np.random.default_rng(seed).choice(n, GROUPS * size, replace=False)
    values = D.block(chosen, chosen)
    shares = np.array([share(values[at : at + size, at : at + size]) for at in range(0, len(chosen), size)])
    one_triple = 1 / (GROUPS * comb(size, 3))  # Seeing none doesn't show that there are none.
    return Estimate(float(shares.mean()), float(np.hypot(shares.std(ddof=1) / GROUPS**0.5, one_triple)))


@kernel
def _violations(there: Array, back: Array, slack: float) -> int:
    count = 0
    for i in range(len(there)):
        for j in range(i):
            ij, ji = there[i, j], there[j, i]
            for k in range(j):
                ik, ki, jk, kj = there[i, k], back[i, k], there[j, k], back[j, k]
                one_way = (ij > ik + kj + slack) | (ik > ij + jk + slack) | (jk > ji + ik + slack)
                count += one_way | (ji > jk + ki + slack) | (ki > kj + ji + slack) | (kj > ki + ij + slack)
    return count
