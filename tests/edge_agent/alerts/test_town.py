"""A month in the demo town, through the firmware and ingest, with mining once a week."""

from functools import partial

from edge_agent.alerts.listing import list_alerts
from edge_agent.alerts.orders import arm, watch
from edge_agent.alerts.sentry import Sentry
from edge_agent.alerts.whereabouts import whereabouts
from edge_agent.dataset import Dataset
from edge_agent.mining.trips import TripOptions, TripSource
from edge_agent.notes import Notes
from edge_agent.results.rounds import mine_round
from edge_agent.site import Site
from edge_agent.store.source import open_site
from host_tools.demo.sensing import observations_of
from host_tools.simulation.replay import Replay
from hw_sim.worlds.bikes import FENCE, bikes

DAY_S = 86400
# Devices report less often than they would in a town, which is quicker and delays the alerts.
READERS = {"send_s": 600, "heartbeat_s": 14400, "still_here_s": 14400, "visit_gap_s": 300}


def live_a_month(world, path, readers=READERS):
    """Every bike is armed by night. Returns the alerts and the number of trips."""
    with Site.create(path, timezone=world.timezone, durable=False) as site:
        replay = Replay(observations_of(world), site, choices={"reader": readers}, seed=1)
        (gateway,) = replay.gateways
        gateway.start()
        Sentry(site, gateway.ingest, gateway.clock)
        arm(site, list(world.truth.commutes), "23:30-05:30", gateway.clock)
        for time_s in range(replay.start_s + 7 * DAY_S + 43200, replay.end_s, 7 * DAY_S):
            replay.at(time_s, partial(mine_round, site, gateway.clock))
        replay.run_until(replay.end_s)
        alerts = list(list_alerts(site, gateway.clock, everything=True))
        stolen = watch(site, world.truth.thefts[0].subject, clock=gateway.clock)
        last_seen = whereabouts(site, stolen, gateway.clock)
    trips = TripSource.of(Dataset.of(open_site(path)), TripOptions(), Notes())
    return alerts, sum(trips.map(len)), last_seen


def test_racks_that_empty_on_the_first_day_are_not_deaf(tmp_path):
    world = bikes(0, tags=12, trackers=0, days=1, thefts=1)
    alerts, _, _ = live_a_month(world, tmp_path / "site", READERS | {"heartbeat_s": 3600})
    assert [row["text"] for row in alerts if row["kind"] == "deaf"] == []


def test_a_month(tmp_path):
    """It takes long to live, so one test makes all the checks."""
    world = bikes(0, tags=10, trackers=1, days=30, thefts=3)
    alerts, trips, last_seen = live_a_month(world, tmp_path / "site")
    every_theft_is_caught_and_nothing_else_is_taken_for_one(world, alerts)
    off_routine_notices_find_thieves_and_spare_owners(world, alerts, trips)
    a_bike_reported_stolen_comes_with_its_sightings_and_next_stations(world, *last_seen)
    assert [row["text"] for row in alerts if row["kind"] == "deaf"] == []


def every_theft_is_caught_and_nothing_else_is_taken_for_one(world, alerts):
    alarms = [row for row in alerts if row["kind"] in ("moved", "cloned", "stolen")]
    thefts = {theft.subject: theft for theft in world.truth.thefts}
    assert sorted((row["kind"], row["subject"]) for row in alarms) == [
        ("moved", subject) for subject in sorted(thefts)
    ]
    for row in alarms:
        theft = thefts[row["subject"]]
        assert (row["station"], row["state"]) == (theft.route[0], "open")
        assert 0 < row["opened"].timestamp() - theft.time_s < 1800


def off_routine_notices_find_thieves_and_spare_owners(world, alerts, trips):
    noticed = [row for row in alerts if row["kind"] == "off-routine"]
    stolen_s = {theft.subject: theft.time_s for theft in world.truth.thefts}
    of_thieves = [
        row for row in noticed if row["time"].timestamp() > stolen_s.get(row["subject"], 2**40)
    ]
    strayed = [each for each in stolen_s if FENCE not in world.truth.commutes[each]]
    assert strayed
    assert sorted(row["subject"] for row in of_thieves) == sorted(strayed)
    assert trips > 500
    assert len(noticed) - len(of_thieves) < trips / 100


def a_bike_reported_stolen_comes_with_its_sightings_and_next_stations(world, sightings, guesses):
    route = world.truth.thefts[0].route
    assert sightings["station"][: len(route)] == list(route[::-1])
    assert set(guesses["station"]) <= {"Docks", "Depot"}
    assert guesses
