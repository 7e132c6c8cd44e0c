"""Building equals a plain sort and a dictionary of repeats, in any order and any parts."""

import numpy as np
import pytest

from edge_agent.observations import Fixes, Observations, Station, Visits
from edge_agent.piles import Named
from tests.edge_agent.formats.reading import fix_rows, visit_rows

NAMES = ["b", "a", "c", "a"]


def random_parts(rng, size):
    return np.array_split(rng.permutation(size), rng.integers(1, 5))


@pytest.mark.parametrize("seed", range(60))
def test_a_subject_keeps_its_most_accurate_fix_of_each_time(seed):
    rng = np.random.default_rng(seed)
    subject, lat, lon = rng.integers(0, 4, (3, seed))
    time_s = rng.integers(0, 8, seed) if seed % 3 else np.arange(seed)
    accuracy_m = rng.choice([5, 9, np.nan], seed)
    best = {}
    for at in range(seed):
        rank = (np.nan_to_num(accuracy_m[at], nan=99), lat[at], lon[at])
        key = (NAMES[subject[at]], time_s[at])
        best[key] = min(best.get(key, rank), rank)
    columns = subject, time_s, lat, lon, accuracy_m
    parts = (Fixes.build(NAMES, *(c[rows] for c in columns)) for rows in random_parts(rng, seed))
    expected = [(*key, *best[key][1:]) for key in sorted(best)]
    assert fix_rows(Observations(Fixes.merge(parts))) == expected


@pytest.mark.parametrize("seed", range(60))
def test_of_visits_that_enter_together_the_longest_is_kept(seed):
    rng = np.random.default_rng(seed)
    subject, station, enter_s, length_s = rng.integers(0, 4, (4, seed))
    longest = {}
    for who, where, enter, length in zip(subject, station, enter_s, length_s, strict=True):
        key = (NAMES[who], enter, "ZYXW"[where])
        longest[key] = max(longest.get(key, 0), enter + length)
    parts = [
        Visits.build(NAMES, subject[r], "ZYXW", station[r], enter_s[r], (enter_s + length_s)[r])
        for r in random_parts(rng, seed)
    ]
    expected = [(who, at, enter, longest[who, enter, at], 1) for who, enter, at in sorted(longest)]
    assert visit_rows(Observations(visits=Visits.merge(parts))) == expected


@pytest.mark.parametrize("count", [255, 256, 257, 65_536, 65_537, 140_000])
def test_subjects_keep_their_rows_at_the_edges_of_the_index_types(count):
    names = [f"{n:06}" for n in range(count)]
    fixes = Fixes.build(names, np.arange(count)[::-1], np.arange(count)[::-1], 1, 2)
    merged = Fixes.merge([fixes, fixes.of(names[-1:])])
    assert merged.subjects == tuple(names)
    assert merged.time_s.tolist() == list(range(count))


def test_many_rows_survive_the_growing_of_their_columns():
    time_s = np.arange(120_000.0)
    parts = np.split(time_s, [1, 3, 1000, 49_000, 60_000])
    merged = Fixes.merge(Fixes.build("a", 0, each, each / 1e4, 2) for each in parts)
    assert np.array_equal(merged.time_s, time_s)
    assert np.array_equal(merged.lat, time_s / 1e4)


def test_narrowing_drops_subjects_that_are_left_without_rows():
    fixes = Fixes.build("abc", [0, 0, 1, 2], [1, 5, 9, 5], 1, 2)
    assert fixes.of(["c", "a", "unknown"]).sizes() == {"a": 2, "c": 1}
    assert fixes.of(["unknown"]).sizes() == {}
    assert fixes.between(5, 9).sizes() == {"a": 1, "c": 1}
    assert [(name, len(own)) for name, own in fixes.by_subject()] == [("a", 2), ("b", 1), ("c", 1)]


def test_visits_are_cut_to_a_span():
    visits = Visits.build("a", 0, "X", [0, 0, 0], [0, 10, 30], [2, 25, 35]).between(5, 20)
    assert (visits.enter_s.tolist(), visits.leave_s.tolist()) == ([10], [20])


def test_two_accounts_of_a_station_are_joined():
    here, there = Station(listening=((0, 5),)), Station(1, 2, ((3, 9),))
    assert here.joined(there) == Station(1, 2, ((0, 5), (3, 9)))
    assert Station(7, 8).joined(Station(1, 2)) == Station(7, 8)


@pytest.mark.parametrize("outlier_s", [0.0, 1e15])
def test_many_rows_are_sorted_exactly_even_where_one_time_is_far_from_the_rest(outlier_s):
    rng = np.random.default_rng(1)
    subject, time_s = rng.integers(0, 3, 250_000), 1.7e9 + rng.integers(0, 10**6, 250_000) / 1000
    time_s[0] += outlier_s
    fixes = Fixes.build("cab", subject, time_s, time_s % 1, 2)
    expected = sorted({("cab"[who], when) for who, when in zip(subject, time_s, strict=True)})
    assert [row[:2] for row in fix_rows(Observations(fixes))] == expected
    assert np.array_equal(fixes.lat, fixes.time_s % 1)


@pytest.mark.parametrize("subjects", [1, 7, 3000, 70_000])
@pytest.mark.parametrize("arrival", ["in time", "twice", "shuffled"])
def test_a_long_log_is_dealt_out_to_its_subjects(subjects, arrival):
    rng, size = np.random.default_rng(2), 230_000
    names = [f"{number:05}" for number in range(subjects)]
    log = np.array(
        [rng.integers(0, subjects, size), np.arange(size) // 3, rng.integers(0, 2, size)]
    )
    rows = {"in time": np.arange(size), "twice": np.arange(2 * size) % size}
    subject, enter_s, station = log[:, rows.get(arrival, rng.permutation(size))]
    visits = Visits.build(names, subject, "AB", station, enter_s, enter_s + station)
    numbers = np.array(visits.subjects, int)[visits.subject_index()]
    assert np.array_equal([numbers, visits.enter_s, visits.station], np.unique(log, axis=1))
    assert np.array_equal(visits.leave_s, visits.enter_s + visits.station)


def test_sorting_leaves_the_arrays_it_was_given_alone():
    time_s, lat = np.array([3.0, 1, 2]), np.array([30.0, 10, 20])
    assert Fixes.build("a", 0, time_s, lat, lat).lon.tolist() == [10, 20, 30]
    assert (time_s.tolist(), lat.tolist()) == ([3, 1, 2], [30, 10, 20])


def test_lone_reads_leave_as_they_enter_among_visits_that_last():
    named = {"subject": Named("a", 0), "station": Named("X", 0)}
    lone = named | {"enter_s": [5, 1, 9], "leave_s": np.nan, "reads": 2}
    lasting = named | {"enter_s": [1, 9], "leave_s": [3, 9], "reads": 1}
    assert Visits.of_pile(Visits.pile([lone])).leave_s.tolist() == [1, 5, 9]
    visits = Visits.of_pile(Visits.pile([lone, lasting]))
    assert (visits.leave_s.tolist(), visits.reads.tolist()) == ([3, 5, 9], [1, 2, 2])


def test_a_value_that_fills_its_column_gives_way_to_other_values():
    parts = [Fixes.build("a", 0, [n, n + 0.5], 1, 2, each) for n, each in enumerate([7, 7, 9, 7])]
    assert Fixes.merge(parts).accuracy_m.tolist() == [7, 7, 7, 7, 9, 9, 7, 7]
