"""Memory and flash wear, on real MicroPython and littlefs."""

import os

from firmware.wire.records import Fix
from tests.chips import UartGateway, provision
from tests.firmware.samples import IBEACON, on_chip

CHOICES = {"role": "tracker", "link": "uart", "tolerance_m": 0, "flush_s": 900, "retry_s": 43200}

# The whole tracker gets a fix every five minutes for 30 days, and no answer from any gateway.
GATHER = """
from firmware.board import Esp32Board
from firmware.device import Device
import gc

class Board(Esp32Board):
    minute, unread = 0, None
    def clock_ms(self):
        return self.minute * 60000
    def uart(self, number, *_):
        return self if number == 1 else Esp32Board.uart(self, number, *_)
    def read(self, size=-1):
        data, self.unread = self.unread, None
        return data
    def write(self, data):
        pass

board = Board()
device = Device(board)
device.step()
board.settle_memory()
for n in range(0, 30 * 1440, 5):
    body = b"GPRMC,%02d%02d00,A,52%02d.%04d,N,01300.0000,E,0,,%02d0126,,,A" % (
        n // 60 % 24, n % 60, n // 9000, n % 9000, n // 1440 + 1)
    check = 0
    for byte in body:
        check ^= byte
    board.minute, board.unread = n, b"$%s*%02X\\r\\n" % (body, check)
    device.step()
    if n % 1440 == 1435:
        gc.collect()
        print(gc.mem_free())
device.finish()
if device.context.last_error:
    raise device.context.last_error
"""

DRAIN = """
from firmware.board import Esp32Board
from firmware.device import Device
import gc
board = Esp32Board()
device = Device(board)
device.step()
board.settle_memory()
shown = None
while device.outbox.pending_count():
    board.pause(min(device.step(), 1))
    if shown != device.outbox.pending_count() // 500:
        shown = device.outbox.pending_count() // 500
        gc.collect()
        print(gc.mem_free())
if device.context.last_error:
    raise device.context.last_error
"""

# A bike every 2 s, day and night, with the default settings.
JUNCTION = """
from firmware.wire.records import Visit
board, device = start({"role": "reader"})
log = device.outbox.log

def visits(count):
    now_s = board.now_ms // 1000
    tags = ["%s%08X" % (UUID, (now_s + n) * 2654435761 % 2**32) for n in range(count)]
    return [Visit(device.clock.run, now_s, now_s + 2, now_s + 5, t, -70, 20, 0, 0) for t in tags]

if FILL:
    with open("firmware", "wb") as file:
        for _ in range(64):
            file.write(bytes(4096))
    filler = [Visit(1, 0, 0, 0, letter * 128, 0, 0, 0, 0) for letter in "xy" * 8]
    while not log.oldest():
        device.outbox.held += filler
        device.outbox.flush()
    device.outbox.acknowledge(0, log.made)
    device.finish()
else:
    run(board, device, 60000)
    while board.now_ms < HOURS * 3600000:
        Scripted.records = visits(1)
        run(board, device, 2000)
"""

WAKE = """
from flashbdev import Flash
read = []
def readblocks(self, block, buffer, offset=0, readblocks=Flash.readblocks):
    read.append(len(buffer))
    readblocks(self, block, buffer, offset)
Flash.readblocks = readblocks
import vfs, flashbdev
vfs.umount("/")
vfs.mount(vfs.VfsLfs2(flashbdev.bdev), "/")
board, device = start()
total = sum(read)
print(len(board.files.names()), total)
"""


def test_a_months_backlog_is_kept_and_drained_in_a_128_kb_heap(new_chip):
    chip = new_chip(heap_kb=128)
    provision(chip, CHOICES)
    gateway = UartGateway(chip)
    gateway.answers = False
    gathering = list(map(int, gateway.run(GATHER).split()))
    gateway.answers = True
    draining = list(map(int, gateway.run(DRAIN).split()))
    print(f"free: {min(gathering)} to {max(gathering)}, then {min(draining)} to {max(draining)}")
    new_year_s = 1_767_225_600
    assert sorted(fix.time_s - new_year_s for fix in gateway.heard(Fix)) == [
        *range(0, 30 * 86400, 300)
    ]
    assert max(gathering) - min(gathering) < 4096
    assert max(draining) - min(draining) < 4096


def test_flash_lasts_five_years_at_a_busy_junction(new_chip):
    """The flash is full, which leaves the fewest blocks to share the wear.

    The folder's own two blocks wear faster, but littlefs moves them after 100 erases. In a run too
    short for that they are left out; TRACKWAY_EXHAUSTIVE=1 runs for a week and counts them.
    """
    hours, left_out = (168, 0) if os.environ.get("TRACKWAY_EXHAUSTIVE") else (6, 2)
    chip = new_chip()
    chip.run(on_chip(JUNCTION, FILL=True, UUID=IBEACON[:32]))
    before = chip.erases
    chip.run(on_chip(JUNCTION, FILL=False, UUID=IBEACON[:32], HOURS=hours), timeout_s=550)
    erases = sorted(now - then for now, then in zip(chip.erases, before, strict=True))
    years = 100_000 / (erases[-1 - left_out] / hours * 24 * 365)
    print(f"{sum(erases)} erases, at most {erases[-1]} of one block: {years:.1f} years")
    assert years > 5


def test_waking_reads_little_of_a_full_outbox(new_chip):
    chip = new_chip()
    chip.run(on_chip(JUNCTION, FILL=True, UUID=""))
    files, read_bytes = map(int, chip.run(on_chip(WAKE)).split())
    print(f"{files} files, {read_bytes} bytes read")
    assert files > 35
    assert read_bytes < 1280 * 1024 / 5
