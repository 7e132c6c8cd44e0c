"""Real MicroPython on a pty and on Mosquitto, a real agent, and only the commands a user has."""

import time
from itertools import count

import pytest

import trackway
from edge_agent.site import Site
from edge_agent.site.broker import configuration_path
from edge_agent.site.devices import find_device
from edge_agent.store.records import read_records
from firmware.wire.records import Fix, Visit
from hw_sim.broker import HOST, Mosquitto
from hw_sim.chip import WIFI
from hw_sim.sensors.gnss_bytes import Position, nmea
from tests import toolchain
from tests.chips import pass_by, records_on_flash
from tests.rig import wait_for

EAGER = {"send_s": 0, "flush_s": 0, "retry_s": 1}
SETTINGS = {
    "van": EAGER | {"role": "tracker", "link": "usb", "tolerance_m": 0},
    "rack": EAGER | {"link": "mqtt", "tag_prefixes": "AB", "visit_gap_s": 1} | WIFI,
}


def records_in_site(path, name):
    with Site(path, read_only=True) as site:
        device = find_device(site, name).id
        streams = site.store.rows("SELECT stream FROM streams WHERE device = ?", device)
        return {
            (stream, number): record
            for (stream,) in streams
            for number, record in read_records(site.store, device, stream, 0, 1 << 32).items()
        }


class Field:
    """A tracker on serial and a reader on MQTT. Each step gives one a fix and the other a tag."""

    def __init__(self, run, site, chips, broker):
        self.run, self.site, self.chips, self.broker = run, site, chips, broker
        self.fixes, self.tags = [], []
        self._steps = count()
        self._start_s = int(time.time())

    def install(self):
        for name, chip in self.chips.items():
            chip.power_on()
            self.run("device", "install", self.site, name, chip.console.path)

    def sense(self, steps):
        for _ in range(steps):
            step = next(self._steps)
            self.fixes.append(self._start_s + step)
            self.tags.append(f"AB{step:030X}")
            self.chips["van"].uarts[1].write(nmea(self.fixes[-1], Position(50 + step / 1e3, 8)))
            pass_by(self.chips["rack"], self.tags[-1])

    def stored(self):
        """The time of each stored fix and the tag of each stored visit, repeats and all."""
        van, rack = (records_in_site(self.site, name).values() for name in self.chips)
        fixes = sorted(each.time_s for each in van if isinstance(each, Fix))
        return fixes, sorted(each.tag for each in rack if isinstance(each, Visit))

    def wait_until_all_is_stored(self):
        wait_for(lambda: min(map(len, self.stored())) >= len(self.tags))
        assert self.stored() == (self.fixes, self.tags)


@pytest.fixture
def field(run, new_chip, tmp_path):
    site, chips = tmp_path / "site", {name: new_chip(blank=True, heap_kb=128) for name in SETTINGS}
    broker = Mosquitto(toolchain.MOSQUITTO, tmp_path)
    links = ["--port", chips["van"].console.path, "--broker", f"{HOST}:{broker.port}"]
    run("init", site, *links, "--trust-clock", "always")
    for name, settings in SETTINGS.items():
        choices = settings | ({"mqtt_port": broker.port} if name == "rack" else {})
        run(
            "device", "add", site, name, *(f"--set={key}={value}" for key, value in choices.items())
        )
    broker.config = configuration_path(site)
    with broker:
        yield Field(run, site, chips, broker)


def test_every_record_is_stored_once_through_kills_and_a_wipe(field, start_agent):
    field.install()
    agent = start_agent(field.site)
    field.sense(5)
    field.wait_until_all_is_stored()

    field.sense(40)  # three seconds' worth at 9,600 baud, so the kill comes amid them
    wait_for(lambda: len(field.stored()[0]) > 5)
    agent.kill()
    field.broker.stop()
    field.sense(5)
    field.broker.start()
    agent = start_agent(field.site)
    field.wait_until_all_is_stored()

    agent.kill()
    before = {name: records_on_flash(chip) for name, chip in field.chips.items()}
    assert before == {name: records_in_site(field.site, name) for name in field.chips}
    field.chips["van"].wipe_filesystem()
    field.chips["rack"].erase_flash()
    field.install()
    field.sense(5)
    start_agent(field.site)
    field.wait_until_all_is_stored()

    for name, chip in field.chips.items():
        after = records_on_flash(chip)
        assert not after.keys() & before[name].keys()
        assert records_in_site(field.site, name) == before[name] | after
    seen = trackway.read(field.site).load()
    assert (seen.fixes.time_s.tolist(), list(seen.visits.subjects)) == (field.fixes, field.tags)
    assert (
        field.fixes[0] - 2 <= seen.visits.enter_s.min() <= seen.visits.enter_s.max() <= time.time()
    )
