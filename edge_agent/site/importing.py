"""Adding files to a site: many short transactions, and a last one that makes them all count."""

import json
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_agent.dataset import Dataset
from edge_agent.history.facts import SUBJECT, TAG
from edge_agent.history.naming import Naming
from edge_agent.observations import Columns, Fixes, Station, Visits
from edge_agent.progress import steps
from edge_agent.site import Site
from edge_agent.site.files import holding
from edge_agent.store.chunks import DTYPES, FINISHED, chunk_rows, read_imported, spans_of
from edge_agent.store.database import Store
from edge_agent.store.erasing import touching
from edge_agent.store.source import imported_stations

BULK_REFUSAL = "An import or an erasure is under way on this site. Try again when it has ended."

_TRANSACTION_BYTES = 2 << 20
_ROW_BYTES = 500  # what a chunk costs to insert besides its data, as if it were bytes


def import_data(site: Site, data: Dataset) -> Counter[str]:
    """Count the `fixes` and `visits` added, and the rows left out as `known` or `forgotten`."""
    with holding(site.bulk_lock, BULK_REFUSAL):
        discard_unfinished(site.store)
        try:
            return _Import(site.store).run(data)
        finally:
            discard_unfinished(site.store)


def discard_unfinished(store: Store) -> None:
    query = f"SELECT seq, length(data) FROM chunks WHERE NOT {FINISHED}"
    for some in _in_helpings(store.rows(query)):
        with store.taking_turns():
            store.db.executemany("DELETE FROM chunks WHERE seq = ?", [(seq,) for seq in some])


class _Import:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._id = secrets.randbits(62)
        self._naming: Naming = store.naming()
        self._before = store.newest_seq()
        self._stations: dict[str, int] = {}
        self._counts: Counter[str] = Counter()

    def run(self, data: Dataset) -> Counter[str]:
        batches = list(data.batches())
        for batch in steps("Storing batch", batches, len(batches)):
            loaded = batch.load()
            self._counts["fixes"] += self._add(SUBJECT, loaded.fixes, loaded.fixes.columns())
            visits = loaded.visits
            columns = self._renumbered(visits.columns(), visits.station_names)
            self._counts["visits"] += self._add(TAG, visits, columns)
        if self._counts["fixes"] or self._counts["visits"] or self._adds_to(data.stations):
            names = self._stations | dict.fromkeys(data.stations)
            known = {name: data.stations.get(name, Station()) for name in names}
            stations = [(name, each.lat, each.lon, each.listening) for name, each in known.items()]
            with self._store.writing():
                self._store.put("imports", [(self._id, json.dumps(stations))])
        return self._counts

    def _adds_to(self, stations: Mapping[str, Station]) -> bool:
        known = imported_stations(self._store)
        return any(
            name not in known or s.joined(known[name]) != known[name]
            for name, s in stations.items()
        )

    def _renumbered(self, columns: Columns, station_names: Iterable[str]) -> Columns:
        """Have `station` count into this import's own list."""
        own = [self._stations.setdefault(name, len(self._stations)) for name in station_names]
        return columns | {"station": np.array(own, np.int32)[columns["station"]]}

    def _add(self, kind: str, given: Fixes | Visits, columns: Columns) -> int:
        rows = _packed(kind, columns)
        is_new = ~self._is_known(kind, given, rows)
        self._counts["known"] += len(rows) - int(is_new.sum())
        chunks: list[tuple[Any, ...]] = []
        for name, start, stop in zip(given.subjects, given.bounds, given.bounds[1:], strict=False):
            own = rows[start:stop][is_new[start:stop]]
            if erased := self._naming.erased(kind, name):
                is_forgotten = touching(erased, *spans_of(kind, own))
                self._counts["forgotten"] += int(is_forgotten.sum())
                own = own[~is_forgotten]
            chunks += chunk_rows(kind, name, own)
        for some in _in_helpings(((self._id, *chunk), len(chunk[-1])) for chunk in chunks):
            with self._store.taking_turns():
                self._store.put("chunks", some)
        return sum(chunk[2] for chunk in chunks)

    def _is_known(self, kind: str, given: Fixes | Visits, rows: NDArray[Any]) -> NDArray[np.bool_]:
        """Which rows an earlier import has, to the last bit."""
        source, columns, names = read_imported(self._store, kind, given.subjects, self._before)
        if not len(source):
            return np.zeros(len(rows), bool)
        known = _packed(kind, self._renumbered(columns, names) if kind == TAG else columns)
        return np.isin(_as_bytes(given.subject_index(), rows), _as_bytes(source, known))


def _packed(kind: str, columns: Columns) -> NDArray[Any]:
    rows = np.empty(len(next(iter(columns.values()))), DTYPES[kind])
    for name, column in columns.items():
        rows[name] = column
    return rows


def _as_bytes(source: NDArray[np.integer], rows: NDArray[Any]) -> NDArray[Any]:
    joined = np.empty(len(rows), [("source", ">u4"), ("row", rows.dtype)])
    joined["source"], joined["row"] = source, rows
    return joined.view(f"S{joined.itemsize}")


def _in_helpings(sized: Iterable[tuple[Any, int]]) -> Iterator[list[Any]]:
    """Group items into a short transaction's worth each."""
    helping, room = [], _TRANSACTION_BYTES
    for item, size in sized:
        helping.append(item)
        if (room := room - size - _ROW_BYTES) <= 0:
            yield helping
            helping, room = [], _TRANSACTION_BYTES
    if helping:
        yield helping
