import numpy as np
import pytest

from edge_agent.mining.cleaning import clean_fixes, without_strays
from edge_agent.mining.method import MiningOptions
from edge_agent.mining.sampling import Sampling
from edge_agent.notes import Notes
from tests.edge_agent.mining.lingering import P, Q, standing, tracks, wandering
from tests.oracles import stays as oracle


def times(fixes):
    return [fix[0] for fix in fixes]


def cleaned(fixes, **options):
    notes = Notes()
    return clean_fixes(fixes, MiningOptions(**options), notes).time_s.tolist(), notes.lines()


@pytest.mark.parametrize("seed", range(40))
def test_spikes_and_strays_match_their_definitions(seed):
    a, b = wandering(seed), wandering(seed + 101)
    expected = oracle.without_spikes(a) + oracle.without_spikes(b)
    assert cleaned(tracks(a=a, b=b))[0] == times(expected)
    kept = without_strays(tracks(a=a), np.array([100.0]), np.array([seed * 100.0]), Notes())
    assert kept.time_s.tolist() == times(oracle.without_strays(a, 100, max(900, 250 * seed)))


def test_a_spike_is_left_out_and_counted_unless_it_is_wanted():
    fixes = tracks(a=[(0, *P), (5, *Q), (10, *P)])
    assert cleaned(fixes) == ([0, 10], ["Spikes left out: 1. --keep-spikes keeps them."])
    assert cleaned(fixes, keep_spikes=True) == ([0, 5, 10], [])


def test_a_flight_is_kept():
    flight = [(10 * at, 0.02 * at, 5.0) for at in range(20)]
    assert cleaned(tracks(a=flight))[0] == times(flight)


@pytest.mark.parametrize(("spots", "kept"), [("PQPQPQPQ", "PQPQPQPQ"), ("PPQPQPP", "PPPPP")])
def test_going_to_and_fro_is_kept_but_two_spikes_are_not(spots, kept):
    fixes = [(at, *{"P": P, "Q": Q}[spot]) for at, spot in enumerate(spots)]
    assert "".join(spots[int(at)] for at in cleaned(tracks(a=fixes))[0]) == kept


def test_one_subject_is_no_neighbour_of_another():
    assert len(cleaned(tracks(a=[(0, *P)], b=[(1, *Q)], c=[(2, *P)]))[0]) == 3


@pytest.mark.parametrize(("burst_s", "interval_s"), [(3, 3600), (60, 3600), (600, 1)])
def test_a_short_burst_counts_as_one_fix_of_a_schedule(burst_s, interval_s):
    bursts = [(3600 * hour + second, *P) for hour in range(20) for second in range(burst_s)]
    assert Sampling.of(tracks(a=bursts, accuracy_m=35)) == Sampling(interval_s, interval_s, 35)


def test_a_few_fixes_or_a_thinned_track_do_not_pass_for_a_slow_schedule():
    assert Sampling.of(tracks(a=standing(P, 0, 9000, 3000))) == Sampling(0, 0, 20)
    assert Sampling.of(tracks(a=standing(P, 0, 900, 10), tolerance_m=10)) == Sampling(1, 1, 20)


def test_fixes_of_unknown_accuracy_count_as_usual_ones():
    accuracy_m = [np.nan, np.nan, 500]
    assert Sampling.of(tracks(a=standing(P, 0, 10), accuracy_m=accuracy_m)).error_m == 20
