"""Opening a matrix from a store or from users' files."""

from pathlib import Path
from typing import Any

from dissim_dask.formats.objects import read_objects
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.types import Location


def open_matrix(path: Location, labels: Any = None) -> Matrix:
    if Path(path).is_file():
        found = read_objects(path, labels, format="features")
        return as_matrix(found.objects, found.ids, found.labels)
    from dissim_dask.matrix.store.read import StoredSource

    return Matrix(StoredSource(path))
