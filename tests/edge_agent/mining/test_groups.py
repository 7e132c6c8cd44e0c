from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import import_module
from itertools import combinations
from multiprocessing import get_context

import numpy as np
import pytest

from edge_agent.dataset import Dataset
from edge_agent.errors import TrackwayError
from edge_agent.geo import distance_m
from edge_agent.mining.folding import folded_visits
from edge_agent.mining.groups import companions
from edge_agent.mining.groups.legs import Legs
from edge_agent.notes import Notes
from edge_agent.observations import Observations, Visits
from tests.edge_agent.mining.passages import MONDAY_S, dataset, heard, mine, rides
from tests.edge_agent.mining.walks import (
    DAY_S,
    HOME,
    HOUR_S,
    opened,
    seconds,
    track,
    tracked,
    wander,
)
from tests.oracles import groups as oracle


def rows(table):
    members = map(tuple, table["members"])
    return sorted(zip(table.arrays["start"], table.arrays["end"], members, strict=True))


def chained(table):
    return any("Used --chain" in note for note in table.notes)


def limit(monkeypatch, module, name, value):
    monkeypatch.setattr(import_module(f"edge_agent.mining.groups.{module}"), name, value)


def loose_flock(rng, origin):
    """Subjects on clocks of their own, that stray from a leader who rests and moves by turns."""
    minute_s = np.arange(0, 2 * DAY_S, 60)
    leader_m = np.repeat(wander(rng, minute_s[::720], 200), 720, axis=0)
    tracks = []
    for name in "ABCD":
        at = np.sort(rng.choice(len(minute_s), rng.integers(40, 140), replace=False))
        stray_m = wander(rng, minute_s[at], 1) + rng.normal(0, 60, (len(at), 2))
        tracks.append(track(name, minute_s[at], leader_m[at] + stray_m, origin))
    return tracks


def tracked_pairs(tracks, reach_m, within_s, max_break_s, min_duration_s):
    return {
        (*a.subjects, *b.subjects): oracle.episodes(
            oracle.instances_of_fixes(a, b, reach_m, within_s), max_break_s, min_duration_s
        )
        for a, b in combinations(tracks, 2)
    }


@pytest.mark.parametrize("anywhere", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_groups_from_fixes_match_the_definition(seed, anywhere):
    rng = np.random.default_rng(seed)
    tracks = loose_flock(rng, [HOME, (-10, 180), (89.99, 0)][seed % 3])
    reach_m, within_s, break_s = rng.uniform(200, 900), *rng.choice([600, 1800, 3600, 7200], 2)
    shortest_s = [0, 60, 1800, 7200][seed % 4]
    break_s += 2 * shortest_s  # or nothing would last
    bridges = {"max_gap": 2 * HOUR_S, "motion_variance": 30, "keep_spikes": True}
    pairs = tracked_pairs(tracks, reach_m, within_s, break_s, shortest_s)
    expected = oracle.groups(pairs, shortest_s, break_s)
    if not anywhere:
        stops = mine("stopovers", tracked(*tracks), min_duration=shortest_s, **bridges).arrays
        stopovers = list(zip(stops["subject"], stops["arrive"], stops["leave"], strict=True))
        expected = oracle.in_stopovers(expected, stopovers, shortest_s, break_s)
    found = mine(
        "groups",
        tracked(*tracks),
        distance=reach_m,
        within=within_s,
        max_break=break_s,
        min_duration=shortest_s,
        anywhere=anywhere,
        **bridges,
    )
    assert rows(found) == expected != []


@pytest.mark.parametrize("seed", range(12))
def test_subjects_that_often_cross_paths_match_the_definition(seed):
    """Their tracks have many legs, most of which are too far apart to be compared."""
    rng = np.random.default_rng(seed)
    tracks = []
    for name in "ABCD":
        time_s = np.cumsum(rng.integers(1, rng.choice([40, 120]), 400))
        phase = time_s[:, None] / rng.uniform(400, 1500, 2) + rng.uniform(0, 7, 2)
        tracks.append(track(name, time_s, 900 * np.sin(phase)))
    within_s, break_s, shortest_s = rng.choice([30, 900]), rng.choice([900, 1500]), seed % 3 * 300
    found = mine(
        "groups",
        tracked(*tracks),
        batch_rows=[100, 10_000][seed % 2],
        within=within_s,
        max_break=break_s,
        min_duration=shortest_s,
        anywhere=True,
    )
    pairs = tracked_pairs(tracks, 500, within_s, break_s, shortest_s)
    assert rows(found) == oracle.groups(pairs, shortest_s, break_s) != []


def random_visits(rng):
    enter_s = rng.integers(0, 300, 150) * 60
    dwell_s = rng.choice([0, 0, 60, 900], 150)
    tags, stations = rng.choice(list("ABCDE"), 150).tolist(), rng.choice(list("XY"), 150).tolist()
    return heard(zip(tags, stations, enter_s, enter_s + dwell_s, strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_groups_from_visits_match_the_definition(seed):
    batch = random_visits(np.random.default_rng(seed))
    visits = dict(folded_visits(batch, Notes()).by_subject())
    pairs = {
        (a, b): oracle.episodes(oracle.instances_of_visits(visits[a], visits[b], 60), 1800, 300)
        for a, b in combinations(visits, 2)
    }
    data = replace(Dataset.of(batch), batch_rows=[7, 40, 1000][seed % 3])
    assert rows(mine("groups", data)) == oracle.groups(pairs, 300, 1800) != []


def test_mixed_input_gives_the_same_in_any_batches():
    rng = np.random.default_rng(1)
    data = Dataset.of(tracked(*loose_flock(rng, HOME)), random_visits(rng))
    whole, cut = (mine("groups", replace(data, batch_rows=rows)) for rows in (10_000, 50))
    assert {row["station"] is None for row in whole} == {True, False}
    assert list(whole) == list(cut)
    assert whole.notes == cut.notes


@pytest.mark.parametrize("offset_s", [0, 1799, 3598, 3599, 16 * HOUR_S + 1, DAY_S - 1])
def test_companions_are_one_episode_wherever_the_clock_stands(offset_s):
    time_s = offset_s + np.arange(0, 8 * HOUR_S + 1, 300)
    xy_m = wander(np.random.default_rng(0), time_s, 1)
    data = tracked(track("A", time_s, xy_m), track("B", time_s + 2, xy_m + np.array([10, 0])))
    found = mine("groups", data)
    assert found["members"] == [["A", "B"]]
    assert seconds(found, "start") + seconds(found, "end") == [time_s[0] + 2, time_s[-1]]
    assert distance_m(found[0]["lat"], found[0]["lon"], *HOME) < 300


@pytest.mark.parametrize("names", ["AB", "BA"])
def test_a_slow_collar_lends_its_allowances_to_a_phone_just_within_reach(names):
    """The phone is on for ten minutes every 16 hours, always midway between two collar fixes."""
    collar_s = np.arange(40) * 4 * HOUR_S
    phone_s = (np.arange(2, 150, 16)[:, None] * HOUR_S + np.arange(0, 600, 10)).ravel()
    collar = track(names[0], collar_s, np.zeros((len(collar_s), 2)))
    phone = track(names[1], phone_s, np.tile([499, 0], (len(phone_s), 1)))
    pairs = tracked_pairs([collar, phone], 500, 4 * HOUR_S, 26 * HOUR_S, 6 * HOUR_S)
    found = mine("groups", tracked(collar, phone), anywhere=True)
    assert [row[:2] for row in rows(found)] == pairs[tuple(names)] != []


@pytest.mark.parametrize("within_s", [(10, 3000), (3000, 10)])
def test_legs_that_end_and_begin_within_the_longer_allowance_meet(within_s):
    early, late = (
        Legs.of(np.array([time_s]), np.ones((3, 1)), 0, own_s)
        for time_s, own_s in zip((0.0, 3000.0), within_s, strict=True)
    )
    for one, other in (early, late), (late, early):
        assert np.ravel(one.instances([other], chord=0)).tolist() == [0, 3000, 0]


def test_many_reads_and_a_few_are_one_meeting():
    often = [("A", "X", time_s) for time_s in range(0, 600, 3)]
    found = mine("groups", dataset(often + [("B", "X", each) for each in (10, 290, 580)], X=HOME))
    assert [(r["members"], r["station"], r["stations"], r["lat"]) for r in found] == [
        (["A", "B"], "X", 1, HOME[0])
    ]
    assert not mine("groups", dataset(often))


def test_two_bikes_that_ride_together_pass_many_stations_and_a_rack_is_one():
    together = rides("Ann", ["PQRST"]) + rides("Bob", ["PQRST"], first_s=8 * HOUR_S + 5)
    later = rides("Cy", ["PQRST"], first_s=8 * HOUR_S + 200)
    parked = [("Di", "P", 0, HOUR_S), ("Ed", "P", 600, 2 * HOUR_S)]
    found = mine("groups", dataset(together + later + parked))
    assert [(row["members"], row["station"], row["stations"]) for row in found] == [
        (["Di", "Ed"], "P", 1),
        (["Ann", "Bob"], "P", 5),
    ]


def test_a_crowd_at_the_rack_does_not_hide_the_pair_that_rode_there():
    riding = [row for name in ("Ann", "Bob") for row in rides(name, ["PQR"], first_s=0)]
    parked = [(name, "S", 1200, 8 * HOUR_S) for name in ("Ann", "Bob", "Cy")]
    found = mine("groups", dataset(riding + parked))
    assert [(row["size"], row["stations"]) for row in found] == [(2, 4), (3, 1)]


def collars(rng, names, path_m, hours, missed=0.05):
    """Hourly fixes near a path given by the minute, each on its own minute."""
    for name in names:
        minute = np.arange(hours) * 60 + rng.integers(60)
        minute = minute[rng.random(hours) > missed]
        yield track(name, minute * 60, path_m(name)[minute] + rng.normal(0, 50, (len(minute), 2)))


@pytest.mark.parametrize("anywhere", [False, True])
def test_a_herd_of_fifty_comes_out_whole(anywhere):
    rng = np.random.default_rng(0)
    path_m = wander(rng, np.arange(0, 30 * DAY_S, 60), 10)
    names = [f"cow{number:02}" for number in range(50)]
    found = mine("groups", tracked(*collars(rng, names, lambda _: path_m, 720)), anywhere=anywhere)
    assert {tuple(each) for each in found["members"]} == {tuple(names)}
    days = (found.arrays["end"] - found.arrays["start"]) / DAY_S
    assert days.max() > 29.5 if anywhere else days.sum() > 24


def test_a_herd_whose_collars_miss_one_fix_in_five_still_comes_out():
    rng = np.random.default_rng(0)
    path_m = wander(rng, np.arange(0, 30 * DAY_S, 60), 10)
    names = [f"cow{number:02}" for number in range(50)]
    found = mine("groups", tracked(*collars(rng, names, lambda _: path_m, 720, 0.2)), anywhere=True)
    whole = found.take(found.arrays["size"] == 50)
    assert (whole.arrays["end"] - whole.arrays["start"]).sum() > 28 * DAY_S
    assert not chained(found)


def test_a_rack_of_three_hundred_is_no_exponential_answer():
    spans_s = np.random.default_rng(0).normal([8, 17], [1, 1.5], (300, 2)) * HOUR_S
    found = mine("groups", dataset((f"bike{n}", "X", *span_s) for n, span_s in enumerate(spans_s)))
    assert max(found["size"]) == 300
    assert not chained(found)


def test_collars_that_fix_in_bursts_at_different_minutes_are_together():
    time_s = (np.arange(48)[:, None] * 2 * HOUR_S + np.arange(10)).ravel()
    xy_m = wander(np.random.default_rng(0), time_s, 1)
    found = mine("groups", tracked(track("A", time_s, xy_m), track("B", time_s + 2400, xy_m)))
    assert found["members"] == [["A", "B"]]


@pytest.mark.parametrize("seed", range(3))
def test_planted_flocks_are_found(seed):
    """Sixteen birds are dealt anew to six lakes every five days."""
    rng = np.random.default_rng(seed)
    names, minutes = np.array(list("ABCDEFGHIJKLMNOP")), 5 * 1440
    lake = rng.integers(6, size=(6, len(names)))
    lakes_m = rng.uniform(-150e3, 150e3, (6, 6, 1, 2))
    grazing_m = lakes_m + [[wander(rng, np.arange(minutes) * 60, 5) for _ in at] for at in lakes_m]
    paths = dict(
        zip(names, (np.concatenate(grazing_m[range(6), at]) for at in lake.T), strict=True)
    )
    found = mine("groups", tracked(*collars(rng, names.tolist(), paths.get, 720)))

    def hours(members, start_s, end_s):
        span = range(round(start_s / HOUR_S), round(end_s / HOUR_S))
        return {(tuple(members), hour) for hour in span}

    planted = set().union(
        *(
            hours(names[lake[turn] == at], turn * 5 * DAY_S, (turn + 1) * 5 * DAY_S)
            for turn, at in np.ndindex(6, 6)
            if (lake[turn] == at).sum() > 1
        )
    )
    # A pair that moves on together is rightly reported beside the two flocks that it joins.
    claimed = set().union(
        *map(hours, found["members"], seconds(found, "start"), seconds(found, "end"))
    )
    true = [len(set(lake[hour // 120][np.isin(names, members)])) == 1 for members, hour in claimed]
    assert np.mean(true) >= 0.95
    assert len(planted & claimed) / len(planted) >= 0.95


def test_phones_at_one_fix_a_second_are_together_until_they_part():
    time_s = np.arange(10 * HOUR_S)
    rng = np.random.default_rng(0)
    walk_m = np.outer(np.maximum(time_s - 7 * HOUR_S, 0), [1, 0])
    a, b = rng.normal(0, 1, (2, len(time_s), 2))
    found = mine(
        "groups", tracked(track("A", time_s, a), track("B", time_s, b + walk_m)), anywhere=True
    )
    assert seconds(found, "start") == [0]
    assert seconds(found, "end") == [pytest.approx(7 * HOUR_S + 500, abs=10)]


def test_tracks_that_never_meet_are_never_compared(monkeypatch):
    compared, chances = [], companions._chances
    monkeypatch.setattr(companions, "_chances", lambda *a: compared.extend(a[1]) or chances(*a))
    time_s = np.arange(12) * HOUR_S
    spots = [track(f"{n:03}", time_s, np.tile([n // 2 * 10_000, 0], (12, 1))) for n in range(200)]
    assert len(mine("groups", tracked(*spots), anywhere=True)) == len(compared) == 100


def test_more_boxes_than_fit_in_memory_lose_no_pair(monkeypatch):
    rng, time_s = np.random.default_rng(0), np.arange(500) * HOUR_S
    data = tracked(*(track(name, time_s, rng.uniform(0, 30_000, (500, 2))) for name in "ABCDEF"))
    fine = mine("groups", data, anywhere=True, min_duration=0)
    limit(monkeypatch, "outlook", "_MOST_BOXES", 0)
    assert list(mine("groups", data, anywhere=True, min_duration=0)) == list(fine) != []


def test_ten_thousand_tags_give_just_the_pairs_that_ride_together():
    tag, step = np.divmod(np.arange(50_000), 5)
    time_s = MONDAY_S + tag // 2 * 120 + step * 400 + tag % 2
    names = [f"{number:05}" for number in range(10_000)]
    visits = Visits.build(names, tag, list("PQRST"), step, time_s, time_s)
    found = mine("groups", Dataset.of(Observations(visits=visits)))
    assert found["members"] == [names[at : at + 2] for at in range(0, 10_000, 2)]


def test_a_loose_herd_of_fifty_comes_out_whole_by_chain(monkeypatch):
    limit(monkeypatch, "cliques", "_SPARE_WORK", 100_000)  # to give up sooner
    rng, minute_s = np.random.default_rng(0), np.arange(0, 30 * DAY_S, 60)
    path_m = wander(rng, minute_s, 10)
    names = [f"cow{number:02}" for number in range(50)]
    data = tracked(*collars(rng, names, lambda _: path_m + rng.normal(0, 300, path_m.shape), 720))
    found = mine("groups", data)
    whole = found.take(found.arrays["size"] == 50)
    assert (whole.arrays["end"] - whole.arrays["start"]).sum() > 29 * DAY_S
    assert list(found) == list(mine("groups", data, chain=True))
    assert chained(found)


def test_tags_are_chained_too_when_the_search_gives_up(monkeypatch):
    data = Dataset.of(random_visits(np.random.default_rng(0)))
    listed, linked = (list(mine("groups", data, chain=chain)) for chain in (False, True))
    limit(monkeypatch, "cliques", "_SPARE_WORK", 0)
    found = mine("groups", data)
    assert list(found) == linked != listed
    assert chained(found)


def test_chains_that_would_take_long_must_be_asked_for(monkeypatch):
    data = Dataset.of(random_visits(np.random.default_rng(0)))
    limit(monkeypatch, "cliques", "_SPARE_WORK", 0)
    limit(monkeypatch, "chains", "_MOST_WORK", 100)
    with pytest.raises(TrackwayError, match="give --chain"):
        mine("groups", data)
    assert len(mine("groups", data, chain=True))


def test_all_the_subsets_of_a_herd_are_refused():
    time_s = np.arange(12) * HOUR_S
    data = tracked(*(track(f"{n:02}", time_s, np.zeros((12, 2))) for n in range(40)))
    with pytest.raises(TrackwayError, match="Leave out --all-subsets"):
        mine("groups", data, anywhere=True, all_subsets=True)


def test_an_empty_result_names_the_thresholds():
    time_s = np.arange(12) * HOUR_S
    a, b = (track(name, time_s, np.full((12, 2), at)) for name, at in (("A", 0), ("B", 900)))
    assert "--distance 500m for --min-duration 6h" in mine("groups", tracked(a, b)).notes[-1]
    assert "takes two subjects" in mine("groups", tracked(a)).notes[-1]
    assert "takes two subjects" in mine("groups", tracked()).notes[-1]


def test_chain_and_all_subsets_exclude_each_other():
    with pytest.raises(TrackwayError, match="whole groups only"):
        mine("groups", tracked(), chain=True, all_subsets=True)


def test_the_buffalo_herds_need_no_options(real_data):
    found = {
        tuple(each) for each in mine("groups", opened(real_data / "kruger-buffalo"))["members"]
    }
    herd = {"Cilla", "Gabs", "Mvubu"}
    assert {tuple(sorted(herd)), ("Pepper", "Queen")} <= found
    assert all(set(each) <= herd or each == ("Pepper", "Queen") for each in found)


def test_other_processes_give_the_same_groups():
    rng = np.random.default_rng(1)
    data = Dataset.of(tracked(*loose_flock(rng, HOME)), random_visits(rng))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        spread = mine("groups", replace(data, batch_rows=100, spread=pool.map))
    assert list(spread) == list(mine("groups", data))


def test_a_flight_together_counts_only_with_anywhere():
    rng, hour = np.random.default_rng(0), np.arange(24 * 20)
    path_m = np.outer(np.clip(hour - 240, 0, 12), [60_000, 0]) + wander(rng, hour * HOUR_S, 1)
    data = tracked(*(track(name, hour * HOUR_S, path_m) for name in "AB"))
    stopping, anywhere = mine("groups", data), mine("groups", data, anywhere=True)
    assert np.divide(seconds(stopping, "start"), HOUR_S).tolist() == [0, 252]
    assert np.divide(seconds(stopping, "end"), HOUR_S).tolist() == [240, 479]
    assert seconds(anywhere, "start") + seconds(anywhere, "end") == [0, 479 * HOUR_S]
