"""Type names used across the package."""

from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Index: TypeAlias = slice | NDArray[Any]
"""Positions along one axis: a slice with explicit bounds and step 1, or an array of integers."""
Location: TypeAlias = str | PathLike[str]
"""A path or a URL."""
Objects: TypeAlias = Any
"""A collection of objects: a list, or an array (dense, sparse or on disk) with one object per row."""
