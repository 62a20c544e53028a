"""The options that say how to read a command's input."""

import sys
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import parse_settings
from dissim_dask.errors import some

Labels = Annotated[
    str | None, typer.Option(metavar="FILE_OR_COLUMN", help="The objects' classes: a file, or a column of the input.")
]


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The fields are the keyword arguments of ``read_objects`` and ``open_matrix``."""

    labels: Labels = None
    label_column: Annotated[str | None, _option("NAME", "The column or array of the labels, in either file.")] = None
    exact_labels: Annotated[
        bool, typer.Option("--exact-labels", help="Keep labels such as NA, or Oak beside oak, as classes.")
    ] = False
    id_column: Annotated[str | None, _option("NAME", "The column or array of the ids.")] = None
    format: Annotated[
        str | None,
        _option(
            "NAME", "What the input holds: features, square, rectangular, triangle, condensed, phylip, long, lines..."
        ),
    ] = None
    key: Annotated[str | None, _option("NAME", "The array or the column to read, of several.")] = None
    sheet: Annotated[str | None, _option("NAME", "The sheet of a workbook.")] = None
    drop: Annotated[list[str] | None, _option("COLUMN", "Leave a column out; repeat it for more.")] = None
    keep: Annotated[list[str] | None, _option("COLUMN", "Use only this feature; repeat it for more.")] = None
    header: Annotated[bool | None, typer.Option(help="Whether a table's first row names its columns.")] = None
    separator: Annotated[str | None, _option("MARK", "Between cells: tab, space, or one of , ; | :")] = None
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: . or ,")] = None
    encoding: Annotated[str | None, _option("NAME", "Of text that isn't UTF-8, such as cp1252.")] = None
    invert: Annotated[bool, typer.Option("--invert", help="Images show dark objects on a light ground.")] = False

    def settings(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.kw_only}


@dataclass(frozen=True)
class ObjectsInput(Reading):
    objects: Annotated[str, typer.Argument(metavar="INPUT", help="A file or folder of objects, or a quoted glob.")]

    def read(self) -> "dissim.ObjectSet":
        return self._found

    @cached_property
    def _found(self) -> "dissim.ObjectSet":
        found = dissim.read_objects(self.objects, **self.settings())
        if found.left_out:
            print(f"Columns that are not used: {some(map(repr, found.left_out))}", file=sys.stderr)
        return found

    def read_other(self, path: str) -> "dissim.ObjectSet":
        """A second file that is laid out like the first. It may lack the columns of ids and labels."""
        from dissim_dask.formats.labels import names_files
        from dissim_dask.formats.objects import same_columns

        settings = self.settings() | same_columns(self._found) | {"lenient": True}
        if names_files(self.labels):
            settings |= {"labels": None, "label_column": None}
        return dissim.read_objects(path, **settings)


@dataclass(frozen=True)
class MatrixInput(Reading):
    matrix: Annotated[str, typer.Argument(metavar="MATRIX", help="A store or a matrix file.")]
    fill: Annotated[float | None, _option("VALUE", "The value of pairs that the file leaves out.")] = field(
        default=None, kw_only=True
    )
    similarity: Annotated[
        str | None, _option("RULE", "The file holds similarities: one-minus, max-minus, neg-log or gram.")
    ] = field(default=None, kw_only=True)

    def open(self, rectangular: bool = False, symmetrize: bool = False) -> "dissim.Matrix":
        """``rectangular`` is for commands that expect new objects in the rows and known ones in the columns."""
        layout = self.format or ("rectangular" if rectangular else None)
        D = dissim.open_matrix(self.matrix, **self.settings() | {"format": layout})
        return D.symmetrized(zero_diagonal=True) if symmetrize else D


@dataclass(frozen=True)
class MeasureChoice:
    measure: Annotated[str, typer.Option(help="A name from 'dissim measures', or module:function.")] = "euclidean"
    param: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A parameter of the measure.")] = None

    def parameters(self) -> dict[str, Any]:
        return parse_settings("--param", self.param)
