"""An embedding: saving it, and projecting new objects into it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dissim_dask.caching import cached_property
from dissim_dask.errors import InputError, some
from dissim_dask.matrix.build import as_matrix
from dissim_dask.matrix.core import Matrix
from dissim_dask.matrix.reductions import Product
from dissim_dask.matrix.scan import Reduction, Tile
from dissim_dask.types import Array, Estimate, Location

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True, repr=False, eq=False)
class Embedding:
    """Coordinates whose squared differences, each with the sign of its axis' eigenvalue, add up to about d²."""

    eigenvalues: Array
    """Signed, largest magnitude first."""
    coordinates: Array
    """(object, axis). On each axis the first coordinate of the largest magnitude is positive."""
    ids: Array
    labels: Array | None
    reference_ids: Array
    """The objects that ``transform`` needs dissimilarities to: all, or the landmarks."""
    projection: Array
    offset: Array
    """New coordinates are ``D_new² @ projection + offset``."""
    added: float
    """What Lingoes' correction added to each d² between different objects."""
    mass_of: Estimate | Callable[[], Estimate]
    power: float = 1.0
    """What dissimilarities are raised to, those of new objects included."""

    @property
    def signature(self) -> tuple[int, int]:
        """The numbers of positive and of negative axes kept."""
        return int(np.sum(self.eigenvalues > 0)), int(np.sum(self.eigenvalues < 0))

    @cached_property
    def mass(self) -> Estimate:
        """The sum of the magnitudes of all eigenvalues, kept or not. Beyond 3000 objects, passes estimate it."""
        return self.mass_of() if callable(self.mass_of) else self.mass_of

    @property
    def shares(self) -> Array:
        """Each axis' share of ``mass``, whose relative error they have."""
        return np.abs(self.eigenvalues) / self.mass.value

    def transform(self, D_new: Any) -> Array:
        """Coordinates of new objects, from their dissimilarities (rows) to the reference objects (columns). One pass.

        Columns that carry the reference ids are matched by id; others go by position.
        """
        plain = isinstance(D_new, np.ndarray | list | tuple)
        D = as_matrix(np.atleast_2d(D_new) if plain else D_new)
        if D.shape[1] != len(self.reference_ids):
            raise InputError(f"new objects need dissimilarities to {len(self.reference_ids)} objects; got {D.shape[1]}")
        return self._project(D**self.power, self.projection[self._order(D)])

    def _project(self, D: Matrix, projection: Array) -> Array:
        if not self.added:
            return D.scan(Product(projection, power=2), name="project_objects")[0] + self.offset
        product, own = D.scan(Product(projection, power=2), _AtZeros(projection), name="project_objects")
        return product + self.offset - self.added * own

    def _order(self, D: Matrix) -> Any:
        """The reference object of each column."""
        given = D.source.columns.given_ids
        if given is None or np.array_equal(given, self.reference_ids):
            return slice(None)
        where = {name: position for position, name in enumerate(self.reference_ids)}
        if where.keys() == set(given):
            return np.array([where[name] for name in given])
        if all(name.isdecimal() for name in given) or all(name.isdecimal() for name in where):
            return slice(None)  # One side has positions for ids.
        stray = next(name for name in given if name not in where)
        raise InputError(f"the columns must be the embedded objects, and {stray!r} is not one of them")

    def to_dataset(self) -> "xarray.Dataset":
        """All that ``from_dataset`` needs. A mass that would take passes to find, and wasn't asked for, is NaN."""
        import xarray

        mass = self.mass if "mass" in vars(self) or not callable(self.mass_of) else Estimate.undefined("not computed")
        variables = {
            "eigenvalues": ("axis", self.eigenvalues),
            "coordinates": (("object", "axis"), self.coordinates),
            "projection": (("reference", "axis"), self.projection),
            "offset": ("axis", self.offset),
            "added": self.added,
            "power": self.power,
            "mass": mass.value,
            "mass_error": mass.error,
        }
        labels = {} if self.labels is None else {"label": ("object", self.labels)}
        return xarray.Dataset(variables, {"object": self.ids, "reference": self.reference_ids, **labels})

    @classmethod
    def from_dataset(cls, dataset: "xarray.Dataset") -> "Embedding":
        labels = np.asarray(dataset["label"].values) if "label" in dataset.coords else None
        return cls(
            **{name: dataset[name].values for name in ("eigenvalues", "coordinates", "projection", "offset")},
            ids=np.asarray(dataset["object"].values, object),
            labels=labels if labels is None or labels.dtype.kind in "biuf" else labels.astype(object),
            reference_ids=np.asarray(dataset["reference"].values, object),
            added=float(dataset["added"]),
            power=float(dataset["power"]),
            mass_of=Estimate(float(dataset["mass"]), float(dataset["mass_error"])),
        )

    def to_zarr(self, location: Location, *, overwrite: bool = False, **attributes: Any) -> None:
        """Save it for ``open_embedding`` and for ``xarray.open_zarr``."""
        from dissim_dask.matrix.store.groups import save_dataset

        whole = replace(self, mass_of=self.mass).to_dataset()
        save_dataset(whole.assign_attrs(attributes), location, "embedding", overwrite=overwrite)

    def __repr__(self) -> str:
        values = some((f"{value:.6g}" for value in self.eigenvalues), 10)
        return f"Embedding: {len(self.coordinates)} objects, signature {self.signature}\n  eigenvalues: {values}"


@dataclass
class _AtZeros(Reduction):
    """An object at dissimilarity zero is the reference object itself, to which Lingoes' correction adds nothing."""

    vectors: Array

    def map(self, tile: Tile) -> Array:
        return (tile.view == 0) @ self.vectors[tile.columns]


def open_embedding(location: Location) -> Embedding:
    from dissim_dask.matrix.store.groups import load_dataset

    return Embedding.from_dataset(load_dataset(location, "embedding"))
