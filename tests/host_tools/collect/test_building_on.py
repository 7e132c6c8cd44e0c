"""An edition that builds on the last, against one that is derived from the ledger alone."""

import random
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from edge_agent.errors import TrackwayError
from edge_agent.history.facts import Assignment
from edge_agent.site.assigning import Wish, assign, correct
from edge_agent.site.forgetting import forget
from edge_agent.site.timesetting import set_time
from host_tools.collect import collect
from tests.edge_agent.gateway.bench import NOON_S, fix
from tests.host_tools.collect.network import published, rows

TAGS, NAMES = ("AA", "BB", "CC", "DD"), ("Xena", "Yuri", "Zora")
DEEDS = ("drift", "backlog", "assign", "end", "rest") * 2 + ("reboot", "move", "forget")


@pytest.fixture(autouse=True)
def _no_syncs(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)


def gather(archive, *gateways):
    collect([str(each.path) for each in gateways], archive, None, print)


def check(archive):
    built_on = published(archive)
    gather(archive)
    assert built_on == published(archive)


def act(deed, chance, gateway, reader):
    site, now_s = gateway.site, gateway.clock.now_s
    own = sorted(site.store.facts(Assignment, "kind = 'tag'"), key=lambda each: each[2:])
    past_s = now_s - chance.uniform(0, 20_000)
    if deed == "drift":
        set_time(site.store, gateway.clock, now_s + chance.choice([-25, 10, 25, 5000]))
    elif deed == "backlog":
        gateway.send(reader, [reader.visit(chance.choice(TAGS), chance.randrange(reader.clock_s))])
    elif deed == "assign":
        assign(site, [Wish(chance.choice(TAGS), chance.choice(NAMES), past_s)])
    elif deed == "end" and own:
        correct(site, chance.choice(own).id, None, None, past_s)
    elif deed == "reboot":
        reader.reboot()
    elif deed == "move":
        assign(site, [Wish(gateway.path.name, "Market", past_s)])
    elif deed == "forget":
        forget(site, chance.choice(NAMES), now_s)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_history_gives_the_same_bytes_either_way(gateways, archive, seed):
    chance = random.Random(seed)
    for each in gateways:
        each.clock.source = None
    readers = [each.add(each.path.name, "reader") for each in gateways]
    collar = gateways[0].add("collar", "tracker", target=NAMES[0])
    set_time(gateways[0].site.store, gateways[0].clock, NOON_S)
    for _ in range(14):
        gateways.wait(10_000)
        gateways[0].send(collar, [fix(gateways[0].clock.now_s)])
        gateway, reader = chance.choice(list(zip(gateways, readers, strict=True)))
        parked = reader.visit(TAGS[0], 0, reader.clock_s)
        passing = [reader.visit(tag, reader.clock_s - chance.randrange(9000)) for tag in TAGS[1:]]
        gateway.send(
            reader, [parked, *passing, reader.heartbeat(10_000, 1)][chance.choice([0, 4]) :]
        )
        with suppress(TrackwayError):  # an assignment may overlap another
            act(chance.choice(DEEDS), chance, gateway, reader)
        gather(archive, gateway)
        check(archive)


@pytest.fixture
def north(gateways, archive):
    """It has been collected, and has heard more since."""
    north = gateways[0]
    reader = north.add("gate", "reader")
    assign(north.site, [Wish("BB", "Xena")])
    forget(north.site, "Xena", NOON_S)

    def hear():
        north.wait(1000)
        north.send(reader, [reader.visit("AA"), reader.heartbeat(1000, 1)])

    north.hear = hear
    hear()
    gather(archive, north)
    hear()
    return north


def test_old_rows_are_not_read_from_the_ledger_again(north, archive):
    with closing(sqlite3.connect(archive / "ledger.db")) as db, db:
        db.executescript("UPDATE visits SET reads = 7; UPDATE heartbeats SET reads = 7")
    for sources, reads in (([north], [1, 1]), ([], [7, 1])):
        gather(archive, *sources)
        for name in ("visits", "heartbeats.parquet"):
            assert [row["reads"] for row in rows(archive, name)] == reads


@pytest.mark.parametrize("change", ["name", "station", "content", "import"])
def test_a_change_to_the_past_reaches_the_old_rows(north, run, archive, tmp_path, change):
    store, listed = north.site.store, tmp_path / "reads.csv"
    if change == "name":
        assign(north.site, [Wish("AA", "AA", NOON_S + 1500)])
    elif change == "station":
        assign(north.site, [Wish("gate", "Market")])
    elif change == "content":
        with store.writing():
            store.db.execute(
                "UPDATE visits SET seq = ?, reads = 9 WHERE number = 0", (store.next_seq(),)
            )
    else:
        listed.write_text("tag,station,time\nAA,Mill,2026-01-01T00:00Z\n")
        run("import", north.path, listed)
    gather(archive, north)
    check(archive)


@pytest.mark.parametrize("name", ["visits/*", "heartbeats.parquet", "subjects.parquet"])
def test_a_damaged_edition_is_not_built_on(north, archive, name):
    next(archive.glob(name)).write_bytes(b"PAR1")
    gather(archive, north)
    check(archive)


def test_files_that_were_put_back_from_a_copy_are_not_built_on(north, archive, tmp_path):
    shutil.copytree(archive, tmp_path / "copy", ignore=shutil.ignore_patterns("ledger.db"))
    gather(archive, north)
    shutil.copytree(tmp_path / "copy", archive, dirs_exist_ok=True)
    north.hear()
    gather(archive, north)
    assert len(rows(archive, "visits")) == 3
