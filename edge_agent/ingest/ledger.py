"""Entering each record exactly once.

A number is held from the commit that stores its record. A held number that comes again is
acknowledged again if its content is the same or has been erased, and never if it differs.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from edge_agent.history import spans
from edge_agent.history.dating import Run
from edge_agent.history.listening import BRIDGE_S
from edge_agent.store.database import Store
from edge_agent.store.receipts import Ranges, Stream, read_streams
from edge_agent.store.records import FIX_DTYPE, pack_fixes, put_fixes, put_records, read_records
from firmware.wire.peer import Frame, FrameError
from firmware.wire.records import Fix, Heartbeat, Record, Stranger, Visit

_MAX_VALUE = 1 << 48  # more than any field can mean, and sums of it stay within SQLite's integers

Wanted = Callable[[Record], bool]


class Stretch(NamedTuple):
    """Consecutive records of one kind."""

    first: int
    records: list[Any]
    packed: bytes  # if they are fixes


@dataclass(slots=True)
class Entry:
    """What became of one frame's records."""

    acks: Ranges
    new: list[Stretch] = field(default_factory=list)
    duplicates: int = 0
    new_conflicts: list[int] = field(default_factory=list)


def stretches_of(frame: Frame) -> list[Stretch]:
    """Sort out a frame's records, or refuse it if the store could not hold them."""
    try:
        if frame.made < _MAX_VALUE and frame.config_version < _MAX_VALUE:
            return [each for batch in frame.batches for each in _stretches(*batch)]
    except (struct.error, ValueError):
        pass
    raise FrameError("damaged")


def _stretches(first: int, records: list[Record]) -> Iterator[Stretch]:
    for kind, group in groupby(records, type):
        alike = list(group)
        if kind is not Fix and (kind is Stranger or not all(map(is_in_range, alike))):
            raise ValueError
        yield Stretch(first, alike, pack_fixes(alike) if kind is Fix else b"")
        first += len(alike)


def is_in_range(record: Record) -> bool:
    return all(type(value) is str or abs(value) < _MAX_VALUE for value in record)


class Ledger:
    """It works within the store's transaction. If that fails, make a new one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._streams: dict[tuple[int, int], Stream] = {}
        self._changed: dict[tuple[int, int], Stream] = {}
        self._unsaved_fixes: dict[tuple[int, int], tuple[int, bytearray]] = {}

    def stream(self, device: int, stream: int) -> Stream:
        if (device, stream) not in self._streams:
            stored = read_streams(self._store, "device = ? AND stream = ?", device, stream)
            self._streams[device, stream] = stored[0] if stored else Stream(device, stream)
        return self._streams[device, stream]

    def enter(
        self, device: int, frame: Frame, stretches: list[Stretch], wanted: Wanted | None
    ) -> Entry:
        """Records that are not `wanted` are held and acknowledged, but not stored."""
        stream = self.stream(device, frame.stream)
        entry = Entry(frame.ranges())
        before = stream.made, stream.held, stream.lost
        for stretch in stretches:
            first, stop = stretch.first, stretch.first + len(stretch.records)
            if wanted or spans.touches(stream.held, first, stop - 1):
                self._enter_singly(stream, stretch, wanted, entry)
            else:
                self._put(stream, stretch, entry)
            stream.held = spans.union([*stream.held, (first, stop)])
        for first, stop, reason in frame.lost:
            ranges = spans.union([*stream.lost.get(reason, ()), (first, stop)])
            stream.lost = stream.lost | {reason: ranges}
        stream.made = max(stream.made, frame.made)
        if (stream.made, stream.held, stream.lost) != before:
            self._changed[device, frame.stream] = stream
        return entry

    def note_contact(self, device: int, frame: Frame) -> None:
        """Give the frame's run its place in the stream, where it bounds the runs before it."""
        self._note_run(Run(device, frame.stream, frame.made, frame.made - 1, frame.run, 0))

    def save(self) -> None:
        for key in list(self._unsaved_fixes):
            self._save_fixes(key)
        self._store.put("streams", [stream.row() for stream in self._changed.values()])
        self._changed.clear()

    def _enter_singly(
        self, stream: Stream, stretch: Stretch, wanted: Wanted | None, entry: Entry
    ) -> None:
        key = stream.device, stream.stream
        self._save_fixes(key)
        first, stop = stretch.first, stretch.first + len(stretch.records)
        held = spans.intersect([(first, stop)], stream.held)
        stored = read_records(self._store, *key, first, stop) if held else {}
        for number, record in enumerate(stretch.records, first):
            if not spans.touches(held, number, number):
                if wanted is None or wanted(record):
                    self._put(stream, next(_stretches(number, [record])), entry)
            elif _same(stored.get(number, record), record):
                entry.duplicates += 1
            else:
                self._refuse(key, number, entry)

    def _refuse(self, key: tuple[int, int], number: int, entry: Entry) -> None:
        entry.acks = spans.subtract(entry.acks, [(number, number + 1)])
        query = "SELECT 1 FROM conflicts WHERE device = ? AND stream = ? AND number = ?"
        if not self._store.value(query, *key, number):
            self._store.put("conflicts", [(*key, number)])
            entry.new_conflicts.append(number)

    def _put(self, stream: Stream, stretch: Stretch, entry: Entry) -> None:
        key = stream.device, stream.stream
        entry.new.append(stretch)
        if stretch.packed:
            self._gather_fixes(key, stretch)
            return
        put_records(self._store, *key, stretch.first, stretch.records)
        self._note_runs(key, stretch)
        if type(stretch.records[0]) is Heartbeat:
            for heartbeat in stretch.records:
                self._note_watch(stream.device, heartbeat)

    def _gather_fixes(self, key: tuple[int, int], stretch: Stretch) -> None:
        """Let a group's consecutive frames make one row."""
        first, data = self._unsaved_fixes.get(key, (-1, bytearray()))
        if first + len(data) // FIX_DTYPE.itemsize == stretch.first:
            data += stretch.packed
        else:
            self._save_fixes(key)
            self._unsaved_fixes[key] = stretch.first, bytearray(stretch.packed)

    def _save_fixes(self, key: tuple[int, int]) -> None:
        if key in self._unsaved_fixes:
            first, data = self._unsaved_fixes.pop(key)
            put_fixes(self._store, *key, first, bytes(data))

    def _note_runs(self, key: tuple[int, int], stretch: Stretch) -> None:
        first = stretch.first
        for run, group in groupby(stretch.records, lambda record: record.run):
            readings_s = [reading_s(record) for record in group]
            last = first + len(readings_s) - 1
            self._note_run(Run(*key, first, last, run, max(readings_s)))
            first = last + 1

    def _note_run(self, run: Run) -> None:
        self._store.db.execute(
            """INSERT INTO runs VALUES (?1, ?, ?, ?4, ?5, ?, ?7)
            ON CONFLICT (device, stream, run) DO UPDATE SET seq = ?1, first = min(first, ?4),
                last = max(last, ?5), last_clock_s = max(last_clock_s, ?7)""",
            (self._store.next_seq(), *run),
        )

    def _note_watch(self, device: int, heartbeat: Heartbeat) -> None:
        """Join heartbeats up as they come, so that a year of them is a few rows to read."""
        from_s, heard = heartbeat.clock_s - heartbeat.span_s, heartbeat.reads > 0
        to_s = heartbeat.clock_s
        for earlier_from_s, earlier_to_s in self._store.rows(
            "SELECT from_s, to_s FROM watches WHERE device = ? AND run = ? AND heard = ?"
            " AND from_s <= ? ORDER BY from_s DESC LIMIT 1",
            *(device, heartbeat.run, heard, from_s),
        ):
            if from_s <= earlier_to_s + BRIDGE_S:
                from_s, to_s = earlier_from_s, max(to_s, earlier_to_s)
        self._store.put("watches", [(device, heartbeat.run, from_s, to_s, heard)])


def reading_s(record: Any) -> int:
    """The last moment that a record other than a fix tells of, on its run's clock."""
    clock_s: int = record.leave_s if type(record) is Visit else record.clock_s
    return clock_s


def _same(one: Record, other: Record) -> bool:
    return type(one) is type(other) and one == other
