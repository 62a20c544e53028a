"""The command that lists the measures."""

import typer

app = typer.Typer()
