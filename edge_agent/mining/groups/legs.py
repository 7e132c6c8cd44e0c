"""A track in outline: a box round each few minutes or hours of it.

Two legs whose boxes and times are near enough stand for every instance that their fixes could make,
and vouch for all the time that those would. So each episode lies within an episode of legs, and
the fixes of a pair need to be compared only there.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from edge_agent.geo import Floats
from edge_agent.mining.groups.episodes import Spans
from edge_agent.mining.indexing import run_bounds, unrolled

_LEGS_WITHIN = 4  # shorter legs have smaller boxes, but each has more others to be compared with
_LEAST_INTERVALS = 16  # or comparing legs would cost as much as comparing fixes


class Legs(NamedTuple):
    start_s: Floats
    end_s: Floats
    within_s: Floats
    low: Floats  # the corners of the boxes, as x, y and z along the first axis
    high: Floats

    @classmethod
    def of(cls, time_s: Floats, vectors: Floats, interval_s: float, within_s: float) -> Self:
        leg_s = max(within_s / _LEGS_WITHIN, _LEAST_INTERVALS * interval_s, 1)
        bounds = run_bounds(np.floor(time_s / leg_s))
        first, last = bounds[:-1], bounds[1:] - 1
        low, high = (end.reduceat(vectors, first, axis=1) for end in (np.minimum, np.maximum))
        return cls(time_s[first], time_s[last], np.full(len(first), within_s), low, high)

    def instances(self, tracks: Sequence["Legs"], chord: float) -> Spans:
        """Those with the legs of other tracks, whose places in the list number the pairs."""
        others = Legs(*(np.concatenate(each, axis=-1) for each in zip(*tracks, strict=True)))
        pair = np.repeat(np.arange(len(tracks)), [len(each.start_s) for each in tracks])
        within_s = np.maximum(others.within_s, self.within_s[0])
        other, own = unrolled(
            np.searchsorted(self.end_s, others.start_s - within_s),
            np.searchsorted(self.start_s, others.end_s + within_s, side="right"),
        )
        gap2 = np.zeros(len(own))
        for axis in range(3):
            above = others.low[axis][other] - self.high[axis][own]
            below = self.low[axis][own] - others.high[axis][other]
            gap2 += np.maximum(above, below).clip(0) ** 2
        near = np.sqrt(gap2) <= chord
        other, own = other[near], own[near]
        last_s = np.maximum(others.start_s[other], self.start_s[own])
        return Spans(pair[other], last_s, np.minimum(others.end_s[other], self.end_s[own]))
