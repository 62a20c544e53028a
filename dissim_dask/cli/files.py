"""Commands that bring matrix files in and out."""

import typer

app = typer.Typer()
