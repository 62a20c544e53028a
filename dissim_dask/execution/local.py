"""Worker processes on this machine, kept alive and on loopback."""

import multiprocessing.context
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.machinery import ModuleSpec
from typing import Any

import dask.config
from distributed import LocalCluster, Security
from distributed.core import Status
from tornado.ioloop import PeriodicCallback

from dissim_dask.execution import tls
from dissim_dask.execution.profiles import Profile
from dissim_dask.execution.tasks import local_workers

_starting = threading.Lock()


class _Process(multiprocessing.context.SpawnProcess):
    """Spawned without running the user's script again, so the script needs no ``__main__`` guard."""

    def start(self) -> None:
        main = sys.modules["__main__"]
        with _starting:
            spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
            try:
                super().start()
            finally:
                main.__spec__ = spec


class _Context(multiprocessing.context.SpawnContext):
    Process = _Process


multiprocessing.context._concrete_contexts["dissim"] = _Context()  # type: ignore[attr-defined]
SETTINGS = {
    "distributed.worker.multiprocessing-method": "dissim",
    # Dask gives up for good on a worker that is absent this long after a death, even if it died again meanwhile.
    "distributed.deploy.lost-worker-timeout": "1000 days",
}


@contextmanager
def local_cluster(profile: Profile, **defaults: Any) -> Iterator[LocalCluster]:
    options = {"threads_per_worker": 1, "memory_limit": 0, "host": "127.0.0.1", **defaults}
    options |= profile.options
    deaf = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"  # Ctrl-C is for the driver.
    theirs = options.get("preload", dask.config.get("distributed.worker.preload"))
    options["preload"] = [tls.__name__, deaf, *([theirs] if isinstance(theirs, str) else theirs)]
    options.setdefault("n_workers", max(1, local_workers() // options["threads_per_worker"]))
    with dask.config.set(SETTINGS):
        try:
            cluster = LocalCluster(security=Security.temporary(), **options)
        except (TypeError, ValueError, RuntimeError) as error:
            raise profile.rejects(error.__cause__ or error) from None
        try:
            reviver = cluster.periodic_callbacks["revive"] = PeriodicCallback(partial(_revive, cluster), 1000)
            cluster.loop.add_callback(reviver.start)  # type: ignore[union-attr]
            yield cluster
        finally:
            with suppress(RuntimeError, TimeoutError):  # A worker was restarting, or had to be killed at its task.
                cluster.close()


def _revive(cluster: LocalCluster) -> None:
    """A nanny restarts a worker that dies at work, but not one that dies while starting or outlives its lifetime."""
    for name, nanny in list(cluster.workers.items()):
        if nanny.status in (Status.closed, Status.failed):
            del cluster.workers[name]
            cluster.scale(len(cluster.worker_spec))
