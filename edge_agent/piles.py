"""Columns that grow part by part, so that rows from many pieces and files are sorted just once.

A column that holds one value throughout is a read-only view of that value, and takes no memory.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge_agent.threads import in_blocks

Columns = dict[str, NDArray[Any]]

# A column grows in leaps, since malloc holds on to each of the sizes that it has outgrown.
_LEAP, _AMPLE_ROWS = 8, 9_000_000


class Named(NamedTuple):
    """A column of text."""

    names: Sequence[str]  # in any order, and they may repeat
    places: ArrayLike  # of each row's name among them


Part = Mapping[str, Named | ArrayLike]  # by column; a single value stands for the whole column


class Pile:
    """The first column says how many rows a part has. Those of text are kept as numbers."""

    def __init__(self, dtypes: Mapping[str, type], expected: int = 0) -> None:
        self._columns: Columns = {name: np.empty(0, dtype) for name, dtype in dtypes.items()}
        self._numbers: dict[str, dict[str, int]] = defaultdict(_numbering)  # by column
        self._size = 0
        self.expect(expected)

    def expect(self, rows: int) -> None:
        """Knowing at most how many more will come spares the copying as the columns grow."""
        self._expected = min(self._size + rows, _AMPLE_ROWS)

    def add(self, part: Part) -> None:
        size = np.asarray(part[next(iter(self._columns))]).size
        for name, column in self._columns.items():
            given = part[name]
            more = self._numbered(name, given, size) if isinstance(given, Named) else given
            more = np.asarray(more, column.dtype)
            more = more if more.ndim else _constant(more, size)
            self._columns[name] = _extended(column, self._size, more, self._expected)
        self._size += size

    def _numbered(self, column: str, text: Named, size: int) -> ArrayLike:
        numbers = self._numbers[column]
        if not numbers:  # where the first part has every name, these numbers can stand
            _numbers_of(sorted(text.names), numbers)
        own = _numbers_of(text.names, numbers)
        return own.take(np.asarray(text.places)) if size else ()

    def emptied(self) -> tuple[dict[str, tuple[str, ...]], Columns]:
        """The sorted names of each column of text, which now counts into them, and the columns.

        The pile keeps nothing, so that the caller can free one column at a time.
        """
        columns = {name: self._columns.pop(name)[: self._size] for name in list(self._columns)}
        names: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for column, numbers in self._numbers.items():
            met = list(numbers)
            order = sorted(range(len(met)), key=met.__getitem__)
            names[column] = tuple(map(met.__getitem__, order))
            if names[column] != tuple(met):
                columns[column] = _renumbered(np.argsort(order).astype(np.int32), columns[column])
        return names, columns


def _numbering() -> dict[str, int]:
    """It gives a name the next number when it first meets it."""
    return defaultdict(count().__next__)


def _numbers_of(names: Sequence[str], numbers: Mapping[str, int]) -> NDArray[np.int32]:
    return np.fromiter(map(numbers.__getitem__, names), np.int32, len(names))


def _renumbered(ranks: NDArray[np.int32], numbers: NDArray[np.int32]) -> NDArray[np.int32]:
    out = np.empty(len(numbers), np.int32)
    # In its usual mode, `take` would work on a copy of `out`.
    in_blocks(lambda rows: ranks.take(numbers[rows], out=out[rows], mode="clip"), len(numbers))
    return out


def is_constant(column: NDArray[Any]) -> bool:
    """Whether it is the view of a single value. Other columns may be constant too."""
    return column.strides == (0,)


def _constant(value: NDArray[Any], size: int) -> NDArray[Any]:
    """As `np.broadcast_to`, whose overhead would count in a folder of small files."""
    return np.ndarray(size, value.dtype, value.tobytes(), strides=(0,))


def _extended(column: NDArray[Any], size: int, more: NDArray[Any], expected: int) -> NDArray[Any]:
    """Put more rows after the first `size`. Spare room takes no memory until it is written."""
    if not size or not len(more):
        return column if size else more
    rows = size + len(more)
    if is_constant(column) and is_constant(more) and column[:1].tobytes() == more[:1].tobytes():
        return _constant(more[:1], rows)
    if rows > len(column):
        room = expected if rows <= expected else min(_LEAP * rows, _AMPLE_ROWS)
        room = max(room, rows, 2 * size)
        column, filled = np.empty(room, column.dtype), column[:size]
        column[:size] = filled
    column[size:rows] = more
    return column
