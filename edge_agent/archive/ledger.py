"""The ledger: a store that holds the raw records of every gateway that was collected."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from edge_agent.archive import gateways
from edge_agent.archive.layout import (
    LEDGER,
    MANIFEST,
    is_archive,
    manifest_text,
    read_manifest,
    tidy,
)
from edge_agent.archive.merging import Merger
from edge_agent.archive.tombstones import dates_relied_on, reconsider
from edge_agent.errors import TrackwayError
from edge_agent.exchange.parcel import Label, Parcel
from edge_agent.site.files import holding, write_private
from edge_agent.store.changes import position
from edge_agent.store.database import Store

_FILE_NAME = re.compile(r"[a-z][a-z-]*")  # a report's name becomes one
_CACHE_KIB = 200_000  # gateways' visits land all over the index of tags
# Besides the tables of a store:
_SCHEMA = """
CREATE UNIQUE INDEX anchors_once ON anchors (device, run, clock_s, boot, monotonic_s, delay_s);
CREATE UNIQUE INDEX boot_marks_once ON boot_marks (boot, monotonic_s, time_s, source);
CREATE UNIQUE INDEX chunks_once ON chunks (import, kind, name, from_s, to_s, count);
CREATE TABLE gateways (site TEXT PRIMARY KEY, name TEXT, timezone TEXT, erasures TEXT,
    newest INTEGER, cursor TEXT, reports TEXT);
CREATE TABLE stretches (site TEXT, since INTEGER, until TEXT, PRIMARY KEY (site, since, until));
CREATE TABLE lineage (site TEXT, seq INTEGER, session TEXT, PRIMARY KEY (site, seq));
CREATE TABLE reports (site TEXT, name TEXT, content TEXT);
CREATE TABLE hearings (site TEXT, device INTEGER, frames INTEGER, boot INTEGER, monotonic_s REAL,
    stream INTEGER, PRIMARY KEY (site, device));
CREATE TABLE origins (id PRIMARY KEY, site TEXT);  -- of imports and alerts
CREATE TABLE claims (facts TEXT, id TEXT, site TEXT, version INTEGER, content TEXT,
    PRIMARY KEY (facts, id, site));
CREATE TABLE disputed (device INTEGER, stream INTEGER, number INTEGER,
    PRIMARY KEY (device, stream, number));
CREATE TABLE told (site TEXT, id TEXT, PRIMARY KEY (site, id));  -- the erasures that each knows
CREATE TABLE inferred (erasure TEXT, assignment TEXT, version INTEGER,
    PRIMARY KEY (erasure, assignment));  -- the erasures that were laid here, and why
CREATE TABLE withheld (digest TEXT, from_s REAL, to_s REAL, spoken_of INTEGER,
    PRIMARY KEY (digest, from_s, to_s));  -- where rows were deleted that may be wanted again
CREATE TABLE undated (device INTEGER, run INTEGER,
    PRIMARY KEY (device, run));  -- runs whose visits were deleted by their date, or for want of one
CREATE TABLE knowing (assignment TEXT, erased_at_s REAL, PRIMARY KEY (assignment, erased_at_s));
CREATE TABLE unpublished (flag PRIMARY KEY);  -- has a row while the Parquet is behind
"""


class Receipt(NamedTuple):
    label: Label
    new: Counter[str]
    is_restored: bool  # its gateway's history is not the one that was collected before
    wanting: set[str]  # the gateways that must now be collected from the start


@contextmanager
def opened_ledger(archive: Path) -> Iterator[Store]:
    """Lock an archive, having made it if need be."""
    if not is_archive(archive):
        _found(archive)
    with holding(archive / ".lock", f"Another `collect` is writing to {archive}. Wait for it."):
        path, has_content = archive / LEDGER, read_manifest(archive)["gateways"]
        tidy(archive)
        if not path.exists():
            if has_content:
                raise TrackwayError(
                    f"{path} is missing, so this archive can be read but not added to."
                    " Put the file back, or collect into a new folder."
                )
            _create(path)
        with Store(path) as store:
            store.db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            yield store


def _found(archive: Path) -> None:
    if archive.exists() and (not archive.is_dir() or any(archive.glob("[!.]*"))):
        raise TrackwayError(f"{archive} is no archive. Name one, or a new or an empty folder.")
    archive.mkdir(parents=True, exist_ok=True)
    with suppress(PermissionError):  # a FAT stick has no modes to set
        archive.chmod(0o700)
    write_private(archive / MANIFEST, manifest_text(0, None, []))


def _create(path: Path) -> None:
    draft = path.with_name(f".{path.name}")
    for name in (MANIFEST, path.name):
        for left in path.parent.glob(f".{name}*"):  # by a first run that was killed
            left.unlink()
    Store.create(draft)
    with Store(draft) as store:
        store.db.executescript(f"BEGIN;{_SCHEMA}\nCOMMIT")
    draft.rename(path)


def take(store: Store, parcel: Parcel) -> Receipt:
    """Take in a whole parcel, or nothing of it."""
    label = Label.of(parcel)
    with store.writing():
        before = gateways.read_gateway(store, label.site)
        is_restored = gateways.follow_history(store, label)
        gateways.note_label(store, label)
        merger, has_rows, dates = Merger(store, label.site), False, dates_relied_on(store)
        for table, rows in parcel:
            if table != "reports":
                merger.merge(table, rows)
                has_rows = True
            elif position(label.until) == gateways.read_gateway(store, label.site).newest:
                named = [each for each in rows if _FILE_NAME.fullmatch(each[0])]
                gateways.put_reports(store, label.site, label.reports, named)
        is_wanting = has_rows and reconsider(store, dates)
        wanting = set(gateways.read_gateways(store) if is_wanting else ())
        gateways.ask_again(store, wanting)
        if has_rows or is_restored or gateways.read_gateway(store, label.site) != before:
            store.db.execute("REPLACE INTO unpublished VALUES (1)")
    return Receipt(label, merger.new, is_restored, wanting)
