"""Keeping BLAS on one thread inside tasks, which supply the parallelism themselves.

It also makes a task's sums the same on every worker. The limit is process-wide, so its users are counted.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@lru_cache(maxsize=1)
def _controller(modules_loaded: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller(len(sys.modules)).limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
