"""Whole trackers with a simulated receiver, rebuilt from nothing after each deep sleep."""

from itertools import pairwise

import pytest

from firmware.wire.records import FailedFix, Fix, Heartbeat
from hw_sim.sensors.gnss_bytes import Position, nav_pvt, nmea
from hw_sim.sensors.receiver import GnssReceiver
from hw_sim.virtual.feeds import attach_receiver, play_track
from tests.firmware.outpost import DAY_S, HOUR_S, START_S, Field

HOURLY = {"fix_interval_s": HOUR_S}


def standing(time_s):
    return Position(50, 8, 5)


def walking(time_s):
    return Position(50 + (time_s - START_S) * 1e-6, 8, 5)


class Trial(Field):
    def __init__(self, locate, choices, clock_rate=1, **receiver):
        super().__init__()
        self.node = self.add_node(role="tracker", **choices)
        self.node.board.clock_rate = clock_rate
        self.receiver = GnssReceiver(locate, START_S, self.node.config["receiver"], **receiver)
        attach_receiver(self.node, self.receiver)
        self.node.power_on()

    def fix_times(self, span_s):
        self.run(span_s)
        self.node.finish()
        self.run(10)
        assert self.node.device.context.last_error is None
        return [fix.time_s for fix in self.gateway.records(Fix)]


def hours_between(times):
    return [round((later - earlier) / HOUR_S) for earlier, later in pairwise(times)]


@pytest.mark.parametrize("speak", [nmea, nav_pvt])
def test_a_live_receiver_1024_weeks_early_is_corrected(speak):
    times = Trial(walking, {}, speak=speak, rolled_over=True).fix_times(300)
    assert times == [START_S + each for each in (30, 150, 270, 300)]


def test_an_early_pivot_keeps_old_dates():
    trial = Trial(walking, {"earliest_year": 1980}, rolled_over=True)
    assert trial.fix_times(40)[0] == START_S + 30 - 1024 * 7 * DAY_S


def test_a_spell_without_sky_is_a_gap_and_one_failed_fix():
    trial = Trial(lambda time_s: None if 100 < time_s - START_S < 2000 else standing(time_s), {})
    assert [time_s - START_S for time_s in trial.fix_times(2010)] == [30, 100, 2000, 2010]
    assert [record[1:] for record in trial.gateway.records(FailedFix)] == [(191, 90)]


def test_the_last_fix_is_not_held_back_when_the_receiver_falls_silent():
    field = Field()
    node = field.add_node(role="tracker", send_s=0)
    node.power_on()
    play_track(node, [(START_S + each, standing(0)) for each in (1, 2, 3)])
    field.run(125)
    assert [fix.time_s - START_S for fix in field.gateway.records(Fix)] == [1, 3]


@pytest.mark.parametrize(
    "wiring",
    [{"receiver": "ublox"}, {"receiver": "mtk"}, {"receiver": "other", "receiver_on_pin": 18}],
)
def test_a_collar_fixes_on_the_hour_and_its_receiver_sleeps_between(wiring):
    trial = Trial(standing, HOURLY | wiring)
    _, *times = trial.fix_times(DAY_S)
    assert hours_between(times) == [1] * 23
    assert all(time_s % HOUR_S <= 31 for time_s in times)
    assert {fix.tolerance_m for fix in trial.gateway.records(Fix)} == {0}
    assert trial.receiver.awake_s(START_S + DAY_S) < 300


@pytest.mark.parametrize("clock_rate", [0.97, 1.03])
def test_a_drifting_sleep_timer_neither_doubles_nor_skips_a_fix(clock_rate):
    _, *times = Trial(standing, HOURLY, clock_rate).fix_times(DAY_S)
    assert hours_between(times) == [1] * 23
    assert all(abs(time_s - round(time_s / HOUR_S) * HOUR_S) < 150 for time_s in times)


def test_a_schedule_follows_the_time_of_day():
    trial = Trial(standing, {"fix_schedule": ["22:00=7200", "04:00=0", "12:00=1800", "13:00=0"]})
    _, *times = trial.fix_times(2 * DAY_S)
    assert [round(time_s % DAY_S / HOUR_S, 1) for time_s in times] == [22, 0, 2, 12, 12.5] * 2


def test_a_search_without_sky_times_out_and_is_recorded():
    trial = Trial(lambda time_s: None, HOURLY | {"fix_timeout_s": 45})
    assert trial.fix_times(DAY_S - 60) == []
    assert [record.searched_s for record in trial.gateway.records(FailedFix)] == [45] * 24
    assert trial.receiver.awake_s(START_S + DAY_S - 60) == 24 * 45
    trial.run(2 * HOUR_S)
    assert sum(beat.failed_fixes for beat in trial.gateway.records(Heartbeat)) == 24


@pytest.mark.parametrize(
    ("accuracies_m", "kept_m", "searched_s"),
    [([80, 40, 12, 3], 12, 32), ([80, 40, 60], 40, 40), ([0], 0, 40)],
)
def test_a_search_ends_at_a_good_fix_or_else_keeps_its_best(accuracies_m, kept_m, searched_s):
    def improving(time_s):
        return Position(50, 8, accuracies_m[min(time_s - START_S - 30, len(accuracies_m) - 1)])

    trial = Trial(improving, HOURLY)
    trial.run(1000)
    assert [fix.accuracy_m for fix in trial.gateway.records(Fix)] == [kept_m]
    assert trial.receiver.awake_s(START_S + 1000) == searched_s


def test_fixes_slow_down_at_rest_and_pick_up_on_the_move():
    def resting_at_first(time_s):
        return standing(time_s) if time_s < START_S + 12 * HOUR_S else walking(time_s)

    _, *times = Trial(resting_at_first, HOURLY | {"rest_slowdown": 4}).fix_times(20 * HOUR_S)
    assert hours_between(times) == [1, 2, 4, 4, 4, 1, 1, 1, 1]


def test_fixes_slow_down_on_a_low_battery():
    trial = Trial(walking, HOURLY | {"battery_pin": 34})
    trial.node.board.pins_mv[34] = 1900
    trial.run(3 * HOUR_S)
    trial.node.board.pins_mv[34] = 1650
    _, *times = trial.fix_times(9 * HOUR_S)
    assert hours_between(times) == [1, 1, 1, 4, 4]


def test_all_that_waited_in_the_port_is_taken_in_one_step():
    field = Field()
    node = field.add_node(role="tracker", tolerance_m=0, send_s=0)
    node.power_on()
    node.board.ports[1].put(b"".join(nmea(START_S + n, walking(START_S + n)) for n in range(20)))
    node.poke()
    field.run(5)
    assert len(field.gateway.records(Fix)) == 20
