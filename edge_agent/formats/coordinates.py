"""The position on each row of a table, from degrees or from projected x and y."""

import re
from collections.abc import Mapping

import numpy as np

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import Sieve
from edge_agent.formats.cells import Cells
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.positions import is_widespread, is_within, to_degrees
from edge_agent.geo import Floats


def position_roles(columns: Mapping[str, Cells]) -> tuple[str, ...]:
    """The roles that hold north and east, or none."""
    return next((pair for pair in [("lat", "lon"), ("y", "x")] if {*pair} <= {*columns}), ())


def read_positions(
    columns: Mapping[str, Cells], sieve: Sieve, options: ReadOptions
) -> tuple[Floats, Floats]:
    """Latitude and longitude, NaN where empty. Rows with unreadable ones are rejected."""
    roles = position_roles(columns)
    north, east = (columns[role] for role in roles)
    if roles == ("lat", "lon"):
        lat = _signed(north, columns.get("north_south"), "S")
        lon = _signed(east, columns.get("east_west"), "W")
        if is_within(lat, 90) and is_within(lon, 180):
            return lat, lon
    else:
        lat, lon = north.numbers(sieve), east.numbers(sieve)
    for cells, values in ((north, lat), (east, lon)):
        if (unread := np.isnan(values)).any():
            sieve.reject(unread & ~cells.missing, f"{cells.name!r} is no number", cells.quote)
    if roles == ("lat", "lon") and not is_widespread(np.abs(lat) > 360):
        return lat, _checked_longitudes(lat, lon, sieve, north, east)
    if not options.crs:
        raise TrackwayError(
            f"{sieve.name}: {east.name!r} and {north.name!r} need their reference system. Add "
            "it, as in --crs EPSG:32633 for UTM zone 33 north, or --crs EPSG:4326 for degrees."
        )
    return to_degrees(lon, lat, options.crs)


def _signed(angles: Cells, hemispheres: Cells | None, negative: str) -> Floats:
    """Degrees whose sign may stand in a column beside them, or in a heading such as `Lon (W)`."""
    degrees = angles.degrees()
    if re.search(rf"[(\[](°|deg\w*)? ?{negative}[)\]]", angles.name):
        return -np.abs(degrees)
    if hemispheres is None:
        return degrees
    return np.where(hemispheres.look_up({negative: 1}) == 1, -np.abs(degrees), degrees)


def _checked_longitudes(
    lat: Floats, lon: Floats, sieve: Sieve, north: Cells, east: Cells
) -> Floats:
    if (beyond := np.abs(lat) > 90).any() and is_widespread(beyond & (np.abs(lon) <= 90)):
        row = int(np.argmax(beyond))
        raise TrackwayError(
            f"{sieve.where(row)}: the latitude {north.quote(row)} is outside -90..90. If the "
            f"columns are swapped, add --column 'lat={east.name}' --column 'lon={north.name}'."
        )
    if (past := lon > 180).any() and is_widespread(past & (lon <= 360)) and not (lon < 0).any():
        sieve.account.assume("Longitudes were read as running from 0 to 360.")
        return np.where(past & (lon <= 360), lon - 360, lon)
    return lon
