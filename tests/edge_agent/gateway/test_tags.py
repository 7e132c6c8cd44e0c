"""Tags as operators type and rename them, and the watch that must hold all the while."""

import pytest

from edge_agent.alerts.listing import list_alerts
from edge_agent.alerts.orders import arm, guards, watch, watch_list
from edge_agent.alerts.sentry import Sentry
from edge_agent.history.facts import tag_key
from edge_agent.site.assigning import Wish, assign, correct
from edge_agent.site.forgetting import forget
from tests.edge_agent.gateway.bench import NOON_S, bytes_of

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
