"""Commands that analyse a matrix."""

import typer

app = typer.Typer()
