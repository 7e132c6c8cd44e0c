"""The smallest area that holds a share of a surface, and the patches it falls into."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from edge_agent.geo import Floats
from edge_agent.mining.ranges.borders import ROW, Borders
from edge_agent.mining.ranges.plane import Plane
from edge_agent.mining.ranges.surface import TILE, Surface
from edge_agent.observations import Ints

OUTSIDE = -1


@dataclass(frozen=True, eq=False)
class Isopleth:
    """Its cells are held as runs along the rows, so its size is that of its outline."""

    plane: Plane
    cell_m: float
    area_m2: float  # the last cell counts only in the part that is needed
    starts: Ints  # the key of each run's first cell, ascending
    stops: Ints
    shares: Floats  # of the surface, in each run

    @classmethod
    def of(cls, surface: Surface, share: float) -> Self:
        level, cells = _level(surface, share)
        inside = surface.tiles >= level
        tile, row, column = np.nonzero(np.diff(inside, prepend=False, append=False))
        corners = surface.corners[tile]
        starts, stops = _keys(corners[:, 0] + row, corners[:, 1] + column).reshape(-1, 2).T
        lengths = stops - starts
        shares = np.add.reduceat(surface.tiles[inside], np.cumsum(lengths) - lengths)
        order = np.argsort(starts)
        starts, stops, shares = starts[order], stops[order], shares[order].astype(np.float64)
        opens = np.append(True, starts[1:] != stops[:-1])  # or it goes on from the tile before
        return cls(
            surface.plane,
            surface.cell_m,
            float(f"{cells * surface.cell_m**2:.6g}"),  # further digits differ between processors
            starts[opens],
            stops[np.roll(opens, -1)],
            np.add.reduceat(shares, np.flatnonzero(opens)),
        )

    @cached_property
    def borders(self) -> Borders:
        return Borders.of(self.starts, self.stops)

    @cached_property
    def patch(self) -> Ints:
        """For each run, its patch: the cells that are joined by sides or corners."""
        return self.borders.patches()

    def patch_at(self, vectors: Floats) -> Ints:
        """The patch in which each position lies, or `OUTSIDE`."""
        column, row = np.floor(self.plane.project(vectors) / self.cell_m).astype(np.int64)
        keys = _keys(row, column)
        run = np.searchsorted(self.starts, keys, side="right") - 1
        return np.where((run >= 0) & (keys < self.stops[run]), self.patch[run], OUTSIDE)


def _keys(row: Ints, column: Ints) -> Ints:
    return row * ROW + column


def _level(surface: Surface, share: float) -> tuple[np.float32, float]:
    """The probability of the last cell needed, taking the likeliest first, and how many that is."""
    # All the cells under this floor together hold less than what may be left out.
    floor = (1 - share) / 2 / (len(surface.tiles) * TILE**2)
    likeliest = np.sort(surface.tiles[surface.tiles > floor])[::-1]
    held = np.cumsum(likeliest, dtype=np.float64)
    last = int(np.searchsorted(held[:-1], share))
    return likeliest[last], float(last + 1 - (held[last] - share) / likeliest[last])
