"""Opening a file's bytes or text, compressed or not, within limits, with failures worded for users."""

import bz2
import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TypeVar

from dissim_dask.errors import DissimError, InputError, in_bytes
from dissim_dask.execution.progress import stage

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
FREE_EXPANSION = 1 << 28
MAX_EXPANSION = 500
"""Beyond ``FREE_EXPANSION`` bytes. Sparse binary images, the most compressible real input, expand about 110-fold."""
MAX_LINE = 1 << 26
MAX_BLANK = 100_000
"""A file that starts with this many blank lines counts as empty."""
BLOCK = 1 << 21

Item = TypeVar("Item")


@contextmanager
def reading(path: object, what: str = "") -> Iterator[None]:
    """Readers of damaged files raise errors of every type, so all become an ``InputError`` that names the file."""
    try:
        yield
    except (DissimError, MemoryError):
        raise
    except UnicodeError:
        advice = "save it as UTF-8, or name its --encoding, such as cp1252 or utf-16"
        raise InputError(f"{path} is not text in the expected encoding; {advice}") from None
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"can't read {path}{what and f' as {what}'}: {cause}") from error


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSIONS


def suffix_of(path: Path) -> str:
    """The suffix in lower case, looking past that of a compression."""
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def check_expansion(path: Path, size: int) -> None:
    if size > FREE_EXPANSION and size > MAX_EXPANSION * path.stat().st_size:
        raise InputError(
            f"{path} expands to {in_bytes(size)} or more, past the limit of {MAX_EXPANSION} times its size; "
            "if it is real data, save it uncompressed"
        )


class _Expanding(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self.path, self.stream = path, COMPRESSIONS[path.suffix.lower()](path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.stream.readinto(memoryview(buffer)[:BLOCK])
        check_expansion(self.path, self.stream.tell())
        return size

    def close(self) -> None:
        if hasattr(self, "stream"):
            self.stream.close()
        super().close()


def open_bytes(path: Path) -> IO[bytes]:
    return io.BufferedReader(_Expanding(path), 1 << 16) if is_compressed(path) else path.open("rb")


def open_seekable(path: Path) -> IO[bytes]:
    """For readers that jump about: a compressed file is first expanded into a temporary one."""
    if not is_compressed(path):
        return path.open("rb")
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with open_bytes(path) as stream:
        shutil.copyfileobj(stream, copy, BLOCK)
    copy.seek(0)
    return copy


def open_zip(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(open_seekable(path) if is_compressed(path) else path)
    check_expansion(path, sum(member.file_size for member in archive.infolist()))
    return archive


def open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(open_bytes(path), encoding)


def read_block(text: IO[str], path: Path, size: int = BLOCK) -> str:
    """About ``size`` characters, in whole lines."""
    block, rest = text.read(size), text.readline(MAX_LINE)
    if len(rest) == MAX_LINE:
        raise InputError(f"{path} has a line longer than the limit of {MAX_LINE:,} characters")
    return block + rest


def read_ahead(items: Iterator[Item], path: Path, size_of: Callable[[Item], int]) -> Iterator[Item]:
    """A file's parts, each fetched while the caller works on the last. Decompression and Arrow release the GIL."""
    size = 0 if is_compressed(path) else path.stat().st_size
    progress = stage("read_text", size) if size > 64 * BLOCK else nullcontext(lambda amount: None)
    with ThreadPoolExecutor(1, "dissim-read") as pool, progress as advance:
        fetching = pool.submit(lambda: next(items, None))
        while (item := fetching.result()) is not None:
            fetching = pool.submit(lambda: next(items, None))
            yield item
            advance(size_of(item))


def first_lines(path: Path, encoding: str) -> list[tuple[int, str]]:
    """The numbers and the starts of the first lines that aren't blank: many if they are short, a few if long."""
    found, size = [], 0
    with open_text(path, encoding) as text:
        for number, line in enumerate(iter(lambda: read_block(text, path, 0), ""), 1):
            if line.strip():
                found.append((number, line[:4096].rstrip("\n")))
                size += min(len(line), 4096)
            if len(found) == 200 or size > 1 << 15 or number == MAX_BLANK:
                break
    return found


def numbered_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank, without the space around them."""
    with open_text(path, encoding) as text:
        first = 1
        while block := read_block(text, path):
            lines = block.split("\n")
            yield from ((number, line) for number, line in enumerate(map(str.strip, lines), first) if line)
            first += len(lines) - 1
