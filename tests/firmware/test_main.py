"""`main.py` on real MicroPython: whatever goes wrong, the board comes back by itself."""

import pytest

from firmware.wire.records import Heartbeat
from host_tools.provision.build import MAIN
from hw_sim.standins import layout
from tests.chips import UartGateway, boot, console_until, provision
from tests.rig import wait_for

# Goes wrong once, when the first reply arrives.
FAULT = """
import os, time
from firmware.device import Device
def obey(*_):
    open("struck", "w").close()
    %s
if "struck" not in os.listdir():
    Device._obey = obey
"""


# Leaves what a release with another layout might in RTC memory, which a reset keeps.
UPGRADED = """
import machine
from firmware import stored
if machine.reset_cause() == machine.PWRON_RESET:
    machine.RTC().memory(stored.dumps({"clock": [1]}))
    machine.reset()
"""

# Each read of the flash takes a second, as searching a damaged log does.
SLOW_FLASH = """
import time
from firmware.flash import FlashFiles
from firmware.log import Log
def read(self, *where, read=FlashFiles.read):
    time.sleep(1)
    return read(self, *where)
FlashFiles.read = read
FlashFiles("data").write("log1-00000007-0", b"\\xff" * 16000)
"""


def switch_on(chip, ahead=""):
    provision(chip, {"link": "uart"})
    boot(chip, ahead + MAIN.read_text().replace("_PROMPT_MS = 600_000", "_PROMPT_MS = 1000"))


@pytest.mark.parametrize(
    ("fault", "ending"),
    [("raise KeyError", layout.RESET), ("time.sleep(60)", layout.WATCHDOG)],
    ids=["exception", "hang"],
)
def test_it_restarts_in_the_same_clock_run_and_counts_the_reset(new_chip, fault, ending):
    chip = new_chip(speed=10)
    switch_on(chip, FAULT % fault)
    gateway = UartGateway(chip)
    wait_for(lambda: gateway.serve() or sum(beat.resets for beat in gateway.heard(Heartbeat)) >= 2)
    assert chip.exits[2] == ending  # after the two scripts that set it up
    assert len({beat.run for beat in gateway.heard(Heartbeat)}) == 1


def test_a_board_with_no_key_says_what_to_do_and_stays_at_the_prompt(new_chip):
    chip = new_chip(speed=10)
    boot(chip, MAIN.read_text())
    assert "Run `trackway device install`" in console_until(chip, b">>>")


def test_a_stray_ctrl_c_at_the_start_does_not_leave_it_at_the_prompt_for_good(new_chip):
    chip = new_chip()
    switch_on(chip)
    console_until(chip, b"Press Ctrl-C")
    chip.console.write(b"\x03")
    wait_for(lambda: layout.WATCHDOG in chip.exits)


@pytest.mark.parametrize("ahead", [UPGRADED, SLOW_FLASH], ids=["upgraded", "slow flash"])
def test_it_gets_as_far_as_sending(new_chip, ahead):
    chip = new_chip(speed=1000)
    switch_on(chip, ahead)
    wait_for(lambda: chip.uarts[2].read(0.05) or len(chip.exits) > 5)
    assert layout.WATCHDOG not in chip.exits
    assert len(chip.exits) <= 5
