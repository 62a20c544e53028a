"""Feeding tasks to a distributed cluster."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import dask
from distributed import Client, Future, as_completed

_shipped: WeakKeyDictionary[Any, Future] = WeakKeyDictionary()


class _Parcel:
    """Hides a value from Dask, which would search a list or a dataclass for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def on_cluster(
    client: Client, name: str, function: Callable[..., Any], shared: Sequence[Any], items: Sequence[Any], ordered: bool
) -> Iterator[tuple[int, Any]]:
    """Yield (position, result) as tasks finish, releasing each so that a worker's death loses little."""
    inputs = [_ship(client, value) for value in shared]
    run = uuid.uuid4().hex
    positions: dict[Future, int] = {}
    finished = as_completed(loop=client.loop)
    # Results that arrive out of turn wait in the driver's memory, so an ordered run looks only a little ahead.
    window = max(32, 4 * sum(client.nthreads().values())) if ordered else len(items)
    sent = 0

    def submit(stop: int) -> None:
        nonlocal sent
        batch = range(sent, min(stop, len(items)))
        if batch:
            keys = [f"{name}-{run}-{position}" for position in batch]
            parcels = [_Parcel(items[position]) for position in batch]
            futures = client.map(_run, parcels, key=keys, priority=-sent, function=function, inputs=inputs)
            positions.update(zip(futures, batch))
            finished.update(futures)
            sent = batch.stop

    try:
        submit(window)
        for future in finished:
            result = future.result()
            position = positions.pop(future)
            future.release()
            submit(next(iter(positions.values()), sent) + window)
            yield position, result
    finally:
        if positions and client.status == "running":
            client.cancel(list(positions))


def _run(item: _Parcel, function: Callable[..., Any], inputs: list[Any]) -> Any:
    return function(*inputs, item.value)


def _ship(client: Client, value: Any) -> Future:
    """Send a value once, as a task: scattered data would die with its worker.

    A value marked ``stays_on_workers`` is kept there for as long as it lives here, so later passes reuse it.
    """
    keep = getattr(value, "stays_on_workers", False)
    if keep and value in _shipped and _shipped[value].client is client and not _shipped[value].cancelled():
        return _shipped[value]
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        future = client.submit(_Parcel.open, _Parcel(value), key=f"share_input-{uuid.uuid4().hex}")
    if keep:
        _shipped[value] = future
    return future
