"""What goes into a report. How it looks in a browser is in test_report_in_browser."""

import json
import shlex

import numpy as np
import pyogrio
import pytest

from edge_agent.geo import distance_m
from edge_agent.observations import Fixes
from edge_agent.web.findings.diagram import lay_out
from edge_agent.web.findings.traces import thinned
from tests.edge_agent.web.samples import embedded_in, write_fixes, write_mbtiles, write_rides


@pytest.fixture
def rides(tmp_path):
    return write_rides(tmp_path / "my rides.csv", ["ann", "bob"], ("Church", "Mill", "Quay"))


@pytest.fixture
def report(run, tmp_path):
    def report(*words):
        run("report", *words, "-o", tmp_path / "report.html")
        return embedded_in(tmp_path / "report.html")

    return report


def test_each_command_in_it_repeats_its_result(run, report, rides, monkeypatch):
    monkeypatch.chdir(rides.parent)
    options = "--set", "min-stays=2", "--set", "routes.directed=True", "--from", "2026-06-02"
    results = report(rides, *options)["findings"]["results"]
    assert "--directed" in results["routes"]["command"]
    assert "--directed" not in results["graph"]["command"]
    assert results["routes"]["rows"][0]["trips"] == 5
    for result in results.values():
        if not result["refusal"]:
            again = run(*shlex.split(result["command"])[1:], "--format", "json").stdout
            rows = [{k: v for k, v in row.items() if k != "shape"} for row in result["rows"]]
            assert json.loads(again) == rows, result["command"]


def test_a_method_that_does_not_suit_or_is_skipped_says_so(report, rides):
    results = report(rides, "--skip", "groups")["findings"]["results"]
    assert "need GPS fixes" in results["ranges"]["refusal"]
    assert "--landmarks" in results["rules"]["refusal"]
    assert "--skip groups" in results["groups"]["refusal"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--set", "radios=5m"], "Did you mean radius?"),
        (["--set", "radius=soon"], "is not a length"),
        (["--set", "radius"], "SETTING=VALUE"),
        (["--tiles", "nowhere.mbtiles"], "cannot be read as MBTiles"),
    ],
)
def test_bad_options_are_refused(run, rides, tmp_path, words, said):
    assert said in run("report", rides, "-o", tmp_path / "r.html", *words, exit_code=2).output


def test_it_does_not_overwrite_its_input(run, rides):
    assert "would overwrite" in run("report", rides, "-o", rides, exit_code=2).output


def test_a_coarsened_report_holds_no_name_or_position(run, rides, tmp_path):
    point = {"type": "Point", "coordinates": [5.04321, 52.01234]}
    landmarks = tmp_path / "marks.geojson"
    feature = {"type": "Feature", "properties": {"category": "eyrie"}, "geometry": point}
    landmarks.write_text(json.dumps(feature))
    nest = write_fixes(tmp_path / "n.csv", [("owl", 600 * n, 52.01234, 5.04321) for n in range(50)])
    secrets = ["Church", "Quay", "eyrie", "52.0123", "5.0432", "5201234", "504321"]

    def found(*words):
        run("report", rides, nest, "--landmarks", landmarks, "-o", tmp_path / "r.html", *words)
        return [each for each in secrets if each in (tmp_path / "r.html").read_text("utf-8")]

    assert found() == secrets
    assert found("--coarsen", "5km") == []


def test_it_names_its_files_and_not_their_folders(run, tmp_path):
    for year in ("2025", "2026"):
        (tmp_path / year).mkdir()
        with write_rides(tmp_path / year / "rides.csv", [year]).open("a") as file:
            file.write("ann,A,never,52,5\n")
    (tmp_path / "events.csv").write_text("event,predicate\n1,is(stay)\n")
    inputs = tmp_path / "2025" / "rides.csv", tmp_path / "2026"
    run("report", *inputs, "--set", f"events={tmp_path / 'events.csv'}", "-o", tmp_path / "r.html")
    assert tmp_path.name not in (tmp_path / "r.html").read_text("utf-8")
    found = embedded_in(tmp_path / "r.html")["findings"]
    assert found["results"]["stays"]["command"] == "trackway stays rides.csv 2026"
    assert "--events events.csv" in found["results"]["rules"]["command"]
    assert "Rejected 2026/rides.csv, line" in " ".join(found["notes"])


def test_files_of_one_name_keep_the_folders_that_tell_them_apart(report, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    inputs = [write_rides(tmp_path / name / "rides.csv", [name]) for name in "ab"]
    assert report(*inputs)["observations_command"].endswith(" a/rides.csv b/rides.csv")


def test_tiles_of_somewhere_else_are_remarked_on(run, rides, tmp_path):
    write_mbtiles(tiles := tmp_path / "map.mbtiles", [(10, 100, 100)])
    said = run("report", rides, "--tiles", tiles, "-o", tmp_path / "r.html").stderr
    assert "has no background" in said


def test_only_the_tiles_round_the_data_are_embedded(report, rides, tmp_path):
    # At zoom 10 the stations are in column 526 and row 338 from the north.
    write_mbtiles(tmp_path / "map.mbtiles", [(10, 526, 1023 - 338), (10, 100, 100)])
    assert list(report(rides, "--tiles", tmp_path / "map.mbtiles")["tiles"]["images"]) == [
        "10/526/338"
    ]


def test_vector_tiles_are_refused(run, rides, tmp_path):
    write_mbtiles(tiles := tmp_path / "map.mbtiles", [(0, 0, 0)], kind="pbf")
    refused = run("report", rides, "--tiles", tiles, "-o", tmp_path / "r.html", exit_code=2)
    assert "no raster tiles" in refused.output


def test_a_geopackage_gets_a_layer_for_each_result(run, rides, tmp_path):
    said = run("report", rides, "-o", tmp_path / "all.gpkg").stderr
    assert "No layer ranges" in said
    assert pyogrio.read_info(tmp_path / "all.gpkg", layer="stays")["features"] == 12
    layers = set(pyogrio.list_layers(tmp_path / "all.gpkg")[:, 0])
    assert {"visits", "stations", "places", "graph", "routes"} < layers
    assert "fixes" not in layers


@pytest.mark.parametrize("most", [2, 500, 5000])
def test_thinning_fits_its_budget_and_keeps_the_shape(most):
    steps = np.random.default_rng(0).normal(0, 2e-5, (2, 20_000))
    lat, lon = steps.cumsum(axis=1) + np.array([[50], [8]])
    kept = thinned(Fixes.build(["a"], 0, np.arange(20_000), lat, lon), most)
    assert most / 2 < len(kept) <= most
    assert (kept[0], kept[-1]) == (0, 19_999)
    before = kept[np.searchsorted(kept, np.arange(20_000), "right") - 1]
    assert distance_m(lat, lon, lat[before], lon[before]).max() < 4000 / most**0.5


def test_a_diagram_keeps_a_chain_in_order_and_loose_stations_apart():
    chain = list("dbeac")
    spots = lay_out([*"abcde", "x", "y"], [(a, b, 9) for a, b in zip(chain, "beac", strict=False)])
    at = dict(zip("abcdexy", spots, strict=True))
    from_end = [np.hypot(*(at[name] - at["d"])) for name in chain]
    assert from_end == sorted(from_end)
    assert min(np.hypot(*(a - b)) for n, a in enumerate(spots) for b in spots[:n]) > 0.2
