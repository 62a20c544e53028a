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
        self.finished: set[str] = set()

    @contextmanager
    def stage(self, name: str, total: float) -> Iterator[Advance]:
        start, done = time.monotonic(), 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            if 0 < done < total and time.monotonic() - self.last >= LOG_INTERVAL:
                left = timedelta(seconds=round((time.monotonic() - start) * (total - done) / done))
                self._say(f"{name}: {done / total:.0%}, {left} left")

        yield advance
        if name not in self.finished:  # A solver repeats its pass many times.
            self.finished.add(name)
            self._say(f"{name}: 100% in {time.monotonic() - start:.1f} s")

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
    token = _display.set(_Bars() if sys.stderr.isatty() else _Log())
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def stage(name: str, total: float) -> Iterator[Advance]:
    """One stretch of work. Yields the function to call with each amount done."""
    display = _display.get()
    if display is None:
        yield lambda amount: None
    else:
        with display.stage(name.replace("_", " "), total) as advance:
            yield advance
