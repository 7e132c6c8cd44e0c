"""A hint to the C library's allocator. On other libraries than glibc it does nothing."""

from functools import cache

import numpy as np


@cache
def keep_freed_memory() -> None:
    """Have large arrays reuse the memory of earlier ones, since fresh pages are slow to touch.

    glibc keeps up to twice the largest block under 32 MiB that it has seen freed, and returns the
    rest to the system. This block is never written, so it takes no memory itself.
    """
    np.empty(30 << 20, np.uint8)
