"""Prototypes, spaces, classifiers and clustering."""
