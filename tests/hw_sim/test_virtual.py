"""Virtual nodes and channels, against a gateway that is no more than the wire protocol."""

from random import Random

import pytest

from firmware.wire.records import Fix, Visit
from hw_sim.sensors.gnss_bytes import Position
from hw_sim.sensors.receiver import GnssReceiver
from hw_sim.virtual.air import Air, time_on_air_ms
from hw_sim.virtual.feeds import attach_receiver, play_beacons, play_track
from hw_sim.virtual.noise import Noise
from hw_sim.virtual.storage import PowerCut, Storage
from hw_sim.virtual.timeline import Timeline
from tests.firmware.outpost import DAY_S, START_S, Field

TAG = "AB" * 16
LINKS = [{"link": "usb"}, {"link": "uart"}, {"link": "lora"}, {"link": "mqtt", "mqtt_host": "h"}]


def walk(field, **link):
    node = field.add_node(role="tracker", tolerance_m=0, **link)
    node.power_on()
    play_track(node, [(START_S + 300 * n, Position(50 + n / 1000, 8)) for n in range(1, 101)])
    return node


@pytest.mark.parametrize("link", LINKS, ids=lambda link: link["link"])
def test_a_track_crosses_every_noisy_link(link):
    noise = Noise(loss=0.15, duplication=0.15, reordering=0.15, corruption=0.15)
    field = Field(noise=noise)
    walk(field, **link)
    field.run(DAY_S - 1)
    assert [fix.lat_e5 for fix in field.gateway.records(Fix)] == list(
        range(5_000_100, 5_010_001, 100)
    )
    assert set(noise.done) == {"lost", "duplicated", "delayed", "corrupted"}


def test_a_seed_replays_a_run_exactly():
    def outcome(seed):
        field = Field(seed, Noise(loss=0.3, reordering=0.3))
        node = walk(field, link="lora")
        field.run(DAY_S)
        return node.sent_bytes, field.gateway.stored

    assert outcome(1) == outcome(1) != outcome(2)


def test_a_parked_beacon_makes_one_visit():
    field = Field()
    node = field.add_node(role="reader", tag_prefixes=[""])
    node.power_on()
    play_beacons(node, [(TAG, START_S + 7, START_S + 5000)])
    field.run(6000)
    closed = [visit for visit in field.gateway.records(Visit) if not visit.ongoing]
    assert [(visit.tag, visit.enter_s, visit.leave_s) for visit in closed] == [(TAG, 7, 5000)]


def test_a_collar_sleeps_between_fixes_and_the_count_says_so():
    field = Field()
    node = field.add_node(role="tracker", fix_interval_s=3600, link="lora")
    receiver = GnssReceiver(lambda _: Position(50, 8, 5), START_S)
    attach_receiver(node, receiver)
    node.power_on()
    field.run(DAY_S)
    seconds = node.seconds_by_state()
    assert sum(seconds.values()) == DAY_S
    assert receiver.awake_s(START_S + DAY_S) < seconds["awake"] < 600
    assert len(field.gateway.records(Fix)) in (24, 25)


def test_radios_that_start_together_collide_and_still_get_through():
    field = Field()
    for _ in range(4):
        walk(field, link="lora")
    field.run(DAY_S - 1)
    assert field.network.air.collisions > 0
    assert len(field.gateway.records(Fix)) == 400


@pytest.mark.parametrize(
    ("air_bps", "expected_ms"),
    [(5470, [57, 98, 318]), (1760, [186, 329, 1005]), (300, [1319, 2302, 7218])],
)
def test_time_on_air_matches_the_chip_makers_figures(air_bps, expected_ms):
    assert [time_on_air_ms(size, air_bps) for size in (20, 50, 200)] == expected_ms


def test_a_radio_is_deaf_while_it_sends_and_queues_its_own_packets():
    timeline, drowned = Timeline(0), {}
    air = Air(timeline, Random(0))
    for sender, packet in [("node", b"1"), ("node", b"2"), (0, b"3")]:
        air.send(sender, packet, 2400, drowned.__setitem__)
    timeline.run_until(10_000)
    assert drowned == {b"1": {0}, b"2": set(), b"3": {"node"}}


def test_a_cut_write_lands_whole_or_leaves_a_new_file_empty():
    outcomes = set()
    for seed in range(20):
        storage = Storage(Random(seed))
        storage.writes_until_cut = 1
        with pytest.raises(PowerCut):
            storage.write("file", b"content")
        outcomes.add(storage.read("file"))
    assert outcomes == {b"", b"content"}
