"""What compiled code is built from: Numba options, explicit vectors, a fast transpose."""
