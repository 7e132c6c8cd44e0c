"""A probability for each cell of an endless grid, of which only the touched tiles are held."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from edge_agent.mining.indexing import run_bounds
from edge_agent.mining.ranges.bridges import Kernels
from edge_agent.mining.ranges.plane import Plane
from edge_agent.observations import Ints

Cells = NDArray[np.float32]

TILE = 32  # cells a side
_REACH = 4  # deviations, past which lies 0.01% of a kernel
_LEAST_EXPONENT = -20  # smaller terms multiply to denormal floats, which are a hundred times slower
_PROFILE_CELLS = 1 << 16  # worked on at once, so that they stay in the processor's cache

_thread_pools = cache(ThreadpoolController)


class TooManyCellsError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Surface:
    """Cell (row, column) has its south-west corner at (column, row) x `cell_m` on the plane."""

    plane: Plane
    cell_m: float
    corners: Ints  # the first row and column of each tile
    tiles: Cells  # by tile, row and column; they sum to 1

    @property
    def crs(self) -> str:
        return self.plane.crs

    def bounds(self) -> tuple[float, float, int, int]:
        """The west and north edges in metres, and the width and height in cells."""
        south, west = self.corners.min(axis=0).tolist()
        north, east = (self.corners.max(axis=0) + TILE).tolist()
        return west * self.cell_m, north * self.cell_m, east - west, north - south

    def blocks(self) -> Iterator[tuple[int, int, Cells]]:
        """Each tile as an image holds it: its top row, its left column, and its cells north up."""
        top, left = self.corners[:, 0].max(), self.corners[:, 1].min()
        for (row, column), tile in zip(self.corners, self.tiles, strict=True):
            yield int(top - row), int(column - left), tile[::-1]


class _Window(NamedTuple):
    """Some cells, and kernels that lie within them."""

    rows: range
    columns: range
    centre: Cells  # the row and the column of each kernel, from the window's corner
    deviation: Cells
    weight_s: Cells


def paint(batches: Iterable[Kernels], plane: Plane, cell_m: float, max_cells: int) -> Surface:
    """Sum the kernels."""
    tiles: dict[tuple[int, int], Cells] = defaultdict(lambda: np.zeros((TILE, TILE), np.float32))
    # The products are so small that threads would only wait for each other: ten times slower.
    with _thread_pools().limit(limits=1):
        for window in chain.from_iterable(map(_windows, batches)):
            if max(len(window.rows) * len(window.columns), len(tiles) * TILE**2) > max_cells:
                raise TooManyCellsError
            _add(tiles, window.rows, window.columns, _summed(window))
    cells = np.stack(list(tiles.values()))
    cells /= np.float32(cells.sum(dtype=np.float64))
    return Surface(plane, cell_m, np.array(list(tiles)) * TILE, cells)


def _windows(kernels: Kernels) -> Iterator[_Window]:
    order, bounds = _neighbourhoods(kernels)
    x, y, deviation, weight_s = (each[order] for each in kernels)
    centre, reach = np.stack([y, x]), _REACH * deviation
    low = np.floor(np.minimum.reduceat(centre - reach, bounds[:-1], axis=1))
    high = np.floor(np.maximum.reduceat(centre + reach, bounds[:-1], axis=1)) + 1
    centre -= low.repeat(np.diff(bounds), axis=1)
    table = np.vstack([centre, deviation, weight_s], dtype=np.float32)
    frames = np.vstack([low, high, bounds[:-1], bounds[1:]]).T.astype(np.int64)
    for south, west, north, east, start, stop in frames.tolist():
        at_once = max(_PROFILE_CELLS // (north - south), 256)
        for first in range(start, stop, at_once):
            some = table[:, first : min(first + at_once, stop)]
            yield _Window(range(south, north), range(west, east), some[:2], some[2], some[3])


def _neighbourhoods(kernels: Kernels) -> tuple[Ints, Ints]:
    """An order, and the bounds in it, of sets that are near each other and alike in width."""
    doublings = np.ceil(np.log2(2 * _REACH / TILE * kernels.deviation)).clip(0, np.inf)
    side = TILE * np.exp2(doublings)
    row, column = np.floor(kernels.y / side), np.floor(kernels.x / side)
    block = (row * 2**21 + column) * 2**6 + doublings  # exact: the Earth is 2^20 tiles of 1 m wide
    order = np.argsort(block, kind="stable")
    return order, run_bounds(block[order])


def _summed(window: _Window) -> Cells:
    """One matrix product, since each kernel is the outer product of its two profiles."""
    height, width = len(window.rows), len(window.columns)
    middles = np.arange(0.5, max(height, width), dtype=np.float32)
    profiles: Cells = middles[:, None] - window.centre[:, None]  # by axis, cell and kernel
    profiles *= profiles
    profiles *= -0.5 / window.deviation**2
    np.exp(profiles.clip(_LEAST_EXPONENT, 0, out=profiles), out=profiles)
    north, east = profiles[0, :height], profiles[1, :width]
    # Scaling each to its sum keeps the mass of a kernel that is narrower than a cell.
    north *= window.weight_s / (north.sum(axis=0) * east.sum(axis=0))
    return north @ east.T


def _add(tiles: dict[tuple[int, int], Cells], rows: range, columns: range, window: Cells) -> None:
    for (row, in_rows, of_rows), (column, in_columns, of_columns) in product(
        _across_tiles(rows), _across_tiles(columns)
    ):
        part = tiles[row, column][in_rows, in_columns]
        part += window[of_rows, of_columns]


@lru_cache(4096)
def _across_tiles(span: range) -> list[tuple[int, slice, slice]]:
    """Each tile that a span meets, with their common part as a slice of the one and the other."""
    parts = []
    for edge in range(span.start - span.start % TILE, span.stop, TILE):
        low, high = max(edge, span.start), min(edge + TILE, span.stop)
        in_tile = slice(low - edge, high - edge)
        parts.append((edge // TILE, in_tile, slice(low - span.start, high - span.start)))
    return parts
