"""A first look at the data: who is in it, when, and how well sampled."""

from typing import Any

import numpy as np

from edge_agent.dataset import Dataset
from edge_agent.geo import Floats
from edge_agent.mining.cleaning import clean_fixes
from edge_agent.mining.indexing import run_bounds
from edge_agent.mining.method import Method, MiningOptions
from edge_agent.notes import Notes
from edge_agent.observations import Fixes, Observations, Visits
from edge_agent.table import SUBJECT, Cell, Column, Table
from edge_agent.units import MINUTE_S, format_time

_SHORTEST_GAP_S = 5 * MINUTE_S
_LONGEST_MS = 10**13  # 316 years, more than any two times that can be read are apart

COLUMNS = (
    SUBJECT,
    Column("kind", Cell.TEXT, "Fixes or visits. A subject with both has two rows."),
    Column("rows", Cell.COUNT, "How many."),
    Column("first", Cell.TIME, "When the first begins."),
    Column("last", Cell.TIME, "When the last ends."),
    Column("interval_s", Cell.NUMBER, "The median time from one to the next."),
    Column("gaps", Cell.COUNT, "Silences of over 5 minutes and three upper-quartile intervals."),
    Column("longest_gap_s", Cell.NUMBER, "The longest silence.", decimals=0),
    Column("spikes", Cell.NUMBER, "Fixes that the mining leaves out.", decimals=0, optional=True),
    Column("stations", Cell.NUMBER, "How many it was heard at.", decimals=0, optional=True),
)


def inspect(data: Dataset, options: MiningOptions, notes: Notes) -> Table:
    """Show what was understood of the input.

    It says which column was taken for what, accounts for every row, and gives each subject's
    span, sampling interval, gaps and spikes. Run it first on any file that is new to you.
    """
    table = Table.concat(COLUMNS, data.map(notes, _summary, options))
    for source in data.sources:
        for layout in getattr(source, "layouts", ()):
            notes.say(layout)
    if len(table):
        first, last = table.arrays["first"].min(), table.arrays["last"].max()
        subjects = len(set(table["subject"]))
        notes.say(f"Subjects: {subjects:,}, from {format_time(first)} to {format_time(last)}.")
    if data.stations:
        placed = sum(station.lat is not None for station in data.stations.values())
        notes.say(f"Stations: {len(data.stations):,}, of which {placed:,} have a position.")
    return table


def _summary(batch: Observations, _: Notes, options: MiningOptions) -> Table:
    fixes, visits = batch.fixes, batch.visits
    kept = clean_fixes(fixes, options, Notes())
    spikes = np.diff(fixes.bounds) - np.diff(kept.bounds)
    spots = max(len(visits.station_names), 1)
    pairs = np.sort(visits.subject_index() * spots + visits.station)
    heard = pairs[run_bounds(pairs)[:-1]] // spots
    parts = [
        _timing(fixes, "fixes", fixes.time_s, fixes.time_s) | {"spikes": spikes},
        _timing(visits, "visits", visits.enter_s, visits.leave_s)
        | {"stations": np.bincount(heard)},
    ]
    table = Table.concat(COLUMNS, (Table.of(COLUMNS, cells) for cells in parts))
    return table.take(np.argsort(table.arrays["subject"], kind="stable"))


def _timing(rows: Fixes | Visits, kind: str, start_s: Floats, end_s: Floats) -> dict[str, Any]:
    first, counts, subject = rows.bounds[:-1], np.diff(rows.bounds), rows.subject_index()
    silence_s = np.maximum(start_s - np.roll(end_s, 1), 0)  # before each row
    silence_s[first] = 0
    # As one integer with the subject, the milliseconds of all subjects take one quick sort.
    ranked = np.rint(silence_s * 1000).astype(np.int64) + subject * _LONGEST_MS
    ranked.sort()

    def quantile_s(share: float) -> Floats:
        rank = ((counts - 2) * share // 1).astype(np.int64) + 1  # past the first row's 0
        return np.where(counts > 1, ranked[first + rank] % _LONGEST_MS / 1000, np.nan)

    is_gap = silence_s > np.maximum(3 * quantile_s(0.75), _SHORTEST_GAP_S)[subject]
    return {
        "subject": rows.subjects,
        "kind": [kind] * len(first),
        "rows": counts,
        "first": start_s[first],
        "last": np.maximum.reduceat(end_s, first),
        "interval_s": quantile_s(0.5),
        "gaps": np.bincount(subject[is_gap], minlength=len(first)),
        "longest_gap_s": quantile_s(1),
    }


METHOD = Method(MiningOptions, COLUMNS, inspect)
