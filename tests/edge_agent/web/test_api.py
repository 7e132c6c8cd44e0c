"""The JSON behind the page."""

import json
import time
from dataclasses import replace

import pytest

from edge_agent.alerts import book
from edge_agent.clock import machine_clock
from edge_agent.inputs import open_inputs
from edge_agent.site import Site
from edge_agent.site.assigning import assignment_table
from edge_agent.site.files import holding
from edge_agent.units import format_time
from edge_agent.web.live import library
from edge_agent.web.live.standing import condition
from edge_agent.web.lookups import LOOKUPS_FILE
from edge_agent.web.tiles import Tiles
from firmware.wire.records import FailedFix
from tests.edge_agent.gateway.bench import Gateway, fix, new_sender
from tests.edge_agent.web.samples import write_fixes, write_mbtiles, write_rides


@pytest.fixture
def ridden(run, site, tmp_path):
    run("import", site.path, write_rides(tmp_path / "rides.csv", ["ann", "annie", "bob"]))
    return site.path


def looks(path):
    entries = map(json.loads, (path / LOOKUPS_FILE).read_text().splitlines())
    return [(each["from"], each["asked"], each["subject"]) for each in entries]


def test_findings_and_records_follow_the_choice(ridden, client_of):
    client = client_of(ridden)
    found = client.get("/api/findings?subject=bob&from=2026-06-03").json
    assert [row["subject"] for row in found["results"]["stays"]["rows"]] == ["bob"] * 4
    rows = client.get("/api/records?subject=bob&station=B&to=2026-06-03").json["rows"]
    assert [row["enter"] for row in rows] == ["2026-06-01T08:33:00Z", "2026-06-02T08:33:00Z"]


def test_the_latest_records_do_not_depend_on_the_batches(ridden, client_of, monkeypatch):
    client, route = client_of(ridden), "/api/records?subject=ann&subject=annie&subject=bob"
    whole = client.get(route).json
    monkeypatch.setattr(library, "MOST_RECORDS", 7)
    monkeypatch.setattr(
        library, "open_inputs", lambda *given: replace(open_inputs(*given), batch_rows=1)
    )
    assert client.get(route).json == whole | {"rows": whole["rows"][-7:]}


def test_a_station_has_no_fixes_among_its_records(run, site, client_of, tmp_path):
    run("import", site.path, write_fixes(tmp_path / "fixes.csv", [("owl", 0, 52, 5)]))
    client = client_of(site.path)
    assert client.get("/api/records?subject=owl").json["total"] == 1
    assert client.get("/api/records?subject=owl&station=B").json == {"total": 0, "rows": []}


def test_no_subject_is_shown_unless_the_look_is_logged(ridden, client_of):
    client, log = client_of(ridden), ridden / LOOKUPS_FILE
    log.unlink()
    log.mkdir()
    assert "cannot be written" in client.get("/api/records?subject=bob").json["error"]
    log.rmdir()
    client.get("/api/records?subject=bob")
    assert looks(ridden) == [("127.0.0.1", "records", "bob")]
    assert log.stat().st_mode & 0o077 == 0


def test_a_subject_is_found_by_name_or_tag_before_it_is_ever_heard(run, ridden, client_of):
    run("assign", ridden, "C0FFEE0012", "Joanna")
    client = client_of(ridden)
    assert client.get("/api/subjects?like=ANN").json == ["ann", "Joanna", "annie"]
    assert client.get("/api/subjects?like=c0ffee").json == ["Joanna"]


def test_a_tag_that_was_never_heard_stands_for_its_subject(run, ridden, client_of):
    run("assign", ridden, "C0FFEE0012", "Joanna")
    run("watch", ridden, "Joanna")
    found = client_of(ridden).get("/api/whereabouts?subject=c0ffee0012").json
    assert (found["subject"], found["watched"], found["sightings"]) == ("Joanna", True, [])
    assert looks(ridden) == [("127.0.0.1", "whereabouts", "Joanna")]


def test_a_subject_that_only_a_file_knows_has_whereabouts(ridden, client_of):
    found = client_of(ridden).get("/api/whereabouts?subject=bob").json
    assert [each["station"] for each in found["sightings"][:3]] == ["C", "B", "A"]


def test_lookups_are_logged_once_and_lose_a_forgotten_name(run, ridden, client_of):
    client = client_of(ridden)
    for route in ["whereabouts?subject=bob"] * 2 + ["records?subject=ann", "findings"]:
        assert client.get(f"/api/{route}").status_code == 200
    asked = [("whereabouts", "bob"), ("records", "ann"), ("findings", None)]
    assert looks(ridden) == [("127.0.0.1", *each) for each in asked]
    run("forget", ridden, "bob", "--yes")
    assert [subject for *_, subject in looks(ridden)] == ["", "ann", None]
    assert client.get("/api/findings").json["subjects"] == ["ann", "annie"]


@pytest.mark.parametrize(
    ("route", "body", "said"),
    [
        ("findings?subject=bobby", None, "nearest names are bob"),
        ("findings?from=soon", None, "is not a time"),
        ("records", None, "Choose from 1"),
        ("watch", {"subject": 7}, "as printable text"),
        ("watch", [], "as printable text"),
        ("whereabouts?subject=nobody", None, "no subject"),
        ("whereabouts", None, "Add ?subject="),
        ("clock", {"time": "1999-01-01"}, "Check the year"),
    ],
)
def test_a_bad_request_gets_its_reason(ridden, client_of, route, body, said):
    answer = client_of(ridden).open(
        f"/api/{route}", method="GET" if body is None else "POST", json=body
    )
    assert answer.status_code == 400
    assert said in answer.json["error"]


def test_a_collar_moves_to_another_animal(run, site, client_of):
    new_sender(site, "collar", "tracker", time.time)
    client = client_of(site.path)
    for subject, day in (("F1", "2026-06-01"), ("F2", "2026-07-01")):
        body = {"tracker": "collar", "subject": subject, "from": day}
        assert client.post("/api/assign", json=body).status_code == 200
    first, second = sorted(assignment_table(site.store), key=lambda row: row["target"])
    assert (first["to"], second["to"]) == (second["from"], None)


def test_the_clock_is_set_from_a_phone(tmp_path, client_of):
    Site.create(tmp_path / "site", trust_clock="never").close()
    client = client_of(tmp_path / "site")
    assert client.get("/api/status").json["time"] is None
    client.post("/api/clock", json={"time": "2030-01-01T12:00:00.000Z"})
    assert client.get("/api/status").json["time"].startswith("2030-01-01T12:0")


def test_a_collar_without_a_fix_is_told_from_a_stopped_gateway(site, client_of):
    collar = new_sender(site, "collar", "tracker", time.time)
    gateway, client = Gateway(site, machine_clock("always")), client_of(site.path)

    def after(*records):
        gateway.send(collar, records)
        gateway.ingest.flush()
        (device,) = client.get("/api/status").json["devices"]
        return device

    failure, now_s = FailedFix(collar.run, 0, 90), int(time.time())
    with holding(site.agent_lock, ""):
        assert after(fix(now_s - 9), failure)["condition"] == "fine"
        assert after(failure)["condition"] == "no fix"
        device = after(fix(now_s))
    assert device["condition"] == "fine"
    assert device["last_fix"] == {"time": format_time(now_s), "lat": 52, "lon": 5}
    assert after()["condition"] == "gateway down"


def test_silence_hides_stillness():
    receipt = {"device": "collar", "assigned": "F1", "state": "heard"}
    still, silent = (book.IMMOBILE, "F1"), (book.SILENT, "collar")
    assert condition(receipt, True, {still}, 0) == "not moving"
    assert condition(receipt, True, {still}, 5) == "no fix"
    assert condition(receipt, True, {still, silent}, 5) == "out of range"
    assert condition(receipt, False, {still, silent}, 5) == "gateway down"


def test_tiles_are_numbered_from_the_north(site, client_of, tmp_path):
    picture = write_mbtiles(tmp_path / "map.mbtiles", [(2, 1, 0)])
    client = client_of(site.path, tiles=Tiles(tmp_path / "map.mbtiles"))
    assert client.get("/tiles/2/1/3").data == picture
    assert [client.get(f"/tiles/{at}").status_code for at in ("2/1/0", f"2/{9**30}/0")] == [204] * 2


def test_an_archive_is_served_without_the_changes(run, ridden, client_of, tmp_path):
    run("collect", ridden, "--into", tmp_path / "archive")
    client = client_of(tmp_path / "archive")
    assert client.get("/api/findings").json["results"]["routes"]["total"] == 3
    assert client.get("/api/subjects?like=b").json == ["bob"]
    assert client.post("/api/watch", json={"subject": "bob"}).status_code == 404
