"""Starting or joining a cluster."""

import getpass
import json
import logging
import os
import re
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dask.config
import distributed
from distributed import Client, Scheduler, Security, SpecCluster
from distributed.utils import silence_logging_cmgr

from dissim_dask.errors import DissimError, InputError
from dissim_dask.execution import page, tls
from dissim_dask.execution.checks import expectations, problem
from dissim_dask.execution.fleet import Fleet
from dissim_dask.execution.local import local_cluster
from dissim_dask.execution.profiles import Profile, load_profile
from dissim_dask.execution.queues import Queue, quote
from dissim_dask.execution.remote import DEATHS_ALONE
from dissim_dask.types import Location

LOOPBACK = "127.0.0.1:0"
JOIN_SECONDS = 10
QUIET = logging.CRITICAL + 1
"""Dask logs each death and each failed task at length. We retry the first and report the second."""
SETTINGS = {
    "distributed.scheduler.allowed-failures": DEATHS_ALONE - 1,
    # Dask has the C library hand back all freed memory at once, so every tile would fault its pages in anew.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # Dask pauses a worker near its limit until it has spilled data, and ours hold none that it could spill.
    "distributed.worker.memory.pause": False,
    # At their usual 10 and 20 ms, Dask's profiler and clock take a share of every core.
    "distributed.worker.profile.interval": "100ms",
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def connect(
    on: Location, performance_report: Location | None = None, output: Location | None = None
) -> Iterator[Client]:
    """Run the block's work on a cluster, and print where its dashboard is.

    ``on`` is the name or file of a profile, such as ``"local"`` or ``"slurm"``, or a scheduler's address. A cluster
    that is started here uses TLS with temporary keys, and ends with the block. Workers are checked for the driver's
    versions and for a view of ``output``. ``performance_report`` names a new HTML file for Dask's report.
    """
    on = os.fspath(on)
    profile = None if re.fullmatch(r"\w+://.+|[\w.-]+:\d+", on) else load_profile(on)
    if performance_report is not None:
        _check_report(Path(performance_report))
    with ExitStack() as stack:
        for logger in ("distributed", "tornado", "bokeh", "asyncio"):
            stack.enter_context(silence_logging_cmgr(QUIET, logger))
        if profile is None:
            client = _join(stack, on, output)
        else:
            stack.enter_context(dask.config.set(SETTINGS))
            stack.enter_context(_exit_on_signals())
            client = _local(stack, profile) if profile.kind == "local" else _batch(stack, profile, output)
        _announce(client, page.install(client))
        if performance_report is not None:
            stack.enter_context(distributed.performance_report(os.fspath(performance_report), mode="inline"))
        yield client


def _check_report(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is left as it is; choose another name for the performance report")
    if not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"can't write the performance report to {path}: its folder is missing or read-only")


def _join(stack: ExitStack, address: str, output: Location | None) -> Client:
    """Keys for a ``tls://`` address come from Dask's own configuration."""
    if "@" in address:
        raise InputError("a scheduler's address can't hold credentials; give TLS keys in Dask's configuration")
    if address.startswith("tls://") and not dask.config.get("distributed.comm.tls.client.cert", None):
        raise InputError(f"{address} needs keys: set distributed.comm.tls in Dask's configuration")
    try:
        client = stack.enter_context(Client(address, timeout=JOIN_SECONDS))
    except (OSError, ValueError, RuntimeError) as error:
        raise DissimError(f"can't join the scheduler at {address}: {error}") from None
    with expectations(output) as expected:
        try:
            found = client.run(problem, expected)
        except Exception as error:  # Whatever unpickling raises in another environment.
            raise DissimError(f"the cluster at {address} needs this version of dissim-dask: {error}") from None
    for worker, text in found.items():
        if text:
            raise DissimError(f"{worker}: {text}")
    if not found:
        print(f"Waiting for workers to join {address}", file=sys.stderr, flush=True)
    return client


def _local(stack: ExitStack, profile: Profile) -> Client:
    cluster = stack.enter_context(local_cluster(profile, silence_logs=QUIET, dashboard_address=LOOPBACK))
    return stack.enter_context(Client(cluster))


def _batch(stack: ExitStack, profile: Profile, output: Location | None) -> Client:
    queue, security = Queue(profile), Security.temporary()
    options = {"dashboard": True, "dashboard_address": LOOPBACK, "port": 0, **queue.scheduler_options}
    if "host" not in options:
        options.setdefault("interface", queue.options.get("interface"))
    scheduler = {"cls": Scheduler, "options": options | {"security": security, "protocol": "tls"}}
    try:
        cluster = stack.enter_context(SpecCluster(scheduler=scheduler, security=security))
    except RuntimeError as error:
        raise profile.rejects(error.__cause__ or error) from None
    client = stack.enter_context(Client(cluster))
    worker_args = ["--protocol", "tls", "--no-dashboard", "--dashboard-address", LOOPBACK]
    worker_args += ["--preload", tls.__name__, "--preload-nanny", tls.__name__]
    keys = {"ca-file": security.tls_ca_file, "cert": security.tls_worker_cert, "key": security.tls_worker_key}
    for role, text in keys.items():
        worker_args += [f"--tls-{role}", stack.enter_context(_private_file(queue.key_folder, role, text))]
    expected = json.dumps(stack.enter_context(expectations(output)))
    preamble = [
        f"export DASK_INTERNAL_INHERIT_CONFIG={dask.config.serialize(SETTINGS)}",
        f"{queue.python} -m dissim_dask.execution.checks {quote(expected)} || exit 1",
    ]
    stack.enter_context(Fleet(queue, client, worker_args, preamble))
    return client


@contextmanager
def _private_file(folder: Path, role: str, text: str) -> Iterator[str]:
    """A file of mode 0600 that lasts as long as the block."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", prefix=f".tls-{role}-", dir=folder) as file:
        print(text, file=file, flush=True)
        yield file.name


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """Unwind on ``kill`` or a lost terminal as on Ctrl-C, so that no job outlives the driver."""

    def leave(number: int, frame: Any) -> None:
        raise SystemExit(128 + number)

    main = threading.current_thread() is threading.main_thread()
    numbers = [number for name in ("SIGTERM", "SIGHUP") if main and (number := getattr(signal, name, None))]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # Leave nohup's alone.
    for number in numbers:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _announce(client: Client, path: str) -> None:
    if not client.dashboard_link:
        return
    link = urlsplit(client.dashboard_link)
    if client.cluster is None:
        print(f"Dashboard: {client.dashboard_link.removesuffix('/status')}{path}", file=sys.stderr, flush=True)
        return
    # Dask's link names the scheduler's host even where the dashboard listens on loopback alone.
    server = client.cluster.scheduler.http_server
    host = link.hostname if server.address in ("0.0.0.0", "::") else server.address
    tunnel = f"ssh -N -L {server.port}:{host}:{server.port} {getpass.getuser()}@{socket.gethostname()}"
    print(f"Dashboard: http://{host}:{server.port}{path}\nFrom elsewhere, first: {tunnel}", file=sys.stderr, flush=True)
