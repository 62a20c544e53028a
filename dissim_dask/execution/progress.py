"""Progress on standard error: bars on a terminal, plain lines in a log. Silent unless asked for."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

LOG_INTERVAL = 10.0
"""Seconds between lines in a log."""

Advance = Callable[[float], None]


class _Log:
    def __init__(self) -> None:
        self.last = time.monotonic()
        self.seconds: dict[str, list[float]] = {}
        """For each stage, the time of each pass: a solver repeats its own many times."""

    @contextmanager
    def stage(self, name: str, total: float) -> Iterator[Advance]:
        start, done, passes = time.monotonic(), 0.0, self.seconds.setdefault(name, [])
        title = f"{name}, pass {len(passes) + 1}" if passes else name

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            if 0 < done < total and time.monotonic() - self.last >= LOG_INTERVAL:
                left = timedelta(seconds=round((time.monotonic() - start) * (total - done) / done))
                self._say(f"{title}: {done / total:.0%}, {left} left")

        yield advance
        passes.append(time.monotonic() - start)
        if len(passes) == 1:
            self._say(f"{name}: 100% in {passes[0]:.1f} s")

    def sum_up(self) -> None:
        for name, passes in self.seconds.items():
            if len(passes) > 1:
                self._say(f"{name}: {len(passes)} passes in {sum(passes):.1f} s")

    def _say(self, line: str) -> None:
        self.last = time.monotonic()
        print(line, file=sys.stderr, flush=True)


class _Bars:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self.bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def stage(self, name: str, total: float) -> Iterator[Advance]:
        bar = self.bars.add_task(name, total=total)
        self.bars.start()
        try:
            yield lambda amount: self.bars.advance(bar, amount)
        finally:
            self.bars.remove_task(bar)
            if not self.bars.tasks:
                self.bars.stop()


_display: ContextVar[_Log | _Bars | None] = ContextVar("display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Report the progress of all work started inside the block."""
    display = _Bars() if sys.stderr.isatty() else _Log()
    token = _display.set(display)
    try:
        yield
        if isinstance(display, _Log):
            display.sum_up()
    finally:
        _display.reset(token)


@contextmanager
def stage(name: str, total: float, quiet: bool = False) -> Iterator[Advance]:
    """One stretch of work. Yields the function to call with each amount done."""
    display = _display.get()
    if display is None or quiet:
        yield lambda amount: None
    else:
        with display.stage(name.replace("_", " "), total) as advance:
            yield advance
