"""A cached property that threads don't queue for."""

import functools
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11 has all instances of a class share one lock, so only one task at a time could compute it."""

        def __init__(self, function):
            super().__init__(function)
            self.lock = nullcontext()
