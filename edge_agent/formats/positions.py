"""Which coordinates are positions on Earth, whatever format they came in."""

import numpy as np
from numpy.typing import NDArray

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import Sieve
from edge_agent.geo import Floats, distance_m
from edge_agent.observations import Mask, Station

Ids = tuple[list[str], NDArray[np.integer]]  # names, and each row's index into them
Positions = tuple[Floats, Floats]


def sift_positions(sieve: Sieve, lat: Floats, lon: Floats) -> None:
    """Drop the failed fixes, which are empty or 0, 0, and reject those off the globe."""
    if is_within(lat, 90) and is_within(lon, 180):
        if (on_equator := lat == 0).any():
            sieve.no_position(on_equator & (lon == 0))
        return
    sieve.no_position(is_unplaced(lat, lon))
    sieve.reject(np.abs(lat) > 90, "the latitude is outside -90..90", lambda row: f"{lat[row]}")
    sieve.reject(np.abs(lon) > 180, "the longitude is outside -180..180", lambda row: f"{lon[row]}")


def is_within(degrees: Floats, limit: float) -> bool:
    """Whether all are known, and no farther from 0. Usually so, which spares closer looks."""
    return bool(-limit <= degrees.min(initial=0) and degrees.max(initial=0) <= limit)


def is_unplaced(lat: Floats, lon: Floats) -> Mask:
    unplaced: Mask = np.isnan(lat) | np.isnan(lon) | ((lat == 0) & (lon == 0))
    return unplaced


def is_widespread(fault: Mask) -> bool:
    """Whether so many rows have a fault that it must be the file's way, and no slip."""
    count = int(np.count_nonzero(fault))
    return count > max(2, len(fault) // 10) or 0 < count == len(fault)


def to_degrees(x: Floats, y: Floats, crs: str) -> tuple[Floats, Floats]:
    """Latitude and longitude in WGS 84. The 0, 0 of a failed fix stays 0, 0."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        lon, lat = Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(x, y)
    except ProjError:
        raise TrackwayError(f"--crs: {crs!r} is not a system such as EPSG:32736.") from None
    unplaced = is_unplaced(x, y)
    return np.where(unplaced, 0, lat), np.where(unplaced, 0, lon)


def is_in_two_places(time_s: Floats, lat: Floats, lon: Floats) -> bool:
    """Whether many of a track's first steps are faster than an airliner."""
    order = np.argsort(time_s, kind="stable")[:10_000]
    a, b = order[:-1], order[1:]
    return len(a) > 1 and is_widespread(
        distance_m(lat[a], lon[a], lat[b], lon[b]) > 350 * (time_s[b] - time_s[a] + 1)
    )


def place_stations(
    stations: Ids, positions: Positions, keep: Mask | bool = True
) -> dict[str, Station]:
    """Put each station at the middle one of its positions, whatever the order of the rows."""
    (station_names, index), (lat, lon) = stations, positions
    placed = keep & ~is_unplaced(lat, lon) & (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
    rows = np.flatnonzero(placed)
    rows = rows[np.lexsort((lon[rows], lat[rows], index[rows]))]
    found, first, count = np.unique(index[rows], return_index=True, return_counts=True)
    return {
        station_names[at]: Station(float(lat[row]), float(lon[row]))
        for at, row in zip(found, rows[first + count // 2], strict=True)
    }
