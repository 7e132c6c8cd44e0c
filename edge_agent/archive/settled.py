"""The rows of the last edition that a `collect` leaves as they are, and so need not derive again.

Reading the ledger row by row takes several times as long as reading Parquet. But names and dates
apply on reading, so a published row stands only if the new parcels changed neither for it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_agent.archive.conflicts import judge
from edge_agent.archive.layout import VISITS
from edge_agent.archive.source import ArchiveSource, open_archive
from edge_agent.history.dating import Dating, Timeline
from edge_agent.history.facts import READER, TAG, Device, Erasure
from edge_agent.history.naming import Naming, Spell
from edge_agent.observations import Observations, Visits
from edge_agent.store.clocks import read_dating
from edge_agent.store.database import Store
from edge_agent.store.source import SiteSource, holdings

_ROUNDING_S = 1  # dates are whole seconds


class Edition(NamedTuple):
    """What an archive's files were derived from."""

    archive: Path
    newest_seq: int
    naming: Naming
    reader_spells: Mapping[int, Sequence[Spell]]
    dating: Dating
    disputed: int  # the records that had been deleted for coming with two contents

    @classmethod
    def of(cls, archive: Path, store: Store) -> "Edition":
        naming, readers = judge(store).naming, store.facts(Device, "role = ?", READER)
        spells = {each.id: naming.spells(READER, each.text) for each in readers}
        return cls(
            archive, store.newest_seq(), naming, spells, read_dating(store), _disputed(store)
        )

    def holds(self, store: Store) -> bool:
        """Whether the parcels since have only added rows, and brought no erasure."""
        erasures = store.facts(Erasure, "seq > ?", self.newest_seq)
        return self.disputed == _disputed(store) and not erasures


def _disputed(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM disputed"))


@dataclass(frozen=True, eq=False)
class SettledVisits:
    """Of the subjects in `published`, the visits that ended before `until_s`."""

    published: ArchiveSource
    until_s: float

    def load(self, source: SiteSource) -> Observations:
        """What `source.load()` gives. Fixes are packed in the ledger, and as quick to read."""
        settled = self.published.only(list(source.shares), -math.inf, self.until_s)
        tags = {
            name: [share for share in source.shares[name] if share[0].kind == TAG]
            for name in settled.extents
        }
        others = {
            name: [share for share in own if share not in tags.get(name, ())]
            for name, own in source.shares.items()
        }
        old = settled.load().visits
        recent = replace(source, shares=tags, span=(self.until_s, math.inf)).load().visits
        rest = replace(source, shares=others).load()
        parts = old.where(old.leave_s < self.until_s), _in_microseconds(recent), rest.visits
        return replace(rest, visits=Visits.merge(parts))


def _in_microseconds(visits: Visits) -> Visits:
    """As Parquet has them, so that one that is also there counts as a repeat."""
    return replace(visits, enter_s=visits.enter_s.round(6), leave_s=visits.leave_s.round(6))


def settled_visits(
    store: Store, last: Edition, source: SiteSource, naming: Naming
) -> SettledVisits | None:
    if _has_reader_moved(store, last, source) or _has_new_import(store, last):
        return None
    published, renamed = open_archive(last.archive), _renamed(store, last.naming, naming)
    extents = {
        name: visits
        for name, own in published.extents.items()
        if name not in renamed and (visits := [each for each in own if each.table == VISITS])
    }
    since_s = redated_s(last.dating, source.dating)
    until_s = min(
        [
            _first_new_s(store, last, source.dating),
            *(since_s[each] for each in source.reader_spells),
        ]
    )
    return SettledVisits(replace(published, extents=extents), until_s)


def _has_reader_moved(store: Store, last: Edition, source: SiteSource) -> bool:
    query = "SELECT 1 FROM visits WHERE device = ? AND seq <= ? LIMIT 1"
    return any(
        spells != last.reader_spells.get(reader) and store.value(query, reader, last.newest_seq)
        for reader, spells in source.reader_spells.items()
    )


def _has_new_import(store: Store, last: Edition) -> bool:
    query = "SELECT 1 FROM imports WHERE seq > ?1 UNION SELECT 1 FROM chunks WHERE seq > ?1"
    return bool(store.value(query, last.newest_seq))


def _renamed(store: Store, before: Naming, now: Naming) -> set[str]:
    """The subjects, former and present, of the tags whose spells have changed."""
    tags = (each.source for each in holdings(store) if each.kind == TAG)
    pairs = ((before.spells(TAG, tag), now.spells(TAG, tag)) for tag in tags)
    return {spell.name for old, new in pairs if old != new for spell in old + new}


def _first_new_s(store: Store, last: Edition, dating: Dating) -> float:
    """A time before which none of the new visits ended."""
    query = "SELECT device, run, min(leave_s) FROM visits NOT INDEXED WHERE seq > ? GROUP BY 1, 2"
    return min(
        (
            clock_s + timeline.points[:, 1].min() - _ROUNDING_S
            for device, run, clock_s in store.rows(query, last.newest_seq)
            if (timeline := dating.timelines.get((device, run)))
        ),
        default=math.inf,
    )


def redated_s(before: Dating, now: Dating) -> Mapping[int, float]:
    """For any device, a time before which its readings have the dates that they had."""
    since_s: dict[int, float] = defaultdict(lambda: math.inf)
    for device, run in before.timelines.keys() | now.timelines.keys():
        timelines = [each.timelines.get((device, run)) for each in (before, now)]
        since_s[device] = min(since_s[device], _parting_s(*timelines))
    return since_s


def _parting_s(one: Timeline | None, other: Timeline | None) -> float:
    """Two timelines agree up to the last of the points with which they both begin."""
    ours, theirs = (each.points[:, :2] if each else np.empty((0, 2)) for each in (one, other))
    if np.array_equal(ours, theirs):
        return math.inf
    both = min(len(ours), len(theirs))
    shared = np.cumprod((ours[:both] == theirs[:both]).all(axis=1)).sum()
    clock_s = ours[shared - 1, 0] if shared else 0
    return float(clock_s + np.vstack([ours, theirs])[:, 1].min() - _ROUNDING_S)
