import pytest

from edge_agent.ingest import timekeeper
from edge_agent.site import Site
from edge_agent.site.timesetting import set_time
from edge_agent.store.clocks import read_dating
from edge_agent.store.doubts import doubtful_visits
from edge_agent.store.source import open_site
from edge_agent.store.status import Now
from firmware.wire.records import TimeMark
from tests.edge_agent.gateway.bench import NOON_S, Gateway, ManualClock, at, fix, rows_of

HOUR_S, DAY_S = 3600, 86400


@pytest.fixture
def offline(site):
    return Gateway(site, ManualClock(NOON_S - 3700, source=None))


def test_a_read_is_dated_once_the_time_is_learnt(offline, run):
    reader = offline.add("gate", "reader")
    offline.wait(100)
    assert offline.send(reader, [reader.visit("A1")]).time_s == 0
    assert offline.visits() == []
    assert "Left out 1 visits" in open_site(offline.path).notes[0]
    assert "NOT KNOWN" in offline.status().notes[0]

    offline.wait(3600)
    set_time(offline.site.store, offline.clock, NOON_S)
    assert offline.visits() == [("A1", "gate", NOON_S - HOUR_S, NOON_S - HOUR_S)]
    assert offline.send(reader).time_s == NOON_S
    offline.wait(5)
    offline.send(reader, [reader.visit("A2")])
    (row,) = rows_of(run("time", "list", offline.path, "--format", "json"))
    assert (row["enter"], row["dating"]) == ("2026-06-20T11:00:00Z", "reconstructed")
    assert "reconstructed" in run("observations", offline.path).stderr


def test_a_run_that_never_learns_the_time_gets_bounds_and_no_date(gateway):
    reader = gateway.add("gate", "reader")
    gateway.wait(1000)
    gateway.send(reader, [reader.heartbeat(1000, 1)])
    unsent = []
    for tag in ("A1", "A2"):
        gateway.wait(500)
        reader.reboot()
        gateway.wait(100)
        unsent.append(reader.visit(tag))
    gateway.wait(200)
    reader.reboot()
    gateway.send(reader, unsent)

    assert gateway.visits() == []
    rows = list(doubtful_visits(gateway.site.store))
    assert [(row["dating"], row["enter"]) for row in rows] == [("bounded", None)] * 2
    bounds = [[row[end].timestamp() - NOON_S for end in ("earliest", "latest")] for row in rows]
    assert bounds == [pytest.approx([1100, 2300], abs=10), pytest.approx([1200, 2400], abs=10)]


def test_a_tracker_tells_the_gateway_the_time_and_so_dates_a_reader(offline):
    reader, collar = offline.add("gate", "reader"), offline.add("collar", "tracker")
    offline.send(reader, [reader.visit("A1")])
    offline.wait(3700)
    offline.send(collar, [TimeMark(collar.run, collar.clock_s, NOON_S)])
    offline.wait(10)
    assert offline.send(reader).time_s == NOON_S + 10
    assert offline.visits() == [("A1", "gate", NOON_S - 3700, NOON_S - 3700)]


def test_a_reader_that_stays_up_carries_the_time_across_gateway_restarts(offline):
    steady, brief = offline.add("steady", "reader"), offline.add("brief", "reader")
    offline.send(steady)
    offline.send(brief, [brief.visit("A1")])
    for is_told in (False, True, False):
        offline.wait(DAY_S)
        offline.clock.reboot()
        offline.restart()
        offline.send(steady)
        if is_told:
            set_time(offline.site.store, offline.clock, offline.clock.now_s)
    offline.wait(10)
    assert offline.send(steady).time_s == offline.clock.now_s
    assert offline.visits() == [("A1", "brief", NOON_S - 3700, NOON_S - 3700)]


@pytest.mark.parametrize("source", [None, "rtc"])
@pytest.mark.parametrize("mistake_s", [-HOUR_S, 365 * DAY_S])
def test_the_operator_corrects_a_mistake_or_a_wrong_rtc(site, source, mistake_s):
    gateway = Gateway(site, ManualClock(source=source))
    reader = gateway.add("gate", "reader")
    gateway.send(reader, [reader.visit("A1")])
    set_time(site.store, gateway.clock, NOON_S + 3 * HOUR_S)
    gateway.wait(60)
    set_time(site.store, gateway.clock, NOON_S + 60 + mistake_s)
    gateway.wait(10 * DAY_S)
    assert gateway.send(reader).time_s == gateway.clock.now_s + mistake_s
    assert gateway.visits()[0][2] == NOON_S + mistake_s


def test_a_drifting_clock_is_followed_with_few_anchors(gateway):
    reader = gateway.add("gate", "reader")
    reader._now = lambda: NOON_S + (gateway.clock.now_s - NOON_S) * 1.0002
    for n in range(500):
        gateway.send(reader, [reader.visit(f"{n:03}")])
        gateway.wait(600)
    errors_s = [visit[2] - NOON_S - 600 * n for n, visit in enumerate(gateway.visits())]
    assert len(errors_s) == 500
    assert max(map(abs, errors_s)) <= 2
    assert gateway.site.store.value("SELECT count(*) FROM anchors") < 70


def test_time_when_a_reader_was_deaf_or_down_is_unobserved(gateway):
    reader = gateway.add("r1", "reader", target="North")

    def work(hours, reads):
        for _ in range(6 * hours):
            gateway.wait(600)
            gateway.send(reader, [reader.heartbeat(600, reads)])

    work(5, reads=17)
    work(3, reads=0)
    work(2, reads=17)
    gateway.wait(4 * HOUR_S)
    reader.reboot()
    work(1, reads=17)
    listening = open_site(gateway.path).stations["North"].listening
    hours = [tuple((end_s - NOON_S) / HOUR_S for end_s in span) for span in listening]
    assert hours == [(0, 5), (8, 10), (14, 15)]
    assert gateway.site.store.value("SELECT count(*) FROM watches") == 4


def test_time_set_and_status(site, run):
    assert run("status", site.path).output.startswith("The time is NOT KNOWN")
    assert "time of day" in run("time", "set", site.path, "2026-06-10", exit_code=2).output
    assert "year" in run("time", "set", site.path, "2006-06-10T10:00", exit_code=2).output
    run("time", "set", site.path, "2026-06-10T14:30+02:00")
    assert run("status", site.path).output.startswith("The time is 2026-06-10T12:3")


def test_readers_that_restart_do_not_have_the_dates_worked_out_each_time(offline, monkeypatch):
    reader = offline.add("gate", "reader")
    set_time(offline.site.store, offline.clock, offline.clock.now_s)
    offline.send(reader)
    readings = []
    monkeypatch.setattr(timekeeper, "read_dating", lambda s: readings.append(s) or read_dating(s))
    for _ in range(35):
        offline.wait(20)
        reader.reboot()
        assert offline.send(reader).time_s == offline.clock.now_s
    assert len(readings) == 1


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
