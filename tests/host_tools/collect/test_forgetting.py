"""A forgotten subject across gateways and archives: nothing of it stays, and nobody else goes."""

import pytest

import trackway
from edge_agent.exchange.tokens import SHARE, find_tokens
from edge_agent.results.rounds import mine_round
from edge_agent.site.assigning import Wish, assign
from edge_agent.site.forgetting import forget
from edge_agent.site.settings import read_settings
from edge_agent.site.timesetting import set_time
from tests.edge_agent.gateway.bench import NOON_S, fix
from tests.host_tools.collect.network import all_bytes, files_of, rows, share

TAG, NAME = "E2001234567890ABCDEF0042", "Private Bike"
DAY_S = 86400


def heard(archive):
    return [(r["subject"], r["enter"].timestamp() - NOON_S) for r in rows(archive, "visits")]


def pass_by(gateways, gateway, reader, times):
    for _ in range(times):
        gateways.wait(1000)
        gateway.send(reader, [reader.visit(TAG)])


@pytest.mark.parametrize("hearer", [0, 1])
def test_the_next_bearer_of_a_tag_inherits_no_ride_from_outside_the_assignment(
    gateways, run, archive, hearer
):
    north, south = gateways
    reader, paths = gateways[hearer].add("gate", "reader"), [north.path, south.path]
    assign(north.site, [Wish(TAG, NAME, NOON_S + 1500, NOON_S + 2500)])
    pass_by(gateways, gateways[hearer], reader, 3)
    run("collect", *paths, "--into", archive)
    forget(north.site, NAME, NOON_S + 3500)
    assert assign(north.site, [Wish(TAG, "next")])
    assert not assign(north.site, [Wish(TAG, "next")])
    pass_by(gateways, gateways[hearer], reader, 1)
    run("collect", *paths, "--into", archive)
    assert heard(archive) == [("next", 4000)]
    share(north.site, south.site)
    assert gateways[hearer].site.store.rows("SELECT enter_s FROM visits") == [(4000,)]


def test_a_tags_earlier_bearer_at_another_gateway_keeps_its_own_rides_only(gateways, run, archive):
    north, south = gateways
    reader = south.add("gate", "reader")
    assign(south.site, [Wish(TAG, "earlier", to_s=NOON_S + 1500)])
    assign(north.site, [Wish(TAG, NAME, NOON_S + 1500, NOON_S + 2500)])
    pass_by(gateways, south, reader, 3)
    forget(north.site, NAME, NOON_S + 3500)
    run("collect", north.path, south.path, "--into", archive)
    assert heard(archive) == [("earlier", 1000)]
    share(north.site, south.site)
    assert south.site.store.rows("SELECT enter_s FROM visits") == [(1000,)]


def test_visits_that_a_wrong_clock_put_in_the_erased_time_come_back(gateways, run, archive):
    north, south = gateways
    south.clock.source = None
    set_time(south.site.store, south.clock, NOON_S - 30 * DAY_S)
    reader = south.add("gate", "reader")
    assign(north.site, [Wish(TAG, NAME)])
    forget(north.site, NAME, NOON_S)
    assign(north.site, [Wish(TAG, "next")])
    pass_by(gateways, south, reader, 2)
    run("collect", north.path, south.path, "--into", archive)
    assert heard(archive) == []

    gateways.wait(DAY_S)
    set_time(south.site.store, south.clock, south.clock.now_s - 30 * DAY_S + 20)
    assert "MISSING" not in run("collect", south.path, "--into", archive).stderr
    gateways.wait(10)
    set_time(south.site.store, south.clock, south.clock.now_s)
    run("collect", south.path, "--into", archive)
    assert heard(archive) == [("next", 1000), ("next", 2000)]


def test_an_archive_forgets_for_a_dead_gateway_and_tells_the_living(
    gateways, run, archive, tmp_path, monkeypatch
):
    dead, south = gateways
    reader, collar = south.add("gate", "reader"), south.add("t1", "tracker", target="other")
    assign(dead.site, [Wish(TAG, NAME)])
    pass_by(gateways, south, reader, 3)
    south.send(collar, [fix(NOON_S + 600 * n) for n in range(9)])
    (south.path / "site.toml").write_text('mine = ["stays"]')
    south.site.settings = read_settings(south.path)
    run("bundle", dead.path, "-o", tmp_path / "last.bundle")
    run("collect", tmp_path / "last.bundle", south.path, "--into", archive)

    assert f"nearest names are {NAME}" in run("forget", archive, "Privat Bike", exit_code=2).stderr
    run("forget", archive, NAME, exit_code=1)
    assert NAME in trackway.read(archive).sizes()
    said = run("forget", archive, NAME, "--yes").stderr
    assert "3 fixes and visits" in said
    assert "(south) has not heard of every erasure" in said
    run("collect", tmp_path / "last.bundle", south.path, "--into", archive, "--all")
    assert not any(word.encode() in all_bytes(archive) for word in (NAME, TAG))

    (token,) = find_tokens(run("share", archive, "-o", tmp_path / "share").stdout, SHARE)
    monkeypatch.setenv("TRACKWAY_TOKEN", token.text)
    run("share", south.path, "--from", tmp_path / "share")
    assert TAG.encode() not in b"".join(files_of(south.path).values())
    mine_round(south.site, south.clock)
    assert "(south)" not in run("collect", south.path, "--into", archive).stderr
    assert [row["subject"] for row in rows(archive, "mined/stays.parquet")] == ["other"]
