"""Writing a source into a store: starting, resuming, repairing and appending are one walk over its tiles.

A tile is done when its chunks are intact, so all progress lives in the store. Tiles are deterministic and written
atomically, so any number of processes may write the same store at once.
"""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from dissim_dask.errors import InputError, StoreError, check_part
from dissim_dask.execution.grid import Group, share
from dissim_dask.execution.tasks import Tasks
from dissim_dask.matrix.computed import ComputedSource
from dissim_dask.matrix.source import Source
from dissim_dask.matrix.store.chunks import FOLDER, Chunks
from dissim_dask.matrix.store.files import Files
from dissim_dask.matrix.store.groups import ROOT, claim, read_root
from dissim_dask.matrix.store.layout import APPENDING, attributes_of, chunks_for, chunks_of, small_files
from dissim_dask.matrix.store.read import StoredSource
from dissim_dask.types import Array, Location

MAX_CHUNKS = 4_000_000


def write(source: Source, location: Location, append: bool, part: tuple[int, int]) -> StoredSource | None:
    """The stored source, or None if other parts still have work to do."""
    check_part(part)
    source.ready()
    source.rows.check_distinct()
    source.columns.check_distinct()
    files = Files(location)
    chunks = chunks_for(source, files, source.tile)
    if files.get(ROOT) is None and not append:
        _check_room(chunks, 0)
    wanted = attributes_of(source, source.identity(), source.rows)
    contents = small_files(source, wanted, chunks)
    root = read_root(files, "matrix") if append else claim(files, "matrix", contents[ROOT])
    stored = chunks_of(files, root)
    growing = append and stored.grid.shape != source.shape
    check_same(files, root["attributes"], _as_before(source, stored) if growing else wanted, append)
    if (stored.shape, stored.grid.tile) != (chunks.shape, chunks.grid.tile):
        chunks = replace(stored, grid=replace(stored.grid, shape=source.shape))
        contents = small_files(source, wanted, chunks)
    _check_room(chunks, len(chunks.present()))
    if growing:
        _announce(files, wanted)
    elif files.get(APPENDING) is None:  # Otherwise they may already hold the ids of an append.
        _put_small(files, contents)

    groups = chunks.grid.groups(parts=part[1])
    groups = [groups[position] for position in share(list(map(chunks.grid.pairs, groups)), part)]
    groups.sort(key=chunks.grid.pairs, reverse=True)  # The small ones fill the gaps at the end.
    weights = [chunks.grid.pairs(group) for group in groups]
    for _ in Tasks("store_tiles", _write_group, (source, chunks), groups, weights, source.placement).as_completed():
        pass
    if part[1] > 1 and not _complete(chunks, stored if growing else None):
        return None
    files.remove_stale_drafts(FOLDER)
    if growing or _announced(files) == wanted:
        _put_small(files, contents)
        files.put(ROOT, contents[ROOT])
        files.delete(APPENDING)
    return StoredSource(location)


def _check_room(chunks: Chunks, present: int) -> None:
    chunks.files.check_space((chunks.count - present) * chunks.size)
    if chunks.count > MAX_CHUNKS:
        raise InputError(f"tiles of {chunks.grid.tile} make {chunks.count:,} files, over the limit of {MAX_CHUNKS:,}")


def _put_small(files: Files, contents: dict[str, bytes]) -> None:
    """Ids and labels before the metadata that describes them, and only those that aren't already right."""
    for key in sorted(contents.keys() - {ROOT}, key=lambda key: key.endswith(ROOT)):
        if bytes(files.get(key) or b"") != contents[key]:
            files.put(key, contents[key])


def check_same(files: Files, stored: dict[str, Any], wanted: dict[str, Any], append: bool = False) -> None:
    """Refuse a store of anything else, saying what differs."""
    if stored["measure"] == wanted["measure"]:
        old, new = stored["parameters"], wanted["parameters"]
        changes = [(f"parameter {name}", old.get(name), new.get(name)) for name in old | new]
    else:
        changes = [("measure", stored["measure"], wanted["measure"])]
    changes += [(name, stored.get(name), wanted.get(name)) for name in ("shape", "dtype", "steps")]
    differences = [
        f"{name} {'differs' if len(f'{old}{new}') > 120 else f'is {old} there and {new} here'}"
        for name, old, new in changes
        if old != new
    ]
    digests = ("fingerprint", "selections", "symmetric", "same_objects")
    if any(stored.get(name) != wanted.get(name) for name in digests) and stored["shape"] == wanted["shape"]:
        differences.append("the input data or its order differs")
    for what, names in (("ids", ("row", "column")), ("labels", ("label", "column_label"))):
        if stored["shape"] == wanted["shape"] and any(stored["names"].get(n) != wanted["names"].get(n) for n in names):
            differences.append(f"the {what} differ")
    if differences:
        advice = "To append, give the stored objects first and then the new ones" if append else "Choose another name"
        raise StoreError(f"{files} holds another matrix, and is left as it is: {'; '.join(differences)}. {advice}")


def _as_before(source: Source, stored: Chunks) -> dict[str, Any]:
    """The attributes that a store of the source's first objects has."""
    size = stored.grid.shape[0]
    if not isinstance(source, ComputedSource):
        raise InputError("only a matrix that comes straight from pairwise can be appended")
    if size >= source.rows.size:
        raise StoreError(
            f"{stored.files} holds {size} objects and the input has {source.rows.size}. A store keeps no objects, "
            "so to append, give the stored objects first and then the new ones"
        )
    if stored.shape[0] < stored.grid.tile:
        raise StoreError(f"{stored.files} is a strip of a few long rows, and its chunks have no room for more")
    return attributes_of(source, source.identity(size), source.rows.take(slice(0, size)))


def _announced(files: Files) -> Any:
    return json.loads(bytes(files.get(APPENDING) or b"null"))


def _announce(files: Files, wanted: dict[str, Any]) -> None:
    files.put(APPENDING, json.dumps(wanted).encode(), only_new=True)
    other = _announced(files)
    if other not in (wanted, None):
        if other["shape"] != read_root(files, "matrix")["attributes"]["shape"]:
            raise StoreError(f"{files} is part way through appending other objects; finish that command first")
        files.put(APPENDING, json.dumps(wanted).encode())


def _complete(chunks: Chunks, before: Chunks | None) -> bool:
    """Whether all parts are done. Chunks on the old edge exist from before an append, so they are read."""
    present = chunks.present()
    if len(present) < chunks.count:
        return False
    edge = [(i, j) for i, j in present if before and (i + 1 == before.grid.counts[0] or j + 1 == before.grid.counts[1])]
    return all(_is_whole(chunks.read(i, j)) for i, j in edge)


def _is_whole(values: Array | None) -> bool:
    return values is not None and not np.isnan(values[-1, -1])


def _write_group(source: Source, chunks: Chunks, group: Group) -> None:
    """The task itself looks for each tile, so a retry keeps the work of a worker that died part way through it."""
    for i, j in group:
        values = chunks.read(i, j)
        kept = _is_whole(values)
        if not kept:
            values = _finish_tile(source, *chunks.grid.slices(i, j), values)
            chunks.write(i, j, values)
        if chunks.grid.symmetric and i != j and not (kept and _is_whole(chunks.read(j, i))):
            chunks.write(j, i, values, transpose=True)  # type: ignore[arg-type]


def _finish_tile(source: Source, rows: slice, columns: slice, old: Array | None) -> Array:
    """A tile's values. Those of a chunk from before an append fill its top left corner, and are kept."""
    if old is None:
        return source.finite_block(rows, columns)
    values = old.copy()
    height, width = np.count_nonzero(~np.isnan(old[:, 0])), np.count_nonzero(~np.isnan(old[0]))
    old_rows, new_rows = slice(rows.start, rows.start + height), slice(rows.start + height, rows.stop)
    old_columns, new_columns = slice(columns.start, columns.start + width), slice(columns.start + width, columns.stop)
    if width < old.shape[1]:
        values[:height, width:] = source.finite_block(old_rows, new_columns)
    if height < len(old):
        mirrored = source.symmetric and rows == columns
        values[height:, :width] = values[:height, width:].T if mirrored else source.finite_block(new_rows, old_columns)
        if width < old.shape[1]:
            values[height:, width:] = source.finite_block(new_rows, new_columns)
    return values
