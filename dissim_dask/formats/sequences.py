"""Objects that are sequences: FASTA records, lines of text and UNIPEN pen trajectories."""

import re
from pathlib import Path

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.formats.options import ObjectSet, Options
from dissim_dask.formats.streams import numbered_lines
from dissim_dask.types import Array

_SEGMENT = re.compile(r'\.SEGMENT\s+(\S+)(?:\s+(\S+))?[^"]*(?:"(.*)")?')


def read_lines(path: Path, options: Options) -> ObjectSet:
    return ObjectSet([line for _, line in numbered_lines(path, options.encoding)])


def read_fasta(path: Path, options: Options) -> ObjectSet:
    """The id is the first word after ">". Letters are put in upper case: lower case only marks masked regions."""
    records: dict[str, list[str]] = {}
    parts: list[str] | None = None
    for number, line in numbered_lines(path, options.encoding):
        if line[0] == ">":
            name = (line[1:].split() or [""])[0]
            if not name or name in records:
                raise InputError(f"{path}, line {number}: " + (f"the id {name!r} repeats" if name else "no id after >"))
            parts = records[name] = []
        elif line[0] not in ";#":
            if parts is None:
                raise InputError(f"{path}, line {number}: a FASTA record starts with >")
            parts += line.split()
    return ObjectSet(["".join(parts).upper() for parts in records.values()], list(records))


def read_unipen(path: Path, options: Options) -> ObjectSet:
    """Each segment is the pen-down points of the components that it names, end to end."""
    components: list[Array] = []
    segments: list[tuple[int, int, int, str, str | None, str | None]] = []
    points: list[tuple[float, float]] = []
    keyword, first, x, y = "", 0, 0, 1
    for number, line in (*numbered_lines(path, options.encoding), (0, ".END")):
        if line[0] == "." and line[1:2].isalpha():
            if points:  # Components are numbered from the start of a set, and only those with points count.
                components.append(np.array(points if keyword == ".PEN_DOWN" else []).reshape(-1, 2))
            (keyword, *words), points = line.upper().split(), []
            if keyword == ".COORD" and {"X", "Y"} <= set(words):
                x, y = words.index("X"), words.index("Y")
            elif keyword == ".START_SET":
                first = len(components)
            elif keyword == ".SEGMENT" and (match := _SEGMENT.match(keyword + line[8:])):
                segments.append((number, first, len(components), match[1], match[2], match[3]))
        elif keyword in (".PEN_DOWN", ".PEN_UP"):
            words = line.split()
            try:
                points.append((float(words[x]), float(words[y])))
            except (ValueError, IndexError):
                raise InputError(f"{path}, line {number}: {line[:40]!r} is not a point") from None
    levels = sorted({segment[3] for segment in segments})
    if (options.key not in levels) if options.key else len(levels) != 1:
        raise InputError(f"{path} has segments of {len(levels)} levels {levels}; choose one with --key")
    segments = [segment for segment in segments if segment[3] == (options.key or levels[0])]
    curves, ends = [], [segment[2] for segment in segments[1:]] + [len(components)]
    for (number, first, start, _, extent, _), end in zip(segments, ends):
        spans = [(start, end)] if extent in (None, "?") else _spans(extent or "", first)
        if not spans or not all(low < high <= len(components) for low, high in spans):
            raise InputError(f"{path}, line {number}: the segment doesn't name whole strokes that the file has")
        curves.append(np.concatenate([stroke for low, high in spans for stroke in components[low:high]]))
    labels = [segment[5] for segment in segments]
    return ObjectSet(curves, None, labels if all(labels) else None)


def _spans(extent: str, first: int) -> list[tuple[int, int]]:
    """The ranges of components in an extent such as "3-4,7"."""
    if not re.fullmatch(r"\d+(-\d+)?(,\d+(-\d+)?)*", extent):
        return []
    parts = (part.split("-") for part in extent.split(","))
    return [(first + int(part[0]), first + int(part[-1]) + 1) for part in parts]
