"""Reading objects from users' files."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dissim_dask.types import Location, Objects


@dataclass(frozen=True)
class ObjectSet:
    """Objects as ``pairwise`` takes them, with their ids and labels if the file has any."""

    objects: Objects
    ids: Any = None
    labels: Any = None


def read_objects(path: Location, labels: Any = None) -> ObjectSet:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    given = None if labels is None else np.load(labels, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return ObjectSet(loaded, None, given)
    name = next(name for name in loaded if name not in ("ids", "labels"))
    return ObjectSet(loaded[name], loaded.get("ids"), loaded.get("labels") if given is None else given)
