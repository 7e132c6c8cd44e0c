"""Setting up real MicroPython as a device, talking to it, and looking at its flash."""

import ast
from concurrent.futures import ThreadPoolExecutor

from firmware.wire.packets import Deframer, packets
from firmware.wire.peer import Peer
from hw_sim.sensors.tag_bytes import beacon_address, beacon_advert
from tests.firmware.samples import CIPHER, DEVICE, KEY
from tests.rig import wait_for

_PROVISION = """
from firmware.board import Esp32Board
from firmware.identity import provision
provision(Esp32Board(), *{!r})
"""
_DUMP_LOG = """
from firmware.board import Esp32Board
from firmware.log import Log
log = Log(Esp32Board().files, 0, 0)
print({(log.stream, number): tuple(record) for number, record in log.read(0, log.made)})
"""


def provision(chip, choices):
    chip.run(_PROVISION.format((DEVICE, KEY, choices, 1)))


def boot(chip, main):
    """Switch on with this source as /main.py."""
    chip.power_off()
    chip.run(f"with open('/main.py', 'w') as file: file.write({main!r})")
    chip.power_on()


def console_until(chip, ending):
    text = bytearray()
    wait_for(lambda: text.extend(chip.console.read()) or ending in text)
    return text.decode()


def pass_by(chip, tag, rssi_dbm=-60):
    chip.advertise(beacon_address(tag), rssi_dbm, beacon_advert(tag))


def records_on_flash(chip):
    """By (stream, number). It leaves the chip switched off."""
    chip.power_off()
    return ast.literal_eval(chip.run(_DUMP_LOG))


class UartGateway:
    """Acknowledges all that a chip sends on its `uart` link. `news` gives more for each reply."""

    def __init__(self, chip, news=dict):
        self.records, self.last_frame, self.answers = {}, None, True
        self._chip, self._news = chip, news
        self._peer, self._deframer = Peer(DEVICE, CIPHER), Deframer()

    def serve(self):
        line = self._chip.uarts[2]
        for data in self._deframer.feed(line.read(0.01)):
            if self.answers:
                frame = self.last_frame = self._peer.open(data, 0)
                for first, batch in frame.batches:
                    self.records.update(enumerate(batch, first))
                line.write(packets(self._peer.reply(frame, frame.ranges(), **self._news()))[0])

    def run(self, script):
        """Serve while the chip runs a script, and return what that prints."""
        with ThreadPoolExecutor() as pool:
            running = pool.submit(self._chip.run, script)
            while not running.done():
                self.serve()
        return running.result()

    def heard(self, kind):
        return [record for record in self.records.values() if isinstance(record, kind)]
