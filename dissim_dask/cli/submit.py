"""The command that submits another as a batch job."""

import typer

app = typer.Typer()
