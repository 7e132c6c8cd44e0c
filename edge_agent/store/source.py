"""A site as a source of observations, dated and named as the store now stands."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from edge_agent.heap import keep_freed_memory
from edge_agent.history import spans
from edge_agent.history.dating import Dating
from edge_agent.history.facts import READER, SUBJECT, TAG, TRACKER, Device, Position, device_text
from edge_agent.history.listening import stations_of
from edge_agent.history.naming import Naming, Spell
from edge_agent.history.resolving import reader_visits, tag_visits, tracker_fixes
from edge_agent.observations import Fixes, Observations, Station, Visits
from edge_agent.site.settings import read_settings
from edge_agent.store.chunks import FINISHED, read_imported, unpack
from edge_agent.store.clocks import read_dating, read_watches
from edge_agent.store.database import STORE_FILE, Store
from edge_agent.store.doubts import count_undated_visits, has_reconstructed_visits
from edge_agent.store.heard import read_heard
from edge_agent.store.records import FIX_DTYPE


class Holding(NamedTuple):
    """The rows of one tracker, tag or imported subject, whoever they are about."""

    kind: str
    source: str
    rows: int
    until_s: float = math.inf


@dataclass(frozen=True, eq=False)
class SiteSource:
    """It keeps to the data that the site had when it was opened, though the agent runs on."""

    store_path: Path
    newest_seq: int
    shares: Mapping[str, Sequence[tuple[Holding, Spell]]]  # by subject
    reader_spells: Mapping[int, Sequence[Spell]]
    dating: Dating
    stations: Mapping[str, Station]
    timezone: str | None
    notes: tuple[str, ...]
    span: tuple[float, float] = spans.ALWAYS

    def sizes(self) -> dict[str, int]:
        return {name: sum(held.rows for held, _ in own) for name, own in self.shares.items()}

    def only(self, subjects: Sequence[str], from_s: float, to_s: float) -> Self:
        shares = {name: self.shares[name] for name in subjects if name in self.shares}
        return replace(self, shares=shares, span=(from_s, to_s))

    def load(self) -> Observations:
        keep_freed_memory()
        with Store(self.store_path, read_only=True) as store, store.reading():
            fixes = Fixes.merge([self._tracked(store), self._imported_fixes(store)])
            visits = Visits.merge([self._heard(store), self._imported_visits(store)])
        return Observations(fixes, visits, self.stations, self.timezone, self.notes)

    def _spells(self, kind: str) -> tuple[list[str], list[list[Spell]]]:
        """The sources of one kind that the subjects have, and the spells of each."""
        spells = defaultdict(list)
        for subject in sorted(self.shares):
            for held, spell in self.shares[subject]:
                if held.kind == kind:
                    spells[held.source].append(spell)
        return list(spells), list(spells.values())

    def _rows(self, kind: str) -> int:
        """At most how many the subjects have from sources of one kind."""
        held = {each for own in self.shares.values() for each, _ in own if each.kind == kind}
        return sum(each.rows for each in held)

    def _tracked(self, store: Store) -> Fixes:
        trackers, spells = self._spells(TRACKER)
        wanted = [
            (index, int(tracker, 16), min(own)[0], max(own)[1], *self.span)
            for index, (tracker, own) in enumerate(zip(trackers, spells, strict=True))
        ]
        query = """SELECT ?, data FROM fixes WHERE device = ?
            AND to_s >= max(?3, ?5) AND from_s < min(?4, ?6) ORDER BY to_s"""
        chunks = (chunk for values in wanted for chunk in store.db.execute(query, values))
        (source,), raw = unpack(chunks, FIX_DTYPE, labels=1, expected=self._rows(TRACKER))
        return tracker_fixes(spells, source, raw)

    def _heard(self, store: Store) -> Visits:
        tags, spells = self._spells(TAG)
        source, raw = read_heard(store, tags, self.newest_seq, self.dating, self.span[0])
        return reader_visits(spells, source, raw, self.reader_spells, self.dating)

    def _imported_fixes(self, store: Store) -> Fixes:
        subjects, _ = self._spells(SUBJECT)
        found = read_imported(
            store, SUBJECT, subjects, self.newest_seq, self.span, self._rows(SUBJECT)
        )
        return Fixes.build(subjects, found.source, **found.columns)

    def _imported_visits(self, store: Store) -> Visits:
        tags, spells = self._spells(TAG)
        return tag_visits(spells, *read_imported(store, TAG, tags, self.newest_seq, self.span))


def open_site(path: Path) -> SiteSource:
    timezone = read_settings(path).timezone
    with Store(path / STORE_FILE, read_only=True) as store, store.reading():
        return source_of(store, store.naming(), timezone, path)


def source_of(store: Store, naming: Naming, timezone: str | None, path: Path) -> SiteSource:
    """`path` is the site as the notes name it."""
    dating, devices = read_dating(store), store.facts(Device)
    readers = {d.id: naming.spells(READER, d.text) for d in devices if d.role == READER}
    shares, has_gaps = _shares(holdings(store), naming)
    has_gaps |= not all(map(_is_unbroken, readers.values()))
    stations = stations_of(devices, store.facts(Position), read_watches(store), naming, dating)
    for name, station in imported_stations(store).items():
        stations[name] = stations[name].joined(station) if name in stations else station
    notes = tuple(_notes(store, dating, path, has_gaps))
    return SiteSource(
        store.path.resolve(),
        store.newest_seq(),
        shares,
        readers,
        dating,
        stations,
        timezone,
        notes,
    )


def holdings(store: Store) -> Iterator[Holding]:
    query = "SELECT device, sum(count), max(to_s) FROM fixes GROUP BY device"
    for device, rows, last_s in store.rows(query):
        yield Holding(TRACKER, device_text(device), rows, until_s=last_s + 1)
    heard = f"SELECT '{TAG}' AS kind, tag AS name, count(*) AS n FROM visits GROUP BY tag"
    imported = f"SELECT kind, name, sum(count) FROM chunks WHERE {FINISHED} GROUP BY kind, name"
    query = f"SELECT kind, name, sum(n) FROM ({heard} UNION ALL {imported}) GROUP BY kind, name"
    yield from (Holding(*row) for row in store.rows(query))


def _shares(
    held: Iterator[Holding], naming: Naming
) -> tuple[dict[str, list[tuple[Holding, Spell]]], bool]:
    """Each subject's part in the holdings, and whether any time belongs to no subject."""
    shares: dict[str, list[tuple[Holding, Spell]]] = {}
    has_gaps = False
    for each in held:
        spells = naming.spells(each.kind, each.source)
        has_gaps = has_gaps or not _is_unbroken(spells)
        for spell in spells:
            if spell.from_s < each.until_s:
                cut = spell if spell.to_s <= each.until_s else spell._replace(to_s=each.until_s)
                shares.setdefault(spell.name, []).append((each, cut))
    return shares, has_gaps


def _is_unbroken(spells: Sequence[Spell]) -> bool:
    return spans.union(spell[:2] for spell in spells) == [spans.ALWAYS]


def imported_stations(store: Store) -> dict[str, Station]:
    """A later import's position for a station corrects an earlier one's."""
    stations: dict[str, Station] = {}
    for (listed,) in store.rows("SELECT stations FROM imports ORDER BY seq"):
        for name, lat, lon, listening in json.loads(listed):
            station = Station(lat, lon, listening and tuple(map(tuple, listening)))
            stations[name] = station.joined(stations.get(name, station))
    return stations


def _notes(store: Store, dating: Dating, path: Path, has_gaps: bool) -> Iterator[str]:
    if undated := count_undated_visits(store, dating):
        yield (
            f"Left out {undated:,} visits that have no date yet. `trackway time set {path} TIME`"
            f" on the gateway dates them, and `trackway time list {path}` shows their bounds."
        )
    if has_reconstructed_visits(store, dating):
        yield (
            "Some visits' times were reconstructed once the time was learnt."
            f" `trackway time list {path}` shows which, and how far off they may be."
        )
    if has_gaps:
        yield f"Data outside the assignments is left out; `trackway assign {path}` lists them."
