"""Prototype sets that grow by one object at a time: farthest-first, forward selection, edit-and-condense."""

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.learning.reading import nearest, read, runs, toward
from dissim_dask.matrix.classes import Classes
from dissim_dask.matrix.core import Matrix
from dissim_dask.types import Array

EDITING_NEIGHBORS = 3


class Growth:
    """The chosen objects, and each object's nearest other one among them. ``quotas`` caps each class."""

    def __init__(self, D: Matrix, n: int, codes: Array | None = None, quotas: Array | None = None) -> None:
        self.D, self.n, self.quotas = D, n, quotas
        self.codes = np.zeros(len(D), np.intp) if codes is None else codes
        self.chosen: list[int] = []
        self.open = np.ones(len(D), bool) if quotas is None else quotas[self.codes] > 0
        self.gaps = np.full(len(D), np.inf, D.dtype)
        self.guesses = np.full(len(D), -1)
        """The class of each object's nearest prototype."""

    @property
    def full(self) -> bool:
        return len(self.chosen) >= self.n

    def add(self, new: int) -> None:
        column, code = toward(self.D, new), self.codes[new]
        nearer = column < self.gaps
        nearer[new] = False
        self.gaps[nearer], self.guesses[nearer] = column[nearer], code
        self.chosen.append(int(new))
        self.open[new] = False
        if self.quotas is not None and (self.codes[self.chosen] == code).sum() == self.quotas[code]:
            self.open[self.codes == code] = False

    def add_farthest(self, among: Array) -> None:
        candidates = np.flatnonzero(among)
        self.add(candidates[self.gaps[candidates].argmax()])


def farthest_first(D: Matrix, n: int, rng: np.random.Generator) -> Array:
    """A random object, then always the one farthest from those chosen. Reads n columns."""
    growth = Growth(D, n)
    growth.add(int(rng.integers(len(D))))
    while not growth.full:
        growth.add_farthest(growth.open)
    return np.array(growth.chosen)


def forward(D: Matrix, n: int, classes: Classes, quotas: Array | None) -> Array:
    """Always the object that most lowers the leave-one-out 1-NN error; of equals, the farthest from those chosen.

    Only the rows that a new prototype takes over change any candidate's merit, so only those are read again.
    """
    growth, merits = Growth(D, n, classes.codes, quotas), np.zeros(len(D), np.int64)
    gaps, guesses = np.full_like(growth.gaps, -np.inf), growth.guesses.copy()
    while not growth.full:
        for rows in runs(D, np.flatnonzero(growth.gaps != gaps)):
            values = read(D, rows)
            _credit(values, rows, classes.codes, gaps, guesses, -1, merits)
            _credit(values, rows, classes.codes, growth.gaps, growth.guesses, 1, merits)
        gaps, guesses = growth.gaps.copy(), growth.guesses.copy()
        growth.add_farthest(growth.open & (merits == merits[growth.open].max()))
    return np.array(growth.chosen)


@kernel
def _credit(values: Array, rows: Array, codes: Array, gaps: Array, guesses: Array, sign: int, merits: Array) -> None:
    """Add to each candidate's merit the errors in these rows that it would mend, less those it would make."""
    for at, i in enumerate(rows):
        code, gap, own, right = codes[i], gaps[i], merits[i], np.int64(guesses[i] == codes[i])
        for j in range(values.shape[1]):
            merits[j] += sign * (values[at, j] < gap) * (np.int64(codes[j] == code) - right)
        merits[i] = own


def edit_and_condense(
    D: Matrix, n: int | None, classes: Classes, quotas: Array | None, rng: np.random.Generator
) -> Array:
    """Drop the objects that their neighbours outvote, then keep of the rest those that 1-NN gets wrong so far.

    It stops at ``n``, and makes up a shortfall farthest-first. Without ``n`` it keeps just what condensing needs.
    """
    codes, k = classes.codes, min(EDITING_NEIGHBORS, len(D) - 1)
    _, neighbors = nearest(D, k)
    kept = 2 * (codes[neighbors] == codes[:, None]).sum(axis=1) >= k
    kept |= ~np.isin(codes, codes[kept])  # A class that editing would empty stays whole.
    growth, order = Growth(D, n or len(D), codes, quotas), rng.permutation(len(D))
    while not growth.full:
        wrong = (kept & growth.open & (growth.guesses != codes))[order]
        if wrong.any():
            first = wrong.argmax()
            growth.add(order[first])
            order = np.roll(order, -first - 1)
        elif n is None:
            break
        else:
            growth.add_farthest(growth.open & kept if (growth.open & kept).any() else growth.open)
    return np.array(growth.chosen)
