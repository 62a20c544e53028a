"""Types used across the package."""

from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:  # The command line starts without NumPy.
    Array = Any
Index: TypeAlias = slice | Array
"""Positions along one axis: a slice with explicit bounds and step 1, or an array of integers."""
Location: TypeAlias = str | PathLike[str]
"""A path or a URL."""
Objects: TypeAlias = Any
"""A collection of objects: a list, or an array (dense, sparse or on disk) with one object per row."""


class Estimate(NamedTuple):
    """A value with its standard error, which is 0 if it is exact. An undefined value is NaN, with its ``reason``."""

    value: float
    error: float = 0.0
    reason: str = ""

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls(float("nan"), float("nan"), reason)

    def __str__(self) -> str:
        if self.reason:
            return f"undefined: {self.reason}"
        return f"{self.value:.4g} ± {self.error:.2g}" if self.error else f"{self.value:.7g}"
