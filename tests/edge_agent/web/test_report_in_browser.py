"""Reports opened from disk in a real browser."""

import json

import pytest

from edge_agent.units import parse_length_m
from tests.browser import DESK, PHONE
from tests.edge_agent.web.samples import HOSTILE, write_fixes, write_mbtiles, write_rides

TABS = ["Places", "Routes", "Ranges", "Groups", "Rules", "Data", "Overview"]
SET_DATE = """const field = document.getElementById(arguments[0]);
    field.value = arguments[1];
    field.dispatchEvent(new Event("change"))"""
SPOT_OF_CAPTION = """const caption = [...document.querySelectorAll(".caption")]
        .find((each) => each.textContent === arguments[0]);
    const [{ x, y }, { marginLeft, marginTop }] = [caption.getBoundingClientRect(), caption.style];
    return [x - parseFloat(marginLeft), y - parseFloat(marginTop)]"""
PAINTED = """const canvas = document.querySelector(".leaflet-overlay-pane canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Uint32Array(data.buffer).filter(Boolean).length"""


@pytest.fixture
def opened(run, browser, tmp_path):
    def opened(*words, size=DESK):
        run("report", *words, "-o", tmp_path / "report.html")
        browser.open((tmp_path / "report.html").as_uri(), size)
        return browser

    yield opened
    assert browser.errors == []
    assert browser.requests_outside((tmp_path / "report.html").as_uri()) == []


def tour(browser):
    """Open every tab and the first finding of each of its lists. Returns all that they said."""
    said, firsts = "", "#panel .list > button.item:first-child"
    for tab in TABS:
        browser.click(tab, "#tabs button")
        said += browser.text()
        for at in range(len(browser.all(firsts)) if tab != "Overview" else 0):
            browser.all(firsts)[at].click()
            assert browser.errors == []
            said += browser.text()
            browser.click("Back")
    assert browser.run("return document.documentElement.scrollWidth <= innerWidth")
    return said


def scale_m(browser):
    return parse_length_m(browser.text(".leaflet-control-scale").replace(" ", ""))


@pytest.mark.parametrize(
    ("world", "words"),
    [("bikes", ["Busiest steps", "When a", "Its week"]), ("geese", ["95% range", "Its week"])],
)
def test_the_demo_reports(run, browser, tmp_path, world, words):
    run("demo", world, "--out", tmp_path)
    url = (tmp_path / "report.html").as_uri()
    for size in (DESK, PHONE):
        browser.open(url, size)
        browser.until(lambda: browser.run(PAINTED) > 1000)
        assert scale_m(browser) >= 100
        assert "Tracks" in browser.text("#legend")
        said = tour(browser)
        assert [each for each in [*words, "Time together"] if each not in said] == []
        assert (browser.errors, browser.requests_outside(url)) == ([], [])


def test_the_browser_notices_what_the_policy_blocks(opened, tmp_path):
    browser = opened(write_rides(tmp_path / "rides.csv", ["ann"]))
    browser.run("document.body.append(html('script', {}, 'document.title = 1'))")
    browser.until(lambda: browser.errors)
    assert "Content-Security-Policy" in browser.errors.pop()
    assert browser.driver.title == "rides.csv · Trackway"


def test_names_stay_text(opened, tmp_path):
    stations = (f"{HOSTILE}!", "</script><b>", "<!--<script>")
    rides = write_rides(tmp_path / "rides.csv", [HOSTILE, "bob"], stations)
    point = {"type": "Point", "coordinates": [5.044, 52.013]}
    marks = {"type": "Feature", "properties": {"category": f"{HOSTILE}?"}, "geometry": point}
    (tmp_path / "marks.json").write_text(json.dumps(marks))
    write_mbtiles(tmp_path / "map.mbtiles", [(13, 4210, 8191 - 2705)])
    files = "--landmarks", tmp_path / "marks.json", "--tiles", tmp_path / "map.mbtiles"
    browser = opened(rides, "--title", HOSTILE, *files)
    browser.type("#search", "onerror")
    browser.click(HOSTILE, "#matches button")
    assert HOSTILE in tour(browser)
    browser.click("Show all")
    browser.point_at(*browser.run(SPOT_OF_CAPTION, stations[0]))
    browser.wait_for(stations[0], ".leaflet-tooltip-pane")
    for where in ("h1", "#chosen", ".leaflet-marker-pane"):
        assert HOSTILE in browser.text(where), where
    assert browser.text(".credit") == f"© {HOSTILE}"
    assert browser.all("img:not(.leaflet-tile)") == []
    assert browser.all("img.leaflet-tile[src^='data:image/png']")


def test_a_choice_narrows_it_and_a_finding_leads_to_its_records(opened, tmp_path):
    rows = [
        (who, 86400 * day + 3600 * 15 + 60 * minute, 30 + day / 50, lon)
        for who, lon in (("ann", 120), ("bob", 120.1))
        for day in range(4)
        for minute in range(20 + day)
    ]
    fixes = write_fixes(tmp_path / "fixes.csv", rows)
    browser = opened(fixes, "--timezone", "Asia/Tokyo", size=PHONE)
    browser.click("Places", "#tabs button")
    assert len(browser.all("#panel button.item")) == 8
    browser.type("#search", "BO")
    browser.click("bob", "#matches button")
    browser.click("Dates")
    for field in ("from", "to"):  # 15:00 UTC on the 2nd is midnight on the 3rd in Tokyo
        browser.run(SET_DATE, field, "2026-06-03")
    (stay,) = browser.all("#panel button.item")
    stay.click()
    browser.wait_for("21 fixes")
    assert "2026-06-03 00:00:00\t30.02000, 120.10000" in browser.text()
    assert "--subject bob --from 2026-06-02T15:00:00Z" in browser.text()


def test_stations_without_coordinates_are_a_diagram(opened, tmp_path):
    browser = opened(write_rides(tmp_path / "gates.csv", ["ann"], placed=False))
    assert "A diagram" in browser.text("#legend")
    assert sorted(browser.text(".leaflet-marker-pane").split()) == ["A", "B", "C"]
    assert not browser.all(".leaflet-control-scale")[0].is_displayed()
    assert "A → B → C" in tour(browser)


def test_the_first_view_leaves_out_a_flight(opened, tmp_path):
    home = [("ann", 300 * n, 40 + n % 20 / 1e3, 116.3) for n in range(500)]
    away = [("ann", 300 * n, 31.2, 121.5 + n / 1e4) for n in range(600, 630)]
    browser = opened(write_fixes(tmp_path / "fixes.csv", home + away))
    assert scale_m(browser) <= 1000
    browser.click("Show all")
    assert scale_m(browser) >= 100_000


def test_the_antimeridian_cuts_nothing(opened, tmp_path):
    rows = [("seal", 3600 * n, -17, (359.9 + n / 200) % 360 - 180) for n in range(40)]
    assert scale_m(opened(write_fixes(tmp_path / "fixes.csv", rows))) <= 5000


def test_a_span_with_no_data_says_so(opened, tmp_path):
    browser = opened(write_rides(tmp_path / "rides.csv", ["ann"]), "--to", "2020-01-01")
    assert "no fixes or visits" in browser.text("#summary")
    assert "None found" in tour(browser)


def test_all_of_geolife_fits_in_five_megabytes(opened, real_data, tmp_path):
    browser = opened(real_data / "geolife")
    assert (tmp_path / "report.html").stat().st_size < 5e6
    assert "1,098,493" in browser.text()
    assert "Its week" in tour(browser)
