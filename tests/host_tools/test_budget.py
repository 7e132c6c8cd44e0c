"""The estimate, against the firmware itself living through days in the simulator."""

import json

import pytest

from firmware.log import PREFIX
from firmware.wire.settings import resolve
from host_tools.budget.battery import mah_per_day
from host_tools.budget.conditions import Conditions
from host_tools.budget.day import Day, average_day
from hw_sim.sensors.gnss_bytes import Position
from hw_sim.sensors.receiver import GnssReceiver
from hw_sim.virtual.feeds import attach_receiver, play_beacons
from tests.firmware.outpost import DAY_S, START_S, Field

LORA = {"link": "lora", "lora_sleep_pin": 19}
COLLARS = {
    "hourly": {"fix_interval_s": 3600, **LORA},
    "often": {"fix_interval_s": 300, **LORA},
    "seldom": {"fix_interval_s": 6 * 3600, **LORA},
    "by day": {"fix_schedule": ["06:00=900", "18:00=0"], "send_s": 4 * 3600, **LORA},
    "wired": {"fix_interval_s": 1800, "receiver": "mtk"},
    "wifi": {"fix_interval_s": 3600, "link": "mqtt", "mqtt_host": "h", "retry_s": 3600},
}
CONDITIONS = Conditions(wifi_join_s=0)  # simulated boards join in no time, and boot in none too


def logged_bytes(node):
    files = node.board.files.contents
    return sum(len(data) for name, data in files.items() if name.startswith(PREFIX))


def simulated_day(choices, in_reach, days=4):
    field = Field()
    node = field.add_node(role="tracker", **choices)
    field.in_reach = [field.gateway] * in_reach

    def grazing(time_s):
        return Position(50 + field.rng.gauss(0, 0.003), 8 + field.rng.gauss(0, 0.003), 5)

    receiver = GnssReceiver(grazing, START_S, node.config["receiver"])
    attach_receiver(node, receiver)
    node.power_on()
    field.run(days * DAY_S)
    awake_s, sensing_s = node.seconds_by_state()["awake"], receiver.awake_s(START_S + days * DAY_S)
    sending_s = field.network.air.sending_ms[node] / 1000
    totals = awake_s + node.boots * CONDITIONS.boot_s, sensing_s, awake_s - sensing_s, sending_s
    return Day(0, *(total / days for total in (*totals, logged_bytes(node))))


@pytest.mark.parametrize("in_reach", [True, False])
@pytest.mark.parametrize("collar", COLLARS)
def test_a_collars_estimate_agrees_with_the_simulators_count(collar, in_reach):
    config = resolve({"role": "tracker", **COLLARS[collar]})
    estimate = average_day(config, CONDITIONS, in_reach)
    counted = simulated_day(COLLARS[collar], in_reach)
    ratio = mah_per_day(config, estimate, CONDITIONS) / mah_per_day(config, counted, CONDITIONS)
    assert 0.85 < ratio < 1.25  # it takes LoRa air time from a manual that is slower than theory
    assert estimate.flash_bytes == pytest.approx(counted.flash_bytes, rel=0.2)


@pytest.mark.parametrize("visits", [200, 4000])
def test_a_readers_flash_estimate_agrees_with_what_it_writes(visits):
    field = Field()
    node = field.add_node(role="reader", tag_prefixes=[""])
    node.power_on()
    times_s = [START_S + field.rng.randrange(DAY_S) for _ in range(visits)]
    play_beacons(node, [(field.rng.randbytes(20).hex(), at_s, at_s + 9) for at_s in times_s])
    field.run(DAY_S)
    estimate = average_day(node.config, Conditions(records_per_day=visits), in_reach=True)
    assert estimate.flash_bytes == pytest.approx(logged_bytes(node), rel=0.2)


def budget(run, *words):
    return json.loads(run("device", "budget", *words, "--format", "json").stdout)


def test_a_device_that_never_sleeps_costs_the_sum_of_its_currents(run):
    in_reach, _ = budget(run, "--battery-mah", 3900)
    assert (in_reach["mah_per_day"], in_reach["battery_days"]) == (24 * (40 + 25), 2)


def test_a_sites_device_is_the_start_and_is_left_unchanged(run, tmp_path):
    site = tmp_path / "site"
    run("init", site, "--for", "wildlife")
    run("device", "add", site, "elk", "--set", "fix_interval_s=1800")
    assert budget(run, site, "elk", "fix_interval_s=3600")[0]["records_per_day"] == 24
    assert budget(run, site, "elk")[0]["records_per_day"] == 48


def test_by_default_a_collar_lasts_about_as_long_out_of_reach_as_in_it(run):
    in_reach, out_of_reach = budget(run, "fix_interval_s=3600", "link=lora", "lora_sleep_pin=19")
    assert out_of_reach["battery_days"] > 0.95 * in_reach["battery_days"] > 300


def test_a_radio_left_awake_is_named_and_counted(run):
    words = "fix_interval_s=3600", "link=lora"
    assert "set lora_sleep_pin" in run("device", "budget", *words).stderr
    assert budget(run, *words)[0]["battery_days"] < 7
    assert budget(run, *words, "lora_sleep_pin=19")[0]["battery_days"] > 300


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fix_interval_s=3"], "must be 0, or 10 to"),
        (["fix_intervals=60"], "fix_interval_s"),
        (["role=collar"], "A role is reader or tracker"),
        (["--battery-mah", "nan"], "a number above zero"),
        (["elk"], "a site and one device's name"),
    ],
)
def test_bad_input_is_explained(run, words, message):
    assert message in run("device", "budget", *words, exit_code=2).stderr
