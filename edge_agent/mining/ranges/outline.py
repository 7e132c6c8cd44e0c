"""An isopleth as polygons: first on its plane, then as GeoJSON."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.affinity import translate

from edge_agent.geo import Floats
from edge_agent.mining.ranges.borders import ROW, Borders
from edge_agent.mining.ranges.isopleth import Isopleth
from edge_agent.observations import Ints

Polygons = NDArray[Any]

_TOLERANCE_CELLS = 0.3
_MOST_VERTICES = 20_000  # about 400 kB of GeoJSON
_LONGEST_EDGE_M = 20_000  # a map draws edges straight in degrees, which these hardly feel
_DECIMALS = 6


class Outline(Mapping[str, Any]):
    """A GeoJSON geometry that is kept as text, in a sixth of the memory that its lists take."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __getitem__(self, key: str) -> Any:
        return json.loads(self._text)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(("type", "coordinates"))

    def __len__(self) -> int:
        return 2


def polygons(isopleth: Isopleth) -> Polygons:
    """One for each patch, in metres."""
    xy, ring = _turns(*_vertices(isopleth.borders))
    least_side, ring = np.unique(ring, return_inverse=True)
    rings = np.asarray(shapely.linearrings(xy * isopleth.cell_m, indices=ring))
    patch = isopleth.patch[least_side // 2]
    order = np.argsort(patch, kind="stable")  # which leaves each outer ring before its holes
    return np.asarray(shapely.polygons(rings[order], indices=patch[order]))


def _vertices(borders: Borders) -> tuple[Floats, Ints]:
    """In cells and in order round each ring, with that ring.

    They are the middles of the cells' edges, which turns stairs into slopes of the same area. Each
    side gives its own, and those of the first and last edge on the way to the next side.
    """
    side = np.argsort(borders.ring * len(borders.ring) - borders.steps)
    row = (borders.key + ROW // 2) // ROW
    column = borders.key - row * ROW
    x, y, next_x = column[side], row[side], column[borders.following[side]]
    half, line = np.sign(next_x - x) / 2, y + side % 2
    xy = np.stack([[x, x + half, next_x - half], [y + 0.5, line, line]]).T
    distinct = np.abs(next_x - x)[:, None] >= [0, 1, 2]
    return xy[distinct], borders.ring[side].repeat(distinct.sum(axis=1))


def _turns(xy: Floats, ring: Ints) -> tuple[Floats, Ints]:
    """Without the vertices on straight stretches, which would take most of the simplifying."""
    east, north = np.diff(xy, axis=0).T
    kept = np.ones(len(xy), bool)
    kept[1:-1] = (east[:-1] * north[1:] != north[:-1] * east[1:]) | (ring[:-2] != ring[2:])
    return xy[kept], ring[kept]


def geojson(parts: Polygons, isopleth: Isopleth) -> Outline:
    """Some of an isopleth's polygons as one valid geometry, cut at the antimeridian."""
    plain = _simplified(parts, _TOLERANCE_CELLS * isopleth.cell_m)
    placed = shapely.transform(
        shapely.segmentize(plain, _LONGEST_EDGE_M),
        lambda xy_m: np.column_stack(isopleth.plane.lat_lon(xy_m.T)[::-1]),
    )
    west, _, east, _ = shapely.bounds(placed).T
    wraps = east - west > 180
    placed[wraps] = [_cut(polygon) for polygon in placed[wraps]]
    short = shapely.get_parts(shapely.transform(placed, lambda degrees: degrees.round(_DECIMALS)))
    whole = short[0] if len(short) == 1 else shapely.multipolygons(short)
    if not shapely.is_valid(whole):  # simplifying or rounding has made edges cross
        mended = shapely.make_valid(whole, method="structure", keep_collapsed=False)
        whole = shapely.set_precision(mended, 10**-_DECIMALS)
    return Outline(str(shapely.to_geojson(shapely.orient_polygons(whole))))


def _simplified(parts: Polygons, tolerance_m: float) -> Polygons:
    """Coarsen until the polygons are few enough vertices, or are too many to get any fewer."""
    most = max(_MOST_VERTICES, 10 * (len(parts) + shapely.get_num_interior_rings(parts).sum()))
    plain = shapely.simplify(parts, tolerance_m)
    if shapely.get_num_coordinates(plain).sum() <= most or tolerance_m > _LONGEST_EDGE_M:
        return plain
    return _simplified(plain, 2 * tolerance_m)


def _cut(polygon: shapely.Polygon) -> shapely.Geometry:
    shell, *holes = (_within_the_map(ring) for ring in shapely.get_rings(polygon))
    return shapely.difference(shell, shapely.union_all(holes)) if holes else shell


def _within_the_map(ring: shapely.LinearRing) -> shapely.Geometry:
    """What a ring encloses, in pieces between 180 W and 180 E."""
    lon, lat = shapely.get_coordinates(ring).T
    lon = np.unwrap(lon, period=360)
    if abs(lon[-1] - lon[0]) > 180:  # it goes round a pole
        lon, lat = np.append(lon, lon[[-1, 0]]), np.append(lat, [np.copysign(90, lat.mean())] * 2)
    area = shapely.make_valid(shapely.Polygon(np.column_stack([lon, lat])), method="structure")
    laps = shapely.union_all([translate(area, shift) for shift in (-360, 0, 360)])
    return shapely.clip_by_rect(laps, -180, -91, 180, 91)
