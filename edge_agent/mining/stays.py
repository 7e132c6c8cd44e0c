"""Stays: where a subject lingered, from its fixes or from its visits to stations."""

from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from edge_agent.dataset import Dataset
from edge_agent.geo import EARTH_RADIUS_M, Floats, lat_lon, unit_vectors
from edge_agent.heap import keep_freed_memory
from edge_agent.kernels.space import chord_m
from edge_agent.kernels.stays import stay_spans
from edge_agent.mining.cleaning import clean_fixes, without_strays
from edge_agent.mining.folding import folded_visits, station_positions
from edge_agent.mining.method import Method, MiningOptions
from edge_agent.mining.sampling import Sampling
from edge_agent.notes import Notes
from edge_agent.observations import Columns, Fixes, Ints, Mask, Observations, Station
from edge_agent.options import DURATION, INTERVAL, LENGTH, Growing, option
from edge_agent.table import LAT, LON, STATION, SUBJECT, Cell, Column, Table
from edge_agent.units import MINUTE_S, format_duration, format_length

RADIUS_ERRORS = 3  # two fixes of one spot are within three errors of each other 9 times in 10
_DURATION_INTERVALS = 1.5  # three fixes; a whole number would let jitter decide
_GONE_AFTER_S = 15 * MINUTE_S  # a reader that listens this long in vain has seen the tag leave

NO_STAYS = (
    "No stays: nobody kept within --radius, or at one station, for --min-duration without "
    "a silence over --max-gap."
)


@dataclass(frozen=True, kw_only=True)
class StayOptions(MiningOptions):
    radius_m: Growing = option(LENGTH, "100m+", "How far a stay may reach from its first fix.")
    min_duration_s: Growing = option(DURATION, "5min+", "The shortest stay.")
    max_gap_s: Growing = option(INTERVAL, "24h+", "The longest silence within a stay.")


COLUMNS = (
    SUBJECT,
    STATION,
    Column("start", Cell.TIME, "The stay's first fix or read."),
    Column("end", Cell.TIME, "Its last fix or read."),
    LAT,
    LON,
    Column("fixes", Cell.COUNT, "How many fixes or reads it holds."),
    Column("longest_gap_s", Cell.NUMBER, "The longest silence between its fixes.", decimals=0),
    Column("ongoing", Cell.FLAG, "It reaches the end of the data, so it may have lasted longer."),
)


@dataclass(frozen=True, eq=False)
class Stays:
    """The stays of some whole subjects, in order of subject and then of start."""

    subjects: tuple[str, ...]  # sorted; some may have no stay
    subject: Ints  # an index into `subjects`
    station: NDArray[Any]  # a name, or None for a stay among fixes
    start_s: Floats
    end_s: Floats
    lat: Floats  # NaN at a station of unknown position
    lon: Floats
    fixes: Ints
    longest_gap_s: Floats  # NaN at a station
    ongoing: Mask
    radius_m: Floats  # the radius and the usual error of the subject's track
    error_m: Floats

    def __len__(self) -> int:
        return len(self.subject)

    def names(self, subject: Ints) -> NDArray[Any]:
        return np.array(self.subjects, object)[subject]


def stays(data: Dataset, options: StayOptions, notes: Notes) -> Table:
    """Find where each subject lingered, and for how long.

    A stay is a run of fixes that keeps within --radius of the first of them for --min-duration
    or more, with no silence over --max-gap. For readers it is a visit that lasts --min-duration.
    """
    table = Table.concat(COLUMNS, data.map(notes, _stay_table, options))
    if not len(table):
        notes.say(NO_STAYS)
    return table


def _stay_table(batch: Observations, notes: Notes, options: StayOptions) -> Table:
    found = find_stays(batch, notes, options)
    named = {"subject": found.names(found.subject), "start": found.start_s, "end": found.end_s}
    return Table.of(COLUMNS, vars(found) | named)


def find_stays(batch: Observations, notes: Notes, options: StayOptions) -> Stays:
    """Clean the fixes, fold the visits, and find the stays of both."""
    keep_freed_memory()
    subjects = tuple(sorted({*batch.fixes.subjects, *batch.visits.subjects}))
    index = {name: at for at, name in enumerate(subjects)}
    fixes = clean_fixes(batch.fixes, options, notes)
    parts = [_of_fixes(fixes, notes, options, index), _of_visits(batch, notes, options, index)]
    columns = {
        name: np.concatenate([np.broadcast_to(part[name], len(part["start_s"])) for part in parts])
        for name in parts[0]
    }
    order = np.lexsort((columns["start_s"], columns["subject"]))
    return Stays(subjects, **{name: column[order] for name, column in columns.items()})


class _Limits(NamedTuple):
    """The options as they have grown for one subject, and what they grew from."""

    radius_m: float
    min_duration_s: float
    max_gap_s: float
    interval_s: float
    error_m: float

    @classmethod
    def of(cls, track: Fixes, notes: Notes, options: StayOptions) -> Self:
        sampling = Sampling.of(track)
        radius_m = options.radius_m.at_least(RADIUS_ERRORS * sampling.error_m)
        whole_minutes = round(_DURATION_INTERVALS * sampling.interval_s / MINUTE_S)
        min_duration_s = options.min_duration_s.at_least(whole_minutes * MINUTE_S)
        notes.used("radius", radius_m, format_length)
        notes.used("min_duration", min_duration_s, format_duration)
        max_gap_s = sampling.max_gap_s(options.max_gap_s, notes)
        return cls(radius_m, min_duration_s, max_gap_s, sampling.interval_s, sampling.error_m)


def _of_fixes(fixes: Fixes, notes: Notes, options: StayOptions, index: dict[str, int]) -> Columns:
    """All that can be is done for the subjects together, as there may be thousands."""
    limits = [_Limits.of(track, notes, options) for _, track in fixes.by_subject()]
    radius_m, _, _, interval_s, error_m = np.reshape(limits, (-1, len(_Limits._fields))).T
    if not options.keep_spikes:
        fixes = without_strays(fixes, radius_m, interval_s, notes)
    time_s, xyz_m = fixes.time_s, unit_vectors(fixes.lat, fixes.lon)
    xyz_m *= EARTH_RADIUS_M
    subject, first, last = _spans(fixes, xyz_m, limits)
    silence_s = np.zeros(len(fixes))
    np.subtract(time_s[1:], time_s[:-1], out=silence_s[1:])
    silence_s[first] = 0
    lat, lon = lat_lon(_over_runs(np.add, xyz_m, first, last + 1))
    return {
        "subject": np.array([index[name] for name in fixes.subjects], np.int64)[subject],
        "station": np.array(None),
        "start_s": time_s[first],
        "end_s": time_s[last],
        "lat": lat,
        "lon": lon,
        "fixes": last - first + 1,
        "longest_gap_s": _over_runs(np.maximum, silence_s, first, last + 1),
        "ongoing": last + 1 == fixes.bounds[subject + 1],
        "radius_m": radius_m[subject],
        "error_m": error_m[subject],
    }


def _spans(fixes: Fixes, xyz_m: Floats, limits: list[_Limits]) -> tuple[Ints, Ints, Ints]:
    """Each stay's subject, and its first and last row."""
    each = [
        stay_spans(
            fixes.time_s[start:stop],
            xyz_m[:, start:stop],
            chord_m(own.radius_m),
            own.min_duration_s,
            own.max_gap_s,
        )
        for own, (start, stop) in zip(limits, pairwise(fixes.bounds.tolist()), strict=True)
    ]
    subject = np.repeat(np.arange(len(each)), np.fromiter(map(len, each), np.int64))
    first, last = np.array([*chain.from_iterable(each)], np.int64).reshape(-1, 2).T
    return subject, first + fixes.bounds[subject], last + fixes.bounds[subject]


def _over_runs(combine: np.ufunc, values: Floats, first: Ints, stop: Ints) -> Floats:
    """Reduce each run first:stop of the last axis. The runs are in order and not empty."""
    if not len(first):
        return values[..., :0]
    cuts = np.column_stack([first, stop]).ravel()[:-1]
    return combine.reduceat(values[..., : stop[-1]], cuts, axis=-1)[..., ::2]


def _of_visits(
    batch: Observations, notes: Notes, options: StayOptions, index: dict[str, int]
) -> Columns:
    min_duration_s = options.min_duration_s.value
    if len(batch.visits):
        notes.used("min_duration", min_duration_s, format_duration)
    visits = folded_visits(batch, notes, keep_spikes=options.keep_spikes)
    rows = np.flatnonzero(visits.leave_s - visits.enter_s >= min_duration_s)
    station, end_s, names = visits.station[rows], visits.leave_s[rows], visits.station_names
    lat, lon = station_positions(names, batch.stations)
    until_s = np.array([_listened_until_s(batch.stations.get(name)) for name in names])
    subject = np.array([index[name] for name in visits.subjects], np.int64)
    return {
        "subject": subject[visits.subject_index()[rows]],
        "station": np.array(names, object)[station],
        "start_s": visits.enter_s[rows],
        "end_s": end_s,
        "lat": lat[station],
        "lon": lon[station],
        "fixes": visits.reads[rows].astype(np.int64),
        "longest_gap_s": np.array(np.nan),
        "ongoing": np.isin(rows + 1, visits.bounds) & (until_s[station] < end_s + _GONE_AFTER_S),
        "radius_m": np.array(options.radius_m.value),
        "error_m": np.array(0.0),
    }


def _listened_until_s(station: Station | None) -> float:
    spans = station.listening if station else None
    return max((end_s for _, end_s in spans or ()), default=-np.inf)


METHOD = Method(StayOptions, COLUMNS, stays)
