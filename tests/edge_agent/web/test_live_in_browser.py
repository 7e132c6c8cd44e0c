"""The live page in a real browser, served by a real agent with real MicroPython for a reader."""

import re
import time

import pytest

from edge_agent.alerts.listing import list_alerts
from edge_agent.clock import machine_clock
from edge_agent.results.rounds import mine_round
from edge_agent.site import Site
from edge_agent.site.assigning import Wish, assign, assignment_table
from edge_agent.site.devices import NewDevice, add_devices
from edge_agent.web.live.access import PASSWORD_FILE, make_password
from tests.browser import DESK, PHONE
from tests.chips import pass_by
from tests.edge_agent.gateway.bench import Gateway, fix, new_sender
from tests.edge_agent.web.samples import HOSTILE, START_S, write_rides
from tests.rig import answers, wait_for

TAG = "AB" * 16
EAGER = [
    "link=usb",
    "send_s=0",
    "flush_s=0",
    "retry_s=1",
    "poll_s=1",
    "visit_gap_s=1",
    "tag_prefixes=AB",
]


@pytest.fixture
def serving(start):
    """Start `trackway serve` on a folder, and give its address."""
    return lambda path: url_of(start("serve", path, "--listen=127.0.0.1:0"))


def url_of(process):
    return f"http://127.0.0.1:{process.page_port()}/"


@pytest.fixture
def town(run, start_agent, new_chip, tmp_path):
    """A site that knows the habits of other bikes, its reader at Church, and its agent."""
    path, chip = tmp_path / "town", new_chip(blank=True)
    links = {"ports": [chip.console.path], "trust_clock": "always", "page": "127.0.0.1:0"}
    Site.create(path, **links).close()
    run("import", path, write_rides(tmp_path / "rides.csv", "ab", ("Church", "Mill", "Quay")))
    position = "--lat", 52.01234, "--lon", 5.04321
    run("device", "add", path, "Church", *position, *(f"--set={each}" for each in EAGER))
    run("assign", path, TAG, HOSTILE)
    chip.power_on()
    run("device", "install", path, "Church", chip.console.path)
    with Site(path) as site:
        mine_round(site)  # which the agent would only start after a minute
    make_password(path / PASSWORD_FILE)
    return path, chip, start_agent(path)


def test_the_two_in_the_morning_job(browser, town):
    path, chip, agent = town
    url = url_of(agent)
    pass_by(chip, TAG)
    browser.open(url, PHONE)
    browser.type("#password", (path / PASSWORD_FILE).read_text().strip())
    browser.click("Sign in")
    browser.wait_for("1 fine")

    browser.type("#search", "onerr")
    browser.click(HOSTILE, "#matches button")
    browser.wait_for("Last heard at Church")
    assert re.search(r"Where it may go next\s+Mill\s+usually 3 min away\s+100%", browser.text())
    assert (
        browser.run("return document.querySelector('.danger').getBoundingClientRect().bottom")
        < PHONE[1]
    )
    browser.click("Mark stolen")
    browser.wait_for(f"{HOSTILE} is marked stolen")

    browser.click(HOSTILE, "#chosen button")
    browser.until(
        lambda: pass_by(chip, TAG) or f"Find {HOSTILE}" in browser.text()
    )  # with no reload
    browser.click("Acknowledge")
    browser.wait_for("acknowledged")
    with Site(path, read_only=True) as site:
        (alert,) = list_alerts(site)
    assert (alert["kind"], alert["subject"], alert["station"]) == ("stolen", HOSTILE, "Church")
    assert alert["acknowledged_by"] == "the page at 127.0.0.1"

    browser.click("Routes", "#tabs button")
    browser.click("Church → Mill → Quay", "#panel section:nth-of-type(2) button")
    browser.wait_for("visits")
    assert browser.all("img") == []
    assert f"{url}api/status" in browser.requests
    assert (browser.errors, browser.requests_outside(url)) == ([], [])

    agent.kill()
    wait_for(lambda: not answers(agent.page_port()))
    browser.wait_for("The gateway does not answer", "#problem")


def test_a_collar_is_assigned_and_the_clock_is_set(browser, serving, tmp_path):
    with Site.create(tmp_path / "herd", "wildlife", trust_clock="never") as site:
        add_devices(site, [NewDevice("collar-1", "tracker")])
        browser.open(serving(site.path), PHONE)
        browser.wait_for("Gateway down")
        browser.click("Set its clock from this device")
        browser.wait_for("UTC", "#summary")
        browser.until(lambda: "does not know the time" not in browser.text())
        browser.click("collar-1")
        browser.type("[name=subject]", "Cilla")
        browser.click("Assign")
        browser.until(lambda: len(assignment_table(site.store)))
        (assignment,) = assignment_table(site.store)
    assert assignment["target"] == "Cilla"
    assert 0 <= time.time() - assignment["from"].timestamp() < 600
    browser.wait_for("collar-1 · Cilla")
    assert browser.errors == []


def test_the_map_finds_the_first_collars_and_shows_them_all(browser, serving, site):
    browser.open(serving(site.path), DESK)
    browser.wait_for("Nothing has a position yet", "#tools")
    gateway = Gateway(site, machine_clock("always"))
    for name, lat_e5 in (("north", 5_300_000), ("south", 5_200_000)):
        collar = new_sender(site, name, "tracker", time.time, target=f"{name} goose")
        gateway.send(collar, [fix(int(time.time()), lat_e5)])
    gateway.ingest.flush()

    def geese_in_view():
        return browser.text(".leaflet-marker-pane").count("goose")

    browser.until(geese_in_view)
    assert browser.all(".leaflet-control-scale")[0].is_displayed()
    browser.until(lambda: browser.click(selector=".leaflet-control-zoom-in") or geese_in_view() < 2)
    browser.until(lambda: browser.click("Show all") or geese_in_view() == 2)
    assert browser.errors == []


def test_tabs_opened_while_it_mines_ask_only_once(run, browser, serving, site, tmp_path):
    run("import", site.path, write_rides(tmp_path / "rides.csv", "ab"))
    browser.open(serving(site.path), DESK)
    browser.wait_for("Gateway down")
    browser.run('for (const at of [1, 2, 3]) document.querySelectorAll("#tabs button")[at].click()')
    browser.wait_for("A → B → C")
    assert sum("/api/findings" in url for url in browser.requests) == 1


def test_a_city_of_200_stations_and_10000_tags(run, browser, serving, site, tmp_path):
    spots = {f"rack-{n}": (52 + n // 20 / 300, 5 + n % 20 / 200) for n in range(200)}
    add_devices(site, [NewDevice(name, "reader", lat=y, lon=x) for name, (y, x) in spots.items()])
    assign(site, [Wish(f"AB{n:030X}", f"bike-{n}") for n in range(10_000)])
    reads = [
        f"AB{n:030X},rack-{(n + stop) % 200},{START_S + n + 200 * stop}\n"
        for n in range(10_000)
        for stop in range(5)
    ]
    (tmp_path / "reads.csv").write_text("tag,station,time\n" + "".join(reads))
    run("import", site.path, tmp_path / "reads.csv")
    browser.open(serving(site.path), DESK)
    browser.wait_for("200 gateway down")
    browser.click("Routes", "#tabs button")
    browser.wait_for("200 trips")
    browser.type("#search", "bike-9876")
    browser.click("bike-9876", "#matches button")
    browser.wait_for("rack-76 \N{EN DASH} rack-77")
    assert len(browser.all("*")) < 2000
    assert browser.errors == []
