"""From the raw rows of tags, trackers and readers to the fixes and visits of subjects."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_agent.geo import Floats
from edge_agent.history.dating import Dating
from edge_agent.history.naming import Spell
from edge_agent.observations import Fixes, Ints, Visits
from edge_agent.piles import Named, Part

Spells = Sequence[Sequence[Spell]]  # those of each source, which rows name by its index
Sources = NDArray[np.integer]
Rows = Mapping[str, NDArray[Any]]

_E5 = 100_000


class _Match(NamedTuple):
    """Each pairing of a row with a spell that it touches, cut to that spell."""

    row: Ints
    spell: Ints
    names: list[str]  # of the spells
    first_s: Floats
    last_s: Floats


def tracker_fixes(spells: Spells, source: Sources, raw: Rows) -> Fixes:
    """`raw` has the fields of a device's Fix, and `source` does not fall."""
    bounds = np.searchsorted(source, np.arange(len(spells) + 1, dtype=source.dtype)).tolist()
    parts = (
        _fixes_within(spell, {name: column[first:stop] for name, column in raw.items()})
        for own, (first, stop) in zip(spells, pairwise(bounds), strict=True)
        for spell in own
    )
    return Fixes.of_pile(Fixes.pile(parts))


def _fixes_within(spell: Spell, raw: Rows) -> Part:
    time_s, lat, lon = raw["time_s"].astype(np.float64), raw["lat_e5"] / _E5, raw["lon_e5"] / _E5
    accuracy_m = raw["accuracy_m"].astype(np.float32)
    accuracy_m[accuracy_m == 0] = np.nan
    values: list[NDArray[Any]] = [time_s, lat, lon, accuracy_m, raw["tolerance_m"]]
    keep = (spell.from_s <= time_s) & (time_s < spell.to_s)
    keep &= (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
    if not keep.all():
        values = [column[keep] for column in values]
    return {"subject": Named([spell.name], 0), **dict(zip(Fixes.COLUMNS, values, strict=True))}


def reader_visits(
    spells: Spells,
    source: Sources,
    raw: Rows,
    reader_spells: Mapping[int, Sequence[Spell]],
    dating: Dating,
) -> Visits:
    """`raw` has device, run, enter_s, leave_s and reads. Visits with no date are left out."""
    enter_s, leave_s = dating.times_s(raw["device"], raw["run"], [raw["enter_s"], raw["leave_s"]])
    readers, reader = np.unique(raw["device"], return_inverse=True)
    stood = [reader_spells.get(device, ()) for device in readers.tolist()]
    at = _match(stood, reader, enter_s, np.maximum(enter_s, leave_s))
    placed = {"enter_s": at.first_s, "leave_s": at.last_s, "station": at.spell}
    return tag_visits(spells, source[at.row], placed | {"reads": raw["reads"][at.row]}, at.names)


def tag_visits(spells: Spells, source: Sources, raw: Rows, station_names: Sequence[str]) -> Visits:
    """`raw` has the columns of `Visits`. A visit that outlasts an assignment is cut at its end."""
    found = _match(spells, source, raw["enter_s"], raw["leave_s"])
    station, reads = raw["station"][found.row], raw["reads"][found.row]
    return Visits.build(
        found.names, found.spell, station_names, station, found.first_s, found.last_s, reads
    )


def _match(spells: Spells, source: Sources, first_s: Floats, last_s: Floats) -> _Match:
    flat = [spell for own in spells for spell in own]
    from_s, to_s = np.array([spell[:2] for spell in flat], np.float64).reshape(-1, 2).T
    counts = np.array([len(own) for own in spells], np.int64)
    starts = np.cumsum(counts) - counts
    rows, chosen = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    row = np.arange(len(source))
    for nth in range(counts.max(initial=0)):  # most sources have one spell
        row = row[counts[source[row]] > nth]
        spell = starts[source[row]] + nth
        touching = (from_s[spell] <= last_s[row]) & (first_s[row] < to_s[spell])
        rows.append(row[touching])
        chosen.append(spell[touching])
    row, spell = np.concatenate(rows), np.concatenate(chosen)
    cut = np.maximum(first_s[row], from_s[spell]), np.minimum(last_s[row], to_s[spell])
    return _Match(row, spell, [each.name for each in flat], *cut)
