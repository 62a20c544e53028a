"""Grids of reproducible experiments: specs, cells and results."""
