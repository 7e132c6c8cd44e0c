"""GeoLife `.plt`: six lines of title, then `lat,lon,0,altitude,days,date,time` in UTC.

The layout is fixed, so numpy reads it, and a run on such files never pays for pyarrow.
"""

import os

import numpy as np
from numpy.typing import NDArray

from edge_agent.formats.account import Sieve, UnknownFileError
from edge_agent.formats.content import Content, as_name
from edge_agent.formats.haul import Haul
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.positions import sift_positions
from edge_agent.piles import Named

_TITLE_LINES = 6
_ROW = np.dtype([("lat", "f8"), ("lon", "f8"), ("date", "S11"), ("time", "S9")])
_FIX = np.dtype([("lat", "f8"), ("lon", "f8"), ("time", "S20")])  # the same bytes, joined
_CLOCK = slice(27, 35)  # among those bytes
_ENDS = [26, 35]  # of the date and of the time


def read_geolife(content: Content, options: ReadOptions, haul: Haul) -> None:
    lines = content.text(options.encoding).splitlines()
    if len(lines) < _TITLE_LINES or "OziExplorer" in lines[0] or "WGS 84" not in lines[1]:
        raise UnknownFileError(content.name, "it lacks the title of a GeoLife file in WGS 84")
    rows = lines[_TITLE_LINES:]
    sieve = Sieve(haul.account, content.name, range(_TITLE_LINES + 1, len(lines) + 1))
    lat, lon, time_s = columns = _columns(rows)
    if (unread := np.isnan(time_s)).any():
        sieve.ignore(np.array([not row.strip() for row in rows]))
        sieve.reject(unread, "it is cut off or unreadable", rows.__getitem__)
    sift_positions(sieve, lat, lon)
    lat, lon, time_s = columns if sieve.keep.all() else columns[:, sieve.keep]
    haul.account.layouts["GeoLife"] += 1
    haul.add_fixes(Named([_subject(content)], 0), time_s, lat, lon)


def _columns(rows: list[str]) -> NDArray[np.float64]:
    """Latitude, longitude and time, with NaN for bad rows, which halving finds."""
    try:
        return _parse(rows)
    except ValueError:
        if len(rows) < 2:
            return np.full((3, len(rows)), np.nan)
        return np.hstack([_columns(rows[: len(rows) // 2]), _columns(rows[len(rows) // 2 :])])


def _parse(rows: list[str]) -> NDArray[np.float64]:
    if not rows or "" in rows:
        raise ValueError("numpy would pass over an empty line")
    table = np.loadtxt(rows, _ROW, delimiter=",", usecols=(0, 1, 5, 6), comments=None, ndmin=1)
    octets = table.view(np.uint8).reshape(len(table), -1)
    # numpy would take a time that is cut short, and the dtype cuts one that is too long.
    clock = octets[:, _CLOCK] - np.uint8(ord("0"))  # 0 to 10, from "0" to ":"
    if clock.max() > 10 or octets[:, _ENDS].max() > ord(" "):
        raise ValueError("a date or a time is malformed")
    octets[:, _ENDS] = ord("T"), 0
    return np.stack(
        [table["lat"], table["lon"], table.view(_FIX)["time"].astype("M8[s]").view(int)]
    )


def _subject(content: Content) -> str:
    """The data set keeps a person's files in `NAME/Trajectory/`."""
    *_, person, folder, _ = "", *os.path.abspath(content.path).split(os.sep)
    return as_name(person) if folder.lower() == "trajectory" and person else content.stem
