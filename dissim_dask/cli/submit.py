"""The commands that submit another as a batch job, and that print a profile to adapt."""

import re
from typing import Annotated, Any

import typer

from dissim_dask.cli.command import Output, command
from dissim_dask.errors import InputError
from dissim_dask.execution.profiles import KINDS, load_profile, profile_text
from dissim_dask.execution.queues import Queue, quote

app = typer.Typer()


@command(app)
def submit(
    context: typer.Context,
    profile: Annotated[str, typer.Argument(metavar="PROFILE", help="A batch system's profile: its name or file.")],
    words: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="A dissim command and its arguments.")],
    array: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Split compute or sweep among N jobs that share only files.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the job's script, and submit nothing.")] = False,
) -> Output:
    """Run a command as a batch job, so that you can log out.

    It runs on that job's cores. If the command has --on PROFILE, the job starts workers in further jobs.
    """
    name, *arguments = words[1:] if words[0] == "dissim" and words[1:] else words
    given = _parse(context, name, arguments)
    if array and "part" not in given:
        raise InputError(f"{name} can't be split into parts; leave out --array")
    if array and given["part"] != "1/1":
        raise InputError("--array gives each job its own --part; leave one of them out")
    chosen, parts = load_profile(profile), array or 1
    steers = given.get("on") not in (None, "local")
    queue = Queue(chosen, **chosen.driver if steers else {})
    job = queue.job(parts=parts)
    part = [f'--part "${{{queue.system.index}}}/{parts}"'] * (parts > 1)
    line = " ".join(["exec", queue.python, "-m dissim_dask", name, *part, *map(quote, arguments)])
    # Not every site confines a job to the cores that it asked for.
    script = queue.script(job, [f"export DASK_NUM_WORKERS={job.worker_cores}"], line)
    if dry_run:
        return Output({"script": script}, script.rstrip())
    job_id = queue.submit(script)
    text = f"Submitted job {job_id}{f' in {parts} parts' if parts > 1 else ''}; logs go to {queue.logs}"
    if "part" in given:
        text += f"\nFollow it with: dissim info {quote(str(given['out']))}"
    return Output({"job": job_id, "parts": parts, "logs": str(queue.logs.absolute())}, text)


def _parse(context: typer.Context, name: str, arguments: list[str]) -> dict[str, Any]:
    """A command's parameters. A mistake in them shows now, instead of after the wait in the queue."""
    if any(re.search(r"\w://[^/\s]*@|\w://\S*\?", argument) for argument in arguments):
        raise InputError("a job's script can't hold a URL with credentials or a query; put them in the environment")
    root = context.find_root()
    commands = {key: value for key, value in root.command.commands.items() if key != "submit"}  # type: ignore[attr-defined]
    if name not in commands:
        raise InputError(f"the command to submit must be one of {', '.join(commands)}; got {name!r}")
    return commands[name].make_context(name, list(arguments), parent=root).params


@command(app)
def profile(name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(KINDS)}.")]) -> Output:
    """Print a cluster profile, to save and adapt to your site."""
    text = profile_text(name)
    return Output({"name": name, "text": text}, text.rstrip())
