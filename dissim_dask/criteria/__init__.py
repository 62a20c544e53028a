"""The six sampling criteria, their curves, and what to conclude from them."""
