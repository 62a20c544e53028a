"""Batch systems: writing a job's script, and submitting, listing and cancelling jobs.

dask-jobqueue turns a profile's options into directives and a worker's command. It neither reports a rejected job nor
notices one that ended, so the batch system's commands are run here.
"""

import getpass
import os
import pkgutil
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dissim_dask.errors import DissimError, InputError
from dissim_dask.execution.profiles import Profile

COMMAND_SECONDS = 120
LOG_LINES = 12


@dataclass(frozen=True)
class System:
    job_class: str
    listing: str
    """A command that prints a line for each of the user's jobs, with the id first and the state among its words."""
    running: tuple[str, ...]
    ended: tuple[str, ...]
    log: tuple[str, ...]
    """Directives that put a job's output in the folder ``{logs}``, in a file with the job's id in its name."""
    array: tuple[str, ...]
    index: str
    """The variable that holds a job's place in its array."""


SYSTEMS = {
    "slurm": System(
        *("slurm.SLURMJob", "squeue -h -a -u {user} -o '%i %t'", ("R",), ("CG",), ("-o {logs}/dissim-%j.log",)),
        *(("--array=1-{parts}", "-o {logs}/dissim-%A.%a.log"), "SLURM_ARRAY_TASK_ID"),
    ),
    "pbs": System(
        *("pbs.PBSJob", "qstat -u {user}", ("R",), ("C", "E", "F"), ("-j oe", "-o {logs}/")),
        *(("-J 1-{parts}", "-r y", "-j oe", "-o {logs}/"), "PBS_ARRAY_INDEX"),
    ),
    "sge": System(
        *("sge.SGEJob", "qstat -u {user}", ("r", "Rr"), ("dr", "Eqw"), ("-o {logs}/",)),
        *(("-t 1-{parts}", "-o {logs}/"), "SGE_TASK_ID"),
    ),
    "lsf": System(
        *("lsf.LSFJob", "bjobs -w -u {user}", ("RUN",), ("DONE", "EXIT"), ("-o {logs}/dissim-%J.log",)),
        *(('-J "dissim[1-{parts}]"', "-o {logs}/dissim-%J.%I.log"), "LSB_JOBINDEX"),
    ),
}


class Queue:
    """The batch system of a profile. ``changes`` replace some of its options."""

    def __init__(self, profile: Profile, **changes: Any) -> None:
        if profile.kind not in SYSTEMS:
            raise InputError(f"the profile {profile.name} has no batch system; use one of {', '.join(SYSTEMS)}")
        self.profile, self.system = profile, SYSTEMS[profile.kind]
        self.options: dict[str, Any] = {"job_name": "dissim", "python": sys.executable} | profile.options | changes
        self.scheduler_options = self.options.pop("scheduler_options", {})
        self.logs = Path(str(self.options.pop("log_directory", "dissim-logs"))).expanduser()
        self.key_folder = Path(str(self.options.pop("shared_temp_directory", self.logs))).expanduser().absolute()
        if shlex.quote(str(self.logs)) != str(self.logs):
            raise InputError(f"log_directory in the profile {profile.name} can't hold spaces or shell characters")
        self.python = str(self.options.pop("python"))
        if os.path.exists(self.python):  # Otherwise it is a command, such as one that enters a container.
            self.python = quote(self.python)
        for key in ("job_extra_directives", "job_directives_skip", "job_script_prologue", "worker_extra_args"):
            lines = self.options.get(key, [])
            if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
                raise InputError(f"{key} in the profile {profile.name} must be a list of strings; got {lines!r}")
        self.example = self.job()

    def job(self, scheduler: str = "", name: str = "", parts: int = 1, worker_args: Iterable[str] = ()) -> Any:
        """dask-jobqueue's description of a job, or of an array of ``parts``."""
        import dask.config

        job_class, options = _job_class(self.system.job_class), dict(self.options)

        def extend(key: str, first: Iterable[str]) -> None:
            site = dask.config.get(f"jobqueue.{options.get('config_name', self.profile.kind)}.{key}", None)
            options[key] = [*first, *options.get(key, site or [])]

        ours = self.system.array if parts > 1 else self.system.log
        extend("job_extra_directives", (line.format(logs=self.logs, parts=parts) for line in ours))
        extend("job_directives_skip", ["#BSUB -J"] * (parts > 1))
        extend("worker_extra_args", map(quote, worker_args))
        extend("job_script_prologue", [])
        options["job_script_prologue"].append(f"cd {quote(os.getcwd())} || exit 1")
        try:
            return job_class(scheduler, name, python=self.python, **options)
        except (TypeError, ValueError, KeyError) as error:
            raise self.profile.rejects(error) from None

    def script(self, job: Any, before: Iterable[str] = (), command: str | None = None) -> str:
        """The job's script, with some lines before its worker, or before a command that takes the worker's place."""
        head, _, worker = job.job_script().rstrip().rpartition(f"\n{self.python} -m ")
        return "\n".join([head, *before, command or f"{self.python} -m {worker}", ""])

    def submit(self, script: str) -> str:
        """The new job's id."""
        self.logs.mkdir(parents=True, exist_ok=True)
        answer = _call(self.example.submit_command, "rejected the job", script)
        found = re.search(self.example.job_id_regexp, answer)
        if not found:
            raise DissimError(f"{self.example.submit_command} gave no job id: {answer.strip()}")
        return found["job_id"]

    def states(self) -> dict[str, bool]:
        """For each of the user's jobs that hasn't ended, whether it is running."""
        command = self.system.listing.format(user=quote(getpass.getuser()))
        return parse_listing(self.system, _call(command, "failed", harmless="No unfinished job"))

    def cancel(self, ids: Iterable[str]) -> None:
        if listed := " ".join(ids):
            _call(f"{self.example.cancel_command} {listed}", "failed")

    def log(self, job_id: str) -> str:
        """The end of a job's log under a line that names the file, or nothing if there is none."""
        for path in self.logs.glob("[!.]*"):  # Hidden files there hold keys, under random names.
            if re.search(rf"(?<!\d){job_id}(?!\d)", path.name) and path.is_file():
                lines = path.read_text(errors="replace").splitlines()
                said = [line for line in lines if line.strip() and not line.startswith(("Traceback", " "))]
                return "\n  ".join([f"Its log, {path}, ends:", *said[-LOG_LINES:]])
        return ""


@cache
def _job_class(name: str) -> Any:
    """Importing dask-jobqueue makes Ctrl-C exit as if the command had succeeded, which is undone here."""
    handler = signal.getsignal(signal.SIGINT)
    job_class = pkgutil.resolve_name(f"dask_jobqueue.{name}")
    if handler is not None and signal.getsignal(signal.SIGINT) is not handler:
        signal.signal(signal.SIGINT, handler)
    return job_class


def parse_listing(system: System, text: str) -> dict[str, bool]:
    """
    >>> parse_listing(SYSTEMS["slurm"], "7 R\\n8 PD\\n9 CG")
    {'7': True, '8': False}
    """
    lines = [(found[1], set(found[2].split())) for found in re.finditer(r"^ *(\d+)\S* +(.*)", text, re.MULTILINE)]
    return {job: not words.isdisjoint(system.running) for job, words in lines if words.isdisjoint(system.ended)}


def quote(word: str) -> str:
    r"""One word for bash, on one line: some batch systems read a directive from any line of a script.

    >>> print(quote("a b\n#$ -q other"))
    'a b'$'\x0a''#$ -q other'
    """
    return re.sub(r"[\x00-\x1f]", lambda found: f"'$'\\x{ord(found[0]):02x}''", shlex.quote(word))


def _call(command: str, failed: str, script: str = "", harmless: str | None = None) -> str:
    words = shlex.split(command)
    try:  # In its own session, so that Ctrl-C can't lose the id of a job that was accepted.
        done = subprocess.run(
            words, input=os.fsencode(script), capture_output=True, timeout=COMMAND_SECONDS, start_new_session=True
        )
    except FileNotFoundError:
        raise DissimError(f"{words[0]} isn't on this machine; run this where you submit jobs") from None
    except subprocess.TimeoutExpired:
        raise DissimError(f"{words[0]} didn't answer in {COMMAND_SECONDS} s") from None
    out, err = os.fsdecode(done.stdout), os.fsdecode(done.stderr)
    if done.returncode and not (harmless and harmless in out + err):
        raise DissimError(f"{words[0]} {failed}: {(err or out).strip()}")
    return out
