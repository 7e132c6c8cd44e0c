"""The borders of runs of cells, followed round into rings.

Run r has the sides 2r, in the west, and 2r + 1, in the east. A ring keeps the cells on its left, so
it goes down western sides and up eastern ones, and along a grid line from each side to the next.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edge_agent.observations import Ints

ROW = 1 << 32  # a cell's key is row x ROW + column, which sorts cells by row and then by column


@dataclass(frozen=True, eq=False)
class Borders:
    """Each array has a value for each side."""

    key: Ints  # of the cell to its east
    following: Ints  # the next side round its ring
    ring: Ints  # named by its least side
    steps: Ints  # from it to that one

    @classmethod
    def of(cls, starts: Ints, stops: Ints) -> Self:
        key = np.column_stack([starts, stops]).ravel()
        east = np.arange(len(key)) % 2
        # Along a grid line, the nth side to arrive leads to the nth that leaves. Taking western
        # sides first in a tie joins the cells that touch at a corner.
        arriving, leaving = (np.argsort(2 * (key + ROW * up) + east) for up in (east, 1 - east))
        following = np.empty_like(key)
        following[arriving] = leaving
        return cls(key, following, *_least_ahead(following))

    def patches(self) -> Ints:
        """For each run, a number that it shares with all that are joined to it."""
        # An outer ring's least side is western. A hole's is eastern, and across that run lies
        # either the outer ring or an earlier hole.
        outer = self.ring[self.ring - self.ring % 2]
        while not np.array_equal(further := outer[outer], outer):
            outer = further
        return np.unique(outer[::2], return_inverse=True)[1]


def _least_ahead(following: Ints) -> tuple[Ints, Ints]:
    """The least number in each one's cycle, and the steps to it, by looking twice as far a turn."""
    least, steps = np.arange(len(following)), np.zeros_like(following)
    ahead, reach = following, 1
    while (lower := least[ahead] < least).any():
        least = np.minimum(least[ahead], least)
        steps = np.where(lower, steps[ahead] + reach, steps)
        ahead, reach = ahead[ahead], 2 * reach
    return least, steps
