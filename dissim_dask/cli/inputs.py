"""The options that say how to read a command's input."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import parse_settings

Labels = Annotated[
    str | None, typer.Option(metavar="FILE_OR_COLUMN", help="The objects' classes: a file, or a column of the input.")
]


@dataclass(frozen=True)
class MatrixInput:
    matrix: Annotated[str, typer.Argument(metavar="MATRIX", help="A store or a matrix file.")]
    labels: Labels = None

    def open(self) -> "dissim.Matrix":
        return dissim.open_matrix(self.matrix, labels=self.labels)


@dataclass(frozen=True)
class ObjectsInput:
    objects: Annotated[str, typer.Argument(metavar="INPUT", help="A file or folder of objects.")]
    labels: Labels = None

    def read(self) -> "dissim.ObjectSet":
        return dissim.read_objects(self.objects, labels=self.labels)

    def read_other(self, path: str) -> "dissim.ObjectSet":
        """A second file that is laid out like the first."""
        return dissim.read_objects(path)


@dataclass(frozen=True)
class MeasureChoice:
    measure: Annotated[str, typer.Option(help="A name from 'dissim measures', or module:function.")] = "euclidean"
    param: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A parameter of the measure.")] = None

    def parameters(self) -> dict[str, Any]:
        return parse_settings("--param", self.param)
