import random
import sqlite3

import pytest

from edge_agent.ingest import Arrival, Reply
from edge_agent.links.inbox import Inbox
from edge_agent.site.assigning import Wish, assign
from edge_agent.store.records import read_records
from firmware.wire.records import FailedFix, Stranger, TimeMark
from firmware.wire.tags import TagSet
from tests.edge_agent.gateway.bench import NOON_S, ManualClock, Recorder, Sender, fix, fixes


def stored(gateway, sender):
    return read_records(gateway.site.store, sender.id, sender.stream, 0, sender.made)


def contents(site):
    """Everything in the store but its counts of frames."""
    counts = ('INSERT INTO "contacts"', 'INSERT INTO "site"', 'INSERT INTO "sessions"')
    return [line for line in site.store.db.iterdump() if not line.startswith(counts)]


@pytest.mark.parametrize("seed", range(15))
def test_records_in_any_order_and_grouping_are_stored_exactly_once(gateway, seed):
    rng = random.Random(seed)
    collar = gateway.add("collar", "tracker")
    records = [FailedFix(collar.run, 1, 90) if rng.random() < 0.02 else f for f in fixes(600)]
    spans = [(first, first + 20) for first in range(0, 600, 20)]
    spans += [(first, first + rng.randint(1, 60)) for first in rng.sample(range(540), 30)]
    rng.shuffle(spans)
    while spans:
        group, spans = spans[: (size := rng.randint(1, 8))], spans[size:]
        frames = [collar.frame(records[first:stop], first) for first, stop in group]
        for span, frame, reply in zip(group, frames, gateway.deliver(*frames), strict=True):
            assert collar.read(frame, reply.data).acks == [span]
        if rng.random() < 0.2:
            gateway.restart()
    assert stored(gateway, collar) == dict(enumerate(records))
    times_s = [record.time_s for record in records if hasattr(record, "time_s")]
    assert gateway.site.store.value("SELECT sum(count) FROM fixes") == len(times_s)
    assert gateway.tracks() == {"collar": times_s}


def test_fixes_that_come_one_by_one_are_packed_together(gateway):
    collar = gateway.add("collar", "tracker")
    for each in fixes(400):
        gateway.send(collar, [each])
    assert gateway.site.store.value("SELECT count(*) FROM fixes") == 3


def test_the_same_identity_with_other_content_is_told_once_and_never_acknowledged(gateway):
    collar, recorder = gateway.add("collar", "tracker"), Recorder()
    gateway.ingest.observers.append(recorder)
    true = fixes(5)
    gateway.send(collar, true[:4])
    other = [true[0], fix(1), FailedFix(collar.run, 1, 2), true[3], true[4]]
    for _ in range(2):
        assert gateway.send(collar, other, first=0).acks == [(0, 1), (3, 5)]
    assert stored(gateway, collar) == dict(enumerate(true))
    assert [conflict.number for conflict in recorder.conflicts] == [1, 2]
    assert gateway.receipt("collar")["conflicts"] == 2


def test_bad_frames_are_counted_and_change_nothing(gateway, run):
    collar, thief = gateway.add("collar", "tracker"), gateway.add("stolen", "tracker")
    gateway.send(collar)
    gateway.send(thief, fixes(1))
    recorded = collar.frame(fixes(3))
    gateway.deliver(recorded)
    run("device", "revoke", gateway.path, "stolen")
    heard, before = gateway.receipt("collar")["last_heard"], contents(gateway.site)

    gateway.wait(100)
    flipped = bytearray(collar.frame(fixes(3, NOON_S)))
    flipped[20] ^= 1
    bad = [
        recorded,
        bytes(flipped),
        Sender(collar.id, bytes(16), lambda: 0).frame(fixes(3)),
        collar.frame([fix(NOON_S, lat_e5=1 << 40)]),
        collar.frame([Stranger(collar.run, 1, "AB", -50)]),
        collar.frame([TimeMark(collar.run, 1, 1 << 60)]),
        thief.frame(fixes(3, NOON_S)),
        Sender(12345, bytes(16), lambda: 0).frame(fixes(3)),
        recorded + bytes(5000),
        b"",
        b"rst:0x1 (POWERON_RESET),boot:0x13",
    ]
    assert gateway.deliver(*bad) == [None] * len(bad)

    receipt = gateway.receipt("collar")
    assert contents(gateway.site) == before
    assert [receipt[why] for why in ("replayed", "forged", "damaged")] == [1, 2, 3]
    assert receipt["last_heard"] == heard
    assert gateway.receipt("stolen")["revoked"] == 1
    assert "2 damaged, 1 oversized, 1 unknown" in " ".join(gateway.status().notes)


def test_frames_replayed_after_a_restart_move_neither_dates_nor_last_contact(gateway):
    reader = gateway.add("gate", "reader")
    recording = []
    for _ in range(3):
        recording.append(frame := reader.frame([reader.visit("A1")]))
        reader.read(frame, gateway.deliver(frame)[0].data)
        gateway.wait(10)
    heard, before = gateway.receipt("gate")["last_heard"], gateway.visits()
    gateway.wait(3600)
    gateway.restart()
    for frame in recording:
        gateway.deliver(frame)
    assert gateway.visits() == before
    assert gateway.receipt("gate")["last_heard"] == heard
    assert gateway.receipt("gate")["duplicates"] == 3


def test_a_position_off_the_earth_is_kept_but_not_mined(gateway):
    collar = gateway.add("collar", "tracker")
    assert gateway.send(collar, [fix(NOON_S, lat_e5=9_500_000), fix(NOON_S + 1)]).acks == [(0, 2)]
    assert gateway.tracks() == {"collar": [NOON_S + 1]}


def test_nothing_is_acknowledged_or_told_until_it_can_be_stored(gateway, caplog):
    reader, recorder = gateway.add("gate", "reader"), Recorder()
    gateway.ingest.observers.append(recorder)
    store = gateway.site.store
    store.db.execute(f"PRAGMA max_page_count = {store.value('PRAGMA page_count')}")
    visits = [reader.visit(f"{n:024X}") for n in range(200)]
    assert gateway.send(reader, visits) is None
    assert "disk is full" in caplog.text
    assert not recorder.sightings

    store.db.execute("PRAGMA max_page_count = 100000")
    assert gateway.send(reader, visits, first=0).acks == [(0, 200)]
    assert len(gateway.visits()) == len(recorder.sightings) == 200
    assert gateway.ingest.failure is None


def test_an_observer_hears_of_new_records_with_their_names_and_age(gateway):
    gateway.clock.source = None
    reader, recorder = gateway.add("r1", "reader", target="North"), Recorder()
    gateway.ingest.observers.append(recorder)
    assign(gateway.site, [Wish("a1", "bike")])
    gateway.wait(100)
    for _ in range(2):
        gateway.send(reader, [reader.visit("A1", 10, 70)], first=0)
    assert [each[2:] for each in recorder.sightings] == [("bike", "North", None, 30)]


def test_an_observer_hears_of_the_earliest_new_fix_of_each_subject(gateway):
    collar, recorder = gateway.add("collar", "tracker"), Recorder()
    gateway.ingest.observers.append(recorder)
    worn = {"ewe": (-90, -80), "doe": (-50, -30), "ram": (-30, -25), "stag": (-20, 0)}
    wishes = [Wish("collar", name, NOON_S + on, NOON_S + off) for name, (on, off) in worn.items()]
    assign(gateway.site, wishes)
    sent = [fix(NOON_S - age_s) for age_s in (40, 5, 60, 50, 25, 10)]
    for records in (sent, [*sent, fix(NOON_S - 1)]):
        gateway.send(collar, records, first=0)
    told = [(each.subject, each.age_s) for each in recorder.sightings]
    assert told == [("doe", 50), ("stag", 10), ("stag", 1)]


def test_a_row_of_fixes_spans_their_times_in_whatever_order_it_grew(gateway):
    collar = gateway.add("collar", "tracker")
    for time_s in (50, 90, 10, 60):
        gateway.send(collar, [fix(NOON_S + time_s)])
    rows = gateway.site.store.rows("SELECT count, from_s, to_s FROM fixes")
    assert rows == [(4, NOON_S + 10, NOON_S + 90)]


def test_a_failing_observer_undoes_only_its_own_writes(gateway, caplog):
    class Faulty(Recorder):
        def observe(self, news):
            super().observe(news)
            gateway.site.store.put("copies", [("half done",)])
            raise sqlite3.IntegrityError("its own fault")

    gateway.ingest.observers.append(Faulty())
    assert gateway.send(gateway.add("collar", "tracker"), fixes(2)).acks == [(0, 2)]
    assert len(gateway.tracks()["collar"]) == 2
    assert gateway.site.store.rows("SELECT * FROM copies") == []
    assert "its own fault" in caplog.text


def test_readers_get_the_watch_list_and_trackers_do_not(gateway):
    gateway.ingest.watched = TagSet.of(["A1"])
    assert gateway.send(gateway.add("gate", "reader")).page.entries == TagSet.of(["A1"]).entries
    assert gateway.send(gateway.add("collar", "tracker")).page is None


def test_a_receipt_accounts_for_every_record(gateway):
    collar = gateway.add("collar", "tracker")
    gateway.send(collar, fixes(10))
    collar.made = 30
    gateway.send(collar, lost=[(5, 22, "full")])
    counts = ("made", "stored", "pending", "lost", "lost_why")
    assert [gateway.receipt("collar")[name] for name in counts] == [30, 10, 8, 12, ["12 full"]]

    collar.wipe()
    gateway.send(collar, [collar.heartbeat(600, 1, battery_mv=3712)])
    gateway.wait(90)
    receipt = gateway.receipt("collar")
    assert [receipt[name] for name in counts] == [31, 11, 0, 20, ["12 full", "8 wiped"]]
    assert (receipt["battery_mv"], receipt["silent_s"], receipt["clock"]) == (3712, 90, "dated")


def test_polls_that_bring_nothing_seldom_write(gateway):
    reader = gateway.add("gate", "reader")
    gateway.send(reader)
    states = set()
    for _ in range(300):
        gateway.wait(1)
        gateway.send(reader)
        states.add(gateway.site.store.newest_seq())
    assert len(states) <= 11


def test_a_flood_from_one_sender_neither_delays_another_nor_fills_the_memory():
    inbox = Inbox(ManualClock())
    for _ in range(20_000):
        inbox.put("loud", bytes(300), print)
    inbox.put("quiet", b"frame", Reply)
    group = inbox.take(0)
    assert (Arrival(b"frame", "quiet", 0), Reply) in group
    assert len(group) < 100
    assert sum(map(len, iter(lambda: inbox.take(0), []))) < 1000
