"""The ``dissim`` command."""

import atexit
import gc
import os
import sys
import threading
from typing import Annotated

import typer

from dissim_dask import __version__
from dissim_dask.cli import (
    classify,
    criteria,
    demo,
    embedding,
    files,
    groups,
    measures,
    neighbors,
    stores,
    submit,
    sweeps,
)
from dissim_dask.errors import DissimError

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (demo, stores, files, measures, criteria, embedding, neighbors, groups, classify, sweeps, submit):
    app.add_typer(module.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"dissim {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Learn from dissimilarities at any scale. Start with: dissim demo"""


def main() -> None:
    # The libraries leave half a million objects that last to the end. Searching them for garbage, while they load and
    # again at exit, would take a third of a short command's time.
    gc.set_threshold(10_000, 50)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large it keeps smaller ones for reuse, so tiles stop faulting their pages in.
    bytes(30 << 20)
    try:
        app(prog_name="dissim")
    except (DissimError, OSError, MemoryError) as error:
        sys.exit(f"Error: {error or type(error).__name__}")
    except SystemExit as ending:
        if ending.code != 130 or not any(thread.name.startswith("dissim") for thread in threading.enumerate()):
            raise
        os._exit(130)  # After Ctrl-C, Python would wait for the tasks in hand. Every write is atomic.
