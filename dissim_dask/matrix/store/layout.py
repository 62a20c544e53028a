"""What a matrix store holds besides its tiles: metadata, ids and labels."""

import json
from typing import Any

import numpy as np

from dissim_dask.errors import StoreError
from dissim_dask.execution.grid import Grid
from dissim_dask.matrix.axis import Axis, length
from dissim_dask.matrix.source import Source
from dissim_dask.matrix.store.chunks import Chunks, is_intact
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.groups import FORMAT_VERSION, ROOT, encode
from dissim_dask.measures.fingerprint import fingerprint
from dissim_dask.ranges import slices
from dissim_dask.types import Array

NAMES_PER_CHUNK = 65_536
"""Fixed, so that appended ids leave the old ones where they are."""
APPENDING = "appending.json"
"""Says which objects the tiles beyond the stored shape belong to, while an append is under way."""
_DIMENSIONS = {"row": "row", "column": "column", "label": "row", "column_label": "column"}


def names_of(rows: Axis, columns: Axis) -> dict[str, Array]:
    names = {"row": rows.ids, "column": columns.ids, "label": rows.labels}
    names["column_label"] = None if columns is rows else columns.labels
    return {name: values for name, values in names.items() if values is not None}


def digests(names: dict[str, Array]) -> dict[str, str]:
    return {name: fingerprint([json.dumps(values.tolist())]) for name, values in names.items()}


def attributes_of(source: Source, identity: dict[str, Any], rows: Axis) -> dict[str, Any]:
    """All that decides a store's contents, if it held ``rows`` of the source."""
    columns = rows if source.same_objects else source.columns
    facts = {"shape": [rows.size, columns.size], "dtype": source.dtype.name, "same_objects": source.same_objects}
    facts |= {"symmetric": source.symmetric, **identity, "names": digests(names_of(rows, columns))}
    return json.loads(json.dumps(facts, default=lambda value: value.tolist()))


def chunks_for(source: Source, files: Files, tile: int) -> Chunks:
    height, width = source.shape
    side = min(tile, max(256, 1 << (max(height, width) - 1).bit_length()))
    # Appending adds rows, so they keep their room unless that would pad a whole row of chunks.
    shape = (side, side) if source.same_objects else (side, width) if width <= side else (min(side, height), side)
    return Chunks(files, Grid(source.shape, side, source.symmetric), shape, source.dtype)


def chunks_of(files: Files, root: dict[str, Any]) -> Chunks:
    facts = root["attributes"]
    try:
        shape = root["consolidated_metadata"]["metadata"]["dissimilarity"]["chunk_grid"]["configuration"]["chunk_shape"]
        intact = facts["digest"] == _digest(facts)
    except (KeyError, TypeError):
        intact = False
    if not intact:
        raise StoreError(f"{files} is damaged: its {ROOT} has been changed")
    grid = Grid(tuple(facts["shape"]), facts["tile"], facts["symmetric"])
    return Chunks(files, grid, tuple(shape), np.dtype(facts["dtype"]))


def _digest(facts: dict[str, Any]) -> str:
    """Of the facts that decide how chunks are read. Users may add attributes of their own."""
    return fingerprint([[facts[name] for name in ("shape", "dtype", "tile", "same_objects", "symmetric")]])[:16]


def small_files(source: Source, attributes: dict[str, Any], chunks: Chunks) -> dict[str, bytes]:
    """Every file of the store but its tiles."""
    import zarr
    from zarr.codecs import Crc32cCodec, ZstdCodec

    facts = {"dissim_kind": "matrix", "format_version": FORMAT_VERSION, **attributes, "tile": chunks.grid.tile}
    names = names_of(source.rows, source.columns)

    def fill(store: Any) -> None:
        group = zarr.create_group(store, zarr_format=3, attributes=facts | {"digest": _digest(facts)})
        checked = [Crc32cCodec()]
        labels = " ".join(name for name in names if name.endswith("label"))
        group.create_array(
            "dissimilarity",
            shape=source.shape,
            chunks=chunks.shape,
            dtype=source.dtype,
            fill_value=np.nan,
            compressors=checked,
            dimension_names=("row", "column"),
            attributes={"coordinates": labels} if labels else {},
        )
        for name, values in names.items():
            group.create_array(
                name,
                shape=values.shape,
                chunks=(NAMES_PER_CHUNK,),
                dtype=str if values.dtype == object else _widest(values.dtype),
                compressors=[ZstdCodec(), *checked],
                dimension_names=(_DIMENSIONS[name],),
            )[:] = values

    return encode(fill)


def _widest(dtype: np.dtype[Any]) -> Any:
    """Appended labels must not change the type of the stored ones."""
    return {"i": np.int64, "u": np.uint64 if dtype.itemsize == 8 else np.int64, "f": np.float64}.get(dtype.kind, dtype)


def read_axes(files: Files, root: dict[str, Any]) -> tuple[Axis, Axis]:
    facts, names = root["attributes"], {}
    for name, digest in facts["names"].items():
        kind = root["consolidated_metadata"]["metadata"][name]["data_type"]
        parts = enumerate(slices(facts["shape"][_DIMENSIONS[name] == "column"], NAMES_PER_CHUNK))
        names[name] = np.concatenate([_decoded(files.get(f"{name}/c/{i}"), kind, length(part)) for i, part in parts])
        if digests({name: names[name]})[name] != digest:
            raise StoreError(f"{files} is unfinished or damaged in {name}/; run the command that wrote it again")
    rows = Axis(facts["shape"][0], names["row"], names.get("label"))
    return rows, rows if facts["same_objects"] else Axis(facts["shape"][1], names["column"], names.get("column_label"))


def _decoded(data: Any, kind: str, count: int) -> Array:
    """The first names in a chunk, or none if it is damaged. Zarr would take 100 times as long over a small store's."""
    from numcodecs import VLenUTF8, Zstd

    raw = np.frombuffer(data or b"", np.uint8)
    if not is_intact(raw):
        return np.empty(0)
    values = Zstd().decode(raw[:-4])
    if kind == "string":  # Their number comes first, and counts the padding.
        return VLenUTF8().decode(count.to_bytes(4, "little") + values[4:])
    return np.frombuffer(values, np.dtype(kind).newbyteorder("<"), count)
