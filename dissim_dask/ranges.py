"""Cutting a range into parts."""


def slices(size: int, step: int) -> list[slice]:
    """Consecutive slices of ``step`` positions that cover ``size``.

    >>> slices(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]
