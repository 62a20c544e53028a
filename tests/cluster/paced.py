"""A measure that tests can hold still, so that a run is disturbed at a known point rather than at a known time."""

import os
import signal
import time
from pathlib import Path

RECORD = 8
"""Bytes that each call adds to the file ``calls``: its process id and a newline."""


def distance(a, b):
    """Waits while there have been as many calls as the file ``allowed`` is long. Seven dimensions are fatal."""
    if len(a) == 7:
        os.kill(os.getpid(), signal.SIGKILL)
    calls, allowed = Path("calls"), Path("allowed")
    while allowed.exists() and calls.stat().st_size // RECORD >= allowed.stat().st_size:
        time.sleep(0.02)
    with calls.open("a") as file:
        file.write(f"{os.getpid():7}\n")
    return sum((x - y) ** 2 for x, y in zip(a, b)) ** 0.5
