"""Copying a site while it runs. The copy is a site itself."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from edge_agent.errors import TrackwayError
from edge_agent.site import Site
from edge_agent.site.files import sync_folder, write_private
from edge_agent.site.folder import RESULTS_FILE, make_private_folder
from edge_agent.site.settings import SETTINGS_FILE
from edge_agent.store.database import STORE_FILE, Store, StoreError

# The rest is copied as it is: the keys, and whatever site.toml may name, such as a script or a map.
_SET_ASIDE = (f"{STORE_FILE}*", f"{RESULTS_FILE}*", SETTINGS_FILE, "*.lock", "mosquitto", "systemd")


def back_up(site: Site, target: Path) -> None:
    """The store is copied as of one moment. A copy that fails is removed."""
    make_private_folder(target)
    try:
        _copy_store(site.store, target / STORE_FILE)
        for each in site.path.iterdir():  # after the store, as a key is written before its device
            if each == site.keys.folder:  # it may be a link to an encrypted disk
                _copy_privately(each.resolve(strict=True), target / each.name)
            elif not any(each.match(pattern) for pattern in _SET_ASIDE):
                _copy_privately(each, target / each.name)
        settings = (site.path / SETTINGS_FILE).read_text("utf-8-sig", errors="replace")
        write_private(target / SETTINGS_FILE, settings)  # last, as it makes the folder a site
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise
    with suppress(StoreError):  # a full disk is just when a backup is needed
        note_copy(site.store, str(target.resolve()))


def _copy_privately(path: Path, copy: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        copy.mkdir(0o700)
        for each in path.iterdir():
            _copy_privately(each, copy / each.name)
        sync_folder(copy)
    elif path.is_file():
        copy.touch(path.stat().st_mode & 0o100 | 0o600)
        with path.open("rb") as source, copy.open("wb") as sink:
            shutil.copyfileobj(source, sink)
            sink.flush()
            os.fsync(sink.fileno())


def note_copy(store: Store, place: str) -> None:
    with store.writing():
        store.put("copies", [(place,)])


def copies(store: Store) -> list[str]:
    """Where copies of the site's data have been sent, for `forget` to own up to."""
    return [place for (place,) in store.rows("SELECT place FROM copies")]


def _copy_store(store: Store, path: Path) -> None:
    path.touch(0o600)
    try:
        with closing(sqlite3.connect(path)) as copy:
            store.db.backup(copy)
            (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        raise TrackwayError(f"Could not copy the store to {path}: {error}.") from error
    if verdict != "ok":
        raise TrackwayError(f"The copy of the store is damaged, so check both disks: {verdict}")
    sync_folder(path.parent)
