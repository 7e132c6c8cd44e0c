import random

import pytest

from edge_agent.dataset import Dataset
from edge_agent.history.facts import Assignment, Device
from edge_agent.site import Site
from edge_agent.site.assigning import Wish, assign, correct, remove
from edge_agent.site.devices import find_device, revoke
from edge_agent.store.database import FACT_TABLES
from edge_agent.store.source import open_site
from edge_agent.store.status import device_status
from tests.edge_agent.gateway.bench import NOON_S, at, fixes, rows_of

DAY_S = 86400


def listed(run, path):
    return rows_of(run("assign", path, "--format", "json"))


def test_a_collar_that_changed_animals_is_split_by_fix_time(gateway, run):
    collar = gateway.add("collar-7", "tracker")
    gateway.send(collar, fixes(6, at("2026-06-08T12:00"), DAY_S))
    days = {day: at(f"2026-06-{day:02}T12:00") for day in range(8, 14)}
    assert gateway.tracks() == {"collar-7": list(days.values())}

    run("assign", gateway.path, "collar-7", "F1")
    refusal = run("assign", gateway.path, "collar-7", "M2", "--from", "2026-06-12", exit_code=2)
    assert f"trackway assign {gateway.path} collar-7 --to 2026-06-12T00:00:00Z" in refusal.output
    run("assign", gateway.path, "collar-7", "--to", "2026-06-11")
    run("assign", gateway.path, "collar-7", "M2", "--from", "2026-06-12")
    assert gateway.tracks() == {"F1": [days[8], days[9], days[10]], "M2": [days[12], days[13]]}
    assert "outside the assignments" in open_site(gateway.path).notes[0]

    first, second = (row["id"] for row in listed(run, gateway.path))
    run("assign", gateway.path, "--correct", first, "--to", "2026-06-13", exit_code=2)
    run("assign", gateway.path, "--correct", second, "M3", "--from", "2026-06-11")
    run("assign", gateway.path, "--remove", first)
    assert gateway.tracks() == {"M3": [days[11], days[12], days[13]]}


def test_a_replaced_reader_keeps_its_stations_history(gateway, run):
    old = gateway.add("r1", "reader", target="North", lat=52.0, lon=5.0)
    new = gateway.add("r2", "reader")
    run("assign", gateway.path, "r1", "--to", "2026-06-20T13:00")
    run("assign", gateway.path, "r2", "North", "--from", "2026-06-20T13:00")
    run("assign", gateway.path, "e2ab", "bike")
    gateway.wait(7200)
    gateway.send(old, [old.visit("E2AB", 100, 4000), old.visit("E2AB", 5000)])
    gateway.send(new, [new.visit("E2AB", 50), new.visit("E2AB", 6000)])
    assert gateway.visits() == [
        ("bike", "North", NOON_S + 100, NOON_S + 3600),
        ("bike", "North", NOON_S + 6000, NOON_S + 6000),
    ]
    assert open_site(gateway.path).stations["North"].lat == 52


def test_a_later_report_of_a_parked_tag_supersedes_the_earlier(gateway):
    reader = gateway.add("gate", "reader")
    gateway.wait(2000)
    gateway.send(reader, [reader.visit("A1", 10, 1900)], first=1)
    gateway.send(reader, [reader.visit("A1", 10, 900, ongoing=1)], first=0)
    assert gateway.visits() == [("A1", "gate", NOON_S + 10, NOON_S + 1900)]


def test_batches_add_up_to_the_whole_and_ignore_what_arrives_meanwhile(gateway):
    reader, collar = gateway.add("gate", "reader"), gateway.add("collar", "tracker")
    assign(gateway.site, [Wish("T1", "b"), Wish("T2", "b"), Wish("collar", "a")])
    gateway.send(reader, [reader.visit(f"T{n % 4}", n) for n in range(40)])
    gateway.send(collar, fixes(30))
    data = Dataset((open_site(gateway.path),), {}, batch_rows=1)
    gateway.send(reader, [reader.visit("T1", 99)])
    gateway.send(collar, fixes(30, NOON_S))
    loaded = [batch.load().sizes() for batch in data.batches()]
    assert loaded == [{"T0": 10}, {"T3": 10}, {"a": 30}, {"b": 20}]


def test_a_table_loads_whole_or_not_at_all_and_corrects_when_loaded_again(gateway, run, tmp_path):
    gateway.add("r1", "reader")
    table = tmp_path / "tags.csv"
    table.write_text("Tag;Bike;From\n00123456;red;2026-01-01\n123456;blue;\n12E45678;green;\n")
    assert "3 added" in run("assign", gateway.path, "--file", table).output
    assert "3 as they were" in run("assign", gateway.path, "--file", table).output
    before = listed(run, gateway.path)
    assert [row["source"] for row in before] == ["00123456", "123456", "12E45678"]

    for rows, message in [
        ("tag,subject\nA1,new\n123456,other\n", "line 3"),
        ("tag,subject\nA1,new\nA1,newer\n", "do not overlap"),
        ("tag,subject,from,to\nA1,new,2026-02-01,2026-01-01\n", "begin before it ends"),
        ("reader,station\nr1,North\nr2,South\n", "no device 'r2'"),
        ("reader,station,lat,lon\nr1,North,95,5\n", "line 2"),
        ("a,b\n1,2\n", "headed"),
    ]:
        table.write_text(rows)
        assert message in run("assign", gateway.path, "--file", table, exit_code=2).output
        assert listed(run, gateway.path) == before

    run("assign", gateway.path, "-o", table)
    table.write_text(table.read_text().replace("2026-01-01", "2026-03-01"))
    assert "0 added, 1 corrected, 2 as" in run("assign", gateway.path, "--file", table).output


def test_movebank_reference_data(gateway, run, real_data):
    collar = gateway.add("5635", "tracker")
    gateway.send(collar, fixes(3, at("2019-05-08T12:00"), DAY_S))
    reference = real_data / "oystercatchers-assen" / "O_ASSEN-reference-data.csv"
    run("assign", gateway.path, "--file", reference)
    assert len(listed(run, gateway.path)) == 7
    assert gateway.tracks() == {"5515867": [at("2019-05-08T12:00"), at("2019-05-09T12:00")]}


@pytest.mark.parametrize(
    "words",
    ["A1", "A1 b c", "--to 2026-01-01", "A1 b --remove x", "A1 b --lat 1 --lon 2", "--remove x"],
)
def test_calls_that_make_no_sense_are_refused(site, run, words):
    run("assign", site.path, *words.split(), exit_code=2)
    assert listed(run, site.path) == []


def test_gateways_merge_their_facts_in_any_order_and_report_disputes(gateway, tmp_path):
    def facts_of(site):
        return [fact for kind in FACT_TABLES for fact in sorted(site.store.facts(kind))]

    here, collar = gateway.site, gateway.add("collar", "tracker")
    gateway.send(collar, fixes(3, at("2026-06-01"), 5 * DAY_S))
    wishes = [Wish("collar", "F1", to_s=at("2026-06-08")), Wish("A1", "x"), Wish("A2", "y")]
    with Site.create(tmp_path / "there", durable=False) as there:
        there.store.merge(here.store.facts(Device))
        _, first, second = assign(here, wishes)
        assign(there, [*wishes[1:], Wish("collar", "M2", from_s=at("2026-06-04"))])
        history = facts_of(here) + facts_of(there)
        correct(there, first.id, "z", None, None)
        remove(here, second.id)
        revoke(there, find_device(there, "collar"))
        history += facts_of(here) + facts_of(there)
        for seed, site in enumerate((here, there)):
            site.store.merge(random.Random(seed).sample(history, len(history)))
        assert facts_of(here) == facts_of(there)
    assert sorted(each.target for each in here.store.facts(Assignment)) == ["", "F1", "M2", "z"]
    assert find_device(here, "collar").revoked
    assert gateway.tracks() == {"F1": [at("2026-06-01")], "M2": [at("2026-06-11")]}
    assert "disagree" in device_status(here).notes[-1]
