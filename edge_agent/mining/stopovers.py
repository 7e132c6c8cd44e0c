"""Stopovers: long runs of fixes within one patch of a subject's range."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edge_agent.dataset import Dataset
from edge_agent.geo import EARTH_RADIUS_M, Floats, lat_lon
from edge_agent.mining.method import Method
from edge_agent.mining.ranges import Rows, rows_from_fixes
from edge_agent.mining.ranges.distribution import ISOPLETH, BridgeOptions, Estimate, Track, estimate
from edge_agent.mining.ranges.isopleth import OUTSIDE, Isopleth
from edge_agent.notes import Notes
from edge_agent.observations import Ints
from edge_agent.options import DURATION, option
from edge_agent.table import LAT, LON, SHAPE, SUBJECT, Cell, Column, Table
from edge_agent.units import HOUR_S, format_duration

MIN_DURATION_S = 6 * HOUR_S
_RESIDENT_SHARE = 0.8  # of the distribution, in a single patch
_FLIGHT_DEVIATIONS = 5  # a bridge this many times wider than a step on the ground is a flier's


@dataclass(frozen=True, kw_only=True)
class PatchOptions(BridgeOptions):
    isopleth: float = option(ISOPLETH, "0.95", "The share of a subject's time in its patches.")


@dataclass(frozen=True, kw_only=True)
class StopoverOptions(PatchOptions):
    min_duration_s: float = option(
        DURATION, format_duration(MIN_DURATION_S), "The shortest stopover."
    )


COLUMNS = (
    SUBJECT,
    Column("stopover", Cell.COUNT, "Its number among the subject's stopovers, in order of time."),
    Column("arrive", Cell.TIME, "The first fix."),
    Column("leave", Cell.TIME, "The last fix."),
    LAT,
    LON,
    Column("area_m2", Cell.NUMBER, "The area of the patch.", decimals=0),
    Column("extent_m", Cell.NUMBER, "The width of the smallest circle round it.", decimals=0),
    Column("share", Cell.NUMBER, "The share of the subject's distribution in it.", decimals=4),
    SHAPE,
)


def stopovers(data: Dataset, options: StopoverOptions, notes: Notes) -> Table:
    """Where each subject paused on a long journey.

    A subject's range (see `trackway ranges`) falls into patches. A stopover is a run of fixes in
    one patch that lasts --min-duration. A silence over --max-gap ends a run, and runs in one patch
    that are less than --min-duration apart are one.
    """
    rows = rows_from_fixes(data, notes, _stopovers, options, "Stopovers")
    if not rows:
        shortest = format_duration(options.min_duration_s)
        notes.say(f"No subject stayed in one patch of its range for --min-duration {shortest}.")
    return Table.from_rows(COLUMNS, rows)


@dataclass(frozen=True, eq=False)
class Stopovers:
    """Those of one track, and the range that they come from."""

    estimate: Estimate
    isopleth: Isopleth
    patch: Ints  # of each fix
    runs: list[Ints]  # the fixes of each stopover


def find_stopovers(
    track: Track, options: PatchOptions, min_duration_s: float, notes: Notes
) -> Stopovers | None:
    """None if the track has no range, or no stopover."""
    if not (found := estimate(track, options, notes)):
        return None
    isopleth = Isopleth.of(found.surface, options.isopleth)
    patch = isopleth.patch_at(track.vectors)
    runs = _runs_in_patches(track.fixes.time_s, patch, min_duration_s, found.max_gap_s)
    return Stopovers(found, isopleth, patch, runs) if runs else None


def _runs_in_patches(
    time_s: Floats, patch: Ints, min_duration_s: float, max_gap_s: float
) -> list[Ints]:
    """The fixes of each stopover, in order of arrival, given the patch of each fix."""
    inside = np.flatnonzero(patch != OUTSIDE)
    fix = inside[np.argsort(patch[inside], kind="stable")]
    if not len(fix):
        return []
    apart_s = np.diff(time_s[fix])
    runs_on = (np.diff(fix) == 1) & (apart_s <= max_gap_s)
    joined = (np.diff(patch[fix]) == 0) & (runs_on | (apart_s < min_duration_s))
    bounds = np.flatnonzero(np.concatenate([[True], ~joined, [True]]))
    runs = (fix[first:stop] for first, stop in pairwise(bounds))
    lasting = (run for run in runs if time_s[run[-1]] - time_s[run[0]] >= min_duration_s)
    return sorted(lasting, key=lambda run: run[0])


def _stopovers(track: Track, options: StopoverOptions, notes: Notes) -> Rows:
    if not (found := find_stopovers(track, options, options.min_duration_s, notes)):
        return []
    _caution(track, found, notes)
    described = _describe(found.isopleth, {found.patch[run[0]] for run in found.runs})
    return [
        (
            track.subject,
            number,
            *track.fixes.time_s[run[[0, -1]]],
            *lat_lon(_mean_vector(track, run, found.estimate.max_gap_s)),
            *described[found.patch[run[0]]],
        )
        for number, run in enumerate(found.runs, start=1)
    ]


def _mean_vector(track: Track, run: Ints, max_gap_s: float) -> Floats:
    """Weighted by time, so that a burst of fixes, or a thinned rest, counts for what it lasted."""
    around_s = np.diff(track.fixes.time_s[run], prepend=np.nan, append=np.nan)
    around_s = np.where(around_s <= max_gap_s, around_s, 1)
    mean: Floats = track.vectors[:, run] @ (around_s[:-1] + around_s[1:])
    return mean


def _describe(isopleth: Isopleth, patches: set[int]) -> dict[int, tuple[object, ...]]:
    """The area, extent, share and shape of each of these patches."""
    import shapely

    from edge_agent.mining.ranges.outline import geojson, polygons

    area_m2 = np.bincount(isopleth.patch, isopleth.stops - isopleth.starts) * isopleth.cell_m**2
    share = np.bincount(isopleth.patch, isopleth.shares)
    shapes = polygons(isopleth)
    described: dict[int, tuple[object, ...]] = {}
    for patch in patches:
        extent_m = 2 * shapely.minimum_bounding_radius(shapes[patch])
        outline = geojson(shapes[[patch]], isopleth)
        described[patch] = area_m2[patch], extent_m, share[patch], outline
    return described


def _caution(track: Track, found: Stopovers, notes: Notes) -> None:
    """Say where the result is true to the definition and could still mislead."""
    if np.bincount(found.isopleth.patch, found.isopleth.shares).max() >= _RESIDENT_SHARE:
        sentence = (
            "Subjects that look resident, with nearly all their time in one patch: {}. Their "
            "stopovers are their home range; `trackway stays` finds where they rested in it."
        )
        notes.tally(sentence, track.subject, 1)
    steps = np.concatenate([np.diff(track.vectors[:, run]) for run in found.runs], axis=1)
    if steps.size:
        step_m = np.median(np.linalg.norm(steps, axis=0)) * EARTH_RADIUS_M
        if found.estimate.deviation_m > _FLIGHT_DEVIATIONS * max(step_m, track.sampling.error_m):
            sentence = (
                "Subjects whose patches are much wider than the ground they used, because fast "
                "travel dominates the motion variance: {}. Try a smaller --motion-variance."
            )
            notes.tally(sentence, track.subject, 1)


METHOD = Method(StopoverOptions, COLUMNS, stopovers)
