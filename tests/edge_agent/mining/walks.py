"""Seeded tracks for the tests of ranges, stopovers and groups, laid out in metres."""

import numpy as np
from pyproj import Proj

from edge_agent.dataset import Dataset
from edge_agent.geo import EARTH_RADIUS_M
from edge_agent.inputs import InputOptions, open_inputs
from edge_agent.observations import Fixes, Observations
from firmware.tracker.thinning import Thinner
from firmware.wire.records import Fix
from tests.edge_agent.mining.passages import MONDAY_S

HOUR_S, DAY_S = 3600, 86400
HOME = (47, 8)


def plane(origin=HOME):
    return Proj(proj="laea", lat_0=origin[0], lon_0=origin[1], R=EARTH_RADIUS_M)


def track(name, time_s, xy_m, origin=HOME, **columns):
    """From seconds since a Monday and rows of metres east and north of the origin."""
    lon, lat = plane(origin)(*np.transpose(xy_m), inverse=True)
    return Fixes.build([name], 0, MONDAY_S + np.asarray(time_s, float), lat, lon, **columns)


def wander(rng, time_s, motion_m2_s):
    """Brownian motion from the origin."""
    spread_m = np.sqrt(motion_m2_s * np.diff(time_s, prepend=time_s[0]))
    return np.cumsum(rng.normal(size=(len(time_s), 2)) * spread_m[:, None], axis=0)


def tracked(*tracks):
    return Dataset.of(Observations(fixes=Fixes.merge(tracks)))


def opened(path, **options):
    return open_inputs([path], InputOptions.parse(options))


def seconds(table, column):
    return (table.arrays[column] - MONDAY_S).tolist()


def thinned(fixes):
    """What a tracker with the default settings keeps of one track."""
    thinner = Thinner(tolerance_m=10, keep_every_s=120)
    columns = (
        np.rint(each).astype(int).tolist()
        for each in (fixes.time_s, fixes.lat * 1e5, fixes.lon * 1e5)
    )
    kept = [each for row in zip(*columns, strict=True) for each in thinner.add(Fix(*row, 0, 0))]
    time_s, lat_e5, lon_e5, _, tolerance_m = np.transpose(kept + thinner.flush())
    return Fixes.build(fixes.subjects, 0, time_s, lat_e5 / 1e5, lon_e5 / 1e5, np.nan, tolerance_m)
