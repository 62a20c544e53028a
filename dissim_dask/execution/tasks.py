"""Running a list of tasks: on the active Dask client, else on this machine's cores."""

import enum
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from dissim_dask.errors import DissimError
from dissim_dask.execution.blas import serial_blas
from dissim_dask.execution.progress import stage

Result = TypeVar("Result")

PROCESS_START_SECONDS = 2.0
"""Work that holds the GIL moves to other processes once what is left would take longer than this."""

_thread = threading.local()


class ClusterError(DissimError):
    """The cluster failed, and not the work."""


class Placement(enum.Enum):
    ANYWHERE = enum.auto()
    PROCESSES = enum.auto()
    """The work holds the GIL, so threads wouldn't speed it up."""
    DRIVER = enum.auto()
    """The data is in this process and not worth sending."""


@dataclass(frozen=True)
class Tasks(Generic[Result]):
    """``function(*shared, item)`` for each item. ``name`` labels the progress bar and the dashboard."""

    name: str
    function: Callable[..., Result]
    shared: tuple[Any, ...]
    items: Sequence[Any]
    weights: Sequence[float] | None = None
    placement: Placement = Placement.ANYWHERE
    quiet: bool = False
    """Whether to show no progress."""
    on_crash: Callable[[Any], Result] | None = None
    """Gives the result for an item that reliably kills its worker. Without it, such an item is an error."""

    def in_order(self) -> Iterator[Result]:
        """Results in the order of the items, for callers whose sums must not depend on timing."""
        waiting, turn = {}, 0
        for position, result in self.as_completed(ordered=True):
            waiting[position] = result
            while turn in waiting:
                yield waiting.pop(turn)
                turn += 1

    def as_completed(self, ordered: bool = False) -> Iterator[tuple[int, Result]]:
        """Pairs of an item's position and its result. ``ordered`` keeps later tasks from running far ahead."""
        if inside_task():
            yield from self._inline()
            return
        weights = self.weights or [1.0] * len(self.items)
        with stage(self.name, sum(weights), quiet=self.quiet or len(self.items) < 2) as advance:
            for position, result in self._start(ordered, weights):
                advance(weights[position])
                yield position, result

    def share_memory(self) -> bool:
        """Whether the tasks run in this process, and so can write into an array of the caller's."""
        if inside_task() or len(self.items) < 2 or self.placement is Placement.DRIVER:
            return True
        return self.placement is Placement.ANYWHERE and active_client() is None

    def _client(self) -> Any:
        """A lone task isn't worth sending, unless it may crash: here it would take the driver with it."""
        worth_sending = len(self.items) >= (1 if self.on_crash else 2) and self.placement is not Placement.DRIVER
        return active_client() if worth_sending else None

    def _start(self, ordered: bool, weights: Sequence[float]) -> Iterator[tuple[int, Result]]:
        if client := self._client():
            from dissim_dask.execution.remote import ClusterRun
            from dissim_dask.execution.watch import watched

            run = ClusterRun(client, self.name, call, (self.function, *self.shared), self.items)
            return watched(client, self.name, self.items, weights, run.results(ordered, self._crashed))
        if len(self.items) < 2 or local_workers() == 1:
            return self._inline()
        return self._on_processes() if self.placement is Placement.PROCESSES else self._on_threads()

    def _crashed(self, item: Any) -> Result:
        if self.on_crash:
            return self.on_crash(item)
        raise DissimError(
            f"a task of {self.name} kills every worker that runs it, so it crashes or runs out of memory. "
            "Give the workers more memory or use a smaller tile; what is already stored is kept"
        )

    def _inline(self) -> Iterator[tuple[int, Result]]:
        return ((position, call(self.function, *self.shared, item)) for position, item in enumerate(self.items))

    def _on_threads(self) -> Iterator[tuple[int, Result]]:
        with serial_blas(), _closing(ThreadPoolExecutor(local_workers(), "dissim")) as pool:
            yield from self._on_pool(pool, range(len(self.items)), deque(), call, self.function, *self.shared)

    def _on_processes(self) -> Iterator[tuple[int, Result]]:
        """Tasks run here, one at a time, until it shows that processes are worth starting."""
        with _closing(ThreadPoolExecutor(1, "dissim")) as here:
            for position, item in enumerate(self.items):
                start, future = time.monotonic(), here.submit(call, self.function, *(*self.shared, item))
                slow, left = wait([future], PROCESS_START_SECONDS).not_done, len(self.items) - position - 1
                # The first task's time is mostly imports and compiling.
                if left and (slow or (position and (time.monotonic() - start) * left > PROCESS_START_SECONDS)):
                    yield from self._in_processes(position, deque([future]), here)
                    return
                yield position, future.result()

    def _in_processes(self, done: int, begun: deque[Future[Result]], here: Executor) -> Iterator[tuple[int, Result]]:
        import cloudpickle
        from loky import ProcessPoolExecutor

        try:
            work = cloudpickle.dumps((self.function, *self.shared))
        except Exception:  # It holds a lock or a connection, so it can only run here.
            yield from self._on_pool(here, range(done, len(self.items)), begun, call, self.function, *self.shared)
            return
        alone = False  # A death breaks the whole pool, so the next task then runs by itself to see if it is the cause.
        while done < len(self.items):
            positions = range(done, done + 1 if alone else len(self.items))
            pool = ProcessPoolExecutor(1 if alone else local_workers(), initializer=_receive, initargs=(work,))
            try:
                for finished in self._on_pool(pool, positions, begun, _call_received):
                    done += 1
                    yield finished
            except BrokenExecutor:
                if alone:
                    yield done, self._crashed(self.items[done])
                    done += 1
            finally:
                pool.shutdown(kill_workers=True)
            alone, begun = not alone, deque()

    def _on_pool(
        self, pool: Executor, positions: range, window: deque[Future[Result]], *args: Any
    ) -> Iterator[tuple[int, Result]]:
        """``window`` holds the first tasks, if they have begun already."""
        submitted = (pool.submit(*args, self.items[position]) for position in positions[len(window) :])
        window.extend(islice(submitted, 4 * local_workers()))
        for position in positions:
            result = window.popleft().result()
            window.extend(islice(submitted, 1))
            yield position, result


def on_cores(function: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
    """``map`` on this process's threads, for the driver's own arithmetic between passes."""
    return Tasks("on_cores", function, (), items, placement=Placement.DRIVER, quiet=True).in_order()


@contextmanager
def _closing(pool: Executor) -> Iterator[Executor]:
    """At the end, wait for running tasks so that nothing is written afterwards. Ctrl-C doesn't wait."""
    try:
        yield pool
    finally:
        pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)


def call(function: Callable[..., Result], *args: Any) -> Result:
    """Run one task. Tasks that it starts in turn run inline, so work is never spread twice."""
    if inside_task():
        return function(*args)
    _thread.busy = True
    try:
        with serial_blas():
            return function(*args)
    finally:
        _thread.busy = False


def _receive(work: bytes) -> None:
    import cloudpickle

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal sends Ctrl-C here too, and the driver handles it.
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    _thread.work = cloudpickle.loads(work)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _call_received(item: Any) -> Any:
    return call(*_thread.work, item)


def inside_task() -> bool:
    return getattr(_thread, "busy", False)


def active_client() -> Any:
    """The current ``distributed.Client``, or None. Never the reason that distributed is imported."""
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


def local_workers() -> int:
    """Threads to use without a cluster: Dask's ``num_workers`` and ``scheduler`` settings, else all cores."""
    import dask.system

    if dask.config.get("scheduler", None) in ("sync", "synchronous", "single-threaded"):
        return 1
    return int(dask.config.get("num_workers", None) or dask.system.CPU_COUNT)


def worker_count() -> int:
    """Tasks that can run at once."""
    client = active_client()
    return max(1, sum(client.nthreads().values())) if client else local_workers()
