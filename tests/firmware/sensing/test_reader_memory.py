"""A whole reader on real MicroPython with a 128 kB heap, amid a crowd of beacons."""

import pytest

from firmware.wire.records import Heartbeat, Visit
from firmware.wire.tags import TagSet
from hw_sim.sensors.tag_bytes import beacon_advert
from tests.chips import UartGateway, provision

CHOICES = {"role": "reader", "link": "uart", "tag_prefixes": [""]}
WATCHED = TagSet.of([f"{number:X}" for number in range(500)])
ROUNDS, ROUNDS_A_CROWD = 20, 10

# In a round of 20 s every tag advertises once. One crowd leaves, and the next is there at the end.
# The ids have nothing in common, which makes their records as large as they can be.
LIVE = """
import bluetooth, gc, hashlib
from firmware.board import Esp32Board
from firmware.device import Device

board = Esp32Board()
device = Device(board)
device.sensing.poll(device.clock.ms())
board.settle_memory()

def work():
    while device.step() == 0 or device.uplink.busy:
        pass

work()
for turn in range({rounds}):
    for number in range({tags}):
        tag = hashlib.sha1(b"%d %d" % (turn // {rounds_a_crowd}, number)).digest()
        bluetooth.BLE()._report(bytearray({packet!r}[:-21] + tag + b"\\xc5"))
        if number % 50 == 49:
            work()
    gc.collect()
    print(gc.mem_free())
    board.pause(130_000 if turn + 1 == {rounds_a_crowd} else 20_000)
    work()
device.finish()
while device.outbox.pending_count():
    device.step()
print(repr(device.context.last_error))
"""


def live(chip, tags, **more_news):
    """Return the free bytes after each round, and the gateway that heard it all."""

    def news():
        """It comes once memory is at its scarcest."""
        return {"watched": WATCHED, **more_news} if len(gateway.records) > 50 else {}

    provision(chip, CHOICES)
    chip.heap_kb, gateway = 128, UartGateway(chip, news)
    packet = bytes(6) + b"\x46" + beacon_advert("AB" * 20)
    script = LIVE.format(rounds=ROUNDS, rounds_a_crowd=ROUNDS_A_CROWD, tags=tags, packet=packet)
    *free, last_error = gateway.run(script).splitlines()
    assert (last_error, gateway.last_frame.tag_lists[0][0]) == ("None", WATCHED.digest)
    return list(map(int, free)), gateway


@pytest.mark.parametrize("tags", [200, 500])
def test_a_crowd_fits_in_flat_memory_and_what_does_not_is_counted(new_chip, tags):
    free, gateway = live(new_chip(speed=100_000), tags)
    visits = [visit for visit in gateway.heard(Visit) if not visit.ongoing]
    beats = gateway.heard(Heartbeat)
    reads = sum(beat.reads for beat in beats)
    overflow = sum(beat.overflow for beat in beats)
    dropped = reads - sum(visit.reads for visit in visits)
    assert reads == tags * ROUNDS
    settled = free[ROUNDS_A_CROWD // 2 : ROUNDS_A_CROWD]
    assert max(free[-ROUNDS_A_CROWD // 2 :]) + len(WATCHED.entries) > max(settled) - 1024
    if tags == 200:
        assert (len(visits), dropped, overflow) == (2 * 200, 0, 0)
    else:
        assert 0 < dropped <= overflow <= dropped + len(visits)


def test_new_settings_amid_a_crowd_cost_no_read(new_chip):
    _, gateway = live(new_chip(speed=100_000), 200, config=(2, CHOICES | {"rssi_floor_dbm": -99}))
    frame, visits = gateway.last_frame, gateway.heard(Visit)
    assert (frame.config_version, frame.config_refused) == (2, False)
    assert sum(visit.reads for visit in visits if not visit.ongoing) == 200 * ROUNDS
