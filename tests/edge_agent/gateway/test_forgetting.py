import struct

from edge_agent.history.facts import Erasure
from edge_agent.site.assigning import Wish, assign
from edge_agent.site.backup import note_copy
from edge_agent.site.forgetting import forget
from edge_agent.site.retention import Retention, erase_before
from edge_agent.site.timesetting import set_time
from edge_agent.store.records import read_records
from firmware.wire.records import Alarm
from tests.edge_agent.gateway.bench import NOON_S, at, bytes_of, fix, fixes

DAY_S = 86400
TAG, NAME, LAT_E5 = "E2001234567890ABCDEF0042", "Private Bike", 4_812_345


def test_forgetting_leaves_no_bytes_behind(gateway, run, tmp_path):
    reader, tracker = gateway.add("gate", "reader"), gateway.add("t1", "tracker")
    assign(gateway.site, [Wish(TAG, NAME), Wish("t1", NAME)])
    for n in range(60):
        gateway.wait(100)
        tags = [TAG, *(f"E2{n * 7919 % 97:02}{other:020}" for other in range(20))]
        gateway.send(reader, [*map(reader.visit, tags), Alarm(reader.run, n, TAG, -50)])
        gateway.send(tracker, [fix(NOON_S + n, LAT_E5)])
    (tmp_path / "f.csv").write_text(f"subject,time,lat,lon\n{NAME},2026-01-01T00:00Z,12.3456,2\n")
    run("import", gateway.path, tmp_path / "f.csv")
    run("backup", gateway.path, tmp_path / "copy")
    gateway.site.store.db.execute("CREATE TABLE notices (subject TEXT, words TEXT)")
    gateway.site.store.db.execute("INSERT INTO notices VALUES (?, 'left its spot')", (NAME,))
    (gateway.path / "results.db").write_text(NAME)
    traces = [TAG.encode(), NAME.encode(), struct.pack("<i", LAT_E5), struct.pack("<d", 12.3456)]
    traces.append(b"left its spot")
    assert all(trace in bytes_of(gateway.path) for trace in traces)

    run("forget", gateway.path, NAME, exit_code=1)
    assert NAME in gateway.load().sizes()
    said = run("forget", gateway.path, NAME, "--yes").output
    assert "121 fixes and visits" in said
    assert str(tmp_path / "copy") in said
    assert [trace for trace in traces if trace in bytes_of(gateway.path)] == []
    assert len(gateway.visits()) == 60 * 20

    # Nor does it come back: not by a resend, as new data, or from the file.
    assert gateway.send(tracker, [fix(NOON_S, LAT_E5)], first=0).acks == [(0, 1)]
    assert gateway.send(tracker, [fix(NOON_S + 999, LAT_E5)]).acks == [(60, 61)]
    assert gateway.send(reader, [reader.visit(TAG)]).acks
    assert "told to forget" in run("import", gateway.path, tmp_path / "f.csv").output
    assert [trace for trace in traces if trace in bytes_of(gateway.path)] == []


def test_a_collar_keeps_its_other_animals_and_can_be_used_again(gateway):
    collar = gateway.add("collar", "tracker")
    track = fixes(9, at("2026-06-01"), DAY_S)
    day = [each.time_s for each in track]
    spells = [("F1", day[0], day[2]), ("M2", day[3], day[6]), ("F3", day[7])]
    assign(gateway.site, [Wish("collar", *spell) for spell in spells])
    gateway.send(collar, track)
    assert forget(gateway.site, "M2", NOON_S) == 3
    kept = read_records(gateway.site.store, collar.id, collar.stream, 0, 9)
    assert kept == {number: track[number] for number in (0, 1, 2, 6, 7, 8)}

    forget(gateway.site, "F3", NOON_S)
    assign(gateway.site, [Wish("collar", "M4", day[7])])
    gateway.send(collar, [fix(NOON_S - 1), fix(NOON_S + 1)])
    assert gateway.tracks() == {"F1": day[:2], "M4": [NOON_S + 1]}


def test_visits_without_a_date_are_forgotten_too(gateway):
    gateway.clock.source = None
    reader = gateway.add("gate", "reader")
    assign(gateway.site, [Wish(TAG, NAME, from_s=at("2026-01-01"))])
    gateway.send(reader, [reader.visit(TAG)])
    assert forget(gateway.site, NAME, NOON_S) == 1
    gateway.send(reader, [reader.visit(TAG)])
    assert TAG.encode() not in bytes_of(gateway.path)

    assign(gateway.site, [Wish(TAG, "its next bike"), Wish("A1", "another")])
    gateway.wait(60)
    gateway.send(reader, [reader.visit(TAG)])
    assert forget(gateway.site, "another", NOON_S + 60) == 0


def test_an_unknown_subject_is_refused(gateway, run):
    gateway.send(gateway.add("goose", "tracker"), fixes(1))
    assert "nearest names are goose" in run("forget", gateway.path, "gose", exit_code=2).output
    assert gateway.site.store.facts(Erasure) == []


def test_retention_erases_what_is_surely_old(gateway):
    collar, reader, lost = (
        gateway.add(name, role)
        for name, role in [("collar", "tracker"), ("gate", "reader"), ("lost", "reader")]
    )
    gateway.deliver(lost.frame([lost.visit("A0")]))  # never dated
    gateway.wait(200)
    gateway.send(reader, [reader.visit("A1", 10), reader.visit("A2", 150)])
    gateway.send(collar, fixes(4, NOON_S))
    assert erase_before(gateway.site, NOON_S + 100) == 3
    assert gateway.tracks() == {"collar": [NOON_S + 120, NOON_S + 180]}
    assert gateway.site.store.rows("SELECT tag FROM visits ORDER BY tag") == [("A0",), ("A2",)]


def test_retention_waits_for_a_steady_time(gateway, caplog):
    caplog.set_level("INFO")
    note_copy(gateway.site.store, "/media/stick")
    gateway.clock.source = None
    collar, retention = gateway.add("collar", "tracker"), Retention(gateway.path, 30 * DAY_S)
    gateway.ingest.observers.append(retention)
    gateway.send(collar, [fix(NOON_S - 40 * DAY_S), fix(NOON_S)])
    for mistake_s in (36 * 365 * DAY_S, 0):
        set_time(gateway.site.store, gateway.clock, gateway.clock.now_s + mistake_s)
        for _ in range(5):
            gateway.deliver()
            gateway.wait(600)
    assert retention.worker is None
    gateway.wait(600)
    gateway.deliver()
    retention.worker.join()
    assert gateway.tracks() == {"collar": [NOON_S]}
    assert "/media/stick is out of reach" in caplog.text


def test_retention_erases_old_heartbeats_and_keeps_when_the_reader_listened(gateway):
    reader = gateway.add("gate", "reader")
    for _ in range(10):
        gateway.wait(600)
        gateway.send(reader, [reader.heartbeat(600, reads=1)])
    listening = gateway.load().stations["gate"].listening
    erase_before(gateway.site, NOON_S + 4000)
    kept = gateway.site.store.rows("SELECT clock_s FROM heartbeats")
    assert kept == [(4200,), (4800,), (5400,), (6000,)]
    assert gateway.load().stations["gate"].listening == listening
    assert gateway.receipt("gate")["stored"] == 10
