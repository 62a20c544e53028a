"""Statistics of a whole spectrum from a few dozen products: block Lanczos quadrature.

Random probes see every eigenvalue with a weight that averages one. Converged Ritz values at both ends are known to be
single eigenvalues, so they count once each, and the other weights are scaled to the number of eigenvalues left.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from dissim_dask.execution.tasks import on_cores
from dissim_dask.matrix.scan import Rider
from dissim_dask.spectra.krylov import Krylov, Ritz
from dissim_dask.spectra.operators import Operator
from dissim_dask.types import Array, Estimate

Statistic = Callable[[Array, Array], float]
"""A function of eigenvalues and of how many each stands for."""

USUAL_TOLERANCE = 0.02
PROBES = 32
MARGIN = 3.0
"""An estimate is good enough when this many standard errors are within the tolerance."""


def estimate_spectrum(
    operator: Operator,
    n: int,
    statistic: Statistic,
    *,
    steps: int,
    tolerance: float,
    dtype: Any,
    rng: np.random.Generator,
    floor: float = 0.0,
    probes: int = PROBES,
) -> Rider:
    """An Estimate of a statistic, within ``tolerance`` of its value or of ``floor``, whichever is larger.

    ``steps`` (a limit) and ``probes`` hold at the usual tolerance; a tighter one buys more of both.
    """
    effort = min(max(1.0, USUAL_TOLERANCE / tolerance), 8.0)
    width, steps = 8 * round(probes / 8 * effort), round(steps * effort**0.5)
    space, check, noise = Krylov(n, width, steps, dtype, rng), 8, 500 * np.finfo(dtype).eps
    history: dict[int, Array] = {}

    def after(step: int) -> Array:
        """The statistic from all probes, then without each in turn."""
        ritz = space.ritz(min(n, step * space.width))
        return np.array([statistic(ritz.values, counts) for counts in _counts(ritz, space, noise)])

    for step in range(1, steps + 1):
        yield from space.step(operator)
        if space.spans_all:
            value = statistic(space.ritz().values, np.ones(n))
            return Estimate(value, max(abs(value), floor) * max(noise, 1e-9))
        if step in (check, steps):
            earlier = [round(step * part) for part in (0.85, 0.7)]
            new = [each for each in (step, *earlier) if each not in history]
            history.update(zip(new, on_cores(after, new)))
            value, sampling = history[step][0], history[step][1:].var() * (space.width - 1)
            # The quadrature's own error falls as the square of the steps, so it is about the change since 70% of them.
            truncation = max(abs(value - history[each][0]) for each in earlier)
            size = max(abs(value), floor)
            error = float(np.sqrt(sampling + truncation**2 + (size * max(noise, 1e-9)) ** 2))
            if MARGIN * error <= tolerance * size:
                break
            check = round(step / 0.7)
    return Estimate(float(value), error)


def _counts(ritz: Ritz, space: Krylov, noise: float) -> Array:
    """How many eigenvalues each Ritz value stands for: by all probes, then by all but one."""
    values, width = ritz.values, space.width
    each = ritz.vectors[:width] ** 2
    weights = np.vstack([each.sum(axis=0), each.sum(axis=0) - each])
    single = weights[0] * space.n / width < 3  # Beyond chance for one eigenvalue.
    known = np.zeros(len(values), bool)
    for end in (slice(None), slice(None, None, -1)):
        # A block tells apart at most its width in eigenvalues, so that many must lie clear of the residual.
        span = np.abs(values[end][width - 1 :] - values[end][: 1 - width])
        blur = (ritz.residuals + noise * np.abs(values) + noise * 1e-4 * np.abs(values).max())[end][: len(span)]
        known[end][: len(span)] |= np.logical_and.accumulate(single[end][: len(span)] & (blur < 0.1 * span))
    if known.all() or weights[:, ~known].sum(axis=1).min() < 1e-6:
        known[:] = False
    weights *= (space.n - known.sum()) / weights[:, ~known].sum(axis=1, keepdims=True)
    weights[:, known] = 1
    return weights
