"""What is asked of an assessment, and the facts about one matrix that its criteria share."""

from dataclasses import dataclass

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.criteria.rows import RowFacts
from dissim_dask.errors import InputError, check_choice
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.reductions import Nearest
from dissim_dask.matrix.summary import Summarize, why_not_embeddable
from dissim_dask.spectra.inner import InnerSpectrum
from dissim_dask.spectra.quadrature import USUAL_TOLERANCE

TITLES = {
    "pca": "PCA dimensionality / n",
    "skewness": "Skewness",
    "mean_relative_rank": "Mean relative rank",
    "correlation": "Correlation",
    "intrinsic_dimension": "Intrinsic dimension / n",
    "compactness": "Compactness",
}
CRITERIA = tuple(TITLES)
PLOT = {"x": "sample_size", "log_x": True, "panels": ["power"], "titles": TITLES}
"""How a report draws their curves."""


@dataclass(frozen=True)
class Settings:
    criteria: tuple[str, ...] = CRITERIA
    method: str = "auto"
    tolerance: float = USUAL_TOLERANCE
    pca_share: float = 0.99
    intrinsic_share: float = 0.95

    def __post_init__(self) -> None:
        if not self.criteria:
            raise InputError(f"criteria must name at least one of {', '.join(CRITERIA)}")
        for name in self.criteria:
            check_choice("criteria", name, CRITERIA)
        check_choice("method", self.method, ("auto", "exact", "estimate"))
        for name in ("tolerance", "pca_share", "intrinsic_share"):
            value = getattr(self, name)
            if not (isinstance(value, int | float | np.number) and 0 < value < 1):
                raise InputError(f"{name} must be a number between 0 and 1; got {value!r}")


class Facts:
    """Making these takes one pass."""

    def __init__(self, D: Matrix, settings: Settings, seed: int | np.random.Generator) -> None:
        self.D, self.settings, self.seed = D, settings, seed
        self.summary, (_, nearest) = D.scan(Summarize(), Nearest(1), name="summarize_rows")
        self.rows = RowFacts.of(self.summary, nearest[:, 0])
        self.spectrum = InnerSpectrum(D, self.summary, seed)

    @cached_property
    def not_embeddable(self) -> str:
        return why_not_embeddable(self.D, self.summary)

    def why_undefined(self, criterion: str) -> str:
        """Empty if the criterion is defined for this matrix."""
        if criterion in ("intrinsic_dimension", "compactness") and self.not_embeddable:
            return self.not_embeddable
        if criterion == "intrinsic_dimension" and not self.summary.squares.any():
            return "all dissimilarities are zero"
        if criterion == "correlation" and (constant := self.rows.constant()).size:
            return f"row {self.D.source.rows.id(constant[0])!r} is constant"
        if criterion == "pca" and self._rows_are_equal():
            return "all rows are equal"
        return ""

    def _rows_are_equal(self) -> bool:
        if np.ptp(self.rows.mean) > 1e-9:
            return False
        columns = self.rows if self.D.symmetric else RowFacts.of(self.D.T.scan(Summarize())[0], self.rows.nearest)
        return len(columns.constant()) == len(self.D)
