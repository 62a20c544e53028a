"""Matrices and results kept as Zarr groups, in a folder or an object store."""
