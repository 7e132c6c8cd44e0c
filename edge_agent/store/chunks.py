"""Imported rows, packed in chunks of one name: a subject's fixes, or a tag's visits."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_agent.history.facts import SUBJECT, TAG
from edge_agent.history.spans import ALWAYS
from edge_agent.observations import Columns
from edge_agent.piles import Pile
from edge_agent.store.database import Store

DTYPES = {
    SUBJECT: np.dtype(
        [
            ("time_s", "<f8"),
            ("lat", "<f8"),
            ("lon", "<f8"),
            ("accuracy_m", "<f4"),
            ("tolerance_m", "<f4"),
        ]
    ),
    # `station` counts into the list of stations of the chunk's import.
    TAG: np.dtype([("enter_s", "<f8"), ("leave_s", "<f8"), ("station", "<i4"), ("reads", "<i4")]),
}
FINISHED = "import IN (SELECT id FROM imports)"
_CHUNK_ROWS = 16_384
_CACHED_BYTES = 1 << 18  # rows become columns while they are still in the processor's cache


class Imported(NamedTuple):
    source: NDArray[np.int32]  # for each row, the place of its name among those asked for
    columns: Columns
    station_names: list[str]  # may repeat


def spans_of(kind: str, rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """When each row begins and ends."""
    return (rows["time_s"],) * 2 if kind == SUBJECT else (rows["enter_s"], rows["leave_s"])


def chunk_rows(kind: str, name: str, rows: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
    """One name's rows in order of time, as rows of the table without `seq` and `import`."""
    for start in range(0, len(rows), _CHUNK_ROWS):
        part = rows[start : start + _CHUNK_ROWS]
        first_s, last_s = spans_of(kind, part)
        yield kind, name, len(part), float(first_s[0]), float(last_s.max()), part.tobytes()


def unpack(
    chunks: Iterable[tuple[Any, ...]], dtype: np.dtype[Any], labels: int, expected: int = 0
) -> tuple[list[NDArray[np.int32]], Columns]:
    """Join chunks that each come as some integer labels and the data. Label every row."""
    fields = dtype.names or ()
    pile = Pile({name: dtype[name].type for name in fields}, expected)
    heads, data = [], bytearray()

    def take_apart(packed: bytearray) -> None:
        rows = np.frombuffer(packed, dtype)
        pile.add({name: rows[name] for name in fields})

    for *head, own in chunks:
        heads.append((*head, len(own) // dtype.itemsize))
        data += own
        if len(data) >= _CACHED_BYTES:
            take_apart(data)
            data = bytearray()
    take_apart(data)
    *columns, counts = np.array(heads, np.int32).reshape(-1, labels + 1).T
    return [np.repeat(column, counts) for column in columns], pile.emptied()[1]


def imported_names(store: Store, kind: str) -> list[str]:
    query = f"SELECT DISTINCT name FROM chunks WHERE kind = ? AND {FINISHED}"
    return [name for (name,) in store.rows(query, kind)]


def read_imported(
    store: Store,
    kind: str,
    names: Sequence[str],
    newest_seq: int,
    span: tuple[float, float] = ALWAYS,
    expected: int = 0,
) -> Imported:
    """The rows of these names, from the imports that were finished by `newest_seq`."""
    station_names: list[str] = []
    first_station = {}
    for id_, stations in store.rows("SELECT id, stations FROM imports WHERE seq <= ?", newest_seq):
        first_station[id_] = len(station_names)
        station_names += [name for name, *_ in json.loads(stations)]
    chunks = store.db.execute(
        "SELECT wanted.key, import, data FROM json_each(?) AS wanted CROSS JOIN chunks"
        " ON kind = ? AND name = wanted.value WHERE to_s >= ? AND from_s < ?",
        (json.dumps(names), kind, *span),
    )
    finished = (
        (key, first_station[id_], data) for key, id_, data in chunks if id_ in first_station
    )
    (source, offset), columns = unpack(finished, DTYPES[kind], labels=2, expected=expected)
    if kind == TAG:
        columns["station"] = columns["station"] + offset
    return Imported(source, columns, station_names)
