"""Commands that run sweeps and report on them."""

import typer

app = typer.Typer()
