"""One group of frames: open each, store them together, and only then answer."""

import logging
import os
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from edge_agent.clock import Clock
from edge_agent.history.facts import READER, Device
from edge_agent.ingest.contacts import Contacts
from edge_agent.ingest.errands import Errands
from edge_agent.ingest.ledger import Entry, Ledger, stretches_of
from edge_agent.ingest.news import Conflict, News, Observer, sightings
from edge_agent.ingest.roster import Member, Roster
from edge_agent.ingest.timekeeper import Timekeeper
from edge_agent.ingest.tombstones import sieve
from edge_agent.site import Site
from edge_agent.store.database import StoreError
from edge_agent.store.receipts import NOBODY, Ranges
from firmware.wire import Config
from firmware.wire.peer import Frame, FrameError, device_of
from firmware.wire.records import TimeMark
from firmware.wire.tags import TagSet

log = logging.getLogger(__name__)


class Arrival(NamedTuple):
    data: bytes
    link: str
    monotonic_s: float


class Reply(NamedTuple):
    data: bytes
    packet_bytes: int  # the most that the device's link carries at once; 0 for no limit
    choices: Config | None = None  # the device's, if this is its home gateway


class _Taken(NamedTuple):
    member: Member
    frame: Frame
    entry: Entry
    resend: Ranges
    listen_s: int


class Ingest:
    """A site has one at a time. `random` makes replies' salts, so that a simulation can repeat."""

    def __init__(
        self, site: Site, clock: Clock, random: Callable[[int], bytes] = os.urandom
    ) -> None:
        self.observers: list[Observer] = []
        self.watched: TagSet | None = None  # for the readers; None leaves them the list they have
        self.failure: StoreError | None = None  # why the last records could not be stored
        self._store = site.store
        self._clock = clock
        self._roster = Roster(site, random)
        self._ledger = Ledger(site.store)
        self._contacts = Contacts(site.store)
        self._errands = Errands(site.store, clock.boot)
        self._time = Timekeeper(site.store, clock)
        self._data_version = -1

    @property
    def time_s(self) -> float | None:
        """The time of the last group, if the gateway has one that it trusts."""
        return self._time.time_s

    def devices(self) -> Mapping[int, Device]:
        """The site's devices as of the last group. Any thread may ask."""
        return self._roster.devices

    def receive(self, arrivals: Sequence[Arrival]) -> list[Reply | None]:
        """Return the reply to each arrival, if it gets one. None does unless all is stored.

        Call it now and then with nothing, to keep time and to save the counts.
        """
        return self._exchange(arrivals, flushing=False)

    def flush(self) -> None:
        """Save the counts now."""
        self._exchange((), flushing=True)

    def _exchange(self, arrivals: Sequence[Arrival], flushing: bool) -> list[Reply | None]:
        try:
            with self._store.writing():
                changes = self._store.db.total_changes
                self._catch_up()
                taken = [self._take(arrival) for arrival in arrivals]
                self._ledger.save()
                self._time.save()
                if self.observers:
                    self._tell([each for each in taken if each])
                if has_written := self._store.db.total_changes != changes:
                    self._contacts.save_soon()
                saved = self._contacts.save(self._time.monotonic_s, flushing)
        except StoreError as error:
            self._fail(error)
            return [None] * len(arrivals)
        self._time.committed()
        if saved:
            self._contacts.committed(self._time.monotonic_s)
        if has_written and self.failure:
            log.warning("The store can be written again.")
            self.failure = None
        self._settle(committed=True)
        return [each and self._answer(each) for each in taken]

    def _fail(self, error: StoreError) -> None:
        if not self.failure:
            log.error("Not acknowledging, so devices keep their records. %s", error)
        self.failure = error
        self._ledger = Ledger(self._store)
        self._data_version = -1
        self._settle(committed=False)

    def _catch_up(self) -> None:
        """Holding the write lock, see every edit committed so far: a revocation is immediate."""
        data_version = self._store.value("PRAGMA data_version")
        if data_version != self._data_version:
            self._data_version = data_version
            self._errands.refresh()
        if self._roster.refresh(self._time.time_s):
            self._time.redate()
        self._time.tick()

    def _take(self, arrival: Arrival) -> _Taken | None:
        id_ = NOBODY
        try:
            id_ = device_of(arrival.data)
            member = self._roster.member(id_)
            frame = member.peer.open(arrival.data, arrival.monotonic_s)
            stretches = stretches_of(frame)
        except FrameError as error:
            self._contacts.count_refusal(
                id_ if id_ in self._roster.devices else NOBODY, error.reason
            )
            return None
        if self._time.note_anchor(id_, frame, is_tracker=member.device.role != READER):
            self._ledger.note_contact(id_, frame)
        wanted = sieve(member.device, frame, self._roster.naming, self._time)
        entry = self._ledger.enter(id_, frame, stretches, wanted)
        if any(type(stretch.records[0]) is TimeMark for stretch in stretches):
            self._time.note_gnss(id_)
        contact = self._contacts.of(id_)
        contact.frames += 1
        contact.bytes_received += len(arrival.data)
        contact.duplicates += entry.duplicates
        if frame.live:
            self._contacts.note_live(
                id_, frame, arrival.link, self._clock.boot, arrival.monotonic_s
            )
        resend = self._errands.resend(self._ledger.stream(id_, frame.stream), frame)
        listen_s = self._errands.listen_s(id_, frame, arrival.monotonic_s)
        return _Taken(member, frame, entry, resend, listen_s)

    def _answer(self, taken: _Taken) -> Reply:
        member, frame, entry, resend, listen_s = taken
        # Two gateways with different lists would replace each other's on the reader without end.
        is_own_reader, now_s = member.device.role == READER and member.config, self._time.time_s
        data = member.peer.reply(
            frame,
            entry.acks,
            conflict=entry.acks != frame.ranges(),
            time_s=None if now_s is None else max(round(now_s), 0),
            config=member.config,
            watched=self.watched if is_own_reader else None,
            enrolled=self._roster.enrolled if is_own_reader else None,
            resend=resend,
            listen_s=listen_s,
        )
        return Reply(data, frame.packet_bytes, member.config[1] if member.config else None)

    def _tell(self, taken: Sequence[_Taken]) -> None:
        news = News(self._time.monotonic_s, self._time.time_s, [], [], [])
        for member, frame, entry, _, _ in taken:
            device = member.device
            if frame.live:
                news.heard.append(device)
            news.sightings.extend(
                sightings(member, frame, entry.new, self._roster.naming, self._time)
            )
            for number in entry.new_conflicts:
                news.conflicts.append(Conflict(device, frame.stream, number))
        for observer in self.observers:
            self._store.db.execute("SAVEPOINT observer")
            try:
                observer.observe(news)
            except sqlite3.OperationalError:
                raise
            except Exception:  # a fault in an observer must not stop the gathering
                log.exception("%s failed.", type(observer).__name__)
                self._store.db.execute("ROLLBACK TO observer")

    def _settle(self, committed: bool) -> None:
        for observer in self.observers:
            observer.settled(committed)
