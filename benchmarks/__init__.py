"""Timings of the library and the command beside their peers. Run ``make bench``, or ``python -m benchmarks WORD``."""
