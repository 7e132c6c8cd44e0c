"""From the instances of a pair to its episodes, and from episodes to groups.

An instance is one sighting of two subjects together, made of an observation of each. The earlier
of its two times is `first` and the later `last`, and it vouches for [last, first + max_break].
Instances whose intervals overlap chain into an episode, from the least `last` to the greatest
`first`: the time for which both subjects are known to have been there.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from edge_agent.geo import Floats
from edge_agent.mining.indexing import keyed
from edge_agent.observations import Ints, Mask


class Spans(NamedTuple):
    """Instances, or chains of them, which can be chained further as if they were instances."""

    pair: Ints  # a x the number of subjects + b, where a < b
    last_s: Floats
    first_s: Floats

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        nothing = np.empty(0, np.int64), np.empty(0), np.empty(0)
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, rows: Mask | Ints | slice) -> "Spans":
        return Spans(self.pair[rows], self.last_s[rows], self.first_s[rows])

    def chained(self, max_break_s: float) -> "Spans":
        """In order of pair and then of time."""
        pair, last_s, first_s = self.take(np.argsort(keyed(self.pair, self.last_s), kind="stable"))
        greatest_s = np.maximum.accumulate(keyed(pair, first_s)).imag
        opens = np.ones(len(pair), bool)
        opens[1:] = (pair[1:] != pair[:-1]) | (last_s[1:] > greatest_s[:-1] + max_break_s)
        return Spans(pair[opens], last_s[opens], greatest_s[np.roll(opens, -1)])

    def lasting(self, min_duration_s: float) -> "Spans":
        return self.take(np.maximum(self.first_s - self.last_s, 0) >= min_duration_s)

    def episodes(self, max_break_s: Floats) -> list["Episode"]:
        """In order of start. `max_break_s` is by subject, and a pair takes the longer."""
        a, b = np.divmod(self.pair, max(len(max_break_s), 1))
        end_s = np.maximum(self.first_s, self.last_s)
        columns = self.last_s, end_s, a, b, np.maximum(max_break_s[a], max_break_s[b])
        order = np.lexsort(columns[::-1])
        return list(map(Episode, *(column[order].tolist() for column in columns)))


class TooManyGroupsError(Exception):
    """A search has run far ahead of the work that its input warrants."""


class Episode(NamedTuple):
    start_s: float
    end_s: float
    a: int
    b: int
    max_break_s: float


class Group(NamedTuple):
    start_s: float
    end_s: float
    members: tuple[int, ...]  # ascending


def memberships(groups: list[Group]) -> tuple[Ints, Ints, Floats, Floats]:
    """A row for each member of each group: the group, the subject, the start and the end."""
    group = np.repeat(np.arange(len(groups)), [len(each.members) for each in groups])
    subject = np.fromiter((member for each in groups for member in each.members), np.int64)
    start_s, end_s = np.array([each[:2] for each in groups]).T
    return group, subject, start_s[group], end_s[group]
