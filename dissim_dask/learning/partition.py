"""What every clustering method returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from dissim_dask.types import Array

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class Partition:
    labels: Array
    """Each object's cluster, counting from 0."""
    criterion: str
    """What ``value`` is: the radius, the loss, J, or the height of the last merge."""
    value: float
    centers: Array | None = None
    """The position of each cluster's centre or medoid, for the methods that have them."""
    linkage: Array | None = None
    """SciPy's description of the whole tree, for the hierarchical methods."""
    method: str = ""
    ids: Array | None = field(default=None, repr=False)

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels)

    def to_series(self) -> "pandas.Series":
        """The labels, indexed by id."""
        import pandas

        return pandas.Series(self.labels, pandas.Index(self.ids, name="id"), name="cluster")

    def __repr__(self) -> str:
        sizes = np.array2string(self.sizes, threshold=20, separator=", ")
        return f"{len(self.sizes)} clusters by {self.method}, of sizes {sizes}; {self.criterion} {self.value:.6g}"
