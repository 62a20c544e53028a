"""Our page on the dashboard, drawn on the scheduler from what ``watch`` publishes."""

import math
import re
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from distributed import Client, Scheduler
from tornado import web

from dissim_dask.execution.watch import ABSENT, KEY

PATH = "/dissim"
MOST_LINES = 10


def install(client: Client) -> str:
    """Add the page, and return the path to show users: Dask's own, if the scheduler lacks this package."""
    try:
        client.run_on_scheduler(_add_route)
    except Exception:  # Only workers need the package, and the work matters more than the page.
        return "/status"
    return PATH


def _add_route(dask_scheduler: Scheduler) -> None:
    dask_scheduler.set_metadata([KEY], {})
    dask_scheduler.http_application.add_handlers(".*", [(PATH, _Page, {"scheduler": dask_scheduler})])


class _Page(web.RequestHandler):
    def initialize(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler

    def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.write(render(self.scheduler.get_metadata([KEY], {}), len(self.scheduler.workers)))


@cache
def _template() -> jinja2.Template:
    return jinja2.Template(Path(__file__).with_name("page.html").read_text(), autoescape=True)


def render(state: dict[str, Any], workers: int) -> str:
    progress, curves = state.get("progress"), state.get("curves", {"x_name": "", "variables": {}})
    charts = {name: chart for name, lines in curves["variables"].items() if (chart := _chart(lines))}
    tiles = (progress and progress["tiles"]) or []
    runs = [
        (found[1], found.start(), y, len(found[0]))
        for y, row in enumerate(tiles)
        for found in re.finditer(rf"([^{ABSENT}])\1*", row)
    ]
    name = progress["name"].replace("_", " ") if progress else "waiting for work"
    facts = (_facts(progress) if progress else {}) | {"workers": workers}
    return _template().render(name=name, facts=facts, tiles=tiles, runs=runs, charts=charts, x_name=curves["x_name"])


def _facts(progress: dict[str, Any]) -> dict[str, Any]:
    left, rate = progress["total"] - progress["done"], progress["rate"]
    facts = {"done": f"{progress['done'] / progress['total'] if progress['total'] else 1:.0%}"}
    facts["tasks"] = f"{progress['tasks_done']:,} of {progress['tasks']:,}"
    if progress["tiles"]:
        facts["pairs per second"] = f"{rate:,.0f}"
    return facts | {"time left": timedelta(seconds=round(left / rate)) if rate else "not known yet"}


def _chart(lines: dict[str, Any]) -> dict[str, Any] | None:
    """Lines with their points in a unit square. Sample sizes grow geometrically, so a wide x axis is logarithmic."""
    finite = {label: sorted(p for p in zip(*line) if all(map(math.isfinite, p))) for label, line in lines.items()}
    shown = dict([item for item in finite.items() if item[1]][:MOST_LINES])
    if not shown:
        return None
    xs, ys = zip(*(point for points in shown.values() for point in points))
    x_range, y_range = (min(xs), max(xs)), (min(ys), max(ys))
    log = 0 < 10 * x_range[0] < x_range[1]

    def place(value: float, ends: tuple[float, float], scale: Any = float) -> float:
        low, high = map(scale, ends)
        return (scale(value) - low) / (high - low) if high > low else 0.5

    placed = {
        label: [(place(x, x_range, math.log if log else float), place(y, y_range)) for x, y in points]
        for label, points in shown.items()
    }
    return {
        "lines": placed,
        "x": x_range,
        "y": y_range,
        "log": log,
        "more": sum(map(bool, finite.values())) - len(shown),
    }
