"""Put rows in order of subject and time, and drop the repeats.

Rows are first dealt out to their subjects, which is all that a log in order of time needs. Both
steps work on blocks that fit the processor's cache.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import filterfalse, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_agent.geo import Floats
from edge_agent.piles import Columns, is_constant
from edge_agent.threads import BLOCK_ROWS, blocks_of, in_blocks, on_threads

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Keys = list[NDArray[Any]]
# For rows of one subject and time: what else tells them apart, and then what ranks the repeats,
# of which the first is kept.
TieKeys = Callable[[Columns], tuple[Keys, Keys]]

_FLOAT_BITS = 52


def put_in_order(columns: Columns, subjects: int, tie_keys: TieKeys) -> Ints:
    """Replace the columns, and give the bounds of each subject's rows.

    The first column is the time. The column `subject` counts up to `subjects`, and is removed.
    Columns are replaced one at a time, so that only one is ever held twice.
    """
    spots, bounds = _dealt(columns.pop("subject"), subjects)
    if is_dealt := spots is not None:
        _replace(columns, partial(_placed, spots=spots))
    del spots
    if (later := _later(_times_s(columns), bounds)).all():
        return bounds
    if not is_dealt:  # then they may still be the caller's
        _replace(columns, np.copy)

    def sort(own: Ints) -> Ints:
        rows = slice(own[0], own[-1])
        batch = {name: each[rows] for name, each in columns.items()}
        return _sort_batch(batch, own - own[0], later[rows], tie_keys) + int(own[0])

    cuts = {*bounds.searchsorted(range(0, len(later), BLOCK_ROWS)).tolist(), subjects}
    batches = [bounds[first : last + 1] for first, last in pairwise(sorted(cuts))]
    if len(repeats := np.concatenate(on_threads(sort, batches, len(later)))):
        _drop(columns, repeats)
    return bounds - np.searchsorted(repeats, bounds)


def _replace(columns: Columns, change: Callable[[NDArray[Any]], NDArray[Any]]) -> None:
    for name, each in columns.items():
        columns[name] = each if is_constant(each) else change(each)


def _drop(columns: Columns, rows: Ints) -> None:
    keep = np.ones(len(_times_s(columns)), bool)
    keep[rows] = False
    for name, each in columns.items():
        columns[name] = each[len(rows) :] if is_constant(each) else each[keep]


def _times_s(columns: Columns) -> Floats:
    return next(iter(columns.values()))


def _dealt(subject: NDArray[np.int32], subjects: int) -> tuple[NDArray[Any] | None, Ints]:
    """Where each row goes, or None if all stay, and the bounds."""
    size = len(subject)
    if (subject[1:] >= subject[:-1]).all():
        return None, np.searchsorted(subject, np.arange(subjects + 1, dtype=np.int32))
    blocks = blocks_of(size, max(BLOCK_ROWS, subjects))
    counts = np.array(
        on_threads(lambda rows: np.bincount(subject[rows], None, subjects), blocks, size)
    )
    bounds = np.append(0, counts.sum(axis=0).cumsum())
    ends = bounds[:-1] + counts.cumsum(axis=0)  # of each subject's rows from each block
    spots = np.empty(size, np.min_scalar_type(size))

    def deal(nth: int) -> None:
        order = _stable_order(subject[blocks[nth]], subjects)
        shifts = np.repeat(ends[nth] - counts[nth].cumsum(), counts[nth])
        spots[blocks[nth]][order] = (shifts + np.arange(len(order))).astype(spots.dtype)

    on_threads(deal, range(len(blocks)), size)
    return spots, bounds


def _stable_order(numbers: NDArray[np.int32], limit: int) -> Ints:
    """numpy sorts keys of up to 16 bits by counting, ten times as fast as wider ones."""
    if limit <= 1 << 16:
        return numbers.astype(np.min_scalar_type(limit - 1)).argsort(kind="stable")
    return np.lexsort([numbers.astype(np.uint16), (numbers >> 16).astype(np.uint16)])


def _placed(column: NDArray[Any], spots: NDArray[Any]) -> NDArray[Any]:
    """With each row at its spot. That is twice as fast as taking the rows from theirs."""
    out = np.empty(len(spots), column.dtype)

    def place(rows: slice) -> None:
        out[spots[rows].astype(np.intp)] = column[rows]

    in_blocks(place, len(spots))
    return out


def _later(time_s: Floats, bounds: Ints) -> Mask:
    """Whether each row comes after the one before it, or is its subject's first."""
    later = np.ones(len(time_s) + 1, bool)
    np.greater(time_s[1:], time_s[:-1], out=later[1:-1])
    later[bounds] = True
    return later[:-1]


def _sort_batch(batch: Columns, bounds: Ints, later: Mask, tie_keys: TieKeys) -> Ints:
    """Sort the rows of some whole subjects where they are, and tell which are then repeats."""
    time_s, ties = _times_s(batch), ~later[1:]
    if (ties & (time_s[1:] < time_s[:-1])).any():
        order, ties = _rough_order(time_s, bounds)
        _move(batch, order, slice(None))
    tied = np.flatnonzero(np.append(ties, False) | np.append(False, ties))
    if not len(tied):
        return tied
    identity, preference = tie_keys({name: each[tied] for name, each in batch.items()})
    identity = [bounds.searchsorted(tied, "right"), time_s[tied], *identity]
    if np.array_equal(_as_before([*identity, *preference]), ties[tied[:-1]]):
        return np.flatnonzero(ties) + 1  # mere copies, as where two downloads overlap
    ranked = np.lexsort([*identity, *preference][::-1])
    _move(batch, tied[ranked], tied)
    return tied[1:][_as_before([key[ranked] for key in identity])]


def _move(columns: Columns, rows: Ints, to: Ints | slice) -> None:
    for each in filterfalse(is_constant, columns.values()):
        each[to] = each.take(rows)


def _rough_order(time_s: Floats, bounds: Ints) -> tuple[Ints, Mask]:
    """An order that is right but among neighbours of nearly one time, and which those are.

    numpy sorts integers several times as fast as it finds an order. So each row becomes one
    integer: its subject, as much of its time as there are bits to spare for, and its own number.
    """
    row_bits = len(time_s).bit_length()
    time_bits = min(63 - row_bits - len(bounds).bit_length(), _FLOAT_BITS)
    first_s = time_s.min()
    ticks_per_s = 2.0 ** (time_bits - math.frexp(time_s.max() - first_s)[1])
    keys = ((time_s - first_s) * ticks_per_s).astype(np.int64)
    keys <<= row_bits
    keys |= np.repeat(np.arange(len(bounds) - 1) << time_bits + row_bits, np.diff(bounds))
    keys |= np.arange(len(keys))
    keys.sort()
    ties = keys[:-1] ^ keys[1:] < 1 << row_bits
    keys &= (1 << row_bits) - 1
    return keys, ties


def _as_before(keys: Keys) -> Mask:
    """For each row but the first, whether all its keys are those of the row before."""
    same = np.ones(len(keys[0]) - 1, bool)
    for key in keys:
        same &= (key[1:] == key[:-1]) | (np.isnan(key[1:]) & np.isnan(key[:-1]))
    return same
