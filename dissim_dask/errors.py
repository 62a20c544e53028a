"""The errors that users see, and the checks that word them alike."""

from collections.abc import Collection, Iterable
from numbers import Integral


class DissimError(Exception):
    """A failure whose message says all that a user needs."""


class InputError(DissimError, ValueError):
    """Data or a parameter that can't be used."""


class StoreError(DissimError, ValueError):
    """A store that is unfinished, damaged, out of reach, or holds something else."""


class PairError(InputError):
    """A pair with no dissimilarity, as ``PairError(row, column, reason)`` within a block. Its source adds the ids."""


def check_choice(parameter: str, value: object, allowed: Collection[object]) -> None:
    if not any(value == choice for choice in allowed):
        raise InputError(f"{parameter} must be one of {', '.join(map(repr, allowed))}; got {value!r}")


def check_count(parameter: str, value: object, least: int = 1, most: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(value) < least or (most is not None and int(value) > most):  # type: ignore[call-overload]
        allowed = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{parameter} must be a whole number {allowed}; got {value!r}")


def check_part(part: tuple[int, int]) -> None:
    check_count("the number of parts", part[1])
    check_count("part", part[0], 1, part[1])


def some(items: Iterable[object], most: int = 5) -> str:
    """Name the first few items and count the rest.

    >>> some("abcd", most=2)
    'a, b and 2 more'
    """
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def in_bytes(count: float) -> str:
    """
    >>> in_bytes(19_600_000_000)
    '19.6 GB'
    """
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} PB"
