"""The dissimilarity matrix as users see it."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from dissim_dask.errors import InputError, in_bytes, some
from dissim_dask.execution.grid import default_tile
from dissim_dask.matrix.arrays import ArraySource
from dissim_dask.matrix.axis import Axis, length, positions
from dissim_dask.matrix.gather import gather
from dissim_dask.matrix.scan import Reduction, scan
from dissim_dask.matrix.source import Source, subblock
from dissim_dask.matrix.views import Normalized, Powered, Selected, Symmetrized, Transposed, View
from dissim_dask.types import Array, Location

if TYPE_CHECKING:
    import dask.array
    import xarray

HELD_BYTES = 1 << 28


class Matrix:
    """Dissimilarities from row objects to column objects: in memory, stored, or computed on demand.

    Made by ``pairwise``, ``as_matrix`` and ``open_matrix``. Selections, powers and normalisation are lazy views.

    >>> import dissim_dask as dissim
    >>> D = dissim.pairwise([[0], [3], [4]], ids=["a", "b", "c"])
    >>> (D ** 2)[["a", "c"], :].to_numpy()
    array([[ 0.,  9., 16.],
           [16.,  1.,  0.]])
    """

    def __init__(self, source: Source) -> None:
        self.source = source

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.source.dtype

    @property
    def ids(self) -> Array:
        """The rows' ids, as strings."""
        return self.source.rows.ids

    @property
    def column_ids(self) -> Array:
        return self.source.columns.ids

    @property
    def labels(self) -> Array | None:
        """The rows' labels, if there are any."""
        return self.source.rows.labels

    @property
    def column_labels(self) -> Array | None:
        return self.source.columns.labels

    @property
    def same_objects(self) -> bool:
        """Whether the rows and the columns are the same objects in the same order."""
        return self.source.same_objects

    @property
    def symmetric(self) -> bool:
        """Whether the matrix equals its transpose bit for bit."""
        return self.source.symmetric

    @property
    def data(self) -> "dask.array.Array":
        """The entries as a Dask array with one chunk per tile."""
        from dissim_dask.execution.arrays import tiled_array

        return tiled_array(self.source.block, self.source.grid(), self.dtype)

    @property
    def T(self) -> "Matrix":
        return Matrix(Transposed(self.source))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        """A lazy submatrix, by slices, positions, masks or ids. One row and one column give their entry."""
        keys = key if isinstance(key, tuple) else (key, slice(None))
        if len(keys) != 2:
            raise IndexError(f"a matrix has two axes; got {len(keys)} indices")
        rows, columns = self.source.rows.locate(keys[0]), self.source.columns.locate(keys[1])
        if all(isinstance(each, int | str | np.integer) for each in keys):
            return self.source.block(rows, columns)[0, 0]
        if not length(rows) or not length(columns):
            raise InputError("the selection holds no objects")
        return Matrix(Selected(self.source, rows, columns))

    def __pow__(self, power: float) -> "Matrix":
        return self if power == 1 else Matrix(Powered(self.source, power))

    def normalized(self) -> "Matrix":
        """``d(i, j) / (sum of row i + sum of column j)``. The sums take one pass, or two if asymmetric."""
        return Matrix(Normalized(self.source))

    def symmetrized(self, zero_diagonal: bool = False) -> "Matrix":
        """The mean of the matrix and its transpose."""
        self.check_square("symmetrized")
        return Matrix(Symmetrized(self.source, zero_diagonal))

    def with_labels(self, labels: Any) -> "Matrix":
        """This matrix with other row labels: a sequence, or a mapping or Series that joins by id."""
        old = self.source.rows
        rows = Axis(old.size, old.given_ids, old.match(labels))
        return Matrix(View(self.source, rows, rows if self.same_objects else None))

    def check_square(self, what: str, least: int = 1) -> None:
        """Refuse, on behalf of ``what``, unless the same objects are on both axes, and enough of them."""
        if not self.same_objects:
            height, width = self.shape
            raise InputError(
                f"{what} needs the same objects on both axes; these {height} rows and {width} columns differ"
            )
        if len(self) < least:
            raise InputError(f"{what} needs at least {least} objects; got {len(self)}")

    def block(self, rows: Any, columns: Any) -> Array:
        """The entries of some rows and columns, as a new array."""
        chosen = [positions(self.source.rows.locate(rows)), positions(self.source.columns.locate(columns))]
        if all((np.diff(index) > 0).all() for index in chosen):
            return gather(Selected(self.source, self.source.rows.locate(rows), self.source.columns.locate(columns)))
        # In order, each tile of the selection touches few chunks of a store.
        (rows, row_order), (columns, column_order) = (np.unique(index, return_inverse=True) for index in chosen)
        return subblock(gather(Selected(self.source, rows, columns)), row_order, column_order)

    def scan(self, *reductions: Reduction, name: str = "scan_tiles") -> list[Any]:
        """The result of each reduction, from one pass. ``name`` labels it in progress bars and on the dashboard."""
        return scan(self.source, *reductions, name=name)

    def to_numpy(self) -> Array:
        """All entries as a new array. Refused if it can't fit in memory."""
        if isinstance(self.source, Selected):
            return Matrix(self.source.parent).block(*self.source.chosen)
        return gather(self.source)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.to_numpy(), dtype)

    def load(self) -> "Matrix":
        """This matrix held in memory, so that many passes compute or read it once."""
        source = self.source
        if type(source) is ArraySource and type(source.values) is np.ndarray:
            return self
        source.ready()
        clean = source.symmetric if source.finite else None
        return Matrix(ArraySource(self.to_numpy(), source.rows, source.columns, default_tile(max(self.shape)), clean))

    def for_many_passes(self) -> "Matrix":
        """This matrix in memory if it takes no more than ``HELD_BYTES`` there, and otherwise as it is."""
        return self.load() if self.shape[0] * self.shape[1] * self.dtype.itemsize <= HELD_BYTES else self

    def to_xarray(self) -> "xarray.DataArray":
        """A lazy DataArray over ``row`` and ``column``, with the ids and labels as coordinates."""
        import xarray

        coords: dict[str, Any] = {"row": self.ids, "column": self.column_ids}
        if self.labels is not None:
            coords["label"] = ("row", self.labels)
        return xarray.DataArray(self.data, coords, ("row", "column"), "dissimilarity")

    def to_zarr(self, location: Location, *, append: bool = False, part: tuple[int, int] = (1, 1)) -> "Matrix":
        """Write a store at a path or URL, and return the stored matrix.

        Run again, it keeps the intact tiles and computes the rest; a store of anything else is refused. With ``append``
        the store holds this matrix's first objects, and only new pairs are computed. ``part=(i, n)`` does the i-th of n
        shares of the work; this matrix itself is returned while other shares are outstanding.
        """
        from dissim_dask.matrix.store.write import write

        stored = write(self.source, location, append, part)
        return Matrix(stored) if stored else self

    def _facts(self) -> dict[str, str]:
        height, width = self.shape
        facts = {
            "Matrix": f"{height} x {width}, {self.dtype}, {in_bytes(height * width * self.dtype.itemsize)}",
            "values": self.source.describe(),
            "ids": ", ".join(map(self.source.rows.id, range(min(height, 5)))) + ", ..." * (height > 5),
        }
        if self.labels is not None:
            facts["labels"] = some(
                f"{label} ({size})" for label, size in zip(*np.unique(self.labels, return_counts=True))
            )
        return facts

    def __repr__(self) -> str:
        return "\n  ".join(f"{name}: {text}" for name, text in self._facts().items())

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{name}</th><td>{escape(text)}</td></tr>" for name, text in self._facts().items())
        return f"<table>{''.join(rows)}</table>"
