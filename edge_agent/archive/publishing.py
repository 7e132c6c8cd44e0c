"""Deriving an archive's Parquet from its ledger. The same content always gives the same bytes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from edge_agent.alerts.listing import alert_history
from edge_agent.archive.conflicts import Conflict, Verdict, judge
from edge_agent.archive.fleet import fleet_table
from edge_agent.archive.gateways import read_gateways
from edge_agent.archive.heartbeats import write_heartbeats
from edge_agent.archive.layout import MANIFEST, MINED, manifest_text, new_edition
from edge_agent.archive.parts import read_parquet, write_parquet, write_parts
from edge_agent.archive.settled import Edition, SettledVisits, settled_visits
from edge_agent.archive.stations import write_stations
from edge_agent.archive.tombstones import obey
from edge_agent.dataset import Dataset
from edge_agent.errors import TrackwayError
from edge_agent.exchange.parcel import erasures_digest
from edge_agent.exchange.reports import table_of
from edge_agent.history.facts import Erasure
from edge_agent.history.spans import ALWAYS
from edge_agent.observations import Observations
from edge_agent.progress import steps
from edge_agent.site.assigning import assignment_table
from edge_agent.store.database import Store
from edge_agent.store.erasing import scrub
from edge_agent.store.source import SiteSource, source_of
from edge_agent.table import Cell, Column, Table

GATEWAY_COLUMNS = (
    *(Column(name, Cell.TEXT) for name in ("gateway", "name", "timezone", "cursor")),
    *(Column(name, Cell.FLAG) for name in ("complete", "lacks_erasures")),
)
CONFLICT_COLUMNS = tuple(Column(name, Cell.TEXT) for name in Conflict._fields)
_UNREADABLE = (OSError, pa.ArrowException, TrackwayError)
_ASSIGNMENT_ORDER = [(name, "ascending") for name in ("kind", "source", "from", "id")]


def is_behind(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM unpublished"))


def last_edition(archive: Path, store: Store) -> Edition | None:
    """None unless the files are of the ledger as it stands. Either may have been put back."""
    with suppress(*_UNREADABLE), read_parquet(archive / "gateways.parquet") as file:
        if not is_behind(store) and file.read().equals(_gateway_table(store).to_arrow()):
            return Edition.of(archive, store)
    return None


def publish(archive: Path, store: Store, last: Edition | None = None) -> None:
    """It can be cut short anywhere and repeated. Given the last edition, it builds on that."""
    has_erasures = bool(store.facts(Erasure))
    if (has_erasures and obey(store)) or (last and not last.holds(store)):
        last = None
    if has_erasures and not last:  # a run that was cut short may have left this undone
        scrub(store)
    try:
        _write_edition(archive, store, last)
    except _UNREADABLE:
        if not last:
            raise
        _write_edition(archive, store, None)  # the last one may be damaged
    with store.writing():
        store.db.execute("DELETE FROM unpublished")


def _write_edition(archive: Path, store: Store, last: Edition | None) -> None:
    verdict = judge(store)
    source = source_of(store, verdict.naming, verdict.timezone, Path("SITE"))
    stations = {
        name: replace(station, lat=None, lon=None) if name in verdict.unplaced else station
        for name, station in source.stations.items()
    }
    settled = last and settled_visits(store, last, source, verdict.naming)
    with new_edition(archive) as folder:
        write_parts(folder, _batches(source, settled))
        write_stations(folder, stations)
        write_heartbeats(folder, store, source.dating, last)
        tables = {
            "devices": fleet_table(store, verdict.naming, source.dating).to_arrow(),
            "assignments": assignment_table(store).to_arrow().sort_by(_ASSIGNMENT_ORDER),
            "gateways": _gateway_table(store).to_arrow(),
            "conflicts": Table.from_rows(CONFLICT_COLUMNS, verdict.conflicts).to_arrow(),
            "alerts": _alerts(store),
            **_results(store),
        }
        (folder / MINED).mkdir()
        for name, table in tables.items():
            write_parquet(table, folder / f"{name}.parquet")
        notes = [*source.notes, *_conflict_notes(verdict)]
        text = manifest_text(len(tables["gateways"]), verdict.timezone, notes)
        (folder / MANIFEST).write_text(text, "utf-8", newline="\n")


def _batches(source: SiteSource, settled: SettledVisits | None) -> Iterator[Observations]:
    batches = [source.only(list(each.sizes()), *ALWAYS) for each in Dataset.of(source).batches()]
    load = settled.load if settled else SiteSource.load
    return map(load, steps("Writing batch", batches, len(batches)))


def _gateway_table(store: Store) -> Table:
    known = erasures_digest(store, "told")
    rows = [
        (each.site, each.name, each.timezone, each.cursor, each.is_complete, each.erasures != known)
        for each in read_gateways(store).values()
    ]
    return Table.from_rows(GATEWAY_COLUMNS, rows)


def _alerts(store: Store) -> pa.Table:
    table, origin = alert_history(store), dict(store.rows("SELECT id, site FROM origins"))
    gateways = pa.array([origin[id_] for id_ in table["id"]], pa.string())
    return table.to_arrow().add_column(0, "gateway", gateways)


def _results(store: Store) -> dict[str, pa.Table]:
    parts = defaultdict(list)
    for site, name, text in store.rows("SELECT * FROM reports ORDER BY site"):
        table = table_of(text).to_arrow()
        parts[f"{MINED}/{name}"].append(table.add_column(0, "gateway", pa.repeat(site, len(table))))
    return {name: pa.concat_tables(own, promote_options="default") for name, own in parts.items()}


def _conflict_notes(verdict: Verdict) -> list[str]:
    if not (count := len(verdict.conflicts)):
        return []
    return [f"Conflicts between gateways: {count:,}. `trackway status` on the archive lists them."]
