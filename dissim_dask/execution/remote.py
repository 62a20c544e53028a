"""Feeding tasks to a distributed cluster, and telling a task that kills its worker from the bystanders."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import dask
from distributed import Client, Future, KilledWorker, as_completed, span

from dissim_dask.errors import DissimError
from dissim_dask.execution.tasks import ClusterError

DEATHS_ALONE = 3
"""Workers that must die under a task, while nothing else runs, before it takes the blame."""
INPUT_ATTEMPTS = 4
MOST_IN_FLIGHT = 10_000
"""Bounds the scheduler's memory. It is more than any pass over tiles has, so a cluster sees all of that demand."""
GATHERED_AT_ONCE = 256

_shipped: WeakKeyDictionary[Any, Future] = WeakKeyDictionary()


class _Parcel:
    """Hides a value from Dask, which would search a list for tasks, and weigh and pack its items one by one."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


class ClusterRun:
    """``function(*shared, item)`` for each item, on a client's workers."""

    def __init__(
        self, client: Client, name: str, function: Callable[..., Any], shared: Sequence[Any], items: Sequence[Any]
    ) -> None:
        self.client, self.name, self.items = client, name, items
        # Dask queues tasks, rather than piling them on the workers that hold their inputs, only if those are few.
        self.lasting = {place: value for place, value in enumerate(shared) if getattr(value, "stays_on_workers", False)}
        self.rest = function, [None if place in self.lasting else value for place, value in enumerate(shared)]
        with span("dissim", name):
            self.annotations = dask.get_annotations()
        self.token, self.serial = uuid.uuid4().hex, count()
        self.running: dict[Future, int] = {}
        self.finished = as_completed(loop=client.loop)
        self.suspects: dict[int, int] = {}
        """The tasks that workers died under, and for each, the deaths while it ran alone."""
        self.sent = self.input_failures = self.threads = 0
        self.counted_at = float("-inf")

    def results(self, ordered: bool, crashed: Callable[[Any], Any]) -> Iterator[tuple[int, Any]]:
        """Yield (position, result) as tasks finish, releasing each so that a worker's death loses little."""
        self._ship_inputs()
        try:
            self._top_up(ordered)
            while self.running or self.suspects:
                alone = not self.running
                if alone:
                    self._submit([min(self.suspects)])
                done = self._collect(alone, crashed)
                if not alone:
                    self._top_up(ordered)
                yield from done
                if alone and not self.running:  # Only now, as the caller may have tried parts of a crashed task.
                    self._top_up(ordered)
        finally:
            if self.running and self.client.status == "running":
                self.client.cancel(list(self.running))

    def _top_up(self, ordered: bool) -> None:
        if self.sent == len(self.items):
            return
        if ordered:  # Results that arrive out of turn wait in the driver's memory, so look only a little ahead.
            if time.monotonic() - self.counted_at > 1:
                self.threads, self.counted_at = sum(self.client.nthreads().values()), time.monotonic()
            stop = min([self.sent, *self.running.values(), *self.suspects]) + max(32, 4 * self.threads)
        elif len(self.running) <= MOST_IN_FLIGHT // 2:
            stop = self.sent + MOST_IN_FLIGHT - len(self.running)
        else:
            return
        if batch := range(self.sent, min(stop, len(self.items))):
            self._submit(batch)
            self.sent = batch.stop

    def _submit(self, positions: Sequence[int]) -> None:
        # Dask starts tasks in the order of their keys as text.
        keys = [(f"{self.name}-{self.token}", f"{next(self.serial):09}") for _ in positions]
        parcels = [_Parcel(self.items[position]) for position in positions]
        with dask.annotate(**self.annotations), _quietly_large():
            futures = self.client.map(
                _run, parcels, key=keys, priority=-positions[0], places=tuple(self.lasting), inputs=self.inputs
            )
        self.running.update(zip(futures, positions))
        self.finished.update(futures)

    def _collect(self, alone: bool, crashed: Callable[[Any], Any]) -> list[tuple[int, Any]]:
        batch = [next(self.finished)]
        while len(batch) < GATHERED_AT_ONCE and self.finished.has_ready():
            batch.append(next(self.finished))
        try:
            values = self.client.gather(dict(enumerate(batch)), errors="skip")
            if any(future.cancelled() for future in batch):
                raise CancelledError
        except (OSError, CancelledError):
            raise ClusterError(f"the cluster went away or cancelled {self.name}; what is stored is kept") from None
        done = []
        for index, future in enumerate(batch):
            position = self.running.pop(future)
            try:
                result = future.result() if future.status == "error" else values[index].value
            except KilledWorker as death:
                if not self._to_blame(position, future, death, alone):
                    continue
                result = crashed(self.items[position])
            finally:
                future.release()
            self.suspects.pop(position, None)
            done.append((position, result))
        return done

    def _to_blame(self, position: int, future: Future, death: KilledWorker, alone: bool) -> bool:
        """Dask fails every task that was waiting on a dying worker, so each gets a trial by itself."""
        if death.task == future.key:
            self.suspects[position] = self.suspects.get(position, 0) + alone * (death.allowed_failures + 1)
            return self.suspects[position] >= DEATHS_ALONE
        if any(each.key == death.task for each in self.inputs):
            self.input_failures += 1
            if self.input_failures == INPUT_ATTEMPTS:
                raise DissimError(f"workers keep dying as they load the input of {self.name}; give them more memory")
            for value in self.lasting.values():
                _shipped.pop(value, None)
            self._ship_inputs()
        self._submit([position])
        return False

    def _ship_inputs(self) -> None:
        """A value marked ``stays_on_workers`` is kept there as long as it lives here, so later passes reuse it."""
        for value in self.lasting.values():
            old = _shipped.get(value)
            if old is None or old.client is not self.client or old.status in ("error", "cancelled"):
                _shipped[value] = self._ship(value)
        self.inputs = [self._ship(self.rest), *(_shipped[value] for value in self.lasting.values())]

    def _ship(self, value: Any) -> Future:
        """Send a value once, as a task: scattered data would die with its worker."""
        with dask.annotate(**self.annotations), _quietly_large():
            return self.client.submit(_Parcel.open, _Parcel(value), key=(f"share_input-{uuid.uuid4().hex}", 0))


def _quietly_large() -> Any:
    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})


def _run(item: _Parcel, places: tuple[int, ...], inputs: list[Any]) -> _Parcel:
    (function, shared), lasting = inputs[0], dict(zip(places, inputs[1:]))
    return _Parcel(function(*(lasting.get(place, value) for place, value in enumerate(shared)), item.value))
