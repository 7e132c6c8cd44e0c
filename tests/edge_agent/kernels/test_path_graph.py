import json

import numpy as np

import trackway
from edge_agent.mining.trips import TripOptions, TripSource
from edge_agent.notes import Notes
from tests.ulab import run_under_ulab

SCRIPT = """
import json
from edge_agent.kernels.indices import whole
from edge_agent.kernels.path_graph import at_least, maximal_runs, runs_by_length

def mine(station, trip, group, directed, needed):
    columns = whole(station), whole(trip), whole(group)
    return [
        [[int(n) for n in each] for each in (runs.first, runs.trips, runs.bound, runs.run, maximal)]
        for runs, maximal in maximal_runs(runs_by_length(*columns, directed, at_least(needed)))
    ]
"""
MAIN = "print(json.dumps([mine(*case) for case in json.load(open('cases.json'))]))"


def on_both(cases):
    here = {}
    exec(SCRIPT, here)
    files = {"cases.json": json.dumps(cases)}
    under_ulab = json.loads(run_under_ulab(SCRIPT + MAIN, "cases.json", files=files))
    return under_ulab, [here["mine"](*case) for case in cases]


def wandering(seed, stops):
    rng = np.random.default_rng(seed)
    station = np.cumsum(rng.choice([1, 1, 1, 2, -1], stops)) % 9
    trip = np.cumsum(rng.random(stops) < 0.2)
    return station.tolist(), trip.tolist(), (trip // 20).tolist()


def test_ulab_gives_numpys_answers():
    sizes = [0, 1, 2, 3, 5, 8, 30, 100, 300]
    cases = [
        (*wandering(seed, stops), directed, needed)
        for seed, stops in enumerate(sizes)
        for directed in (False, True)
        for needed in (1, 3)
    ]
    under_ulab, on_numpy = on_both(cases)
    assert under_ulab == on_numpy
    assert len(on_numpy[-2]) > 4


def test_ulab_counts_past_16_bits():
    pairs = 33_000
    station, trip = [70_000, 70_000 + 2**16] * pairs, [n // 2 for n in range(2 * pairs)]
    under_ulab, on_numpy = on_both([(station, trip, [0] * len(trip), False, 1)])
    assert under_ulab == on_numpy
    assert under_ulab[0][0][1] == [pairs]


def test_ulab_gives_numpys_answers_for_a_real_day(real_data):
    path = real_data / "feedr-rfid/chickadees.csv"
    data = trackway.read(path, from_="2016-01-13", to="2016-01-14")
    (trips,) = TripSource.of(data, TripOptions(), Notes()).kept
    stops = trips.station.tolist(), trips.trip.tolist()
    cases = [(*stops, trips.groups(pooled).tolist(), False, 1) for pooled in (False, True)]
    under_ulab, on_numpy = on_both(cases)
    assert under_ulab == on_numpy
    assert len(trips) > 10
