"""Finding the files that a user means, and telling the type of each."""

import glob
import os
import re
from pathlib import Path
from typing import Any

from dissim_dask.errors import InputError
from dissim_dask.formats.names import naturally
from dissim_dask.formats.options import FILE_TYPES, Options
from dissim_dask.formats.streams import first_lines, open_bytes, open_zip, reading, suffix_of
from dissim_dask.locations import is_url, plain

IMAGE_SUFFIXES = (".png", ".gif", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".webp")
_SIGNATURES = {
    rb"\x93NUMPY": "npy",
    rb"\x89HDF|MATLAB 7\.3": "hdf5",
    rb"MATLAB \d": "mat",
    rb"PAR1[\x00-\x1f]": "parquet",
    rb"\xd0\xcf\x11\xe0": "xlsx",
    rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]": "idx",
    rb"PK\x03\x04|PK\x05\x06": "zip",
    rb"\x80[\x02-\x05]": "pickle",
}
_SUFFIXES = {".npy": "npy", ".npz": "npz", ".h5": "hdf5", ".hdf5": "hdf5", ".parquet": "parquet", ".xlsx": "xlsx"}


def expand(paths: Any) -> list[Path]:
    """The files of a path, a glob or a list of either. A glob's matches come in natural order."""
    if isinstance(paths, list | tuple) and paths:
        return [path for item in paths for path in expand(item)]
    if not isinstance(paths, str | os.PathLike):
        raise InputError(f"expected a path, a glob or a list of paths; got {paths!r}")
    text = plain(paths)
    if is_url(text):
        raise InputError(f"only a matrix store is read from a URL; copy {text} to a local file")
    if found := [text] if os.path.exists(text) else sorted(glob.glob(text, recursive=True), key=naturally):
        return list(map(Path, found))
    raise InputError(f"no file matches {text}" if glob.has_magic(text) else f"{text} doesn't exist")


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def is_store(path: Any) -> bool:
    """Whether a path is for the store's reader, which explains what is wrong with one that is damaged or absent."""
    if not isinstance(path, str | os.PathLike):
        return False
    text = plain(path)
    if is_url(text) or (Path(text, "dissimilarity", "c").is_dir() and not is_zarr(Path(text))):
        return True
    root = Path(text, "zarr.json")
    if root.is_file():
        return b'"node_type"' not in (metadata := root.read_bytes()) or b'"dissim_kind"' in metadata
    return Path(text).suffix == ".zarr" and not os.path.isfile(text) and not is_zarr(Path(text))


def file_type(path: Path, options: Options) -> str:
    """One of ``FILE_TYPES``, from the first bytes: suffixes such as .dist and .dat say little."""
    if options.format in FILE_TYPES and options.format != "mat":
        return options.format
    if path.is_dir():
        return "zarr" if is_zarr(path) else "images"
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device, which can't be read twice; save it to a file")
    with reading(path), open_bytes(path) as stream:
        start = stream.read(16)
    if not start:
        raise InputError(f"{path} is empty")
    kind = next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, start)), None)
    if kind == "pickle":
        raise InputError(f"{path} is a pickle, which could run code and is never read; save it as npy, npz or Parquet")
    if kind == "zip":
        with reading(path, "a zip archive"), open_zip(path) as archive:
            names = archive.namelist()
        if "[Content_Types].xml" in names or "content.xml" in names:
            return "xlsx"
        return "npz" if any(name.endswith(".npy") for name in names) else "images"
    if suffix_of(path) in IMAGE_SUFFIXES:
        return "images"
    return kind or ("mat" if options.format == "mat" else _SUFFIXES.get(suffix_of(path), "text"))


def text_type(path: Path, options: Options) -> str:
    """A table, unless the file starts as FASTA or UNIPEN does, or its lines hold neither numbers nor tabs."""
    lines = [line.strip()[:400] for _, line in first_lines(path, options.encoding) if line[0] not in "#;`"]
    lines = [line for line in lines if line.strip(",;|")]
    if suffix_of(path) in (".csv", ".tsv", ".tab") or not lines:
        return "text"
    if any(line[0] == ">" for line in lines[:3]) or suffix_of(path) in (".fa", ".fasta", ".fna", ".faa"):
        return "fasta"
    if any(re.match(r"\.[A-Z_]{2,}(\s|$)", line) for line in lines[:3]):
        return "unipen"
    if all(map(str.isdecimal, lines)) and any(re.match(r"0\d|\d{17}", line) for line in lines):
        return "lines"  # Chain codes.
    cell = re.compile(r'\t|(^|[\s,;|])"?[-+]?\.?\d[\d.]*([eE][-+]?\d+)?"?\s*([,;|]|$)')
    late = lines[len(lines) // 2 :]
    tabular = options.separator or options.key or 2 * sum(bool(cell.search(line)) for line in late) >= len(late)
    return "text" if tabular else "lines"
