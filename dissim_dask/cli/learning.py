"""Commands that cluster and classify."""

import typer

app = typer.Typer()
