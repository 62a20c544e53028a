"""Refusing work that can't fit in memory, before it starts."""

from dissim_dask.errors import InputError, in_bytes

ALWAYS_FITS = 1 << 28


def check_memory(needed: float, what: str, advice: str) -> None:
    if needed <= ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if needed > 4 * ALWAYS_FITS:  # Worth the import: it knows the limits of batch jobs and containers.
        from distributed.system import MEMORY_LIMIT

        free = min(free, MEMORY_LIMIT - psutil.Process().memory_info().rss)
    if needed > free:
        raise InputError(f"{what} needs {in_bytes(needed)} of memory and {in_bytes(free)} is free; {advice}")
