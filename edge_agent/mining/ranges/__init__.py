"""Home ranges from Brownian bridges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from edge_agent.dataset import Dataset
from edge_agent.errors import TrackwayError
from edge_agent.mining.method import Method, NotApplicableError
from edge_agent.mining.ranges.distribution import ISOPLETH, BridgeOptions, Track, estimate, tracks
from edge_agent.mining.ranges.isopleth import Isopleth
from edge_agent.mining.ranges.surface import Surface
from edge_agent.notes import Notes
from edge_agent.observations import Observations
from edge_agent.options import Kind, option
from edge_agent.table import SHAPE, SUBJECT, Cell, Column, Table

Rows = list[tuple[Any, ...]]

_ISOPLETHS = Kind("SHARE", lambda given: sorted(set(map(ISOPLETH.parse, given))), repeatable=True)


@dataclass(frozen=True, kw_only=True)
class RangeOptions(BridgeOptions):
    isopleth: Sequence[float] = option(
        _ISOPLETHS, "0.95", "The share of its time that the area holds. Repeat it for several."
    )


COLUMNS = (
    SUBJECT,
    Column("isopleth", Cell.NUMBER, "The share of the subject's time that the area holds."),
    Column("area_m2", Cell.NUMBER, "The smallest area that holds that share.", decimals=0),
    Column("motion_variance", Cell.NUMBER, "Of the Brownian motion, in m²/s.", decimals=5),
    SHAPE,
    Column("raster", Cell.RASTER, "The whole distribution, on a subject's first row."),
)


def ranges(data: Dataset, options: RangeOptions, notes: Notes) -> Table:
    """The area that each subject uses, from Brownian bridges.

    Between two fixes a subject is taken to wander at random, the further the longer it goes
    unseen. Summing these bridges gives the share of its time spent on each spot, and an isopleth
    is the smallest area that holds a given share: 0.95 for a home range, 0.5 for its core.
    """
    rows, last_subject = [], None
    # A raster is worked out again if someone asks for it, and so costs nothing until then.
    surface_of = partial(_surface, replace(data, spread=map), options)
    for row in rows_from_fixes(data, notes, _ranges, options, "Ranges"):
        rows.append((*row, None if row[0] == last_subject else partial(surface_of, row[0])))
        last_subject = row[0]
    return Table.from_rows(COLUMNS, rows)


def rows_from_fixes(
    data: Dataset, notes: Notes, work: Callable[..., Rows], options: BridgeOptions, what: str
) -> Rows:
    """Gather `work(track, options, notes)` over the subjects that have fixes."""
    parts = list(data.map(notes, _for_each_track, work, options))
    if not any(fixes for _, fixes, _ in parts):
        if any(visits for _, _, visits in parts):
            raise NotApplicableError(
                f"{what} need GPS fixes, and this input has only visits to readers. "
                "Try `trackway stays` or `trackway places`."
            )
        notes.say("The input has no fixes.")
    return [row for rows, _, _ in parts for row in rows]


def _for_each_track(
    batch: Observations, notes: Notes, work: Callable[..., Rows], options: BridgeOptions
) -> tuple[Rows, int, int]:
    rows = [
        row for each in tracks(batch.fixes, options, notes) for row in work(each, options, notes)
    ]
    return rows, len(batch.fixes), len(batch.visits)


def _ranges(track: Track, options: RangeOptions, notes: Notes) -> Rows:
    from edge_agent.mining.ranges.outline import geojson, polygons

    if not (found := estimate(track, options, notes)):
        return []
    rows: Rows = []
    for share in options.isopleth:
        isopleth = Isopleth.of(found.surface, share)
        shape = geojson(polygons(isopleth), isopleth)
        rows.append((track.subject, share, isopleth.area_m2, found.motion_variance_m2_s, shape))
    return rows


def _surface(data: Dataset, options: RangeOptions, subject: str) -> Surface:
    fixes, notes = data.only([subject], data.from_s, data.to_s).load().fixes, Notes()
    track = next(tracks(fixes, options, notes), None)
    if not (found := track and estimate(track, options, notes)):
        raise TrackwayError(f"The fixes of {subject} have changed. Work out its range again.")
    return found.surface


METHOD = Method(RangeOptions, COLUMNS, ranges)
