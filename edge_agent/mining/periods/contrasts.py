"""How much the phases of a period differ, in a series of presences and absences.

A series has one sign for each slot of time: THERE, AWAY or UNKNOWN. For a candidate period the
slots are folded onto their phases, and two figures compare them.

*Gamma* sums how far each phase's share of all presences exceeds its share of all absences. It is
1 where the phase alone tells the two apart, so it makes a score that people can read. But it is
nearly as high for a divisor of the true period (a visit at 08:00 daily is also always at hour 2
of 6), so periods are chosen and tested by Pearson's *chi-square*, which halves with the period.
It is taken over single phases, which suits a punctual habit, and over twelfths of the period, which
lets a few scattered observations of one long visit add up.

Both functions take series that are reorderings of one another, one to a row.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from edge_agent.geo import Floats
from edge_agent.observations import Ints, Mask

Signs = NDArray[np.int8]
Sums = NDArray[np.float32]  # presences and then observations, each by phase and by series
Marks = NDArray[np.uint8]  # the same for single slots

THERE, UNKNOWN, AWAY = 1, 0, -1
_HALVES = 24  # of the twelve broad phases


def gammas(series: Signs, period: int) -> Floats:
    """One for each series."""
    marks, rate = _marks(series)
    there, seen = _fold(marks, period)
    excess: Floats = (there - rate * seen).clip(0).sum(axis=0, dtype=float)
    return excess / (rate * (1 - rate) * np.count_nonzero(series[0]))


def chi_squares(series: Signs, periods: Ints) -> Floats:
    """Over single phases and then over broad ones, each by period and by series."""
    marks, rate = _marks(series)
    found = {}
    wanted = set(periods.tolist())
    for period in sorted(wanted, reverse=True):
        values: Marks | Sums = marks
        while period in wanted and period not in found:  # its half folds from it almost for free
            values = sums = _fold(values, period)
            fine = _squares(sums, rate)
            found[period] = fine, _squares(_broad(sums), rate) / 2 if period >= _HALVES else fine
            period = period if period % 2 else period // 2
    squares: Floats = np.stack([found[period] for period in periods.tolist()], axis=1, dtype=float)
    return squares / (rate * (1 - rate))


def _marks(series: Signs) -> tuple[Marks, float]:
    """With the share of the observations that are presences."""
    by_slot = np.ascontiguousarray(series.T)
    rate = int(np.count_nonzero(series[0] == THERE)) / int(np.count_nonzero(series[0]))
    return np.stack([by_slot == THERE, by_slot != UNKNOWN]).view(np.uint8), rate


def _fold(values: Marks | Sums, period: int) -> Sums:
    cycles, rest = divmod(values.shape[1], period)
    # Counting in bytes, where they suffice, is four times as fast.
    kind = np.min_scalar_type(cycles + 1) if values.dtype == np.uint8 else values.dtype
    whole = values[:, : cycles * period].reshape(2, cycles, period, values.shape[2])
    sums: Sums = whole.sum(axis=1, dtype=kind)
    sums[:, :rest] += values[:, cycles * period :]
    return sums.astype(np.float32, copy=False)


def _squares(sums: Sums, rate: float) -> Sums:
    there, seen = sums
    excess = there - rate * seen
    excess *= excess
    excess /= seen + 1e-9  # an unobserved phase has no excess, and adds nothing
    squares: Sums = excess.sum(axis=0)
    return squares


def _broad(sums: Sums) -> Sums:
    """The broad phases of two ways to cut the period, half a phase apart."""
    phases, beyond = _phases_of_halves(sums.shape[1])
    parts = sums.take(phases, axis=1, mode="clip")
    parts[:, beyond] = 0
    halves = parts.sum(axis=1)
    broad: Sums = halves[:, 1:] + halves[:, :-1]
    return broad


@lru_cache(1024)
def _phases_of_halves(period: int) -> tuple[Ints, Mask]:
    """A column for each half, and the first again. The mask marks the padding of short ones."""
    cuts = np.arange(_HALVES + 1) * period // _HALVES
    first, stop = np.append(cuts[:-1], 0), np.append(cuts[1:], cuts[1])
    phases = first + np.arange((stop - first).max())[:, None]
    return phases, phases >= stop
