"""What the names of columns and arrays mean, and how users' text passes through a spreadsheet."""

import re
from collections.abc import Sequence

from dissim_dask.errors import InputError, some

ID = re.compile(
    r"|ids?|names?|unnamed0|indexlevel0|rownames?|index|file(name)?|(sample|object|specimen)s?(ids?|names?)?"
)
LABEL = re.compile(r"labels?|class(es|labels?|names?)?")
PERHAPS_LABEL = re.compile(r"targets?|group|category|cluster|species|type|digit|outcome|truth|diagnosis")
MATRIX = re.compile(r"d|dm|dist|distances?|dissimilarit(y|ies)|(dist|distance|dissimilarity)mat(rix)?")
ID_SUFFIX = re.compile(r"[\W_](id|Id|ID)$|[a-z]I[dD]$")
PAIR = re.compile(
    r"row|col(umn)?|from|to|i|j|source|target|query|ref(erence)?|(id|var|item|sample|seq|object|name)[12ab]"
)
MISSING = frozenset(["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL", "null", "?", "-", "–", "—"])
_FORMULA = re.compile(r"'*([=+\-@\t\r]|#[# ]|#$)")


def means(name: str, meaning: re.Pattern[str]) -> bool:
    """Whether a name has a meaning, whatever its case and punctuation.

    >>> means("#SampleID", ID), means("sample-id", ID), means("width", ID)
    (True, True, False)
    """
    return bool(meaning.fullmatch(re.sub(r"[\W_]", "", name).lower()))


def matching(name: str, names: Sequence[str]) -> list[int]:
    """Where a name is: exactly, or else in another letter case."""
    exact = [i for i, other in enumerate(names) if other == name]
    return exact or [i for i, other in enumerate(names) if other.casefold() == name.strip().casefold()]


def find(name: str, names: Sequence[str], what: str, path: object) -> int:
    """The position of the one column, array or sheet that a user named."""
    found = matching(name, names)
    if len(found) > 1:
        raise InputError(f"{path} has more than one {what} named {name!r}; rename one")
    if not found:
        raise InputError(f"{path} has no {what} {name!r}; it has {listed(names)}")
    return found[0]


def listed(names: Sequence[str]) -> str:
    return some(map(repr, names), 12) or "none"


def naturally(name: str) -> list[tuple[str, int]]:
    """A sorting key that puts "a-2" before "a-10"."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", name)]


def escaped(text: str) -> str:
    """Text that a spreadsheet would run as a formula, or that reads as a comment, gets an apostrophe.

    >>> escaped("=A1"), escaped("-1"), unescaped(escaped("'=A1"))
    ("'=A1", '-1', "'=A1")
    """
    return f"'{text}" if _FORMULA.match(text) and not re.fullmatch(r"[+-][0-9]+(\.[0-9]+)?", text) else text


def unescaped(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
