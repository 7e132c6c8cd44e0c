"""Brownian bridges: where a subject may have been between one fix and the next.

Between fixes z0 and z1, T seconds apart and with errors e0 and e1, the position at the fraction a
of the time is normal around z0 + a (z1 - z0), and its variance along each axis is

    T a (1 - a) s + (1 - a)^2 e0^2 + a^2 e1^2

where s is the motion variance in m²/s (Horne, Garton, Krone and Lewis, Ecology 88, 2007).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge_agent.geo import Floats
from edge_agent.mining.indexing import unrolled
from edge_agent.observations import Ints

_NARROWEST_CELLS = 0.3  # the deviation of an even spread over one cell; a grid shows nothing finer
_PIECES_PER_DEVIATION = 1.2  # along the step, so that neighbouring kernels blend into a ridge
_PIECES_FOR_WIDENING = 6  # of a bridge that swells from a point at each end
_KERNELS_AT_ONCE = 1 << 16


class Kernels(NamedTuple):
    """Round normal distributions, measured in cells."""

    x: Floats
    y: Floats
    deviation: Floats
    weight_s: Floats


@dataclass(frozen=True, eq=False)
class Bridges:
    xy_m: Floats  # of every fix
    error_m2: Floats  # of every fix, squared
    first: Ints  # a bridge joins this fix to the next
    duration_s: Floats
    wander_m2: Floats  # T s

    def middle_deviation_m(self) -> float:
        """The typical width: the median over time of the deviation at the middle of a bridge."""
        middle_m2 = self._variance_m2(slice(None), 0.5)
        order = np.argsort(middle_m2)
        elapsed_s = np.cumsum(self.duration_s[order])
        return float(np.sqrt(middle_m2[order[np.searchsorted(elapsed_s, elapsed_s[-1] / 2)]]))

    def kernels(self, cell_m: float) -> Iterator[Kernels]:
        """The bridges cut into pieces, each with the mean position and variance of its stretch.

        The cuts are at a = (1 - cos t) / 2 for evenly spaced t. The deviation grows as sin t, and
        so does the length of a piece: all overlap their neighbours alike.
        """
        pieces = self._pieces(cell_m)
        for bridge, piece in _in_batches(pieces):
            turn = np.pi / pieces[bridge]
            begin, end = _cut_at(piece * turn), _cut_at((piece + 1) * turn)
            a, share = (begin + end) / 2, end - begin
            fix = self.first[bridge]
            x, y = ((axis[fix] * (1 - a) + axis[fix + 1] * a) / cell_m for axis in self.xy_m)
            deviation = np.sqrt(self._variance_m2(bridge, a, share)) / cell_m
            weight_s = share * self.duration_s[bridge]
            yield Kernels(x, y, deviation.clip(_NARROWEST_CELLS, np.inf), weight_s)

    def _pieces(self, cell_m: float) -> Ints:
        """Enough for each bridge to follow both its length and its change of width."""
        narrowest_m2 = (_NARROWEST_CELLS * cell_m) ** 2
        middle_m2, *ends_m2 = (
            np.maximum(self._variance_m2(slice(None), a), narrowest_m2) for a in (0.5, 0, 1)
        )
        least_m2 = np.minimum(middle_m2, np.minimum(*ends_m2))
        widening = 1 - np.sqrt(least_m2 / np.maximum(middle_m2, np.maximum(*ends_m2)))
        length = np.hypot(*np.diff(self.xy_m))[self.first] / np.sqrt(middle_m2)
        wanted = np.hypot(_PIECES_PER_DEVIATION * length, _PIECES_FOR_WIDENING * widening)
        pieces: Ints = wanted.astype(np.int64) + 1
        return pieces

    def _variance_m2(
        self, bridge: Ints | slice, a: Floats | float, share: Floats | float = 0
    ) -> Floats:
        """The mean variance over a share of the time that is centred on `a`."""
        fix = self.first[bridge]
        mean_a2 = a**2 + share**2 / 12
        variance_m2: Floats = (
            (a - mean_a2) * self.wander_m2[bridge]
            + (1 - 2 * a + mean_a2) * self.error_m2[fix]
            + mean_a2 * self.error_m2[fix + 1]
        )
        return variance_m2


def _in_batches(pieces: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For every piece, its bridge and its number in it. One bridge may fill many batches."""
    stops = np.cumsum(pieces)
    for start in range(0, stops[-1], _KERNELS_AT_ONCE):
        first, last = np.searchsorted(stops, [start, start + _KERNELS_AT_ONCE], side="right")
        counts = pieces[first : last + 1]
        done = start - (stops[first : last + 1] - counts)
        bridge, piece = unrolled(done.clip(0, counts), (done + _KERNELS_AT_ONCE).clip(0, counts))
        yield first + bridge, piece


def _cut_at(turn: Floats) -> Floats:
    """(1 - cos t) / 2, by the tangent, which is quicker and keeps its precision near 0."""
    tangent2: Floats = np.tan(turn / 2) ** 2
    return tangent2 / (1 + tangent2)
