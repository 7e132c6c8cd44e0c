"""Joining a gateway's rows to those of the ledger.

Each rule is commutative, associative and idempotent, so the ledger ends up holding the same
whichever parcels come first or twice. A record that comes with two contents is kept in neither.
"""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from edge_agent.alerts.book import Alert
from edge_agent.errors import TrackwayError
from edge_agent.history import spans
from edge_agent.history.facts import TAG, Assignment, Device, Erasure, Position, merged
from edge_agent.store.chunks import DTYPES
from edge_agent.store.database import FACT_TABLES, Store
from edge_agent.store.receipts import Contact, Stream, read_streams
from edge_agent.store.records import FIX_DTYPE, TABLES, packed_fixes, put_some_fixes

Rows = list[Any]

_STATEMENT_ROWS = 1000  # while one runs, other threads can; SQLite takes up to 32,766 values
_IDENTITY = "device = ? AND stream = ? AND number = ?"
_PLAIN_TABLES = ("runs", "watches", "conflicts", "anchors", "boot_marks")
_WHOLE_ALERT = ", ".join(f"{name} = excluded.{name}" for name in Alert._fields)
_UPSERTS = {
    "runs": "(device, stream, run) DO UPDATE SET first = min(first, excluded.first),"
    " last = max(last, excluded.last), last_clock_s = max(last_clock_s, excluded.last_clock_s)",
    "watches": "(device, run, from_s, heard) DO UPDATE SET to_s = max(to_s, excluded.to_s)",
    "alerts": f"(id) DO UPDATE SET {_WHOLE_ALERT} WHERE excluded.version > version",
}


class Merger:
    """It works within the ledger's transaction, on the rows of one site."""

    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site
        self._disputed = set(store.rows("SELECT * FROM disputed"))
        self.new: Counter[str] = Counter()  # records, by their kind's table
        self._rules: dict[str, Callable[[Rows], object]] = {
            **{FACT_TABLES[k]: partial(self._facts, k) for k in (Device, Assignment, Position)},
            **{table: partial(self._records, table) for table in TABLES.values()},
            **{table: partial(self._insert, table) for table in _PLAIN_TABLES},
            "erasures": self._erasures,
            "fixes": self._fixes,
            "streams": self._streams,
            "contacts": self._contacts,
            "imports": partial(self._with_origin, "imports"),
            "alerts": partial(self._with_origin, "alerts"),
            "chunks": self._chunks,
            "knowing": partial(store.db.executemany, "REPLACE INTO knowing VALUES (?, ?)"),
        }

    def merge(self, table: str, rows: Rows) -> None:
        """Tables that matter only between gateways, such as the watch list, are passed over."""
        if rule := self._rules.get(table):
            rule(rows)

    def _insert(self, table: str, rows: Rows) -> int:
        marks = f"({','.join('?' * (len(rows[0]) + 1))})"
        conflict, added = _UPSERTS.get(table, "DO NOTHING"), 0
        for start in range(0, len(rows), _STATEMENT_ROWS):
            some, values = rows[start : start + _STATEMENT_ROWS], []
            for row in some:
                values.append(self._store.next_seq())
                values += row
            query = f"INSERT INTO {table} VALUES {','.join([marks] * len(some))}"
            added += self._store.db.execute(f"{query} ON CONFLICT {conflict}", values).rowcount
        return added

    def _erasures(self, rows: Rows) -> None:
        self._facts(Erasure, rows)
        told = [(self._site, row[0]) for row in rows]
        self._store.db.executemany("REPLACE INTO told VALUES (?, ?)", told)

    def _facts(self, kind: Any, rows: Rows) -> None:
        facts = [kind(*row) for row in rows]
        for fact in facts:
            # An assignment's id is a hash of its first version, which so has no rivals.
            if kind is Position or (kind is Assignment and fact.version > 1):
                self._note_claim(fact)
        self._store.merge(facts)

    def _note_claim(self, fact: Any) -> None:
        """Keep what this site last said, to see whether another says otherwise."""
        key = FACT_TABLES[type(fact)], fact.id, self._site
        query = "SELECT content FROM claims WHERE facts = ? AND id = ? AND site = ?"
        if earlier := self._store.value(query, *key):
            fact = merged(fact, type(fact)(*json.loads(earlier)))
        row = (*key, fact.version, json.dumps(fact))
        self._store.db.execute("REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", row)

    def _records(self, table: str, rows: Rows) -> None:
        if self._disputed:
            rows = [row for row in rows if tuple(row[:3]) not in self._disputed]
        added = self._insert(table, rows) if rows else 0
        self.new[table] += added
        for row in rows if added < len(rows) else ():
            (held,) = self._store.rows(f"SELECT * FROM {table} WHERE {_IDENTITY}", *row[:3])
            if held[1:] != tuple(row):
                self._store.db.execute(f"DELETE FROM {table} WHERE {_IDENTITY}", row[:3])
                self._dispute(*row[:3])

    def _dispute(self, device: int, stream: int, number: int) -> None:
        self._disputed.add((device, stream, number))
        self._store.db.execute("INSERT INTO disputed VALUES (?, ?, ?)", (device, stream, number))

    def _fixes(self, rows: Rows) -> None:
        for device, stream, first, count, _, _, data in rows:
            _check_packed(data, count, FIX_DTYPE)
            fixes = np.frombuffer(data, FIX_DTYPE)
            query = "SELECT number - ?3 FROM disputed WHERE device = ?1 AND stream = ?2"
            query += " AND number >= ?3 AND number < ?4"
            disputed = self._store.rows(query, device, stream, first, first + count)
            wanted = np.isin(np.arange(count), disputed, invert=True)
            for number, packed in packed_fixes(self._store, device, stream, first, first + count):
                held = np.frombuffer(packed, FIX_DTYPE)
                both = np.arange(max(first, number), min(first + count, number + len(held)))
                wanted[both - first] = False
                differing = both[fixes[both - first] != held[both - number]]
                if len(differing):
                    self._dispute_fixes(device, stream, number, held, differing.tolist())
            put_some_fixes(self._store, device, stream, first, fixes, wanted)
            self.new["fixes"] += int(wanted.sum())

    def _dispute_fixes(
        self, device: int, stream: int, first: int, held: Any, numbers: list[int]
    ) -> None:
        self._store.db.execute(f"DELETE FROM fixes WHERE {_IDENTITY}", (device, stream, first))
        kept = ~np.isin(np.arange(first, first + len(held)), numbers)
        put_some_fixes(self._store, device, stream, first, held, kept)
        for number in numbers:
            self._dispute(device, stream, number)

    def _streams(self, rows: Rows) -> None:
        for row in rows:
            stream = Stream.of_row(*row)
            for known in read_streams(self._store, "device = ? AND stream = ?", *row[:2]):
                stream.made = max(stream.made, known.made)
                stream.held = spans.union(stream.held + known.held)
                for why, ranges in known.lost.items():
                    stream.lost[why] = spans.union(ranges + stream.lost.get(why, []))
            self._store.put("streams", [stream.row()])

    def _contacts(self, rows: Rows) -> None:
        """A gateway's count of frames only grows, so it tells which of two states is the later."""
        self._store.db.executemany(
            """INSERT INTO hearings VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                frames = ?3, boot = ?4, monotonic_s = ?5, stream = ?6 WHERE ?3 > frames""",
            [
                (self._site, each.device, each.frames, each.boot, each.monotonic_s, each.stream)
                for each in starmap(Contact, rows)
                if each.boot is not None
            ],
        )

    def _with_origin(self, table: str, rows: Rows) -> None:
        self._insert(table, rows)
        origins = [(row[0], self._site) for row in rows]
        self._store.db.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?)", origins)

    def _chunks(self, rows: Rows) -> None:
        for row in rows:
            _, kind, _, count, _, _, data = row
            _check_packed(data, count, DTYPES[kind])
            self.new["visits" if kind == TAG else "fixes"] += count * self._insert("chunks", [row])


def _check_packed(data: bytes, count: int, dtype: np.dtype[Any]) -> None:
    if len(data) != count * dtype.itemsize:
        raise TrackwayError("Its store is damaged. Restore the site from a backup.")
