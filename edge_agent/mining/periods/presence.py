"""Slot by slot, in local time: was the subject at one place, elsewhere, or unobserved?"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from edge_agent.geo import Floats
from edge_agent.mining.local_time import to_local_s, to_utc_s, weekday
from edge_agent.mining.periods.contrasts import AWAY, THERE, UNKNOWN, Signs
from edge_agent.observations import Ints, Mask
from edge_agent.units import DAY_S, HOUR_S

Spans = tuple[Floats, Floats]  # starts and ends in Unix seconds, in any order; they may overlap


@dataclass(frozen=True)
class Slots:
    """Local time cut into equal slots, numbered from the start of 1970."""

    slot_s: float
    timezone: str | None
    lon: float

    def at(self, time_s: ArrayLike) -> Floats:
        """The slot that holds each time, and as a fraction how far into it."""
        return to_local_s(time_s, self.timezone, self.lon) / self.slot_s

    def start_s(self, slot: ArrayLike) -> Floats:
        return to_utc_s(np.multiply(slot, self.slot_s), self.timezone, self.lon)

    def touched(self, spans: Spans) -> tuple[Ints, Ints]:
        """For each span, the first slot that it touches and the first after those."""
        first = np.floor(self.at(spans[0])).astype(np.int64)
        return first, np.maximum(np.ceil(self.at(spans[1])).astype(np.int64), first + 1)


@dataclass(frozen=True, eq=False)
class Presence:
    slots: Slots
    first: int  # the slot of the first sign
    signs: Signs

    @classmethod
    def of(cls, slots: Slots, stays: Spans, observed: Spans, reach: int) -> Self:
        """A slot that a stay touches is THERE, and any other that was observed is AWAY.

        But absence more than `reach` slots from any stay is UNKNOWN too: that a goose summers
        in Greenland says nothing of its hours at a winter roost.
        """
        there, seen = slots.touched(stays), slots.touched(observed)
        first, stop = there[0].min() - reach, there[1].max() + reach

        def covered(firsts: Ints, stops: Ints) -> Mask:
            opened, closed = (
                np.bincount(each.clip(first, stop) - first, minlength=stop - first + 1)
                for each in (firsts, stops)
            )
            return np.cumsum(opened - closed)[:-1] > 0

        in_season = covered(there[0] - reach, there[1] + reach)
        signs = np.where(covered(*seen) & in_season, AWAY, UNKNOWN).astype(np.int8)
        signs[covered(*there)] = THERE
        known = np.flatnonzero(signs)
        return cls(slots, int(first + known[0]), signs[known[0] : known[-1] + 1])

    @property
    def last_there_s(self) -> float:
        return float(self.slots.start_s(self.first + np.flatnonzero(self.signs == THERE)[-1]))

    def usual(self, period: int) -> Mask:
        """For each phase (a slot's number modulo the period), whether the subject tends to come.

        The phases fall into those above and below the overall rate of presence, and the line is
        drawn halfway between these two groups. An unobserved phase takes after its neighbours.
        """
        phase = (self.first + np.arange(len(self.signs))) % period
        there = np.bincount(phase, self.signs == THERE, period)
        seen = np.bincount(phase, self.signs != UNKNOWN, period)
        known = np.flatnonzero(seen)
        rate = np.interp(np.arange(period), known, there[known] / seen[known], period=period)
        high = rate > there.sum() / seen.sum()
        line = sum(there[side].sum() / max(seen[side].sum(), 1) for side in (high, ~high)) / 2
        usual: Mask = rate > line
        return usual

    def by_weekday_and_hour(self) -> Floats:
        """The share of observed time spent there: 7 rows from Monday, 24 columns, NaN if unseen."""
        slot_s = self.slots.slot_s
        step_s = min(slot_s, HOUR_S)
        since_s = np.arange(step_s / 2, len(self.signs) * slot_s, step_s)
        signs = self.signs[(since_s // slot_s).astype(np.int64)]
        local_s = self.first * slot_s + since_s
        hour = weekday(local_s) * 24 + (local_s % DAY_S // HOUR_S).astype(np.int64)
        there, seen = (np.bincount(hour, each, 7 * 24) for each in (signs == THERE, abs(signs)))
        return (there / np.where(seen > 0, seen, np.nan)).reshape(7, 24)
