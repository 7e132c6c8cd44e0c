"""The log of who looked up whom: one line of JSON for each look, in the site or archive."""

import json
import os
import re
import threading
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from edge_agent.archive.layout import LEDGER
from edge_agent.errors import TrackwayError
from edge_agent.history.facts import SUBJECT, TAG, tag_key
from edge_agent.history.naming import digest_of
from edge_agent.site.files import write_private
from edge_agent.store.database import STORE_FILE, Store
from edge_agent.units import MINUTE_S, format_time

LOOKUPS_FILE = "lookups.log"
_SUBJECT = re.compile(r'(?<="subject": )"(?:[ !#-\[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{4})+"')
_ONE_LOOK_S = 10 * MINUTE_S  # a page that stays open asks again every few seconds
_KEPT_BYTES = 8 << 20  # some 90,000 looks; the file grows to twice that before it is cut back


class Lookups:
    def __init__(self, folder: Path) -> None:
        self._path = folder / LOOKUPS_FILE
        self._lock = threading.Lock()
        self._recent: dict[tuple[str, str, str | None], float] = {}
        self._append([])  # a page that cannot log must not start

    def note(self, who: str, what: str, subjects: Iterable[str | None]) -> None:
        """A subject of None stands for all of them."""
        with self._lock:
            now_s = time.monotonic()
            self._recent = {
                k: at_s for k, at_s in self._recent.items() if now_s - at_s < _ONE_LOOK_S
            }
            looks = [
                (who, what, each) for each in subjects if (who, what, each) not in self._recent
            ]
            when = format_time(round(time.time()))
            self._append(
                {"time": when, "from": who, "asked": what, "subject": subject}
                for subject in self._loggable([subject for *_, subject in looks])
            )
            self._recent |= dict.fromkeys(looks, now_s)

    def _loggable(self, subjects: list[str | None]) -> list[str | None]:
        """A page that was left open goes on asking for someone who has been forgotten."""
        for path in map(self._path.with_name, (STORE_FILE, LEDGER)):
            if any(subjects) and path.exists():
                with Store(path, read_only=True) as store:
                    return [each and _unless_forgotten(store, each) for each in subjects]
        return subjects

    def _append(self, entries: Iterable[object]) -> None:
        """The file may have been moved away since the last look, and is then made afresh."""
        try:
            with open(self._path, "a", encoding="utf-8", opener=_open_private) as log:
                log.writelines(f"{json.dumps(entry)}\n" for entry in entries)
            if self._path.stat().st_size > 2 * _KEPT_BYTES:
                _, _, newest = self._path.read_bytes()[-_KEPT_BYTES:].partition(b"\n")
                write_private(self._path, newest.decode(errors="replace"))
        except OSError as error:
            raise TrackwayError(
                f"Each look must be logged, but {self._path} cannot be written: {error.strerror}."
            ) from None


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def erase_lookups(store: Store) -> None:
    """Keep the record that someone looked, without the name of whoever has been forgotten.

    A power cut may have torn any line, so they are not parsed.
    """
    path = store.path.with_name(LOOKUPS_FILE)
    if path.exists():
        shown = cache(lambda name: json.dumps(_unless_forgotten(store, json.loads(name))))
        text = path.read_text("utf-8", errors="replace")
        if (blanked := _SUBJECT.sub(lambda name: shown(name[0]), text)) != text:
            write_private(path, blanked)


def _unless_forgotten(store: Store, name: str) -> str:
    """Blank a name or a tag's id that has a tombstone and has not been given again."""
    query = """SELECT 1 FROM erasures WHERE digest IN (?1, ?2)
        AND NOT EXISTS (SELECT 1 FROM assignments WHERE target = ?3 OR source = ?4)
        AND NOT EXISTS (SELECT 1 FROM chunks WHERE kind = ?5 AND name = ?3)"""
    digests = digest_of(SUBJECT, name), digest_of(TAG, name)
    return "" if store.value(query, *digests, name, tag_key(name), SUBJECT) else name
