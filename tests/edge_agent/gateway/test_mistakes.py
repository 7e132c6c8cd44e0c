"""What operators get wrong, and what must then still hold."""

import threading

import pytest

from edge_agent.agent import run_agent
from edge_agent.alerts.listing import list_alerts
from edge_agent.alerts.orders import arm, guards, watch, watch_list
from edge_agent.alerts.sentry import Sentry
from edge_agent.errors import TrackwayError
from edge_agent.history.facts import tag_key
from edge_agent.links.serial_link import SerialLink
from edge_agent.site import Site
from edge_agent.site.assigning import Wish, assign, correct
from edge_agent.site.forgetting import forget
from edge_agent.store.status import Now
from tests.edge_agent.gateway.bench import NOON_S, ManualClock, at, fix
from tests.edge_agent.gateway.test_forgetting import bytes_of
from tests.host_tools.collect.network import files_of

TAG = "E2003412B802011234567890"


@pytest.mark.parametrize(
    ("printed", "heard"),
    [
        ("e2:00:34:12:b8:02:01:12:34:56:78:90", TAG),
        ("E2 00 34 12 B8 02 01 12 34 56 78 90", TAG),
        ("E200 3412 B802 0112 3456 7890", TAG),
        (
            "fda50693-a4e2-4fb1-afcf-c6eb0764782500010007",
            "FDA50693A4E24FB1AFCFC6EB0764782500010007",
        ),
        ("985 121012345678", "985121012345678"),
        *((other, other) for other in ("3D9.1C2D6E5F70", "2026-0001", "ab-cd", "ring 7")),
    ],
)
def test_an_id_as_it_is_printed_is_the_id_that_is_heard(gateway, printed, heard):
    assert tag_key(printed) == heard
    reader = gateway.add("gate", "reader")
    assign(gateway.site, [Wish(printed, "bike")])
    gateway.send(reader, [reader.visit(heard)])
    assert [visit[0] for visit in gateway.visits()] == ["bike"]


def test_an_assignment_that_no_reader_could_hear_is_pointed_out(gateway, run):
    gateway.add("r01", "reader")
    assert "ever hear 'bike-1'" in run("assign", gateway.path, "bike-1", TAG).output
    assert "nearest names are r01" in run("assign", gateway.path, "r1", "Market").output
    assert "ever hear" not in run("assign", gateway.path, TAG, "bike-1").output


def test_a_stolen_bike_is_still_looked_for_under_a_new_name(gateway):
    site, clock = gateway.site, gateway.clock
    Sentry(site, gateway.ingest, clock)
    north, south = gateway.add("north", "reader"), gateway.add("south", "reader")
    watch(site, TAG, "Case 4471", clock)
    (given,) = assign(site, [Wish(TAG, "bkie")])
    arm(site, ["bkie"], None, clock)
    gateway.wait(60)
    gateway.send(north, [north.visit(TAG)])

    correct(site, given.id, "bike", None, None)
    gateway.wait(60)
    gateway.send(south, [south.visit(TAG)])
    assert TAG in gateway.ingest.watched
    assert (watch_list(site.store)["bike"].note, "bike" in guards(site.store)) == (
        "Case 4471",
        True,
    )
    stolen = [each for each in list_alerts(site, clock=clock) if each["kind"] == "stolen"]
    assert sorted((each["subject"], each["station"]) for each in stolen) == [
        ("bike", "north"),
        ("bike", "south"),
    ]
    assert any("bkie is watched or armed, but" in note for note in gateway.status().notes)

    forget(site, "bike", NOON_S + 120)
    assert not [each for each in (b"is heard at", TAG.encode()) if each in bytes_of(gateway.path)]
    forget(site, "bkie", NOON_S + 120)
    assert b"bkie" not in bytes_of(gateway.path)


def test_taking_the_last_tag_off_a_stolen_bike_is_pointed_out(gateway, run):
    (given,) = assign(gateway.site, [Wish(TAG, "bike")])
    run("watch", gateway.path, "bike")
    assert "could be heard" not in run("status", gateway.path).output
    renamed = run("assign", gateway.path, "--correct", given.id, "cycle").output
    assert "cycle is watched or armed, as its former" in renamed
    removed = run("assign", gateway.path, "--remove", given.id).output
    assert "cycle is watched or armed, but has no tag" in removed


def test_a_tag_leaves_the_readers_when_its_assignment_ends(gateway):
    assign(gateway.site, [Wish(TAG, "bike", to_s=NOON_S + 100)])
    gateway.deliver()
    assert TAG in gateway.ingest._roster.enrolled
    gateway.deliver()
    gateway.wait(101)
    gateway.deliver()
    gateway.deliver()
    assert TAG not in gateway.ingest._roster.enrolled


def test_a_wall_clock_time_is_not_taken_for_utc(tmp_path, run):
    run("init", tmp_path, "--timezone", "Europe/Amsterdam", "--trust-clock", "never")
    refusal = run("time", "set", tmp_path, "2026-06-10 14:30", exit_code=2).output
    assert "2026-06-10T14:30:00+02:00" in refusal
    run("time", "set", tmp_path, "2026-06-10T14:30:00+02:00")
    with Site(tmp_path) as site:
        assert Now.of(site).time_s == pytest.approx(at("2026-06-10T12:30"), abs=120)


def test_a_mistyped_year_is_questioned_where_retention_would_act_on_it(gateway, run):
    gateway.send(gateway.add("collar", "tracker"), [fix(NOON_S)])
    with (gateway.path / "site.toml").open("a") as settings:
        settings.write('retention = "90d"\n')
    assert "365 days" in run("time", "set", gateway.path, "2027-06-20T13:00Z", exit_code=1).output
    run("time", "set", gateway.path, "2026-06-21T12:00Z")
    run("time", "set", gateway.path, "2027-06-20T13:00Z", "--yes")


def test_commands_from_inside_a_site_make_no_second_one(site, run, monkeypatch):
    monkeypatch.chdir(site.path)
    assert f"Give {site.path}" in run("status", "site", exit_code=2).output
    assert "inside the site" in run("init", "site", exit_code=2).output


def test_a_board_is_not_installed_without_its_network(tmp_path, run):
    run("init", tmp_path, "--broker", "127.0.0.1")
    run("device", "add", tmp_path, "r01", "--set", "link=mqtt")
    port = tmp_path / "port"
    assert "wifi_ssid=" in run("device", "install", tmp_path, "r01", port, exit_code=2).output


def test_a_revoked_device_is_promised_nothing(gateway, run):
    gateway.add("r01", "reader")
    run("device", "revoke", gateway.path, "r01")
    for verb, *more in (["config", "send_s=5"], ["resend"]):
        assert "is revoked" in run("device", verb, gateway.path, "r01", *more, exit_code=2).output


def test_status_tells_of_alerts_that_wait_until_their_destination_is_given_up(site, run):
    settings, stopped = site.path / "site.toml", threading.Event()
    settings.write_text('alert_command = ["buzzer"]')
    run("alerts", site.path, "--test")
    assert "by command: 2" in run("status", site.path).output

    settings.write_text('page = "off"')
    stopped.set()
    with Site(site.path) as changed:
        run_agent(changed, ManualClock(), stopped)
    assert "waiting" not in run("status", site.path).output


def test_a_backup_has_the_files_that_the_settings_may_name(site, run, tmp_path):
    (site.path / "bin").mkdir()
    (site.path / "bin" / "siren").write_text("#!/bin/sh\n")
    (site.path / "bin" / "siren").chmod(0o755)
    (site.path / "results.db").write_text("derived")
    (site.path / "keys" / "page.password").write_text("fietsenstalling-é", "utf-8")
    assert "same disk" in run("backup", site.path, tmp_path / "copy").output
    siren = tmp_path / "copy" / "bin" / "siren"
    assert (siren.read_text(), siren.stat().st_mode & 0o777) == ("#!/bin/sh\n", 0o700)
    assert not (tmp_path / "copy" / "results.db").exists()
    assert bytes_of(tmp_path / "copy" / "keys").count("é".encode()) == 1


def test_a_backup_has_the_keys_even_if_they_are_kept_on_another_disk(gateway, run, tmp_path):
    gateway.add("collar", "tracker")
    keys = (gateway.path / "keys").rename(tmp_path / "encrypted")
    (gateway.path / "keys").symlink_to(keys)
    (keys / "loop").symlink_to(keys)
    run("backup", gateway.path, tmp_path / "copy")
    keys.joinpath("loop").unlink()
    assert files_of(tmp_path / "copy" / "keys") == files_of(keys)


def test_the_agent_does_not_run_on_without_one_of_its_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(SerialLink, "_keep_scanning", lambda _: 1 / 0)
    with Site.create(tmp_path, page="off") as site, pytest.raises(TrackwayError, match="Zero"):
        run_agent(site, ManualClock(), threading.Event())
