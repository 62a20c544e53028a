"""Block Lanczos with full reorthogonalisation, and the eigensolver built on it."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from dissim_dask.errors import DissimError
from dissim_dask.execution.memory import check_memory
from dissim_dask.execution.tasks import on_cores
from dissim_dask.matrix.scan import Rider
from dissim_dask.ranges import slices
from dissim_dask.spectra.operators import Operator
from dissim_dask.types import Array

MAX_STEPS = 400
"""Products after which the eigensolver gives up."""
OBJECTS_AT_ONCE = 6000


class Ritz(NamedTuple):
    """Approximate eigenpairs, least value first. ``vectors`` are columns of coefficients in the basis."""

    values: Array
    vectors: Array
    residuals: Array


class Krylov:
    """An orthonormal basis that grows by one block per product, and the operator projected onto it.

    It starts from random directions, so a block of b finds an eigenvalue up to b times.
    """

    def __init__(self, n: int, width: int, blocks: int, dtype: Any, rng: np.random.Generator) -> None:
        self.n, self.width, self.rng = n, min(width, n), rng
        room = min(n, self.width * blocks)
        check_memory((n + 8 * room) * room * np.dtype(dtype).itemsize, "the solver's basis", "ask for less")
        self._basis, self._projected = np.empty((room, n), dtype), np.zeros((room, room))
        self.size = 0
        self._block = np.linalg.qr(rng.standard_normal((n, self.width)))[0].astype(dtype)
        self._remainders: dict[int, Array] = {}

    @property
    def spans_all(self) -> bool:
        return self.size == self.n

    @property
    def has_room(self) -> bool:
        return not self.spans_all and self.size + self._block.shape[1] <= len(self._basis)

    def step(self, operator: Operator) -> Rider:
        product = (yield from operator(self._block)).astype(self._basis.dtype)
        start, self.size = self.size, self.size + self._block.shape[1]
        self._basis[start : self.size] = self._block.T
        basis, noise = self._basis[: self.size], np.finfo(product.dtype).eps * np.linalg.norm(product)
        self._projected[start : self.size, : self.size] = _take_out(basis, product).T
        self._block = self._next_block(product, basis, noise)
        self._remainders[self.size] = self._block.T @ product

    def _next_block(self, remainder: Array, basis: Array, noise: float) -> Array:
        """Orthonormal directions for what a product adds to the basis. Random ones fill in for what low rank lacks."""
        directions, sizes, _ = np.linalg.svd(remainder, full_matrices=False)
        width = min(self.width, self.n - self.size)
        directions, lost = directions[:, :width], sizes[:width] <= 10 * noise
        directions[:, lost] = self.rng.standard_normal((self.n, np.count_nonzero(lost)))
        for _ in range(1 + lost.any()):
            _take_out(basis, directions)
            wide = directions.astype(np.float64, copy=False)
            directions = (wide @ np.linalg.inv(np.linalg.cholesky(wide.T @ wide)).T).astype(basis.dtype, copy=False)
        return directions

    def ritz(self, size: int | None = None) -> Ritz:
        """From the whole basis, or from what it was at an earlier ``size``."""
        size = size or self.size
        values, vectors = np.linalg.eigh(self._projected[:size, :size])
        remainder = self._remainders[size]
        return Ritz(values, vectors, np.linalg.norm(remainder @ vectors[size - remainder.shape[1] :], axis=0))

    def expand(self, coefficients: Array) -> Array:
        """Ritz vectors in full, as rows."""
        return coefficients.T.astype(self._basis.dtype) @ self._basis[: self.size]

    def restart(self, ritz: Ritz, kept: Array) -> None:
        """Shrink the basis to some Ritz vectors. The next block stays, so no progress on them is lost."""
        self._basis[: len(kept)] = self.expand(ritz.vectors[:, kept])
        self.size = len(kept)
        self._projected[: self.size, : self.size] = np.diag(ritz.values[kept])


def _take_out(basis: Array, vectors: Array) -> Array:
    """Remove from columns their parts along the basis' rows, and return the coefficients."""
    parts = slices(len(vectors), OBJECTS_AT_ONCE)
    overlap = reduce(np.add, on_cores(lambda part: basis[:, part] @ vectors[part], parts))
    for part, along in zip(parts, on_cores(lambda part: basis[:, part].T @ overlap, parts)):
        vectors[part] -= along
    return overlap


def ranked(values: Array, which: str) -> Array:
    """Positions by "magnitude", or from the "positive" or the "negative" end. Positive wins a tie in magnitude."""
    if which == "magnitude":
        return np.argsort(-np.abs(values) * np.where(values < 0, 1 - 1e-12, 1), kind="stable")
    return np.argsort(-values if which == "positive" else values, kind="stable")


def extreme_pairs(operator: Operator, n: int, count: int, which: str, dtype: Any, rng: np.random.Generator) -> Rider:
    """The first ``count`` eigenvalues as ``ranked``, their vectors as columns, and the largest magnitude of any.

    The block is wider than ``count``, so repeated eigenvalues come out as often as they occur.
    """
    width, blocks = -(-(count + 4) // 8) * 8, 24 if count <= 24 else 12 if count <= 100 else 6
    space, eps = Krylov(n, width, blocks, dtype, rng), np.finfo(dtype).eps
    for step in range(MAX_STEPS):
        yield from space.step(operator)
        ritz = space.ritz()
        order, largest = ranked(ritz.values, which), np.abs(ritz.values).max()
        wanted = order[:count]
        allowed = max(1e-7, 100 * eps) * np.abs(ritz.values[wanted]) + max(1e-12, 4 * eps) * largest
        if space.spans_all or (step and (ritz.residuals[wanted] <= allowed).all()):
            return ritz.values[wanted], space.expand(ritz.vectors[:, wanted]).T.astype(np.float64), largest
        if not space.has_room:  # Both ends are kept: either slows convergence if it has to be found again.
            ends = np.union1d(order[: space.size // 3], ranked(ritz.values, "magnitude")[: space.size // 6])
            space.restart(ritz, ends)
    raise DissimError(
        f"the eigensolver did not converge in {MAX_STEPS} passes: the largest residual is "
        f"{(ritz.residuals[wanted] / allowed).max():.3g} times what is allowed. More dimensions often converge sooner"
    )
