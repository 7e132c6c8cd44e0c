"""Which periods a series of presences and absences has, and how surely.

Gamma and chi-square grow with the period by chance alone, so both are set against shuffles of the
series. A shuffle reorders a few long pieces, which keeps the stays, gaps and noise within them and
spoils only the rhythm. Shuffling single slots would call every long stay periodic.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_agent.geo import Floats
from edge_agent.mining.periods.contrasts import AWAY, THERE, UNKNOWN, Signs, chi_squares, gammas
from edge_agent.observations import Ints

SIGNIFICANCE = 0.03  # leaves room under 5% for what the shuffles do not imitate
_MULTIPLE_SIGNIFICANCE = 0.01
_SERIES = 200  # the real one and its shuffles
_PIECES = 20  # fewer would hide weak periods; more would pass off rough cycles as exact ones
# Added to the variance that chance gives chi-square. It keeps the shortest periods, whose chance
# values have a long tail, from winning too often.
_DAMPING = 24
_NEIGHBOURS = 10  # periods on each side
# Among hundreds of odd periods one will fit by luck, so the day and the week get a head start.
_FAVOUR = 1.4
_NEARLY_ALL = 0.85
FEWEST_VISITS = 5  # each in a cycle of its own, or one busy week would fit any long period
_FEWEST_DOUBTFUL_VISITS = 12  # for an odd period that some shuffle matched
_CELLS_AT_ONCE = 2_000_000  # slots times series


@dataclass(frozen=True)
class Period:
    slots: int
    score: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Scan:
    """How each candidate period fared."""

    periods: Ints  # in slots, rising
    explained: Floats  # chi-square over single phases, less its mean over the shuffles
    strengths: Floats  # the better of the two chi-squares, scaled so that periods can be compared
    chance_strengths: Floats  # each shuffle's greatest, at any period; rising
    favoured: Collection[float]

    @property
    def needed_strength(self) -> float:
        """What a period must beat to be significant."""
        return float(self.chance_strengths[-round(SIGNIFICANCE * _SERIES)])

    def strongest(self) -> tuple[int, float]:
        """The strongest period and its p-value, which allows for having tried them all."""
        as_strong = np.count_nonzero(self.chance_strengths >= self.strengths.max() - 1e-4)
        return self._fundamental(), (int(as_strong) + 1) / _SERIES

    def _fundamental(self) -> int:
        """The strongest period, unless it owes that to its head start.

        It yields to a multiple that explains over twice as much, and then to a divisor that
        explains nearly as much, where that is beyond chance.
        """
        surely = self.explained - 2 * np.sqrt(2 * self.periods)
        at = self.strengths.argmax()
        fuller = (self.periods % self.periods[at] == 0) & (surely > 2 * abs(self.explained[at]))
        if fuller.any():
            at = np.where(fuller, self.strengths, -np.inf).argmax()
        period = self.periods[at]
        needed = _NEARLY_ALL * self.explained[at] + 2 * np.sqrt(2 * period)
        enough = (period % self.periods == 0) & (self.explained >= needed)
        return int(self.periods[enough].min(initial=period))


def scan_periods(signs: Signs, longest: int, favoured: Collection[float]) -> Scan | None:
    """Try every period from 2 slots to `longest`. None means too little data."""
    arrivals = np.count_nonzero(np.diff(signs[signs != UNKNOWN], prepend=AWAY) > 0)
    if arrivals < FEWEST_VISITS:
        return None
    return _scan(signs, np.arange(2, min(longest, len(signs) // 2) + 1), favoured, kept_period=1)


def significant_periods(signs: Signs, scan: Scan) -> list[Period]:
    """The strongest period, then each multiple that adds something to the one before."""
    found: list[Period] = []
    period, p_value = scan.strongest()
    cycles = len(np.unique(np.flatnonzero(signs == THERE) // period))
    doubtful = period not in scan.favoured and p_value > 1 / _SERIES
    if cycles < (_FEWEST_DOUBTFUL_VISITS if doubtful else FEWEST_VISITS):
        return found
    while p_value <= (_MULTIPLE_SIGNIFICANCE if found else SIGNIFICANCE):
        found.append(Period(period, _score(signs, period), p_value))
        multiples = np.arange(2 * period, scan.periods[-1] + 1, period)
        if not len(multiples):
            break
        period, p_value = _scan(signs, multiples, scan.favoured, period).strongest()
    return found


def _score(signs: Signs, period: int) -> float:
    """Gamma, less its mean over the shuffles."""
    gamma = np.concatenate([gammas(series, period) for series in _series(signs, kept_period=1)])
    return float(gamma[0] - gamma.mean())


def _scan(signs: Signs, periods: Ints, favoured: Collection[float], kept_period: int) -> Scan:
    figures = np.dstack([chi_squares(series, periods) for series in _series(signs, kept_period)])
    fine, broad = figures - figures.mean(axis=2, keepdims=True)
    strengths = np.maximum(fine / _chance_spread(fine), broad / _chance_spread(broad))
    strengths[np.isin(periods, list(favoured))] *= _FAVOUR
    chance = np.sort(strengths[:, 1:].max(axis=0))
    return Scan(periods, fine[:, 0].copy(), strengths[:, 0].copy(), chance, favoured)


def _chance_spread(figures: Floats) -> Floats:
    """For each period, how far chance moves it: the more, the longer the period and the stays.

    A true rhythm shows a little in the shuffles too, so each period takes after its neighbours.
    """
    padded = np.pad(figures.var(axis=1), _NEIGHBOURS, mode="edge")
    variance = np.median(sliding_window_view(padded, 2 * _NEIGHBOURS + 1), axis=1, keepdims=True)
    spread: Floats = np.sqrt(variance + _DAMPING)
    return spread


def _series(signs: Signs, kept_period: int) -> Iterator[Signs]:
    """The real one and then its shuffles, some at a time, and the same ones at every call."""
    random = np.random.default_rng(0)
    at_once = max(_CELLS_AT_ONCE // len(signs), 1)
    for first in range(0, _SERIES, at_once):
        series = _shuffles(signs, kept_period, min(at_once, _SERIES - first), random)
        if not first:
            series[0] = signs  # from here on it is treated like any shuffle
        yield series


def _shuffles(signs: Signs, kept_period: int, count: int, random: np.random.Generator) -> Signs:
    """In each row, the series cut at a few random places and put together in another order.

    One cut falls in each equal share of the observed slots. Cuts are whole cycles of the kept
    period apart, so the pieces are still in step for it.
    """
    whole = len(signs) - len(signs) % kept_period
    observed = np.flatnonzero(signs)
    shares = (np.arange(_PIECES - 1) + random.random((count, _PIECES - 1))) / (_PIECES - 1)
    cuts = observed[(shares * len(observed)).astype(np.int64)]
    cuts -= cuts % kept_period
    order = random.permuted(np.tile(np.arange(_PIECES), (count, 1)), axis=1)
    starts = np.take_along_axis(np.insert(cuts, 0, 0, axis=1), order, axis=1)
    lengths = np.take_along_axis(np.diff(cuts, prepend=0, append=whole), order, axis=1)
    shifts = starts - (lengths.cumsum(axis=1) - lengths)
    source = shifts.astype(np.int32).repeat(lengths.ravel()).reshape(count, whole)
    source += np.arange(whole, dtype=np.int32)
    return np.hstack([signs[source], np.tile(signs[whole:], (count, 1))])
