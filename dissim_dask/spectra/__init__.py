"""Eigenvalues of matrices known only through products, and the embedding built on them."""
