"""A hint to the C library's allocator. On other libraries than glibc it does nothing."""

from functools import cache

import numpy as np


@cache
def keep_freed_memory() -> None:
    """Have large arrays reuse the memory of earlier ones, since fresh pages are slow to touch.

    glibc keeps up to twice the largest block under 32 MiB that it has seen freed, and returns the
    rest to the system. So the next two blocks come from the heap and stay there, with the huge
    pages that numpy asks for on behalf of any large array. None is written, so none takes memory.
    """
    np.empty(30 << 20, np.uint8)
    _ = [np.empty(29 << 20, np.uint8) for _ in range(2)]
