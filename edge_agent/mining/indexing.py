"""Index arithmetic for working on many subjects, stations or pairs in one array."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from edge_agent.geo import Floats
from edge_agent.notes import Notes
from edge_agent.observations import Ints, Mask
from edge_agent.sorted_rows import SortedRows

RowsT = TypeVar("RowsT", bound=SortedRows)


def keyed(group: NDArray[Any], time_s: Floats) -> NDArray[np.complex128]:
    """Keys that order by group and then by time, exactly, as numpy orders complex numbers."""
    keys = np.empty(len(group), np.complex128)
    keys.real, keys.imag = group, time_s
    return keys


def unrolled(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with first[i] <= j < stop[i], as an array of i and an array of j."""
    count = stop - first
    owner = np.repeat(np.arange(len(count)), count)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(count))[owner]


def run_bounds(numbers: NDArray[Any]) -> Ints:
    """Where each run of equal numbers starts, and then where the last one stops."""
    if not len(numbers):
        return np.zeros(1, np.int64)
    return np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1], [True]]))


def left_out(rows: RowsT, drop: Mask, sentence: str, notes: Notes) -> RowsT:
    """The other rows. How many went from each subject is tallied under the sentence."""
    counts = np.diff(np.searchsorted(np.flatnonzero(drop), rows.bounds))
    for index in np.flatnonzero(counts):
        notes.tally(sentence, rows.subjects[index], counts[index])
    return rows.where(~drop)
