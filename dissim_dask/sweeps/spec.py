"""A sweep's specification: reading it, overriding parts of it, and checking it."""

import copy
import os
import tomllib
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dissim_dask.errors import InputError, check_choice
from dissim_dask.locations import is_url, plain
from dissim_dask.matrix.build import pairwise
from dissim_dask.measures.table import make_measure
from dissim_dask.sweeps.data import GENERATORS, Data, restrict
from dissim_dask.sweeps.experiment import Axis, Coordinates, Count, Experiment, Table
from dissim_dask.sweeps.experiments.table import EXPERIMENTS, experiment_named
from dissim_dask.types import Location

MAX_CELLS = 2_000_000
Model = TypeVar("Model", bound=BaseModel)


class DataTable(Table):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    generator: str | None = None
    path: str | list[str] | None = None
    """A file of objects, to be compared by the measure."""
    matrix: str | None = None
    """A store or a matrix file."""
    labels: str | list[str] | None = None
    classes: Axis[str] | None = None
    per_class: Count | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    """Passed to the file's reader."""


class Document(Table):
    title: str = ""
    experiment: str = "criteria"
    seed: Annotated[int, Field(strict=True, ge=0)] = 0
    data: DataTable
    measure: dict[str, Any] = Field(default_factory=dict)
    axes: dict[str, Any]
    settings: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Spec:
    document: Document
    experiment: Experiment
    axes: dict[str, list[Any]]
    """Every axis of the experiment, in the order that cells run."""

    def cells(self) -> list[Coordinates]:
        return [dict(zip(self.axes, values)) for values in product(*self.axes.values())]

    def data(self) -> Data:
        table, parameters = self.document.data, dict(self.document.measure)
        if table.matrix:
            from dissim_dask.formats.matrices import open_matrix

            pool = open_matrix(table.matrix, labels=table.labels, **table.options)
            pool.check_square("a sweep")
            return Data(restrict(pool, table.classes, table.per_class))
        measure = make_measure(parameters.pop("name", "euclidean"), parameters)
        if table.generator:
            return Data(None, table.generator, measure)
        from dissim_dask.formats.objects import read_objects

        found = read_objects(table.path, labels=table.labels, **table.options)  # type: ignore[arg-type]
        pool = pairwise(found.objects, None, measure, found.ids, found.labels)
        return Data(restrict(pool, table.classes, table.per_class))


def read_spec(spec: Location | dict[str, Any], overrides: dict[str, Any] | None = None) -> Spec:
    """A checked spec from a TOML file or its tables. Paths in a file are relative to it; overridden ones are not."""
    tables = copy.deepcopy(spec) if isinstance(spec, dict) else _read_file(Path(spec))
    for key, value in (overrides or {}).items():
        _override(tables, key, value)
    if isinstance(tables.get("data"), dict):
        tables["data"] = {key: os.fspath(v) if isinstance(v, os.PathLike) else v for key, v in tables["data"].items()}
    if isinstance(tables.get("measure"), str):
        tables["measure"] = {"name": tables["measure"]}
    document = _validated(Document, tables)
    _check_data(document)
    check_choice("experiment", document.experiment, EXPERIMENTS)
    kind = experiment_named(document.experiment)
    given = _validated(kind.Axes, document.axes, "axes").model_dump(by_alias=True)
    axes = {name: list(range(values)) if name == "repeat" else values or [None] for name, values in given.items()}
    if (cells := prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"the axes make {cells:,} cells, over the limit of {MAX_CELLS:,}")
    return Spec(document, _validated(kind, document.settings, "settings"), axes)


def _read_file(path: Path) -> dict[str, Any]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None

    def beside(name: Any, maybe_column: bool) -> Any:
        if isinstance(name, list):
            return [beside(each, maybe_column) for each in name]
        if not isinstance(name, str) or not name or is_url(name):
            return name
        joined = os.path.join(path.parent, plain(name))
        return name if maybe_column and not (os.path.exists(joined) or "*" in name) else joined

    if isinstance(data := tables.get("data"), dict):
        data |= {key: beside(data[key], key == "labels") for key in ("path", "matrix", "labels") if key in data}
    return tables


def _override(tables: dict[str, Any], key: str, value: Any) -> None:
    *parents, name = key.split(".")
    if not parents and name not in Document.model_fields:  # A bare name is the data's if it can be, else an axis.
        in_settings = name in tables.get("settings", {})
        parents = ["data" if name in DataTable.model_fields else "settings" if in_settings else "axes"]
    if key == "measure" and isinstance(value, str):
        value = {"name": value}
    for parent in parents:
        tables = tables.setdefault(parent, {})
        if not isinstance(tables, dict):
            raise InputError(f"{key} can't be set: {parent} is not a table")
    tables[name] = value


def _validated(model: type[Model], table: Any, name: str = "") -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:5]:
            where = ".".join(filter(None, [name, *(part for part in fault["loc"] if isinstance(part, str))]))
            if fault["type"] == "extra_forbidden":
                fields = (DataTable if where.startswith("data.") else model).model_fields
                known = ", ".join(field.alias or key for key, field in fields.items())
                faults.append(f"{where} is unknown; the keys there are {known or 'none'}")
            elif fault["type"] == "missing":
                faults.append(f"{where} is missing")
            else:
                faults.append(f"{where}: {fault['msg'].removeprefix('Value error, ')}; got {fault['input']!r}")
        raise InputError("the spec is not valid: " + "; ".join(faults)) from None


def _check_data(document: Document) -> None:
    data = document.data
    if sum(map(bool, (data.generator, data.path, data.matrix))) != 1:
        raise InputError(
            "the spec needs exactly one of data.generator, data.path and data.matrix, as in --set data.path=FILE"
        )
    if data.generator:
        check_choice("data.generator", data.generator, GENERATORS)
        if extra := [name for name in ("labels", "classes", "per_class", "options") if getattr(data, name)]:
            raise InputError(f"data.{extra[0]} is for files, and this spec has a generator")
    if data.matrix and document.measure:
        raise InputError("data.matrix holds dissimilarities already, so the spec can't have a [measure]")
