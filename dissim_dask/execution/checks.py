"""Whether a worker can share the driver's work. A batch job runs this module before it starts its workers."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from dissim_dask.locations import is_url, plain
from dissim_dask.types import Location

PACKAGES = ("dissim-dask", "dask", "distributed", "numpy", "scipy", "numba")
"""Those whose versions decide how tasks are sent or how numbers come out."""


def versions() -> dict[str, str]:
    found = {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


@contextmanager
def expectations(output: Location | None) -> Iterator[dict[str, Any]]:
    """What ``problem`` compares a worker with.

    A folder such as /tmp exists on every node without being shared, so a new output gets a marker beside it.
    """
    expected: dict[str, Any] = {"versions": versions(), "output": None, "marker": None}
    with ExitStack() as stack:
        if output and not is_url(output):
            path = Path(plain(output)).absolute()
            marker = next(each for each in (path, *path.parents) if each.exists())
            if marker != path:
                with suppress(OSError):  # The command will say that it can't write there.
                    marker = Path(stack.enter_context(tempfile.NamedTemporaryFile(prefix=".dissim-", dir=marker)).name)
            expected |= {"output": str(path), "marker": str(marker)}
        yield expected


def problem(expected: dict[str, Any]) -> str | None:
    here = versions()
    differing = [
        f"{name} is {here.get(name, 'missing')} on the worker and {wanted} on the driver"
        for name, wanted in expected["versions"].items()
        if here.get(name) != wanted
    ]
    if differing:
        return f"versions differ: {'; '.join(differing)}. Use one environment for both"
    if expected["marker"] and not os.path.exists(expected["marker"]):
        return f"the worker can't see the output {expected['output']}; put it on a shared file system or on S3"
    return None


if __name__ == "__main__":
    sys.exit(problem(json.loads(sys.argv[1])))
