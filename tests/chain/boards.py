"""Looking at a chip's flash and a site's store from the outside."""

import ast

from edge_agent.site import Site
from edge_agent.site.devices import find_device
from edge_agent.store.records import read_records

_DUMP_LOG = """
from firmware.board import Esp32Board
from firmware.log import Log
log = Log(Esp32Board().files, 0, 0)
print({(log.stream, number): tuple(record) for number, record in log.read(0, log.made)})
"""


def records_on_flash(chip):
    """By (stream, number). It leaves the chip switched off."""
    chip.power_off()
    return ast.literal_eval(chip.run(_DUMP_LOG))


def records_in_site(path, name):
    with Site(path, read_only=True) as site:
        device = find_device(site, name).id
        streams = site.store.rows("SELECT stream FROM streams WHERE device = ?", device)
        return {
            (stream, number): record
            for (stream,) in streams
            for number, record in read_records(site.store, device, stream, 0, 1 << 32).items()
        }
