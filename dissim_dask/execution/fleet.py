"""The batch jobs that hold a cluster's workers: as many as the work needs, replaced when they end."""

import sys
import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from distributed import Client, Future, Scheduler

from dissim_dask.errors import DissimError
from dissim_dask.execution.queues import Queue
from dissim_dask.execution.tasks import ClusterError

TICK = 0.5
SLOWEST_POLL = 30.0
"""The batch system is asked less and less often while nothing changes, down to once in this many seconds."""
FAILED_ROUNDS = 3
"""Rounds of jobs that may fail in a row, with no worker connected, before the run gives up."""


@dataclass
class _Job:
    id: str
    connected: bool = False
    """Whether it has ever had a worker."""
    silent_since: float | None = None
    """When it was first seen running without a worker."""


class Fleet:
    """A thread that keeps jobs in the queue while the block runs, and cancels them all at its end.

    If workers can't be had it cancels the client's work, and the block ends with the reason.
    """

    def __init__(self, queue: Queue, client: Client, worker_args: list[str], preamble: list[str]) -> None:
        self.queue, self.profile, self.client, self.worker_args = queue, queue.profile, client, worker_args
        self.scheduler: Scheduler = client.cluster.scheduler
        self.address = self.scheduler.contact_address or self.scheduler.address
        self.preamble = preamble
        self.jobs: dict[str, _Job] = {}
        self.names = (f"job{number}" for number in count())
        self.failure: Exception | None = None
        self.failed_rounds = 0
        self.next_poll = self.next_submit = 0.0
        self.changed_at = self.needed_at = time.monotonic()
        self.started, self.stopping = threading.Event(), threading.Event()
        self.thread = threading.Thread(target=self._run, name="dissim-fleet")

    def __enter__(self) -> "Fleet":
        self.thread.start()
        try:
            self.started.wait()
            if self.failure:
                raise self.failure
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        self._stop()
        if self.failure and isinstance(error, ClusterError | CancelledError):
            raise self.failure from None

    def _stop(self) -> None:
        self.stopping.set()
        self.thread.join()

    def _run(self) -> None:
        try:
            job = self._submit()
            print(f"Submitted job {job.id}; workers' logs go to {self.queue.logs}", file=sys.stderr, flush=True)
            self.started.set()
            while self._wait():
                self._tend()
        except Exception as error:
            self.failure = error
            self.started.set()
        finally:
            self._cancel(list(self.jobs))
        while self._wait():
            self.client.cancel([Future(key, self.client) for key in list(self.client.futures)], force=True)

    def _wait(self) -> bool:
        return not self.stopping.wait(TICK) and threading.main_thread().is_alive()

    def _tend(self) -> None:
        demand, busy = self.client.sync(_survey, self.scheduler)
        now = time.monotonic()
        for name in busy.keys() & self.jobs.keys():
            if not self.jobs[name].connected:
                self.failed_rounds, self.changed_at, self.next_poll = 0, now, now
            self.jobs[name].connected = True
            self.jobs[name].silent_since = None
        if not self.jobs.keys() - busy.keys():
            self.changed_at = now
        elif now >= self.next_poll:
            self.next_poll = now + min(SLOWEST_POLL, max(1, (now - self.changed_at) / 4))
            self._bury([name for name in self.jobs if name not in busy], bool(busy))
        wanted = min(self.profile.max_jobs, max(self.profile.min_jobs, -(-demand // self.queue.example.worker_cores)))
        if wanted >= len(self.jobs):
            self.needed_at = now
            if now >= self.next_submit:
                self._grow(wanted)
        elif now - self.needed_at >= self.profile.idle_timeout:
            idle = sorted((name for name in self.jobs if not busy.get(name)), key=busy.__contains__)
            self._cancel(idle[: len(self.jobs) - wanted])

    def _grow(self, wanted: int) -> None:
        try:
            while len(self.jobs) < wanted and not self.stopping.is_set():
                self._submit()
        except DissimError as error:  # Sites limit the jobs that a user may queue, and those we have can carry on.
            self._setback(str(error), can_go_on=bool(self.jobs))

    def _bury(self, silent: list[str], others_work: bool) -> None:
        """Forget the jobs without workers that have ended or taken too long."""
        try:
            states = self.queue.states()
        except DissimError:  # A busy batch system; the next poll will tell.
            return
        now, lost = time.monotonic(), {}
        for name in silent:
            job = self.jobs[name]
            job.silent_since = (job.silent_since or now) if states.get(job.id) else None
            if job.id not in states:
                lost[name] = "ended before its workers connected"
            elif job.silent_since and now - job.silent_since > self.profile.connect_timeout:
                lost[name] = (
                    f"ran for {self.profile.connect_timeout} s without reaching {self.address}; set "
                    "interface in the profile, or use dissim submit --array, which needs no connections between nodes"
                )
        failed = [(self.jobs[name].id, what) for name, what in lost.items() if not self.jobs[name].connected]
        self._cancel(list(lost))
        if failed:
            job_id, what = failed[0]
            log = self.queue.log(job_id)
            ever_connected = any(threads for _, threads in self.scheduler.total_nthreads_history)
            hopeless = not ever_connected and (job_id in states or (bool(log) and "CANCELLED" not in log))
            no_log = f"It left no log in {self.queue.logs}, so it was cancelled or its node can't see that folder"
            self._setback(f"job {job_id} {what}. {log or no_log}", others_work, hopeless)

    def _setback(self, reason: str, can_go_on: bool, hopeless: bool = False) -> None:
        self.failed_rounds += 1
        if not can_go_on and (hopeless or self.failed_rounds >= FAILED_ROUNDS):
            raise DissimError(reason)
        if self.failed_rounds == FAILED_ROUNDS:
            print(f"Going on with fewer workers: {reason}", file=sys.stderr, flush=True)
        self.next_submit = time.monotonic() + min(300, 2**self.failed_rounds)

    def _submit(self) -> _Job:
        name = next(self.names)
        job = self.queue.job(self.address, name, worker_args=self.worker_args)
        self.jobs[name] = _Job(self.queue.submit(self.queue.script(job, self.preamble)))
        self.changed_at = self.next_poll = time.monotonic()
        return self.jobs[name]

    def _cancel(self, names: list[str]) -> None:
        with suppress(DissimError):  # Some have ended already.
            self.queue.cancel([self.jobs.pop(name).id for name in names])


async def _survey(scheduler: Scheduler) -> tuple[int, dict[str, bool]]:
    """The threads that the work could use, and for each job with workers, whether they have tasks."""
    busy: dict[str, bool] = {}
    for worker in scheduler.workers.values():
        job = str(worker.name).partition("-")[0]
        busy[job] = busy.get(job, False) or bool(worker.processing)
    threads = scheduler.total_nthreads // len(scheduler.workers) if scheduler.workers else 1
    return scheduler.adaptive_target() * threads, busy
