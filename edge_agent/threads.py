"""Share array work among the cores. numpy lets other threads run while it computes."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

# Few enough rows for temporaries to stay in the processor's cache, and enough that threads
# seldom wait for each other.
BLOCK_ROWS = 50_000
_LEAST_ROWS = 100_000  # of a thread; with fewer it would cost more than it saves


def blocks_of(size: int, block_rows: int = BLOCK_ROWS) -> list[slice]:
    return [slice(first, first + block_rows) for first in range(0, size, block_rows)]


def in_blocks(work: Callable[[slice], T], size: int) -> list[T]:
    """Do the work on each block of so many rows, and give its results in order."""
    return on_threads(work, blocks_of(size), size)


def on_threads(work: Callable[[A], T], items: Sequence[A], rows: int) -> list[T]:
    """As `map`, for items of like size that come to so many rows in all."""
    count = min(os.cpu_count() or 1, rows // _LEAST_ROWS, len(items))
    if count < 2:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor

    def share(nth: int) -> list[T]:
        return list(map(work, items[len(items) * nth // count : len(items) * (nth + 1) // count]))

    with ThreadPoolExecutor(count - 1) as threads:
        others = threads.map(share, range(1, count))
        return [*share(0), *chain.from_iterable(others)]


def one_ahead(items: Iterator[T]) -> Iterator[T]:
    """The items, each made in a thread while the one before it is in use."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        item = next(items, None)
        while item is not None:
            coming = thread.submit(next, items, None)
            yield item
            item = coming.result()
