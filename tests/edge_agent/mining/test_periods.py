from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from edge_agent.dataset import Dataset
from edge_agent.errors import TrackwayError
from edge_agent.inputs import InputOptions, open_inputs
from edge_agent.mining.periods.contrasts import chi_squares, gammas
from edge_agent.mining.periods.phases import describe
from edge_agent.mining.periods.presence import Presence, Slots
from edge_agent.mining.periods.rhythm import PeriodOptions, find_rhythms
from edge_agent.mining.periods.score import scan_periods, significant_periods
from edge_agent.mining.places import find_places
from edge_agent.mining.stays import find_stays
from edge_agent.notes import Notes
from edge_agent.observations import Observations, Station
from tests.edge_agent.mining.lingering import P, Q, mine, tracks
from tests.edge_agent.mining.passages import MONDAY_S, heard
from tests.oracles import periods as oracle

HOURS = np.arange(180 * 24)
ZONE = "Europe/Amsterdam"


def observed(there, random, share=1.0, flipped=0.0):
    there = there ^ (random.random(len(there)) < flipped)
    return np.where(random.random(len(there)) < share, 2 * there - 1, 0).astype(np.int8)


def periods_of(signs):
    scan = scan_periods(signs, 200, favoured=(24, 168))
    return [period.slots for period in significant_periods(signs, scan)] if scan else []


@pytest.mark.parametrize("seed", range(20))
def test_contrasts_match_their_definitions(seed):
    random = np.random.default_rng(seed)
    signs = random.choice(np.int8([1, 0, -1]), random.integers(40, 200), p=[0.2, 0.5, 0.3])
    series = np.array([signs, random.permutation(signs)])
    periods = np.sort(random.choice(np.arange(2, 60), 25, replace=False))
    expected = [
        [[figure(each, period) for each in series.tolist()] for period in periods.tolist()]
        for figure in (oracle.gamma, oracle.chi_square, oracle.broad_chi_square)
    ]
    found = [[gammas(series, period) for period in periods], *chi_squares(series, periods)]
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("slots", [510, 511, 512, 140_000])
def test_counts_of_many_cycles_do_not_overflow(slots):
    signs = np.resize(np.int8([1, -1]), (1, slots))
    assert gammas(signs, 2) == pytest.approx([1], rel=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_presence_matches_its_definition(seed):
    random = np.random.default_rng(seed)
    stays, seen = (
        np.cumsum([random.integers(0, 800, size), random.integers(0, 30, size)], axis=0) / 4
        for size in (4, 30)
    )
    presence = Presence.of(Slots(3600, None, 0), stays * 3600, seen * 3600, reach=20)
    found = {presence.first + at: sign for at, sign in enumerate(presence.signs.tolist()) if sign}
    assert found == oracle.signs(stays.T.tolist(), seen.T.tolist(), reach=20)


@pytest.mark.parametrize(("share", "needed"), [(0.1, 0.95), (0.02, 0.75)])
def test_a_planted_period_is_found_exactly_in_sparse_noisy_data(share, needed):
    random = np.random.default_rng(0)
    there = np.isin(HOURS % 24, [9, 10, 14, 15, 16])
    found = [periods_of(observed(there, random, share, flipped=0.1)) for _ in range(60)]
    assert found.count([24]) >= needed * len(found)


@pytest.mark.parametrize(("period", "visits"), [(37, np.r_[3:6, 12:17]), (168, np.r_[9:23, 60:81])])
def test_other_periods_are_found_with_one_slot_in_fifty_observed(period, visits):
    random = np.random.default_rng(0)
    there = np.isin(HOURS % period, visits)
    found = [periods_of(observed(there, random, 0.02, flipped=0.1)) for _ in range(30)]
    assert found.count([period]) >= 0.75 * len(found)


def test_long_runs_with_no_rhythm_seldom_pass_for_one():
    random = np.random.default_rng(0)
    lengths = [
        lambda: random.geometric(1 / 30, 2000),
        lambda: random.integers(3, 72, 2000),
        lambda: random.lognormal(2, 1.2, 2000).astype(int),
    ]
    found = [
        periods_of(observed(np.repeat(np.arange(2000) % 2 == 0, draw())[HOURS], random, *noise))
        for draw in lengths
        for noise in [(1, 0), (0.1, 0), (0.5, 0.1)]
        for _ in range(14)
    ]
    assert sum(map(bool, found)) <= 0.05 * len(found)


WEEKDAYS = HOURS // 24 % 7 < 5
HABITS = {
    "a punctual day": (np.isin(HOURS % 24, range(9, 17)), [24]),
    "a working week": (WEEKDAYS & np.isin(HOURS % 24, range(9, 17)), [24, 168]),
    "one hour on weekdays": (WEEKDAYS & (HOURS % 24 == 8), [24, 168]),
    "once a week": (HOURS % 168 < 3, [168]),
    "twice a day": (HOURS % 12 < 2, [12]),
    "one hour a week": (HOURS % 168 == 50, [168]),
    "three times a day": (HOURS % 8 < 2, [8]),
    "a little over a day": (HOURS % 25 < 6, [25]),
    "every other day": (HOURS % 48 < 10, [48]),
    "an odd cycle": (HOURS % 37 < 10, [37]),
}


@pytest.mark.parametrize("habit", HABITS)
def test_the_fundamental_is_reported_and_a_multiple_only_where_it_adds_something(habit):
    there, expected = HABITS[habit]
    assert periods_of(observed(there, np.random.default_rng(0))) == expected


def working_days(weeks):
    """The hours at work, from a Monday four weeks before the clocks go forward."""
    first = datetime(2026, 3, 2, tzinfo=ZoneInfo(ZONE))
    days = [first + timedelta(days=day) for day in range(7 * weeks) if day % 7 < 5]
    return [[(day + timedelta(hours=h)).timestamp() for h in (9.1, 16.9)] for day in days]


def commuter(weeks=8):
    spans = np.array(working_days(weeks))
    time_s = np.arange(spans.min() - 30_000, spans.max() + 20_000, 300)
    at_work = np.searchsorted(spans.ravel(), time_s) % 2
    fixes = [(time, *(P, Q)[work]) for time, work in zip(time_s, at_work, strict=True)]
    return Observations(tracks(a=fixes), timezone=ZONE)


def rhythms(batch):
    options, notes = PeriodOptions(), Notes()
    stays = find_stays(batch, notes, options)
    return list(find_rhythms(batch, stays, find_places(stays, notes, options), options))


def test_a_commuter_keeps_local_hours_across_daylight_saving():
    table = mine("periods", commuter())
    assert [(row["place"], row["period_h"], row["phases"]) for row in table] == [
        (1, 24, "16:00-10:00"),
        (1, 168, "Mon-Thu 16:00-10:00; Fri 16:00 to Mon 10:00"),
        (2, 24, "09:00-17:00"),
        (2, 168, "Mon-Fri 09:00-17:00"),
    ]
    assert table["next_visit"][2:] == [datetime(2026, 4, 27, 7, tzinfo=UTC)] * 2  # a Monday
    assert max(table["p_value"]) <= 0.01


def test_a_rhythm_gives_its_next_visit_its_week_and_its_candidates():
    _, work = rhythms(commuter())
    saturday_s = datetime(2026, 3, 28, tzinfo=UTC).timestamp()  # the clocks change next day
    monday_s = datetime(2026, 3, 30, 7, tzinfo=UTC).timestamp()
    assert work.next_visit(saturday_s) == (monday_s, monday_s + 8 * 3600)
    week = np.zeros((7, 24))
    week[:5, 9:17] = 1
    np.testing.assert_array_equal(work.presence.by_weekday_and_hour(), week)
    significant = work.scan.periods[work.scan.strengths > work.scan.needed_strength].tolist()
    assert 24 in significant
    assert 31 not in significant


def parked(spans, station="X"):
    return [("a", station, start - MONDAY_S, end - MONDAY_S) for start, end in spans]


def test_absence_counts_only_while_the_reader_listens():
    """A bike stands there for weeks on end, at a reader that is switched off every night."""
    days = [(MONDAY_S + day * 86400, MONDAY_S + day * 86400 + 36_000) for day in range(70)]
    data = heard(parked(days[:9] + days[13:20] + days[27:40] + days[43:50] + days[59:]))
    assert mine("periods", data)["period_h"] == [24]
    table = mine("periods", replace(data, stations={"X": Station(listening=tuple(days))}))
    assert not len(table)
    assert "no period" in table.notes[-1]


def test_no_visit_is_due_at_a_place_that_was_given_up():
    spans = working_days(12)
    table = mine("periods", heard(parked(spans[:30]) + parked(spans[30:], "Y")))
    due = {row["station"]: row["next_visit"] is not None for row in table}
    assert due == {"X": False, "Y": True}


def test_a_collar_schedule_is_no_period():
    random = np.random.default_rng(0)
    resting = np.repeat(np.arange(200) % 2 == 0, random.geometric(1 / 8, 200))
    fixes = [(7200 * at, *(P if rest else (53 + at / 100, 5))) for at, rest in enumerate(resting)]
    (rhythm,) = rhythms(Observations(tracks(a=fixes)))
    assert rhythm.presence.signs.all()
    assert rhythm.scan
    assert not rhythm.periods


def test_too_little_data_is_an_answer():
    table = mine("periods", heard(parked(working_days(1)[:3])))
    assert not len(table)
    assert "too little data" in table.notes[-1]
    assert "--min-stays" in mine("periods", heard(parked(working_days(1)[:2]))).notes[-1]


def test_other_cycles_are_described_by_their_next_dates():
    usual = np.arange(37) < 4
    assert describe(usual, 3600, after=10) == "1970-01-02 13:00 for 4h, and so every 37h"


def test_batches_do_not_change_the_answer():
    visits = heard([("b", *row[1:]) for row in parked(working_days(4))])
    data = Dataset.of(commuter(4), visits)
    whole, batched = (mine("periods", replace(data, batch_rows=n)) for n in (10**6, 1))
    assert set(whole["subject"]) == {"a", "b"}
    assert (list(whole), whole.notes) == (list(batched), batched.notes)


@pytest.mark.parametrize("options", [{"slot": "1s"}, {"slot": "7d"}, {"max_period": "9000d"}])
def test_a_search_that_is_empty_or_endless_is_refused(options):
    with pytest.raises(TrackwayError, match="--max-period"):
        mine("periods", heard(parked(working_days(2))), **options)


def test_geolife_has_a_daily_rhythm_at_its_two_largest_places(real_data):
    data = open_inputs([real_data / "geolife/Data/000"], InputOptions())
    table = mine("periods", data, min_stays=100)
    assert (table["place"], table["period_h"]) == ([1, 2], [24, 24])
