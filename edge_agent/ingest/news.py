"""What ingest tells those who must know at once, such as the alerts."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from edge_agent.history.facts import TRACKER, Device
from edge_agent.history.naming import Naming, Spell, name_at
from edge_agent.ingest.ledger import Stretch, reading_s
from edge_agent.ingest.roster import Member
from edge_agent.ingest.timekeeper import Timekeeper
from firmware.wire.peer import Frame
from firmware.wire.records import Fix, Record


class Sighting(NamedTuple):
    """A record that the store did not have. For a visit, the times are those of its last read.

    Fixes come by the hundred, so the earliest of each subject stands for the rest of its stretch.
    """

    device: Device
    record: Record
    subject: str | None  # None where nothing is assigned, or the record is about no subject
    station: str | None
    time_s: float | None  # None until its clock is dated
    age_s: float | None  # known without any true time, if the device is still on the same run


class Conflict(NamedTuple):
    """A record that came with the identity of a stored one, and other content."""

    device: Device
    stream: int
    number: int


class News(NamedTuple):
    monotonic_s: float
    time_s: float | None  # None while the gateway has no time that it trusts
    heard: list[Device]  # proven to be alive just now
    sightings: list[Sighting]  # in order of arrival
    conflicts: list[Conflict]  # each is told once


class Observer(Protocol):
    """Runs on ingest's thread, so it must not wait for anything."""

    def observe(self, news: News) -> None:
        """Called within every group's transaction, even an empty one.

        What it writes to the site's store is committed with the records or not at all, so a
        crash neither loses an alert nor repeats it.
        """

    def settled(self, committed: bool) -> None:
        """Called straight after. If nothing was committed, the same records will come again."""


def sightings(
    member: Member, frame: Frame, new: Iterable[Stretch], naming: Naming, time: Timekeeper
) -> Iterator[Sighting]:
    device, is_tracker = member.device, member.device.role == TRACKER
    for stretch in new:
        if not stretch.packed:
            for record in stretch.records:
                time_s, age_s = time.when(device.id, frame, record.run, reading_s(record))
                own = name_at(member.spells, time_s)
                if is_tracker:
                    yield Sighting(device, record, own, None, time_s, age_s)
                else:
                    subject = naming.bearer(record.tag, time_s) if hasattr(record, "tag") else None
                    yield Sighting(device, record, subject, own, time_s, age_s)
        elif is_tracker:
            for subject, fix in _earliest_fixes(stretch.records, member.spells):
                yield Sighting(device, fix, subject, None, fix.time_s, time.age_s(fix.time_s))


def _earliest_fixes(fixes: list[Fix], spells: Iterable[Spell]) -> Iterator[tuple[str, Fix]]:
    fixes = sorted(fixes)
    for from_s, to_s, subject in spells:
        first = bisect_left(fixes, (from_s,))
        if first < len(fixes) and fixes[first].time_s < to_s:
            yield subject, fixes[first]
