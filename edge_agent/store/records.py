"""Records in their tables. Fixes are packed, a row to a stretch of consecutive numbers."""

import struct
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_agent.store.database import Store
from firmware.wire.records import Alarm, FailedFix, Fix, Heartbeat, Record, TimeMark, Visit

TABLES: dict[Any, str] = {
    Visit: "visits",
    Alarm: "alarms",
    FailedFix: "failed_fixes",
    TimeMark: "time_marks",
    Heartbeat: "heartbeats",
}

_PACKED_FIX = struct.Struct("<IiiII")
FIX_DTYPE = np.dtype([(name, "<" + code) for name, code in zip(Fix._fields, "IiiII", strict=True)])
_GROW_TO_FIXES = 190  # what one page holds: to lengthen such a row costs no more than a new one
_SHORT_ROW_BEFORE = """SELECT number, count, from_s, to_s, data FROM fixes
    WHERE seq = (SELECT seq FROM fixes WHERE device = ?1 AND stream = ?2 AND number < ?3
        ORDER BY number DESC LIMIT 1)
    AND number + count = ?3 AND count <= ?4"""


def pack_fixes(fixes: Iterable[Record]) -> bytes:
    """Raises struct.error for a value that no receiver can give."""
    return b"".join(starmap(_PACKED_FIX.pack, fixes))


def put_fixes(store: Store, device: int, stream: int, first: int, data: bytes) -> None:
    """Store packed fixes, in one row with those just before them if that row is still short."""
    times_s = np.frombuffer(data, FIX_DTYPE)["time_s"].tolist()
    count, from_s, to_s = len(times_s), min(times_s), max(times_s)
    for earlier in store.rows(_SHORT_ROW_BEFORE, device, stream, first, _GROW_TO_FIXES - count):
        first, held, held_from_s, held_to_s, held_data = earlier
        count, data = held + count, held_data + data
        from_s, to_s = min(held_from_s, from_s), max(held_to_s, to_s)
    store.put("fixes", [(device, stream, first, count, from_s, to_s, data)])


def put_some_fixes(
    store: Store, device: int, stream: int, first: int, fixes: NDArray[Any], kept: NDArray[np.bool_]
) -> None:
    """Of consecutive fixes, store each stretch that is `kept`."""
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).tolist()
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        put_fixes(store, device, stream, first + start, fixes[start:stop].tobytes())


def packed_fixes(
    store: Store, device: int, stream: int, first: int, stop: int
) -> list[tuple[int, bytes]]:
    """The first number and the data of each row that may hold some of these numbers."""
    own = "device = ?1 AND stream = ?2"
    start = f"coalesce((SELECT max(number) FROM fixes WHERE {own} AND number <= ?3), ?3)"
    query = f"SELECT number, data FROM fixes WHERE {own} AND number >= {start} AND number < ?4"
    return store.rows(query, device, stream, first, stop)


def put_records(
    store: Store, device: int, stream: int, first: int, records: Sequence[Record]
) -> None:
    """Store consecutive records of one kind other than Fix."""
    rows = ((device, stream, number, *record) for number, record in enumerate(records, first))
    store.put(TABLES[type(records[0])], rows)


def read_records(
    store: Store, device: int, stream: int, first: int, stop: int
) -> dict[int, Record]:
    """The records from `first` up to `stop` that the store has, by number."""
    found: dict[int, Record] = {}
    own = "device = ?1 AND stream = ?2"
    values = (device, stream, first, stop)
    for number, data in packed_fixes(store, *values):
        skipped = max(first - number, 0)
        wanted = data[skipped * _PACKED_FIX.size : (stop - number) * _PACKED_FIX.size]
        found.update(enumerate(starmap(Fix, _PACKED_FIX.iter_unpack(wanted)), number + skipped))
    for kind, table in TABLES.items():
        query = f"SELECT * FROM {table} WHERE {own} AND number >= ?3 AND number < ?4"
        found.update((row[3], kind(*row[4:])) for row in store.rows(query, *values))
    return found
