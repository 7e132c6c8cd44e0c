"""Put rows in order of subject and time, and drop the repeats."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_agent.geo import Floats
from edge_agent.threads import in_blocks, on_threads

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Keys = list[NDArray[Any]]

_FLOAT_BITS = 52


class Order(NamedTuple):
    rows: Ints | None  # those to keep; None if that is all of them as they stand
    bounds: Ints  # subject i has rows[bounds[i] : bounds[i + 1]]


def in_order(
    subject: NDArray[np.int32],
    subjects: int,
    time_s: Floats,
    tie_keys: Callable[[Ints], tuple[Keys, Keys]],
) -> Order:
    """Subjects are numbered from 0 up to `subjects`.

    For rows of one subject and time, `tie_keys` gives what else tells them apart, and then what
    ranks the repeats, of which the first is kept.
    """
    if _ascends(subject, time_s):
        return Order(None, np.searchsorted(subject, np.arange(subjects + 1, dtype=np.int32)))
    order, bounds, ties = _roughly_in_order(subject, subjects, time_s)
    if not ties.any():
        return Order(order, bounds)
    tied = np.flatnonzero(np.append(ties, False) | np.append(False, ties))
    rows = order[tied]
    identity, preference = tie_keys(rows)
    identity = [subject[rows], time_s[rows], *identity]
    ranked = np.lexsort([*identity, *preference][::-1])
    order[tied] = rows[ranked]
    repeats = tied[1:][np.all([np.diff(key[ranked]) == 0 for key in identity], axis=0)]
    return Order(np.delete(order, repeats), bounds - np.searchsorted(repeats, bounds))


def _ascends(subject: NDArray[np.int32], time_s: Floats) -> bool:
    if (subject[1:] < subject[:-1]).any():
        return False
    later = time_s[1:] > time_s[:-1]
    later |= subject[1:] != subject[:-1]
    return bool(later.all())


def _roughly_in_order(
    subject: NDArray[np.int32], subjects: int, time_s: Floats
) -> tuple[Ints, Ints, Mask]:
    """An order and its bounds, right but among neighbours of nearly one time, and which those are.

    numpy sorts integers several times as fast as it finds an order. So each row becomes one
    integer: its subject, as much of its time as there are bits to spare for, and its own number.
    """
    row_bits = len(time_s).bit_length()
    time_bits = min(63 - row_bits - subjects.bit_length(), _FLOAT_BITS)
    first_s = time_s.min()
    ticks_per_s = 2.0 ** (time_bits - math.frexp(time_s.max() - first_s)[1])
    keys = np.empty(len(time_s), np.int64)

    def pack(rows: slice) -> None:
        ticks = ((time_s[rows] - first_s) * ticks_per_s).astype(np.int64)
        ticks |= subject[rows].astype(np.int64) << time_bits
        np.bitwise_or(ticks << row_bits, np.arange(rows.start, rows.stop), out=keys[rows])

    in_blocks(pack, len(keys))
    keys.partition(half := len(keys) // 2)
    on_threads(np.ndarray.sort, [keys[:half], keys[half:]], len(keys))
    bounds = np.searchsorted(keys, np.arange(subjects + 1) << time_bits + row_bits)
    earlier, later = keys[:-1], keys[1:]
    ties = in_blocks(lambda rows: earlier[rows] ^ later[rows] < 1 << row_bits, len(later))
    keys &= (1 << row_bits) - 1
    return keys, bounds, np.concatenate(ties)
