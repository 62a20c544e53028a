"""Images in a folder, a zip archive or a list of files."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from dissim_dask.errors import InputError
from dissim_dask.execution.memory import check_memory
from dissim_dask.formats.names import naturally
from dissim_dask.formats.options import ObjectSet, Options
from dissim_dask.formats.paths import IMAGE_SUFFIXES
from dissim_dask.formats.streams import open_bytes, open_zip, reading
from dissim_dask.types import Array

MAX_PIXELS = 1 << 26
_DECODERS = ("PNG", "GIF", "BMP", "JPEG", "TIFF", "PPM", "WEBP")
_NUMBERED = re.compile(r"(.+?)(?:[-_ .]+|(?<=\D))\(?\d+\)?")

Opener = Callable[[], IO[bytes]]


def read_images(paths: list[Path], options: Options) -> ObjectSet:
    """One 3-D array if the images have one size, else a list. Booleans if each has two shades, else grey bytes."""
    openers = _openers(paths)
    files = sorted((name for name in openers if _is_image(name)), key=lambda name: naturally(str(name)))
    if not files:
        raise InputError(f"{paths[0]} holds no images (files ending in {', '.join(IMAGE_SUFFIXES)})")
    images, held = [], 0
    for name in files:
        with reading(f"{name} in {paths[0]}" if len(paths) == 1 else name, "an image"), openers[name]() as stream:
            images.append(_grey(stream, name))
        if (held := held + images[-1].size) > 1 << 28:
            check_memory(2 * held, f"reading more images of {paths[0]}", "shrink them, or save them as one npy file")
            held = 0
    if options.invert:
        images = [255 - image for image in images]
    if all(((image == image.min()) | (image == image.max())).all() for image in images):
        images = [image > image.min() if np.ptp(image) else image > 127 for image in images]
    top = os.path.commonpath([name.parent for name in files])
    files = [name.relative_to(top) for name in files]
    ids = [str(name.with_suffix("")) for name in files]
    objects = np.stack(images) if len({image.shape for image in images}) == 1 else images
    return ObjectSet(objects, ids if len(set(ids)) == len(ids) else list(map(str, files)), _labels(files))


def _openers(paths: list[Path]) -> dict[PurePosixPath, Opener]:
    (first, *others) = paths
    if not others and first.is_file() and first.suffix.lower() not in IMAGE_SUFFIXES:
        archive = open_zip(first)
        return {PurePosixPath(name.replace("\\", "/")): partial(archive.open, name) for name in archive.namelist()}
    paths = [Path(os.path.abspath(path)) for path in paths]
    top = os.path.commonpath([path.parent if others or path.is_file() else path for path in paths])
    walks = (os.walk(path, followlinks=True) for path in paths)
    files = [Path(folder, name) for walk in walks for folder, _, inside in walk for name in inside]
    files += [path for path in paths if path.is_file()]
    return {PurePosixPath(file.relative_to(top).as_posix()): partial(open_bytes, file) for file in files}


def _is_image(name: PurePosixPath) -> bool:
    """Hidden files are thumbnails and resource forks."""
    return name.suffix.lower() in IMAGE_SUFFIXES and not any(part.startswith((".", "__MACOSX")) for part in name.parts)


def _grey(stream: IO[bytes], name: PurePosixPath) -> Array:
    import warnings

    from PIL import Image, ImageOps, UnidentifiedImageError

    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # Our limit is lower.
        try:
            image: Image.Image = Image.open(stream, formats=_DECODERS)
        except UnidentifiedImageError:
            raise ValueError("it is damaged, or not what its suffix says") from None
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"{name} has {image.width} x {image.height} pixels, past the limit of {MAX_PIXELS:,}")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode[0] in "IF":  # Pillow would clip these at 255.
        values = np.asarray(image, np.float64).clip(0)
        top = 1 if values.max() <= 1 else 65535 if image.mode[0] == "I" else 255
        return np.ceil(values * (255 / max(top, values.max()))).clip(0, 255).astype(np.uint8)
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    grey, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")), 2, 0)
    if alpha.min() < 255 and (not alpha.any() or not np.ptp(grey[alpha > 0])):
        return alpha.copy()  # A shape of one colour on a transparent ground.
    return (grey.astype(np.uint16) * alpha // 255).astype(np.uint8)


def _labels(files: list[PurePosixPath]) -> list[str] | None:
    """The folders' names, or else what comes before the number in names such as apple-7."""
    folders = [name.parent.name for name in files]
    if all(folders) and len(set(folders)) > 1:
        return folders
    matches = [_NUMBERED.fullmatch(name.stem) for name in files]
    classes = [match[1] for match in matches if match]
    return classes if len(classes) == len(files) and len(set(classes)) > 1 else None
