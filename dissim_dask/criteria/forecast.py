"""The criteria at larger samples, and the size at which the verdict would turn.

On logarithmic scales a curve's slope is carried forward, fading from one doubling to the next as it did over the last
two. The same is first done from an earlier part of the curve, and must predict its end.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dissim_dask.criteria.facts import CRITERIA
from dissim_dask.criteria.trend import SHARES, Trend, one_curve, scale
from dissim_dask.criteria.verdict import RULES, SUFFICIENT, decide, verdict, weigh
from dissim_dask.text import table
from dissim_dask.types import Array, Estimate

if TYPE_CHECKING:
    import xarray

DOUBLINGS = 4
"""How far ahead a forecast looks."""
TRUSTED = 0.25
"""The largest relative error that a backtest may show."""
WIDEST = 4.0
"""The largest ratio between the ends of an interval."""
SMALLEST_FIT = 20
"""A backtest starts from a sample of at least this size."""
DRAWS = 400
FASTEST_FADE = 0.4
DRIFT = {"mean_relative_rank": 0.15, "pca": 0.15}
"""The least relative error to allow for each doubling, as backtests show it; 0.03 for the other criteria."""
_SHIFTS = {"mean_relative_rank": 1.0, "correlation": 0.02}
"""Added before the logarithm is taken, for criteria that start at zero."""


@dataclass(frozen=True, repr=False)
class Forecast:
    """``criteria`` has each criterion over ``sample_size``, with a 95% interval in ``<name>_low`` and ``<name>_high``
    and its backtest's relative error in ``<name>_backtest``. What can't be trusted is NaN."""

    criteria: "xarray.Dataset"
    sufficient_at: int | None
    """The size at which the verdict would be "sufficient", to within a doubling; None if there is none in sight."""
    sufficient_range: tuple[int, int | None] | None
    """Its 90% interval, open above if the forecast doesn't reach that far."""
    summary: str

    def table(self) -> str:
        """The forecasts that can be trusted, as text."""
        rows = [["n", *(f"{size:,}" for size in self.criteria["sample_size"].values)]]
        for name in (name for name in CRITERIA if name in self.criteria):
            columns = zip(*(self.criteria[name + suffix].values for suffix in ("", "_low", "_high")))
            rows.append([name, *("-" if np.isnan(v) else f"{v:.3g} ({lo:.3g} to {hi:.3g})" for v, lo, hi in columns)])
        columns_shown = [column for column in zip(*rows) if set(column[1:]) != {"-"}]
        return table(list(zip(*columns_shown))) if len(columns_shown) > 1 else ""

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.table()}".strip()


def forecast(curves: Any) -> Forecast:
    """How many more objects are needed: the criteria at 2, 4, 8 and 16 times the largest sample, with intervals.

    It takes ``sampling_curves``' result, or a matrix. A criterion gets a number at r times n only if the same method,
    given the curve up to n / r, predicts its value at n to within 25%, and if its interval is within a factor of 4.
    """
    import xarray

    curves = one_curve(curves, "forecast")
    now, rng = verdict(curves), np.random.default_rng(0)
    sizes = now.objects * 2 ** np.arange(DOUBLINGS + 1)
    variables, paths = {}, {}
    for name in (name for name in CRITERIA if name in curves):
        drawn, misses = _paths(name, Trend.of(curves, name), now.objects, rng)
        worst, bounds = np.maximum.accumulate(misses), np.quantile(drawn, [0.025, 0.5, 0.975], axis=0)
        bounds[1] = drawn[0]
        bounds[:, ~((worst <= TRUSTED) & (bounds[2] - bounds[0] <= np.log(WIDEST)))] = np.nan
        low, middle, high = _backward(name, bounds) / scale(name, sizes)
        # The verdict asks only on which side of a limit a curve lies, which rougher paths can still tell.
        paths[name] = np.where(worst <= 1, _backward(name, drawn), np.nan)
        if name in (*SHARES, "correlation"):
            low, middle, high = np.minimum([low, middle, high], 1)
        for suffix, values in {"": middle, "_low": low, "_high": high, "_backtest": misses}.items():
            variables[name + suffix] = "sample_size", values[1:]
    criteria = xarray.Dataset(variables, {"sample_size": sizes[1:]})
    if now.answer == SUFFICIENT:
        return Forecast(criteria, now.objects, (now.objects, now.objects), "no more objects are needed")
    return Forecast(criteria, *_turn(paths, sizes))


def _paths(name: str, trend: Trend, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Continuations as (draw, doubling) on the logarithmic scale, likeliest first, and the backtests' errors."""
    misses = np.full(DOUBLINGS + 1, np.nan)
    if n not in trend.sizes or not _can_fit(trend, n):
        return np.full((DRAWS, DOUBLINGS + 1), np.nan), misses
    misses[0], end = 0, _forward(name, trend.means[-1])
    for k in range(1, DOUBLINGS + 1):
        if _can_fit(trend, n / 2**k):
            known = _last_three(trend, _forward(name, trend.means), n / 2**k)
            misses[k] = abs(_continued(known[None], np.ones(1))[0, k] - end)
    # The whole set is one sample, and the next would differ from it as the halves do from each other.
    spreads = np.nan_to_num(trend.spreads)
    noise = _forward(name, trend.means + trend.errors) - _forward(name, trend.means)
    scatter = (_forward(name, trend.means + spreads) - _forward(name, trend.means))[-2:].max()
    chance = np.vstack([np.zeros(6), rng.normal(size=(DRAWS - 1, 6))])
    known = _last_three(trend, _forward(name, trend.means), n) + chance[:, :3] * _last_three(trend, noise, n)
    paths = _continued(known, np.exp(0.9 * chance[:, 3]))
    drift = np.fmax(np.maximum.accumulate(misses), DRIFT.get(name, 0.03) * np.arange(DOUBLINGS + 1))
    return paths + chance[:, [4]] * scatter + chance[:, [5]] * drift, np.expm1(misses)


def _can_fit(trend: Trend, n: float) -> bool:
    usable = len(trend.sizes) >= 3 and not np.isnan(trend.spreads[-2])
    return usable and n >= SMALLEST_FIT and trend.sizes[0] <= n / 3.5


def _last_three(trend: Trend, values: Array, n: float) -> Array:
    return np.interp(np.log([n / 4, n / 2, n]), np.log(trend.sizes), values)


def _continued(known: Array, haste: Array) -> Array:
    """From rows of values at n / 4, n / 2 and n. The fading seen so far is raised to the power ``haste``."""
    earlier, last = np.diff(known).T
    with np.errstate(all="ignore"):
        fade = np.clip(np.nan_to_num(last / earlier), FASTEST_FADE, 1) ** haste
    steps = last[:, None] * np.maximum(fade, FASTEST_FADE)[:, None] ** np.arange(1, DOUBLINGS + 1)
    return np.cumsum(np.column_stack([known[:, -1], steps]), axis=1)


def _forward(name: str, values: Any) -> Any:
    if name == "skewness":
        return np.arcsinh(values)
    return np.log(np.maximum(values + _SHIFTS.get(name, 0.0), 1e-300))


def _backward(name: str, values: Array) -> Array:
    return np.sinh(values) if name == "skewness" else np.maximum(np.exp(values) - _SHIFTS.get(name, 0.0), 0)


def _turn(paths: dict[str, Array], sizes: Array) -> tuple[int | None, tuple[int, int | None] | None, str]:
    reach = min(np.isfinite(paths[name][0, 1:]).sum() if name in paths else 0 for name in RULES)
    if not reach:
        return (
            None,
            None,
            "no sufficient size can be forecast: the curves are too short, or don't predict their own end",
        )

    def is_sufficient(draw: int, k: int) -> bool:
        steps = {name: (Estimate(paths[name][draw, k - 1]), Estimate(paths[name][draw, k])) for name in RULES}
        evidence = tuple(weigh(name, (sizes[k - 1], sizes[k]), *steps[name]) for name in RULES)
        return decide(sizes[k], evidence).answer == SUFFICIENT

    turns = [next((k for k in range(1, reach + 1) if is_sufficient(draw, k)), reach + 1) for draw in range(DRAWS)]
    low, middle, high = (
        int(sizes[k]) if k <= reach else None for k in np.quantile(turns, [0.05, 0.5, 0.95], method="nearest")
    )
    if low is None or middle is None:
        return None, None, "no sufficient size is in sight: the curves are not flattening fast enough to tell"
    # The verdict is only tried at doublings, so it may turn anywhere after the one before.
    span = f"{low // 2:,} to {high:,}" if high else f"{low // 2:,} to beyond {sizes[reach]:,}"
    return middle, (low // 2, high), f"the verdict would turn at about {middle:,} objects ({span})"
