"""Put rows in order of subject and time, and drop the repeats.

Rows are first dealt out to their subjects, which is all that a log in order of time needs. Both
steps work on blocks that fit the processor's cache.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_agent.geo import Floats
from edge_agent.threads import BLOCK_ROWS, blocks_of, on_threads

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Keys = list[NDArray[Any]]
# For rows of one subject and time: what else tells them apart, and then what ranks the repeats,
# of which the first is kept.
TieKeys = Callable[[Ints], tuple[Keys, Keys]]

_FLOAT_BITS = 52


class Order(NamedTuple):
    rows: Ints | None  # None if all of them stand as they are
    bounds: Ints  # subject i then has the rows bounds[i]:bounds[i + 1]


def dealt(subject: NDArray[np.int32], subjects: int) -> Order:
    """Where each row goes. Subjects are numbered from 0 up to `subjects`."""
    size = len(subject)
    if (subject[1:] >= subject[:-1]).all():
        return Order(None, np.searchsorted(subject, np.arange(subjects + 1, dtype=np.int32)))
    blocks = blocks_of(size, max(BLOCK_ROWS, subjects))
    counts = np.array(
        on_threads(lambda rows: np.bincount(subject[rows], None, subjects), blocks, size)
    )
    bounds = np.append(0, counts.sum(axis=0).cumsum())
    ends, spots = bounds[:-1] + counts.cumsum(axis=0), np.empty(size, np.int64)

    def deal(nth: int) -> None:
        order = _stable_order(subject[blocks[nth]], subjects)
        shifts = np.repeat(ends[nth] - counts[nth].cumsum(), counts[nth])
        spots[blocks[nth]][order] = shifts + np.arange(len(order))

    on_threads(deal, range(len(blocks)), size)
    return Order(spots, bounds)


def _stable_order(numbers: NDArray[np.int32], limit: int) -> Ints:
    """numpy sorts keys of up to 16 bits by counting, ten times as fast as wider ones."""
    if limit <= 1 << 16:
        return numbers.astype(np.min_scalar_type(limit - 1)).argsort(kind="stable")
    return np.lexsort([numbers.astype(np.uint16), (numbers >> 16).astype(np.uint16)])


def in_time(bounds: Ints, time_s: Floats, tie_keys: TieKeys) -> Order:
    """Which rows to take, of those that are grouped by subject."""
    size = len(time_s)
    later = np.ones(size + 1, bool)
    np.greater(time_s[1:], time_s[:-1], out=later[1:-1])
    later[bounds] = True
    if later.all():
        return Order(None, bounds)
    order = np.arange(size)

    def put_in_order(own_bounds: Ints) -> Ints:
        rows = slice(own_bounds[0], own_bounds[-1])
        behind = rows.start + np.flatnonzero(~later[rows])
        ties = ~later[rows][1:]
        if (time_s[behind] < time_s[behind - 1]).any():
            ties = _sort_roughly(order[rows], np.diff(own_bounds), time_s[rows])
        tied: Ints = rows.start + np.flatnonzero(np.append(ties, False) | np.append(False, ties))
        if not len(tied):
            return tied
        identity, preference = tie_keys(order[tied])
        identity = [bounds.searchsorted(tied, "right"), time_s[order[tied]], *identity]
        ranked, repeats = _ranked(identity, preference, ties[tied[:-1] - rows.start])
        order[tied] = order[tied][ranked]
        return tied[1:][repeats]

    cuts = sorted({*bounds.searchsorted(range(0, size, BLOCK_ROWS)).tolist(), len(bounds) - 1})
    batches = [bounds[first : last + 1] for first, last in pairwise(cuts)]
    repeats = np.concatenate(on_threads(put_in_order, batches, size))
    kept = np.delete(order, repeats) if len(repeats) else order
    return Order(kept, bounds - np.searchsorted(repeats, bounds))


def _sort_roughly(order: Ints, sizes: Ints, time_s: Floats) -> Mask:
    """Sort a run of row numbers, but for neighbours of nearly one time, and tell which those are.

    numpy sorts integers several times as fast as it finds an order. So each row becomes one
    integer: its subject, as much of its time as there are bits to spare for, and its own number.
    """
    row_bits = int(order[-1]).bit_length()
    time_bits = min(63 - row_bits - len(sizes).bit_length(), _FLOAT_BITS)
    first_s = time_s.min()
    ticks_per_s = 2.0 ** (time_bits - math.frexp(time_s.max() - first_s)[1])
    order |= ((time_s - first_s) * ticks_per_s).astype(np.int64) << row_bits
    order |= np.repeat(np.arange(len(sizes)) << time_bits + row_bits, sizes)
    order.sort()
    ties: Mask = order[:-1] ^ order[1:] < 1 << row_bits
    order &= (1 << row_bits) - 1
    return ties


def _ranked(identity: Keys, preference: Keys, ties: Mask) -> tuple[Ints, Mask]:
    """The order of rows that tie with a neighbour, and which after the first are then repeats."""
    if np.array_equal(_as_before([*identity, *preference]), ties):
        return np.arange(len(ties) + 1), ties  # mere copies, as where two downloads overlap
    ranked = np.lexsort([*identity, *preference][::-1])
    return ranked, _as_before([key[ranked] for key in identity])


def _as_before(keys: Keys) -> Mask:
    """For each row but the first, whether all its keys are those of the row before."""
    same = np.ones(len(keys[0]) - 1, bool)
    for key in keys:
        same &= (key[1:] == key[:-1]) | (np.isnan(key[1:]) & np.isnan(key[:-1]))
    return same
