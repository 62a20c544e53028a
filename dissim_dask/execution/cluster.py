"""Starting or joining a cluster."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, LocalCluster

from dissim_dask.execution.tasks import local_workers


@contextmanager
def connect(on: str, performance_report: str | None = None, output: str | None = None) -> Iterator[Client]:
    """Run the block's work on ``"local"`` processes, or on the scheduler at an address."""
    if on != "local":
        with Client(on) as client:
            yield client
        return
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=local_workers(), threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        print(f"Dashboard: {client.dashboard_link}", file=sys.stderr, flush=True)
        yield client
