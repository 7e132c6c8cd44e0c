"""A collar as it ships, on real MicroPython: each deep sleep ends the process."""

from firmware.drivers.fix import ROLLOVER_S
from firmware.drivers.receivers import RECEIVERS
from firmware.wire.records import Fix
from host_tools.provision.build import MAIN
from hw_sim.sensors.gnss_bytes import Position, nav_pvt
from hw_sim.standins.layout import DEEP_SLEEP
from tests.chips import boot, provision, records_on_flash
from tests.rig import wait_for

NOON_S = 20_600 * 86400 + 12 * 3600
CHOICES = {"role": "tracker", "fix_schedule": ["06:00=60", "18:00=0"], "fix_timeout_s": 900}


def test_a_collar_wakes_its_receiver_takes_a_fix_and_sleeps_again(new_chip):
    chip, commands, heard = new_chip(speed=30), RECEIVERS["ublox"], bytearray()

    def count(command):
        heard.extend(chip.uarts[1].read())
        return heard.count(command)

    provision(chip, CHOICES)
    chip.heap_kb = 128
    boot(chip, MAIN.read_text())
    times_s = [NOON_S + 60 * turn for turn in range(3)]
    for turn, time_s in enumerate(times_s):
        wait_for(lambda turn=turn: count(commands.wake) > turn)
        chip.uarts[1].write(nav_pvt(time_s - ROLLOVER_S, Position(-33.9, 151.2, 4)))
        wait_for(lambda turn=turn: count(commands.sleep) > turn)
        sleeps = chip.exits.count(DEEP_SLEEP)
    wait_for(lambda: chip.exits.count(DEEP_SLEEP) > sleeps)
    fixes = [each for each in records_on_flash(chip).values() if len(each) == len(Fix._fields)]
    assert sorted(fixes) == [(time_s, -3390000, 15120000, 4, 0) for time_s in times_s]
    assert heard.startswith((commands.wake + commands.sleep) * 3)
    assert sleeps >= 2
