"""Whether a sample is large enough, from how the last doubling of its size moved four criteria.

The paper favours these four and gives no rule. This one is our own; docs/criteria.md gives its reasons.
"""

from dataclasses import dataclass
from math import hypot, isnan, log2
from typing import TYPE_CHECKING, Any, NamedTuple

from dissim_dask.criteria.facts import CRITERIA
from dissim_dask.criteria.trend import Trend, as_curves, each_curve, one_curve
from dissim_dask.types import Estimate

if TYPE_CHECKING:
    import xarray

SUFFICIENT, NOT_YET, UNCLEAR = "sufficient", "not yet", "unclear"
FEWEST_OBJECTS = 20
LEAST_CORRELATION = 0.05
"""Below this, rows have nothing in common yet, however flat the curve."""


class Rule(NamedTuple):
    """Limits on the size of a change: it is level or flat within the first two, and steep beyond the third."""

    title: str
    level: float
    flat: float
    steep: float
    unit: str = ""
    """What each new object adds. Without a unit the change is relative, for a doubling."""


RULES = {
    "mean_relative_rank": Rule("mean relative rank", 0.05, 0.1, 0.2, "ranks"),
    "correlation": Rule("correlation", 0.04, 0.1, 0.16),
    "intrinsic_dimension": Rule("intrinsic dimension", 0.02, 0.05, 0.1, "dimensions"),
    "compactness": Rule("compactness", 0.06, 0.06, 0.12),
}


@dataclass(frozen=True)
class Evidence:
    """How one criterion moved. ``state`` is "flat", "steep", "between" or "unknown"."""

    criterion: str
    state: str
    change: float
    error: float
    reason: str = ""

    @property
    def amount(self) -> str:
        unit = RULES[self.criterion].unit
        if self.reason:
            return self.reason
        if unit:
            return f"{self.change:+.3f} ± {self.error:.3f} {unit} per new object"
        return f"{self.change:+.1%} ± {self.error:.1%} per doubling"

    def __str__(self) -> str:
        return f"{RULES[self.criterion].title:19}  {self.state:7}  {self.amount}"


@dataclass(frozen=True, repr=False)
class Verdict:
    """``answer`` is "sufficient", "not yet" or "unclear", for a sample of ``objects``."""

    answer: str
    objects: int
    reason: str
    evidence: tuple[Evidence, ...]

    def __repr__(self) -> str:
        return "\n  ".join([f"{self.answer} at n = {self.objects:,}: {self.reason}", *map(str, self.evidence)])


def verdict(curves: Any) -> Verdict:
    """Whether the largest sample is enough, from ``sampling_curves``' result or from a matrix.

    >>> import dissim_dask as dissim, numpy as np
    >>> verdict(dissim.pairwise(np.random.default_rng(0).normal(size=(60, 200)))).answer
    'not yet'
    """
    curves = one_curve(curves, "verdict")
    trends = {name: Trend.of(curves, name) for name in CRITERIA if name in curves}
    n = int(max((trend.sizes[-1] for trend in trends.values() if len(trend.sizes)), default=0))
    return decide(n, tuple(_last_doubling(curves, name, trends.get(name), n) for name in RULES))


def verdicts(curves: Any) -> dict[str, Verdict]:
    """A verdict for each class, power and so on that the curves have, by a name such as "class 3"."""
    return {name: verdict(curve) for name, curve in each_curve(as_curves(curves))}


def _last_doubling(curves: "xarray.Dataset", name: str, trend: Trend | None, n: int) -> Evidence:
    if trend is None or n not in trend.sizes:
        return _unknown(name, curves[name].attrs.get("reason", "undefined") if trend else "not computed")
    earlier = trend.up_to(n / 1.4)
    if not len(earlier.sizes):
        return _unknown(name, "needs a smaller sample to compare with")
    at = earlier.nearest(n / 2)
    if isnan(trend.spreads[at]):
        return _unknown(name, "needs at least two repeats")
    before, after = (Estimate(trend.means[i], trend.errors[i]) for i in (at, -1))
    return weigh(name, (trend.sizes[at], n), before, after)


def _unknown(name: str, reason: str) -> Evidence:
    return Evidence(name, "unknown", float("nan"), float("nan"), reason)


def weigh(name: str, sizes: tuple[float, float], before: Estimate, after: Estimate) -> Evidence:
    """The evidence from a ``Trend``'s means at two sizes. A state must hold by a margin of one standard error."""
    rule = RULES[name]
    if name == "correlation" and min(before.value, after.value) < LEAST_CORRELATION:
        state = "steep" if after.value < LEAST_CORRELATION or before.value < after.value / 1.5 else "between"
        reason = f"from {before.value:.3f} to {after.value:.3f}: rows have little in common"
        return Evidence(name, state, float("nan"), float("nan"), reason)
    if rule.unit:
        added = sizes[1] - sizes[0]
        change, error = (after.value - before.value) / added, hypot(before.error, after.error) / added
    elif min(before.value, after.value) <= 0:
        return _unknown(name, "all dissimilarities are zero")
    else:
        doublings = log2(sizes[1] / sizes[0])
        change = 2 ** (log2(after.value / before.value) / doublings) - 1
        error = hypot(before.error / before.value, after.error / after.value) / doublings
    state = "flat" if abs(change) + error <= rule.flat else "steep" if abs(change) - error > rule.steep else "between"
    return Evidence(name, state, float(change), float(error))


def decide(n: int, evidence: tuple[Evidence, ...]) -> Verdict:
    def titles(*states: str) -> list[str]:
        return [RULES[each.criterion].title for each in evidence if each.state in states]

    # With a non-Euclidean measure, or with noise, every object adds dimensions for ever.
    others = [each for each in evidence if each.criterion != "intrinsic_dimension"]
    moving = [RULES[e.criterion].title for e in others if not abs(e.change) + e.error <= RULES[e.criterion].level]
    if not n:
        answer, reason = UNCLEAR, "the curves hold no values"
    elif n < FEWEST_OBJECTS:
        answer, reason = NOT_YET, f"no curve can be seen to flatten with fewer than {FEWEST_OBJECTS} objects"
    elif len(titles("flat")) == len(RULES):
        answer, reason = SUFFICIENT, "all four curves have flattened"
    elif not moving and not titles("unknown"):
        answer, reason = SUFFICIENT, "three curves are level; new objects add only dimensions, as noise does"
    elif len(titles("steep")) >= 2:
        answer, reason = NOT_YET, f"{_listed(titles('steep'))} are still changing fast"
    elif titles("steep", "between") == [RULES["intrinsic_dimension"].title] and not titles("unknown"):
        answer, reason = UNCLEAR, f"new objects add dimensions, and {_listed(moving)} may not have levelled off"
    elif titles("steep", "between"):
        answer, reason = UNCLEAR, f"{_listed(titles('steep', 'between'))} may not have flattened"
    else:
        answer, reason = UNCLEAR, f"nothing is known of {_listed(titles('unknown'))}"
    return Verdict(answer, n, reason, evidence)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
