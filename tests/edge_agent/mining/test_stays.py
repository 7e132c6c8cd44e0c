import json
from dataclasses import replace

import numpy as np
import pytest

from edge_agent.dataset import Dataset
from edge_agent.observations import Fixes, Station
from tests.edge_agent.mining.lingering import P, Q, displaced, mine, standing, tracks, wandering
from tests.edge_agent.mining.passages import MONDAY_S, heard
from tests.edge_agent.mining.walks import opened, thinned
from tests.oracles import stays as oracle


def minutes(table):
    start, end = ((table.arrays[name] - MONDAY_S) / 60 for name in ("start", "end"))
    return list(zip(start.tolist(), end.tolist(), strict=True))


def stays_of_20_min(fixes, **options):
    return mine("stays", fixes, radius="100m", min_duration="20min", **options)


@pytest.mark.parametrize("seed", range(40))
def test_stays_match_the_definition(seed):
    fixes, limits = (
        wandering(seed),
        {"radius": 100, "min_duration": seed % 3 * 200, "max_gap": 4000},
    )
    table = mine("stays", fixes, keep_spikes=True, **limits)
    found = np.column_stack([table.arrays[name] for name in table.names[1:]])
    expected = np.reshape(oracle.stays(fixes, *limits.values()), (-1, 7))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


CASES = {
    "the data ends": (standing(P, 0, 40), [(0, 40)]),
    "it ends at its last member": (standing(P, 0, 25) + standing(Q, 38), [(0, 25)]),
    "the way out does not count": (standing(P, 0, 10) + standing(Q, 22), []),
    "a silence after it": (standing(P, 0, 40) + standing(Q, 600), [(0, 40)]),
    "a silence within it": (standing(P, 0, 10) + standing(P, 600), [(0, 600)]),
    "two fixes days apart": (standing(P, 0) + standing(P, 3 * 1440), []),
    "one after another": (standing(P, 0, 30) + standing(Q, 35, 65), [(0, 30), (35, 65)]),
    "a spike": (standing(P, 0, 25) + standing(Q, 30) + standing(P, 35, 60), [(0, 60)]),
    "hourly fixes": (standing(P, 0, 480, 60) + standing(Q, 540), [(0, 480)]),
    "unsorted and doubled": (standing(P, 0, 40)[::-1] * 2, [(0, 40)]),
    "one fix": (standing(P, 0), []),
    "no fixes": ([], []),
}


@pytest.mark.parametrize("case", CASES)
def test_where_stays_begin_and_end(case):
    fixes, expected = CASES[case]
    assert minutes(stays_of_20_min(fixes)) == expected


def test_a_stay_counts_its_fixes_and_its_silence_and_knows_if_it_goes_on():
    table = stays_of_20_min(CASES["one after another"][0])
    assert (table["fixes"], table["ongoing"]) == ([7, 7], [False, True])
    assert stays_of_20_min(CASES["a silence within it"][0])["longest_gap_s"] == [590 * 60]


def test_a_kept_spike_cuts_a_stay():
    assert minutes(stays_of_20_min(CASES["a spike"][0], keep_spikes=True)) == [(0, 25), (35, 60)]


def test_a_stay_on_the_antimeridian_is_centred_there():
    fixes = [(300 * at, 10, 179.9999 * (-1) ** at) for at in range(10)]
    (stay,) = stays_of_20_min(fixes)
    assert abs(stay["lon"]) == pytest.approx(180)


def test_a_messy_file_gives_the_stays_of_the_clean_one(run, tmp_path):
    rows = [f"a,2026-06-01T00:{minute:02}:00Z,52,5\n" for minute in range(0, 45, 5)]
    messy = [*rows[::-1], rows[3], "a,2026-06-01T00:07:00Z,,\n"]
    results = []
    for lines in (rows, messy, rows[:1], []):
        (tmp_path / "a.csv").write_text("subject,time,lat,lon\n" + "".join(lines))
        results.append(run("stays", tmp_path / "a.csv", "--format", "json"))
    clean, *others = (json.loads(result.stdout) for result in results)
    assert [stay["end"] for stay in clean] == ["2026-06-01T00:40:00Z"]
    assert others == [clean, [], []]
    assert "11 rows" in results[1].stderr
    assert "--min-duration" in results[2].stderr


def test_defaults_grow_for_coarse_and_noisy_fixes_and_are_printed():
    random = np.random.default_rng(0)
    lat, lon = displaced(P, *random.normal(0, 200, (2, 30)))
    daily = tracks(a=list(zip(np.arange(30) * 86400, lat, lon, strict=True)), accuracy_m=500)
    table = mine("stays", daily)
    assert table["fixes"] == [30]
    assert table.notes == ("Used --max-gap 3d, --min-duration 36h, --radius 1.5km.",)
    assert not len(mine("stays", daily, radius="10m"))


def test_subjects_with_limits_of_their_own_have_the_same_stays_together_as_alone():
    each = [
        tracks(accuracy_m=accuracy_m, **{f"s{seed}": wandering(seed)[:: 1 + seed % 3]})
        for seed, accuracy_m in enumerate([5, 60, np.nan, 200, 40, 5])
    ]
    together = mine("stays", Fixes.merge(each))
    assert list(together) == [row for alone in each for row in mine("stays", alone)]
    assert len(set(together["subject"])) == 6
    assert any(note.startswith("Lone fixes") for note in together.notes)


def test_for_readers_a_stay_is_a_long_visit():
    rows = [("a", "X", at) for at in range(0, 601, 60)] + [
        ("a", "Y", 900, 960),
        ("a", "Z", 2e3, 3e3),
    ]
    table = mine("stays", heard(rows, X=P))
    assert table["station"] == ["X", "Z"]
    assert (table["lat"], table["fixes"], table["ongoing"]) == ([52, None], [11, 1], [False, True])


def test_a_last_visit_is_over_once_the_reader_has_listened_in_vain():
    listening = {"X": Station(listening=((MONDAY_S, MONDAY_S + 9000),))}
    data = heard([("gone", "X", 0, 600), ("here", "X", 0, 8900)])
    assert mine("stays", replace(data, stations=listening))["ongoing"] == [False, True]


@pytest.mark.parametrize("method", ["stays", "places"])
def test_mixed_input_gives_one_answer_however_it_is_batched(method):
    visits = heard([(name, "X", day * 86400, day * 86400 + 900) for name in "bd" for day in (0, 1)])
    fixes = tracks(**{name: wandering(seed) for seed, name in enumerate("abc")})
    data = Dataset.of(replace(visits, fixes=fixes))
    options = {"min_stays": 1} if method == "places" else {}
    whole, batched = (mine(method, replace(data, batch_rows=n), **options) for n in (10**6, 1))
    assert set(whole["subject"]) == set("abcd")
    assert (list(whole), whole.notes) == (list(batched), batched.notes)


@pytest.fixture(scope="module")
def geolife(real_data):
    return opened(real_data / "geolife/Data/000").load().fixes


def test_geolife_has_its_known_stays(geolife):
    assert len(mine("stays", geolife, keep_spikes=True)) == 812
    assert len(mine("stays", geolife, keep_spikes=True, radius=200, min_duration=1200)) == 480


def test_a_thinned_track_has_stays_over_the_same_time(geolife):
    few = thinned(geolife)
    tables = mine("stays", geolife), mine("stays", few)
    probes_s = np.arange(few.time_s[0], few.time_s[-1], 20)
    a, b = (
        np.searchsorted(each.arrays["start"], probes_s)
        > np.searchsorted(each.arrays["end"], probes_s)
        for each in tables
    )
    assert len(few) < 0.3 * len(geolife)
    assert (a & b).sum() / (a | b).sum() > 0.9
    assert "Used --max-gap 24h, --min-duration 5min, --radius 100m." in tables[1].notes


@pytest.mark.parametrize(
    "path",
    ["kruger-buffalo/buffalo.csv", "bar-headed-goose-argos/geese.csv", "barnacle-geese-greenland"],
)
def test_defaults_find_stays_and_places_for_every_collared_animal(real_data, path):
    data = opened(real_data / path)
    stays = mine("stays", data)
    assert set(stays["subject"]) == {name for name, size in data.sizes().items() if size > 10}
    assert len(stays) < data.sizes().total() / 6
    assert len(mine("places", data)) >= len(data.sizes())
