"""A Parquet file as a table. Its columns have types, so nothing is guessed from their text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError
from dissim_dask.execution.memory import check_memory
from dissim_dask.formats.options import Options
from dissim_dask.formats.streams import open_seekable
from dissim_dask.formats.tables import HEAD_CELLS, HEAD_ROWS, Band, Table
from dissim_dask.types import Array


class ParquetTable(Table):
    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options = path, options
        self._file = pq.ParquetFile(open_seekable(path), pre_buffer=False, buffer_size=1 << 16)
        schema = self._file.schema_arrow
        if not self._file.metadata.num_rows:
            raise InputError(f"{path} has no rows")
        # pandas puts its index last. Here it comes first and has no name, as in the CSV that pandas writes.
        index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
        self._order = sorted(range(len(schema)), key=lambda j: schema.field(j).name not in index)
        self._fields = [schema.field(j) for j in self._order]
        self.names = ["" if field.name == "__index_level_0__" else field.name for field in self._fields]
        first = next(self._file.iter_batches(min(HEAD_ROWS, max(6, HEAD_CELLS // len(schema)))))
        self.head = [tuple("" if item is None else str(item) for item in first[j].to_pylist()) for j in self._order]
        self.vectors = [j for j, field in enumerate(self._fields) if _is_real(getattr(field.type, "value_type", None))]
        self.vectors = [j for j in self.vectors if not pa.types.is_dictionary(self._fields[j].type)]

    @cached_property
    def numeric(self) -> list[bool]:
        return [_is_real(field.type) for field in self._fields]

    def strings(self, column: Any) -> list[str]:
        return column.fill_null("").to_pylist()

    def bands(self, texts: list[int], numbers: list[int], ragged: bool = False) -> Iterator[Band]:
        if wrong := [j for j in numbers if not self.numeric[j]]:
            raise InputError(f"the column {self.names[wrong[0]]!r} of {self.path} doesn't hold numbers")
        first = 1
        for batch in self._file.iter_batches(min(1 << 18, max(256, (1 << 21) // len(self.names)))):
            columns = [_values(batch[self._order[j]]) for j in numbers]
            values = np.stack(columns, axis=1) if columns else np.empty((len(batch), 0))
            found = [batch[self._order[j]].cast(pa.string()) for j in texts]
            band = Band(first + np.arange(len(batch)), found, values)
            self.refuse(np.isinf(values), band, numbers, "the value is infinite")
            first += len(batch)
            yield band

    def lists(self, column: int) -> Any:
        """A column that holds a list of numbers in each row: one array if they have one length, else a list."""
        name = self._fields[column].name
        check_memory(16 * self.path.stat().st_size, f"reading {self.path}", "an npy file is read by band")
        lists = self._file.read([name])[name].combine_chunks()
        if lists.null_count:
            raise self.fault(lists.is_null().index(True).as_py() + 1, "the value is missing", column)
        values, lengths = _values(lists.flatten()), lists.value_lengths().to_numpy()
        return np.split(values, np.cumsum(lengths)[:-1]) if np.ptp(lengths) else values.reshape(len(lists), -1)


def _is_real(kind: Any) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    return kind is not None and any(test(kind) for test in tests)


def _values(column: Any) -> Array:
    kind = pa.float32() if column.type in (pa.float16(), pa.float32()) else pa.float64()
    return column.cast(kind, safe=False).to_numpy(zero_copy_only=False)
